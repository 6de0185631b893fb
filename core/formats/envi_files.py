"""Finding one file of an ENVI pair from the other."""

from pathlib import Path

from inkprism.core.errors import InputError
from inkprism.core.formats.options import AmbiguousFileError, ReadOptions

DATA_SUFFIXES = (".raw", ".img", ".dat", ".bsq", ".bil", ".bip", ".bin", ".cube", ".hyspex", ".envi")


def sibling(path: Path, name: str) -> Path | None:
    """Return the file of this name beside a path, in any letter case."""
    if path.with_name(name).is_file():
        return path.with_name(name)
    matches = (file for file in sorted(path.parent.iterdir()) if file.name.casefold() == name.casefold())
    return next((file for file in matches if file.is_file()), None)


def header_beside(data: Path) -> Path | None:
    """Return a data file's header: ``name.raw.hdr``, or else ``name.hdr``."""
    return sibling(data, f"{data.name}.hdr") or sibling(data, f"{data.stem}.hdr")


def data_beside(header: Path, expected_bytes: int, options: ReadOptions) -> Path:
    """Return a header's data file, asking where several fit."""
    stem = header.stem.casefold()
    named_alike = [
        file
        for file in sorted(header.parent.iterdir())
        if stem in (file.name.casefold(), file.stem.casefold()) and file.suffix.lower() != ".hdr"
        if file.is_file() and (found := header_beside(file)) and found.samefile(header)
    ]
    usual = [
        file for file in named_alike if file.name.casefold() == stem or file.suffix.lower() in DATA_SUFFIXES
    ]
    # The size vouches for a file with an unusual extension, but only where there is no usual one.
    fitting = [file for file in usual or named_alike if file.stat().st_size == expected_bytes]
    chosen = [file for file in named_alike if file.name == options.data_file]
    if len(fitting) > 1 and not chosen:
        choices = [(f"the file {file.name}", file.name) for file in fitting]
        raise AmbiguousFileError(
            header, "Several files fit this header. Which holds its pixels?", "data_file", choices
        )
    if not chosen + fitting + usual:
        raise InputError(
            f"{header} is an ENVI header, but its data file is missing: "
            f"{header.stem}, or that name with an extension such as .raw, .img or .dat."
        )
    return (chosen + fitting + usual)[0]
