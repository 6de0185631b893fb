"""The one handle on a document's pixels."""

import filecmp
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

ALL = slice(None)
CACHE_BYTES = 128 * 2**20
BLOCK_SAMPLES = 2**23
_MOST_BEYOND_RANGE_NM = 10  # about the width of a band
_FILL_VALUES = 1e15  # programs mark missing data with the largest float, and do not always say so


PROCESSED = "Processed for"
"""Begins the note of a cube whose pixels Inkprism has changed."""


def processing_in(notes: Iterable[str]) -> str:
    """Return what some notes say of how a document was processed; nothing, if it is as received."""
    return " ".join(note[note.index(PROCESSED) :] for note in notes if PROCESSED in note)


class Kind(StrEnum):
    """What a cube's numbers mean."""

    COUNTS = "counts"
    REFLECTANCE = "reflectance"
    PICTURE = "picture"  # one grey band, or red, green and blue


class Source(Protocol):
    """Stored numbers as (band, row, column). NumPy arrays, memory maps and h5py datasets all qualify."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, index: tuple[slice, slice, slice], /) -> Array: ...


class _BandCache:
    """The most recently used bands, within a fixed number of bytes."""

    def __init__(self) -> None:
        self._bands: OrderedDict[int, Floats] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, index: int) -> Floats | None:
        with self._lock:
            if index in self._bands:
                self._bands.move_to_end(index)
            return self._bands.get(index)

    def put(self, index: int, band: Floats) -> None:
        with self._lock:
            self._bands[index] = band
            while len(self._bands) * band.nbytes > CACHE_BYTES:
                self._bands.popitem(last=False)


@dataclass(frozen=True, eq=False)
class Cube:
    """A read-only, lazy view of (band, row, column) data, safe to read from several threads.

    Values come back as float32, with NaN for samples that are not data. Files stay open until the
    cube is dropped.

    Parameters
    ----------
    source
        The stored numbers. Nothing is read until it is asked for.
    kind
        What the values mean.
    wavelengths_nm
        Ascending, one per band; None where the file does not say.
    pixel_size_mm
        The side of one pixel on the document, where known.
    scale
        Value = stored number × `scale`. Pictures are scaled so that white is 1.
    saturation
        Stored numbers at or above this are clipped, and so not data.
    ignore_value
        A stored number that marks missing data.
    name
        What to call the document.
    files
        Every file that the pixels depend on, the one to reopen first.
    notes
        Sentences on whatever was assumed on import.
    read_options
        What the reader was told, ready for JSON, so that the files can be read the same way again.
    details
        Further facts for display, such as device identities.
    simulated
        Whether the data came from the simulator.
    complete
        False for an interrupted capture, which holds only its finished bands.

    Examples
    --------
    >>> cube = Cube(np.ones((3, 4, 5)), Kind.REFLECTANCE, wavelengths_nm=(450, 550, 650))
    >>> cube.band(cube.nearest_band(560)).shape
    (4, 5)
    """

    source: Source = field(repr=False)
    kind: Kind
    wavelengths_nm: tuple[float, ...] | None = None
    pixel_size_mm: float | None = None
    scale: float = 1.0
    saturation: float | None = None
    ignore_value: float | None = None
    name: str = "Untitled"
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    read_options: Mapping[str, Any] = field(default_factory=dict)
    details: Mapping[str, str] = field(default_factory=dict)
    simulated: bool = False
    complete: bool = True
    stamps: tuple[tuple[int, int], ...] = field(init=False, repr=False)
    _cache: _BandCache = field(default_factory=_BandCache, init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "stamps", _stamps(self.files))
        if len(self.source.shape) != 3 or 0 in self.source.shape:
            raise InputError(f"{self.name}: a cube needs bands, rows and columns, not {self.source.shape}.")
        if self.wavelengths_nm is None:
            return
        object.__setattr__(self, "wavelengths_nm", tuple(map(float, self.wavelengths_nm)))
        if len(self.wavelengths_nm) != self.bands:
            raise InputError(f"{self.name}: {len(self.wavelengths_nm)} wavelengths for {self.bands} bands.")
        if not np.all(np.diff((0, *self.wavelengths_nm)) > 0):
            raise InputError(f"{self.name}: wavelengths must be positive and ascend without repeats.")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """Read every value, so that ``np.asarray(cube)`` is the (band, row, column) array."""
        if copy is False:
            raise ValueError("A cube is read on demand, so its array is always a copy.")
        return np.asarray(self.window(), dtype)

    @property
    def shape(self) -> tuple[int, int, int]:
        """Bands, rows and columns."""
        return self.bands, self.rows, self.columns

    @property
    def bands(self) -> int:
        return self.source.shape[0]

    @property
    def rows(self) -> int:
        return self.source.shape[1]

    @property
    def columns(self) -> int:
        return self.source.shape[2]

    @property
    def page_shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.rows, self.columns

    def check_unchanged(self) -> None:
        """Raise `InputError` if its files were changed or removed since it was opened."""
        if not self._is_unchanged:
            raise InputError(f"{self.name} was changed, moved or removed after it was opened. Open it again.")

    def is_read_like(self, other: "Cube") -> bool:
        """Return whether both are the same bytes read in the same way, wherever their files lie."""
        if self is other:
            return True
        ours, theirs = ((c.shape, c.wavelengths_nm, c.read_options, len(c.files)) for c in (self, other))
        if not (self.files and ours == theirs and self._is_unchanged and other._is_unchanged):
            return False
        pairs = zip(self.files, other.files, strict=True)
        return all(one.samefile(two) or filecmp.cmp(one, two, shallow=False) for one, two in pairs)

    @property
    def _is_unchanged(self) -> bool:
        return _stamps(self.files) == self.stamps

    def band_name(self, index: int) -> str:
        """Return "550 nm", a picture's channel, or "Band 7" (counted from 1) without wavelengths."""
        if self.wavelengths_nm is not None:
            return f"{round(self.wavelengths_nm[index], 1):g} nm"
        if self.kind is Kind.PICTURE:
            return ("Red", "Green", "Blue")[index] if self.bands == 3 else "Grey"
        return f"Band {index + 1}"

    def nearest_band(self, wavelength_nm: float) -> int:
        """Return the index of the band closest to a wavelength.

        Raises
        ------
        InputError
            If the cube has no wavelengths, or this one lies 10 nm or more outside them.
        """
        if self.wavelengths_nm is None:
            raise InputError(f"{self.name} has no wavelengths. Give them, for example as 400:720:10.")
        first_nm, last_nm = self.wavelengths_nm[0], self.wavelengths_nm[-1]
        if not first_nm - _MOST_BEYOND_RANGE_NM < wavelength_nm < last_nm + _MOST_BEYOND_RANGE_NM:
            raise InputError(
                f"{self.name} covers only {first_nm:g}–{last_nm:g} nm, not {wavelength_nm:g} nm."
            )
        return int(np.abs(np.subtract(self.wavelengths_nm, wavelength_nm)).argmin())

    def stored(self, bands: slice = ALL, rows: slice = ALL, columns: slice = ALL) -> Array:
        """Return a (band, row, column) window of the stored numbers, which must not be changed."""
        try:
            return np.asarray(self.source[bands, rows, columns])
        except OSError as error:
            raise InputError(
                f"{self.name}: its data is damaged or can no longer be read ({error})."
            ) from error

    def values(self, stored: Array) -> Floats:
        """Turn stored numbers of any shape into a new float32 array, with NaN for what is not data."""
        values: Floats = np.multiply(stored, self.scale, dtype=np.float32, order="C")
        if stored.dtype.kind == "f":
            highest, lowest = (pick.reduce(values, None, initial=0) for pick in (np.fmax, np.fmin))
            if max(highest, -lowest) >= _FILL_VALUES:
                values[np.abs(values) >= _FILL_VALUES] = np.nan
        if self.kind is not Kind.PICTURE and self.saturation is not None:
            values[stored >= self.saturation] = np.nan
        if self.ignore_value is not None:
            values[stored == self.ignore_value] = np.nan
        return values

    def window(self, rows: slice = ALL, columns: slice = ALL, bands: slice = ALL) -> Floats:
        """Return the values in a (band, row, column) window."""
        return self.values(self.stored(bands, rows, columns))

    def band(self, index: int) -> Floats:
        """Return the values of one band, read-only, from a small cache."""
        index = range(self.bands)[index]
        band = self._cache.get(index)
        if band is None:
            band = self.window(bands=slice(index, index + 1))[0]
            band.flags.writeable = False
            self._cache.put(index, band)
        return band

    def row_blocks(self, start: int = 0, stop: int | None = None) -> Iterator[slice]:
        """Yield runs of rows whose every band fits easily in memory. They read well in any file layout."""
        stop = self.rows if stop is None else stop
        height = max(1, BLOCK_SAMPLES // (self.bands * self.columns))
        for top in range(start, stop, height):
            yield slice(top, min(top + height, stop))

    def spectrum(self, row: int, column: int) -> Floats:
        """Return one pixel's value in every band."""
        return self._spectra_of(self.stored(ALL, slice(row, row + 1), slice(column, column + 1))[:, 0])[0]

    def spectra(self, mask: Mask, progress: Progress = SILENT) -> Floats:
        """Return the spectra under a mask as (pixel, band), in the order of ``np.nonzero(mask)``."""
        spectra = np.empty((np.count_nonzero(mask), self.bands), np.float32)
        done = 0
        for block in self.spectra_in_blocks(mask, progress):
            spectra[done : done + len(block)] = block
            done += len(block)
        return spectra

    def spectra_in_blocks(self, mask: Mask, progress: Progress = SILENT) -> Iterator[Floats]:
        """Yield what `spectra` returns, a part at a time, for masks too large to hold at once."""
        used_rows = np.flatnonzero(mask.any(axis=1))
        if not used_rows.size:
            return
        for rows in self.row_blocks(int(used_rows[0]), int(used_rows[-1]) + 1):
            progress.report(rows.start / self.rows, "Reading spectra")
            used = np.flatnonzero(mask[rows].any(axis=0))
            if used.size:
                columns = slice(int(used[0]), int(used[-1]) + 1)
                yield self._spectra_of(self.stored(ALL, rows, columns)[:, mask[rows, columns]])

    def _spectra_of(self, stored_by_band: Array) -> Floats:
        spectra = self.values(stored_by_band.T)
        if self.kind is not Kind.PICTURE:
            spectra[~stored_by_band.any(axis=0)] = np.nan  # masked out by whoever made the file
        return spectra


def _stamps(files: Sequence[Path]) -> tuple[tuple[int, int], ...]:
    states = (path.stat() for path in files if path.exists())
    return tuple((state.st_size, state.st_mtime_ns) for state in states)


@dataclass(frozen=True)
class ChosenBands:
    """A source that shows some bands of another, in any order."""

    whole: Source
    indices: Sequence[int]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.indices), *self.whole.shape[1:]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.whole.dtype

    def __getitem__(self, index: tuple[slice, slice, slice], /) -> Array:
        bands, rows, columns = index
        chosen = np.asarray(self.indices[bands])
        first, last = int(chosen.min()), int(chosen.max())
        if last - first < 2 * len(chosen):  # one read suits files that interleave their bands
            return self.whole[slice(first, last + 1), rows, columns][chosen - first]
        return np.concatenate([self.whole[slice(band, band + 1), rows, columns] for band in chosen.tolist()])
