"""Bringing two cubes to the same wavelengths, by linear interpolation between close bands."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import Cube


def on_shared_wavelengths(first: Cube, second: Cube) -> tuple[Cube, Cube] | None:
    """Resample two cubes, lazily, to the coarser one's bands within the range that both cover.

    Parameters
    ----------
    first, second
        Both must have wavelengths.

    Returns
    -------
    tuple of Cube, or None
        None if they share too few wavelengths to compare inks.
    """
    first_nm, second_nm = np.array(first.wavelengths_nm), np.array(second.wavelengths_nm)
    choices = first_nm[_covers(second_nm, first_nm)], second_nm[_covers(first_nm, second_nm)]
    shared_nm = min((nm for nm in choices if len(nm) >= THRESHOLDS.min_bands), key=len, default=None)
    if shared_nm is None:
        return None
    return _resampled(first, first_nm, shared_nm), _resampled(second, second_nm, shared_nm)


def _covers(held_nm: Floats, wanted_nm: Floats) -> Mask:
    """Return which wanted wavelengths are held, or lie between two close bands that are."""
    edges = np.concatenate([[-np.inf], held_nm, [np.inf]])
    above = np.searchsorted(edges, wanted_nm)
    low, high = edges[above - 1], edges[above]
    is_held = np.minimum(high - wanted_nm, wanted_nm - low) <= THRESHOLDS.wavelength_tolerance_nm
    return is_held | (high - low <= THRESHOLDS.max_interpolation_gap_nm)


def _resampled(cube: Cube, held_nm: Floats, wanted_nm: Floats) -> Cube:
    source = _Interpolated(cube, np.interp(wanted_nm, held_nm, np.arange(cube.bands)))
    wavelengths_nm = tuple(wanted_nm.tolist())
    return replace(
        cube, source=source, wavelengths_nm=wavelengths_nm, scale=1, saturation=None, ignore_value=None
    )


@dataclass(frozen=True, eq=False)
class _Interpolated:
    """A source of a cube's values at fractional band indices."""

    cube: Cube
    indices: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.indices), *self.cube.page_shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32)

    def __getitem__(self, index: tuple[slice, slice, slice], /) -> Array:
        bands, rows, columns = index
        pictures = []
        for band in self.indices[bands].tolist():
            around = self.cube.window(rows, columns, slice(int(band), int(np.ceil(band)) + 1))
            pictures.append(around[0] + band % 1 * (around[-1] - around[0]))
        return np.stack(pictures)
