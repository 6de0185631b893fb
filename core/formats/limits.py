"""What is too large, or too broken, to open."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from inkprism.core.errors import InkprismError, InputError
from inkprism.core.wavelengths import MOST_BANDS

MOST_PIXELS = 300_000_000  # A3 at 1200 dpi has 278 million
MOST_SAMPLES = 20_000_000_000
MOST_LOADED_BYTES = 6 * 2**30


def check_size(path: Path, shape: Sequence[int]) -> None:
    """Refuse a (band, row, column) shape that is empty or past the limits."""
    bands, rows, columns = shape
    size = f"{rows} rows × {columns} columns × {bands} bands"
    if min(shape) < 1:
        raise InputError(f"{path} holds no pixels: it states {size}.")
    for count, limit, unit in (
        (bands, MOST_BANDS, "bands"),
        (rows * columns, MOST_PIXELS, "pixels in a band"),
        (math.prod(shape), MOST_SAMPLES, "samples in a cube"),
    ):
        if count > limit:
            raise InputError(f"{path} is too large: it states {size}, and the limit is {limit:,} {unit}.")


def check_loadable(path: Path, size_bytes: int) -> None:
    """Refuse data that has to be unpacked in one piece and is too large for that."""
    if size_bytes > MOST_LOADED_BYTES:
        raise InputError(
            f"{path} is too large: it unpacks to {size_bytes / 2**30:.1f} GiB in one piece, and the limit "
            f"is {MOST_LOADED_BYTES / 2**30:g} GiB. Save it as ENVI, or as HDF5 in smaller chunks."
        )


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Blame the file for what a decoder raises: each library has its own errors for damaged input."""
    try:
        yield
    except (InkprismError, MemoryError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from error
        cause = str(error).strip() or type(error).__name__
        raise InputError(f"{path} is damaged or cut short, and cannot be read ({cause}).") from error
