"""Writing results so that nothing is overwritten by surprise or left half written."""

import csv
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from inkprism.app.casework.trail import PENDING, TRAIL
from inkprism.core.errors import InputError

_noted: ContextVar[list[Path]] = ContextVar("outputs")


class OutputExistsError(InputError):
    """An output is already there, and may be replaced if the user says so."""


def check_outputs(paths: Iterable[Path], inputs: Iterable[Path] = (), *, force: bool = False) -> None:
    """Refuse outputs that exist, unless forced; and inputs, captures and places in a case even then."""
    inputs = [path for path in inputs if path.exists()]
    for path in paths:
        obstacle = next((folder for folder in path.parents if folder.is_file()), None)
        if obstacle:
            raise InputError(f"{obstacle} is a file, so it cannot hold results. Choose another folder.")
        check_outside_cases(path)
        if not path.exists():
            continue
        if path.is_dir():
            raise InputError(f"{path} is a folder. Choose another name.")
        if any(path.samefile(source) for source in inputs):
            raise InputError(f"{path} is an input, and inputs are never replaced. Choose another name.")
        if _is_capture(path):
            raise InputError(f"{path} is a capture, and captures are never replaced. Choose another name.")
        if not force:
            raise OutputExistsError(f"{path} already exists.")


def check_outside_cases(place: Path) -> None:
    """Refuse a file or folder in any case, open or not, unless it is on its way in."""
    for folder in (real := place.resolve(), *real.parents):
        if folder.name == PENDING:
            return
        if (folder / TRAIL).is_file():
            raise InputError(
                f"{place} is inside a case, which holds only what its trail lists. Save it elsewhere."
            )


def _is_capture(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if file.read(4) != b"\x89HDF":
            return False
    from inkprism.core.formats.capture import is_capture  # h5py is slow to import, and rarely needed

    return is_capture(path)


@contextmanager
def staged(
    folder: Path, names: Sequence[str], inputs: Iterable[Path] = (), *, force: bool = False
) -> Iterator[Path]:
    """Yield a scratch folder to write `names` in, and move them into `folder` once all are written."""
    check_outputs([folder / name for name in names], inputs, force=force)
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".writing-", dir=folder))
    try:
        yield scratch
        for name in names:
            _noted.get([]).append((scratch / name).replace(folder / name))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def noting_outputs() -> Iterator[list[Path]]:
    """Yield a list that gains each file that `staged` puts in place, on this thread."""
    written: list[Path] = []
    token = _noted.set(written)
    try:
        yield written
    finally:
        _noted.reset(token)


def write_json(path: Path, record: dict[str, Any]) -> None:
    """Write a record as UTF-8 JSON that people can read."""
    text = json.dumps(record, indent=2, ensure_ascii=False, allow_nan=False)
    # A file name that is not valid Unicode becomes a JSON escape.
    path.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write rows so that a spreadsheet shows text as text, never as a formula."""
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows([_inert(cell) for cell in row] for row in rows)


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
