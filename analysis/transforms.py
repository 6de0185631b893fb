"""Maps that bring out spectral differences: PCA, MNF, spectral angle, anomaly, band ratio.

Each is fitted on a part of the page and applied to all of it. A pixel that lacks data in a band used is
NaN. The cube is read in slabs that fit the processor's cache, and is never held whole.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

_SLAB_SAMPLES = 2**18
_SURVEYED_ROWS = 8
_LEAST_VARIANCE_SHARE = 1e-7  # float32 resolves no less; smaller variances are rounding


@dataclass(frozen=True, eq=False)
class Components:
    """Linear combinations of bands, the most telling first.

    Parameters
    ----------
    bands
        The bands used. Those that are clipped or missing in most of the fitted pixels are left out.
    mean
        The fitted pixels' mean in those bands.
    weights
        (component, band).
    variances
        Of each component over the fitted pixels. For MNF, 1 is the variance of noise.
    """

    bands: Array
    mean: Floats
    weights: Floats
    variances: Floats

    def project(self, cube: Cube, count: int = 3, progress: Progress = SILENT) -> Floats:
        """Return the first `count` components, or all if there are fewer, as (component, row, column)."""
        weights = self.weights[:count].astype(np.float32)
        offsets = (self.weights[:count] @ self.mean).astype(np.float32)[:, None]
        return map_pixels(cube, self.bands, lambda values: weights @ values - offsets, len(weights), progress)


def fit_pca(cube: Cube, within: Mask | None = None, progress: Progress = SILENT) -> Components:
    """Find the principal components of the pixels `within` a mask, or of the whole page."""
    bands, spectra, _ = _measure(cube, within, progress, with_noise=False)
    return _components(bands, spectra, np.eye(len(bands)))


def fit_mnf(cube: Cube, within: Mask | None = None, progress: Progress = SILENT) -> Components:
    """Find the minimum noise fraction components, which are ordered by signal over noise.

    Noise is estimated from the differences between pixels and their right-hand neighbours.
    """
    bands, spectra, differences = _measure(cube, within, progress, with_noise=True)
    _require_pixels(cube, differences.count, len(bands) + 1)
    variances, axes = _principal_axes(differences.covariance / 2)
    return _components(bands, spectra, _whitening(variances, axes))


def anomaly(cube: Cube, background: Components, progress: Progress = SILENT) -> Floats:
    """Return each pixel's Mahalanobis distance from the fitted pixels: the root of the RX score."""
    whitening = _whitening(background.variances, background.weights).astype(np.float32)
    mean = background.mean.astype(np.float32)[:, None]
    return map_pixels(cube, background.bands, lambda v: _lengths(whitening @ (v - mean)), 1, progress)[0]


def spectral_angles(cube: Cube, references: Floats, progress: Progress = SILENT) -> Floats:
    """Return the angle in degrees between each pixel and each (reference, band) spectrum.

    Bands in which a reference is NaN are left out. The result is (reference, row, column).
    """
    bands = np.flatnonzero(np.isfinite(references).all(axis=0))
    if len(bands) < 2 or not references[:, bands].any(axis=1).all():
        raise InputError(f"{cube.name}: a spectral angle needs a reference with data in two bands or more.")
    directions = (references[:, bands] / _lengths(references[:, bands].T)[:, None]).astype(np.float32)

    def angles(values: Floats) -> Floats:
        cosines = directions @ values
        with np.errstate(invalid="ignore", divide="ignore"):  # black has no direction
            cosines /= _lengths(values)
        return np.arccos(np.clip(cosines, -1, 1, out=cosines), out=cosines) * np.float32(180 / np.pi)

    return map_pixels(cube, bands, angles, len(directions), progress)


def band_ratio(cube: Cube, first: int, second: int) -> Floats:
    """Return one band over another, which cancels uneven light. It is NaN where the second is black."""
    divisor = cube.band(second)
    return np.divide(cube.band(first), divisor, out=np.full_like(divisor, np.nan), where=divisor > 0)


def band_difference(cube: Cube, first: int, second: int) -> Floats:
    """Return one band less another."""
    return cube.band(first) - cube.band(second)


def mean_spectrum(cube: Cube, within: Mask, progress: Progress = SILENT) -> Floats:
    """Return the mean under a mask; NaN in bands that mostly lack data."""
    bands, spectra, _ = _measure(cube, within, progress, with_noise=False, fewest_pixels=1)
    mean = np.full(cube.bands, np.nan)
    mean[bands] = spectra.mean
    return mean


def map_pixels(
    cube: Cube, bands: Array, function: Callable[[Floats], Floats], layers: int, progress: Progress = SILENT
) -> Floats:
    """Apply a function from (band, pixel) to (layer, pixel) to the page; return (layer, row, column)."""
    result = np.empty((layers, *cube.page_shape), np.float32)
    for rows, values in _slabs(cube, bands, 0, cube.rows, progress, "Computing the map"):
        result[:, rows] = function(values.reshape(len(bands), -1)).reshape(layers, -1, cube.columns)
    return result


