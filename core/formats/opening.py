"""Choosing the reader for a path."""

import importlib
from dataclasses import replace
from pathlib import Path

from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.formats.draft import Draft, finish, note_unused_wavelengths
from inkprism.core.formats.envi_files import DATA_SUFFIXES, header_beside
from inkprism.core.formats.limits import decoding
from inkprism.core.formats.options import ReadOptions

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
SELF_CONTAINED_SUFFIXES = (".h5", ".hdf5", ".he5", ".nxs", ".mat", ".npy", ".npz", *IMAGE_SUFFIXES, ".pdf")
FILE_PATTERNS = tuple(f"*{suffix}" for suffix in (".hdr", *DATA_SUFFIXES, *SELF_CONTAINED_SUFFIXES))
"""Names of the files that `open_cube` reads, for file dialogs."""

# Each reader is a module with `read(path, options) -> Draft`, imported only when it is needed.
_READER_OF_SIGNATURE = {
    b"\x89HDF\r\n\x1a\n": "hdf5",
    b"MATLAB 7.3": "hdf5",
    b"MATLAB": "matlab",
    b"\x93NUMPY": "numpy_files",
    b"\x89PNG": "pictures",
    b"\xff\xd8\xff": "pictures",
    b"BM": "pictures",
    b"II*\0": "tiff",
    b"MM\0*": "tiff",
    b"II+\0": "tiff",
    b"MM\0+": "tiff",
    b"%PDF": "pdf",
}
_READER_OF_SUFFIX = {".npz": "numpy_files", ".h5": "hdf5", ".hdf5": "hdf5", ".pdf": "pdf"}


def open_cube(path: str | Path, options: ReadOptions = ReadOptions()) -> Cube:  # noqa: B008 - frozen
    """Open a capture, a cube, a picture, a page of a PDF or a folder of band images, without changing it.

    ``open_cube(cube.files[0], ReadOptions.from_record(cube.read_options))`` opens the same cube again.

    Parameters
    ----------
    path
        A file or a folder. Either file of an ENVI pair will do.
    options
        What the file leaves unsaid.

    Returns
    -------
    Cube
        A lazy handle: a large file's pixels are read only when they are asked for.

    Raises
    ------
    AmbiguousFileError
        If the file can be read in several ways and `options` does not say which.
    InputError
        If it is missing, damaged, too large or of another kind.
    """
    path = Path(path)
    with decoding(path):
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if path.is_dir() or options.whole_folder:
            folder = (path if path.is_dir() else path.parent).resolve()
            return finish(_read("folder", folder, options), folder, replace(options, whole_folder=True))
        reader = _reader_of(path)
        capture = _open_if_capture(path, options) if reader == "hdf5" else None
        return capture or finish(_read(reader, path, options), path, options)


def _read(reader: str, path: Path, options: ReadOptions) -> Draft:
    return importlib.import_module(f"{__package__}.{reader}").read(path, options)


def _reader_of(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file.")
    suffix = path.suffix.lower()
    # Raw samples can begin with any signature, so a header beside them comes first.
    if suffix == ".hdr" or (suffix not in SELF_CONTAINED_SUFFIXES and header_beside(path)):
        return "envi"
    with path.open("rb") as file:
        start = file.read(16)
    if not start:
        raise InputError(f"{path} is empty.")
    for signature, reader in _READER_OF_SIGNATURE.items():
        if start.startswith(signature):
            return reader
    if suffix in _READER_OF_SUFFIX:  # these formats may begin with other data
        return _READER_OF_SUFFIX[suffix]
    if suffix in DATA_SUFFIXES or not suffix:
        raise InputError(f"{path} cannot be read without its ENVI header, {path.stem}.hdr, which is missing.")
    raise InputError(
        f"{path} is not in a format that Inkprism reads: its contents are not ENVI, HDF5, "
        "MATLAB (version 5 or later), NumPy, TIFF, PNG, JPEG, BMP or PDF."
    )


def _open_if_capture(path: Path, options: ReadOptions) -> Cube | None:
    from inkprism.core.formats.capture import is_capture, open_capture

    if not is_capture(path):
        return None
    cube = open_capture(path)
    unused = note_unused_wavelengths(cube.wavelengths_nm, options.wavelengths_nm)
    return replace(cube, notes=(*cube.notes, *unused))
