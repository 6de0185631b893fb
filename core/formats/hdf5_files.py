"""Opening and checking HDF5 files, the same for every format that Inkprism stores."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

from inkprism.core.arrays import Array
from inkprism.core.errors import InputError

# The oldest HDF5 layout that checksums its own structure. Later ones cannot be opened after a crash.
HDF5_LAYOUT = ("v108", "v108")
MOST_ARRAY_BYTES = 2**31
_opened_as: dict[tuple[int, int], tuple[int, int]] = {}  # each file's size and time, by its identity


class _Stream(io.FileIO):
    """A file that stays open for as long as HDF5 holds it."""

    def __del__(self) -> None:
        self.close()


def create_hdf5(path: Path, **options: Any) -> h5py.File:
    """Create a file that no other program knows of yet. Network disks often refuse HDF5's locks."""
    return h5py.File(path, "w", locking=False, **options)


def open_hdf5(path: Path, locking: bool | str = False, **options: Any) -> h5py.File:
    """Open a file to read what it holds now.

    HDF5 shares one handle, caches and all, between everything in a process that opens a file. So it would
    serve old pixels from a file that has since been copied over, and it refuses one that a script holds with
    other locks. Reading through a Python file avoids the sharing, at some cost in speed.
    """
    status = path.stat()
    identity, state = (status.st_dev, status.st_ino), (status.st_size, status.st_mtime_ns)
    try:
        file = h5py.File(path, "r", locking=locking, **options)
    except OSError as error:
        if "don't match" not in str(error):
            raise
    else:
        if h5py.h5f.get_obj_count(file.id) == 1:
            _opened_as[identity] = state
        if _opened_as.get(identity) == state:
            return file
    return h5py.File(_Stream(path), "r", **options)


def read_array(group: h5py.Group, name: str, *shape: int | None) -> Array:
    """Return a whole dataset, if it has the shape given; None stands for any length."""
    dataset = group[name]
    fits = dataset.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, dataset.shape, strict=True)
    )
    if not fits or dataset.nbytes > MOST_ARRAY_BYTES:
        raise ValueError(f"its “{name}” has the wrong size")
    return dataset[()]


def check_format(file: h5py.File, name: str, version: int) -> None:
    """Refuse a file of another format, or of a later version. Call it inside `reading`."""
    if file.attrs.get("format") != name:
        raise ValueError("it is another kind of HDF5 file")
    if file.attrs["format_version"] > version:
        raise ValueError("it was saved by a newer Inkprism; please update")


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a missing, foreign or damaged file raises into one clear message."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path} is not a usable {kind}: {error}.") from error
    except (OSError, KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is not a {kind} ({error}).") from error
