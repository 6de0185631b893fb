"""Finding the documents in a folder."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from inkprism.core.formats.band_names import numeric_order, wavelength_in
from inkprism.core.formats.envi_files import header_beside
from inkprism.core.formats.opening import FILE_PATTERNS, IMAGE_SUFFIXES, SELF_CONTAINED_SUFFIXES


def find_documents(paths: Iterable[Path], *, without: Path | None = None) -> list[Path]:
    """Return each document once: the files given, and those in the folders given, at any depth.

    A folder of images named by wavelength is one document. Other images are a document each.

    Parameters
    ----------
    without
        A folder to pass over, such as the one for the results.
    """
    passed_over = {without.resolve()} if without else set()
    found = (document for path in paths for document in _documents(path.resolve(), passed_over))
    return list(dict.fromkeys(found))


def holds_several_documents(folder: Path) -> bool:
    """Return whether a folder holds more than what can be the band images of one cube."""
    images = [file for file in _entries(folder) if file.suffix.lower() in IMAGE_SUFFIXES]
    others = [file for file in _entries(folder) if _is_document(file) and file not in images]
    return not _names_bands(folder) and (bool(others) or len(images) < 2)


def _documents(path: Path, passed_over: set[Path]) -> Iterator[Path]:
    if not path.is_dir():
        is_envi_data = path.suffix.lower() not in (".hdr", *SELF_CONTAINED_SUFFIXES) and path.is_file()
        yield (is_envi_data and header_beside(path)) or path
    elif path not in passed_over and _names_bands(path):
        yield path
    elif path not in passed_over:
        passed_over.add(path)  # a link may lead back here
        for entry in _entries(path):
            if entry.is_dir() or _is_document(entry):
                yield from _documents(entry.resolve(), passed_over)


def _entries(folder: Path) -> list[Path]:
    visible = (entry for entry in folder.iterdir() if not entry.name.startswith("."))
    return sorted(visible, key=lambda entry: numeric_order(entry.name))


def _is_document(file: Path) -> bool:
    from inkprism.core.formats.envi_references import is_reference

    return any(fnmatch(file.name.lower(), pattern) for pattern in FILE_PATTERNS) and not is_reference(file)


def _names_bands(folder: Path) -> bool:
    images = (file for file in _entries(folder) if file.suffix.lower() in IMAGE_SUFFIXES)
    return sum(wavelength_in(image.stem) is not None for image in images) > 1
