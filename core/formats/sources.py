"""Ways to read (band, row, column) windows from files without loading them."""

import math
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar

import numpy as np

from inkprism.core.arrays import Array, Floats
from inkprism.core.cube import ALL, Cube, Source
from inkprism.core.errors import InputError
from inkprism.core.formats.limits import decoding

Window = tuple[slice, slice, slice]
_MAPPED_BYTES = 64 * 2**20
DECODED_BYTES_IN_MEMORY = 384 * 2**20


def native(samples: Array) -> Array:
    """Return samples in this machine's byte order and alignment, copying only if they are not."""
    return np.require(samples, samples.dtype.newbyteorder("="), ["ALIGNED", "ENSUREARRAY"])


class Unchanged:
    """Guards a file that is read a part at a time, so that one cube never mixes two versions of it."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._state = self._current_state()

    def check(self) -> None:
        if self._current_state() != self._state:
            raise InputError(f"{self.path} has changed since it was opened. Open it again.")

    def _current_state(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns


class MappedArray:
    """An uncompressed C-ordered array in a file.

    It is mapped anew for each read, so that what has been browsed does not stay in the process's memory.
    """

    def __init__(self, path: Path, offset: int, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
        self._file = Unchanged(path)
        self._offset = offset
        self._stored_dtype = dtype
        self.dtype = dtype.newbyteorder("=")
        self.shape = shape

    def __getitem__(self, index: tuple[slice, ...], /) -> Array:
        self._file.check()
        window = self._map(index)
        step = max(1, _MAPPED_BYTES // (math.prod(self.shape[1:]) * self.dtype.itemsize))
        is_compact = window.shape[-1] * 2 > self.shape[-1] and window[:1].nbytes >= 2**16
        if len(window) <= step or is_compact:
            return native(window)
        # A thin slice through the whole file, such as one band of interleaved pixels, touches all of it.
        gathered = np.empty(window.shape, self.dtype)
        for start in range(0, len(window), step):
            gathered[start : start + step] = self._map(index)[start : start + step]
        return gathered

    def _map(self, index: tuple[slice, ...]) -> Array:
        with self._file.path.open("rb") as file:
            return np.memmap(file, self._stored_dtype, "r", self._offset, self.shape)[index]


@dataclass(frozen=True)
class Transposed:
    """Shows any array that can be sliced as (band, row, column).

    `axes` gives the stored axis of each of the three, or None for one that is not stored. Stored axes
    that it leaves out have length one.
    """

    stored: Any
    axes: tuple[int | None, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(1 if axis is None else self.stored.shape[axis] for axis in self.axes)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.stored.dtype.newbyteorder("=")

    def __getitem__(self, index: Window, /) -> Array:
        parts = dict(zip(self.axes, index, strict=True))
        every_axis = range(len(self.stored.shape))
        window = native(self.stored[tuple(parts.get(axis, ALL) for axis in every_axis)])
        order = [axis for axis in self.axes if axis is not None]
        window = window.transpose(order + [axis for axis in every_axis if axis not in order])
        return window.reshape(window_shape(self.shape, index))


def window_shape(shape: tuple[int, ...], index: Window) -> tuple[int, ...]:
    """Return the shape that slicing would give."""
    return tuple(len(range(length)[part]) for length, part in zip(shape, index, strict=True))


class DecodedBands:
    """Bands that can only be decoded whole.

    Each is decoded once, when first needed. Those of a large cube wait in a nameless temporary file.
    """

    def __init__(
        self, path: Path, shape: tuple[int, ...], dtype: np.dtype[Any], decode: Callable[[int], Array]
    ) -> None:
        self.shape = shape
        self.dtype = dtype
        self._path = path
        self._decode = decode
        self._in_memory: dict[int, Array] = {}
        self._offsets: dict[int, int] = {}
        self._spill: IO[bytes] | None = None
        self._band_locks = [threading.Lock() for _ in range(shape[0])]
        self._spill_lock = threading.Lock()

    def __getitem__(self, index: Window, /) -> Array:
        bands, rows, columns = index
        window = np.empty(window_shape(self.shape, index), self.dtype)
        for place, band in enumerate(range(self.shape[0])[bands]):
            window[place] = self._band(band)[rows, columns]
        return window

    def _band(self, band: int) -> Array:
        with self._band_locks[band]:
            if band in self._in_memory:
                return self._in_memory[band]
            if band in self._offsets and self._spill:
                with self._spill_lock:
                    return np.memmap(self._spill, self.dtype, "r", self._offsets[band], self.shape[1:])
            with decoding(self._path):
                pixels = np.ascontiguousarray(self._decode(band), self.dtype)
            if (len(self._in_memory) + 1) * pixels.nbytes <= DECODED_BYTES_IN_MEMORY:
                self._in_memory[band] = pixels
            else:
                self._offsets[band] = self._set_aside(pixels)
            return pixels

    def _set_aside(self, pixels: Array) -> int:
        with self._spill_lock:
            if self._spill is None:
                self._spill = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the cube
                weakref.finalize(self, self._spill.close)
            offset = self._spill.seek(0, 2)
            self._spill.write(pixels.data)
            self._spill.flush()
            return offset


class Remembered:
    """A small source that is slow to compute. The few used last keep their bands.

    It computes only whole bands, so that a value never depends on what was read before.
    """

    MOST_BYTES = 64 * 2**20
    _recent: ClassVar[deque["weakref.ref[Remembered]"]] = deque()
    _MOST_REMEMBERED = 4
    _lock = threading.Lock()

    def __init__(self, slow: Source) -> None:
        self.shape, self.dtype = slow.shape, slow.dtype
        self._slow = slow
        self._bands: dict[int, Array] = {}

    def __getitem__(self, index: Window, /) -> Array:
        known, bands = self._taken_up(), range(self.shape[0])[index[0]]
        if missing := [band for band in bands if band not in known]:
            first, last = min(missing), max(missing)
            known.update(enumerate(self._slow[slice(first, last + 1), ALL, ALL], first))
        window = np.empty(window_shape(self.shape, index), self.dtype)
        for place, band in enumerate(bands):
            window[place] = known[band][index[1:]]
        return window

    def _taken_up(self) -> dict[int, Array]:
        with self._lock:
            recent, own = self._recent, weakref.ref(self)
            if own in recent:
                recent.remove(own)
            recent.append(own)
            if len(recent) > self._MOST_REMEMBERED and (oldest := recent.popleft()()):
                oldest._bands = {}
            return self._bands


class Rescaled:
    """A cube's values × gain + offset. Both broadcast against (band, row, column)."""

    dtype = np.dtype(np.float32)

    def __init__(self, cube: Cube, gain: Floats, offset: Floats) -> None:
        self.shape = cube.source.shape
        self._cube = cube
        self._gain = np.broadcast_to(gain.astype(np.float32), self.shape)
        self._offset = np.broadcast_to(offset.astype(np.float32), self.shape)

    def __getitem__(self, index: Window, /) -> Array:
        values = self._cube.values(self._cube.stored(*index))
        values *= self._gain[index]
        values += self._offset[index]
        return values