class _Moments:
    """A running mean and covariance of (band, pixel) values, passing over pixels that hold NaN."""

    def __init__(self, bands: int) -> None:
        self.count = 0
        self._origin = np.zeros(bands, np.float32)
        self._sum = np.zeros(bands)
        self._products = np.zeros((bands, bands))

    def add(self, values: Floats) -> None:
        complete = np.isfinite(np.ones(len(values), np.float32) @ values)
        if not complete.all():
            values = values[:, complete]
        if not values.size:
            return
        if not self.count:
            self._origin = values.mean(axis=1)  # float32 products stay accurate about a nearby origin
        values = values - self._origin[:, None]
        self.count += values.shape[1]
        self._sum += values @ np.ones(values.shape[1], np.float32)
        self._products += values @ values.T

    @property
    def mean(self) -> Floats:
        return self._origin + self._sum / self.count

    @property
    def covariance(self) -> Floats:
        return (self._products - np.outer(self._sum, self._sum) / self.count) / (self.count - 1)


def _measure(
    cube: Cube, within: Mask | None, progress: Progress, *, with_noise: bool, fewest_pixels: int | None = None
) -> tuple[Array, _Moments, _Moments]:
    """The usable bands, and the moments of the spectra and of the differences between neighbours."""
    used_rows = np.arange(cube.rows) if within is None else np.flatnonzero(within.any(axis=1))
    _require_pixels(cube, len(used_rows), 1)
    bands = _usable_bands(cube, within, used_rows)
    spectra, differences = _Moments(len(bands)), _Moments(len(bands))
    for rows, values in _slabs(cube, bands, used_rows[0], used_rows[-1] + 1, progress, "Measuring spectra"):
        inside = None if within is None else within[rows]
        spectra.add(values.reshape(len(bands), -1) if inside is None else values[:, inside])
        if with_noise:
            steps = np.diff(values, axis=2)
            differences.add(
                steps.reshape(len(bands), -1) if inside is None else steps[:, inside[:, 1:] & inside[:, :-1]]
            )
    _require_pixels(cube, spectra.count, fewest_pixels or len(bands) + 1)
    return bands, spectra, differences


def _usable_bands(cube: Cube, within: Mask | None, used_rows: Array) -> Array:
    """One overexposed or dead band must not blank the whole map."""
    surveyed = np.unique(used_rows[np.linspace(0, len(used_rows) - 1, _SURVEYED_ROWS).astype(int)])
    lines = [(row, cube.window(slice(row, row + 1))[:, 0]) for row in surveyed]
    missing = np.isnan(np.hstack([line if within is None else line[:, within[row]] for row, line in lines]))
    missing = missing[:, ~missing.all(axis=0)]
    counts = missing.sum(axis=1)
    return np.flatnonzero(counts <= max(missing.shape[1] / 2, counts.min()))


def _slabs(
    cube: Cube, bands: Array, top: int, bottom: int, progress: Progress, activity: str
) -> Iterator[tuple[slice, Floats]]:
    height = max(1, _SLAB_SAMPLES // (cube.bands * cube.columns))
    for block in cube.row_blocks(top, bottom):
        progress.report((block.start - top) / (bottom - top), activity)
        stored = cube.stored(rows=block)
        for start in range(0, stored.shape[1], height):
            progress.check()
            slab = stored[:, start : start + height]
            values = np.ascontiguousarray(cube.values(slab if len(bands) == cube.bands else slab[bands]))
            if cube.kind is not Kind.PICTURE and not slab[-1].all():
                values[:, ~slab.any(axis=0)] = np.nan  # masked out by whoever made the file
            yield slice(block.start + start, block.start + start + slab.shape[1]), values


def _require_pixels(cube: Cube, count: int, fewest: int) -> None:
    if count < fewest:
        raise InputError(
            f"{cube.name}: the map is fitted on {count} pixels with data, and needs at least {fewest}. "
            "Mark a larger region."
        )


def _components(bands: Array, spectra: _Moments, whitening: Floats) -> Components:
    variances, axes = _principal_axes(whitening @ spectra.covariance @ whitening.T)
    weights = axes @ whitening
    # An axis has no sign of its own. This one makes each component rise with the page's brightness.
    weights *= np.where(weights @ spectra.covariance.sum(axis=1) < 0, -1, 1)[:, None]
    return Components(bands, spectra.mean, weights, variances)


def _principal_axes(covariance: Floats) -> tuple[Floats, Floats]:
    """The variances, largest first, and their axes as rows."""
    variances, axes = np.linalg.eigh(covariance)
    return np.maximum(variances[::-1], 0), axes.T[::-1]


def _whitening(variances: Floats, axes: Floats) -> Floats:
    return axes / np.sqrt(np.maximum(variances, _LEAST_VARIANCE_SHARE * variances[0] or 1e-12))[:, None]


def _lengths(columns: Floats) -> Floats:
    return np.sqrt(np.einsum("bp,bp->p", columns, columns))
