"""Maps that bring out spectral differences: PCA, MNF, spectral angle, anomaly, band ratio.

Each is fitted on a part of the page and applied to all of it. A pixel that lacks data in a band used is
NaN. The cube is read in slabs that fit the processor's cache, and is never held whole.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial, reduce
from operator import add
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from inkprism.analysis.spectral.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

T = TypeVar("T")
_SLAB_SAMPLES = 2**18
_SURVEYED_ROWS = 8


@dataclass(frozen=True, eq=False)
class Components:
    """Linear combinations of bands, in order of falling variance.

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
        """Compute the component pictures, ``weights @ (pixel - mean)``.

        Parameters
        ----------
        cube
            With the bands of the cube that was fitted.
        count
            How many components, or all if there are fewer.

        Returns
        -------
        Floats
            (component, row, column).
        """
        weights = self.weights[:count].astype(np.float32)
        offsets = (self.weights[:count] @ self.mean).astype(np.float32)[:, None]
        return map_pixels(cube, self.bands, lambda values: weights @ values - offsets, len(weights), progress)


def fit_pca(cube: Cube, within: Mask | None = None, progress: Progress = SILENT) -> Components:
    """Find the principal components: the eigenvectors of the spectra's covariance, ``C w = λ w``.

    Parameters
    ----------
    cube
        The document.
    within
        The pixels to fit on; by default, the page.

    Returns
    -------
    Components

    Raises
    ------
    InputError
        If no more pixels hold data than there are bands.
    """
    bands, spectra, _ = _measure(cube, within, progress, with_noise=False)
    return _components(bands, spectra, np.eye(len(bands)))


def fit_mnf(cube: Cube, within: Mask | None = None, progress: Progress = SILENT) -> Components:
    """Find the minimum noise fraction components, which are ordered by signal over noise.

    They solve ``C w = λ N w``, where ``C`` is the covariance of the spectra. The noise covariance ``N`` is
    half that of the differences between pixels and their right-hand neighbours.

    Parameters
    ----------
    cube
        The document.
    within
        The pixels to fit on; by default, the page.

    Returns
    -------
    Components

    Raises
    ------
    InputError
        If no more pixels hold data than there are bands.

    References
    ----------
    A. A. Green, M. Berman, P. Switzer and M. D. Craig, "A transformation for ordering multispectral data in
    terms of image quality with implications for noise removal", IEEE Transactions on Geoscience and Remote
    Sensing 26, 1988.
    """
    bands, spectra, differences = _measure(cube, within, progress, with_noise=True)
    _require_pixels(cube, differences.count, len(bands) + 1)
    variances, axes = _principal_axes(differences.covariance / 2)
    return _components(bands, spectra, _whitening(variances, axes))


def anomaly(cube: Cube, background: Components, progress: Progress = SILENT) -> Floats:
    """Map the Mahalanobis distance ``sqrt((x - m)' C^-1 (x - m))``, the root of the RX score.

    Parameters
    ----------
    cube
        The document.
    background
        Fitted on what counts as usual. It gives the mean ``m`` and covariance ``C``.

    Returns
    -------
    Floats
        (row, column), in standard deviations.

    References
    ----------
    I. S. Reed and X. Yu, "Adaptive multiple-band CFAR detection of an optical pattern with unknown spectral
    distribution", IEEE Transactions on Acoustics, Speech, and Signal Processing 38, 1990.
    """
    whitening = _whitening(background.variances, background.weights).astype(np.float32)
    mean = background.mean.astype(np.float32)[:, None]
    return map_pixels(cube, background.bands, lambda v: _norms(whitening @ (v - mean)), 1, progress)[0]


def spectral_angles(cube: Cube, references: Floats, progress: Progress = SILENT) -> Floats:
    """Map the angle ``arccos(x · r / (|x| |r|))`` between each pixel and each reference spectrum.

    Parameters
    ----------
    cube
        The document.
    references
        (reference, band). Bands in which any is NaN are left out.

    Returns
    -------
    Floats
        (reference, row, column), in degrees.

    Raises
    ------
    InputError
        If fewer than two bands are left, or a reference is all zero.

    References
    ----------
    F. A. Kruse and others, "The Spectral Image Processing System (SIPS)", Remote Sensing of Environment 44,
    1993.
    """
    bands = np.flatnonzero(np.isfinite(references).all(axis=0))
    if len(bands) < 2 or not references[:, bands].any(axis=1).all():
        raise InputError(f"{cube.name}: a spectral angle needs a reference with data in two bands or more.")
    directions = (references[:, bands] / _norms(references[:, bands].T)[:, None]).astype(np.float32)

    def angles(values: Floats) -> Floats:
        cosines = directions @ values
        with np.errstate(invalid="ignore", divide="ignore"):  # black has no direction
            cosines /= _norms(values)
        return np.arccos(np.clip(cosines, -1, 1, out=cosines), out=cosines) * np.float32(180 / np.pi)

    return map_pixels(cube, bands, angles, len(directions), progress)


def band_ratio(cube: Cube, first: int, second: int) -> Floats:
    """Divide one band by another, which cancels uneven light.

    Parameters
    ----------
    cube
        The document.
    first, second
        Band indices.

    Returns
    -------
    Floats
        (row, column); NaN where the second band is not positive.
    """
    divisor = cube.band(second)
    return np.divide(cube.band(first), divisor, out=np.full_like(divisor, np.nan), where=divisor > 0)


def band_difference(cube: Cube, first: int, second: int) -> Floats:
    """Subtract the second band from the first.

    Parameters
    ----------
    cube
        The document.
    first, second
        Band indices.

    Returns
    -------
    Floats
        (row, column), in the cube's units.
    """
    return cube.band(first) - cube.band(second)


def mean_spectrum(cube: Cube, within: Mask, progress: Progress = SILENT) -> Floats:
    """Average the spectra under a mask.

    Parameters
    ----------
    cube
        The document.
    within
        The pixels to average.

    Returns
    -------
    Floats
        One value for each band; NaN in bands that mostly lack data.
    """
    bands, spectra, _ = _measure(cube, within, progress, with_noise=False, min_pixels=1)
    mean = np.full(cube.bands, np.nan)
    mean[bands] = spectra.mean
    return mean


def map_pixels(
    cube: Cube, bands: Array, function: Callable[[Floats], Floats], layers: int, progress: Progress = SILENT
) -> Floats:
    """Apply a function to every pixel's spectrum, a slab at a time.

    Parameters
    ----------
    cube
        The document.
    bands
        The indices of the bands to pass.
    function
        From (band, pixel) to (layer, pixel). It is called from two threads.
    layers
        How many layers it returns.

    Returns
    -------
    Floats
        (layer, row, column).
    """
    result = np.empty((layers, *cube.page_shape), np.float32)

    def fill(rows: slice, values: Floats) -> None:
        result[:, rows] = function(values.reshape(len(bands), -1)).reshape(layers, -1, cube.columns)

    _over_slabs(fill, cube, bands, range(cube.rows), progress, "Computing the map")
    return result


@dataclass(frozen=True)
class _Moments:
    """The count, sum and products of (band, pixel) values about an origin, without pixels that hold NaN."""

    origin: Floats
    count: int
    total: Floats
    products: Floats

    @classmethod
    def of(cls, values: Floats, origin: Floats) -> "_Moments":
        """Shifts `values` in place: float32 products stay accurate only about a nearby origin."""
        values -= origin[:, None]
        total = np.einsum("bp->b", values)
        if not np.isfinite(total).all():
            values = values[:, np.isfinite(values).all(axis=0)]
            total = values.sum(axis=1)
        return cls(origin, values.shape[1], total.astype(float), (values @ values.T).astype(float))

    def __add__(self, other: "_Moments") -> "_Moments":
        return _Moments(
            self.origin, self.count + other.count, self.total + other.total, self.products + other.products
        )

    @property
    def mean(self) -> Floats:
        return self.origin + self.total / self.count

    @property
    def covariance(self) -> Floats:
        return (self.products - np.outer(self.total, self.total) / self.count) / (self.count - 1)


def _measure(
    cube: Cube, within: Mask | None, progress: Progress, *, with_noise: bool, min_pixels: int | None = None
) -> tuple[Array, _Moments, _Moments]:
    """The usable bands, and the moments of the spectra and of the differences between neighbours."""
    used_rows = np.arange(cube.rows) if within is None else np.flatnonzero(within.any(axis=1))
    _require_pixels(cube, len(used_rows), 1)
    bands, origin = _survey(cube, within, used_rows)
    pixels = cube.rows * cube.columns if within is None else int(np.count_nonzero(within))
    # Noise is everywhere, so some rows show it; a rare ink needs them all.
    noise_rows = slice(None, None, 1 + pixels // THRESHOLDS.noise_sample_pixels) if with_noise else slice(0)

    def chosen(values: Floats, inside: Mask | None) -> Floats:
        return values.reshape(len(bands), -1) if inside is None else values[:, inside]

    def measure(rows: slice, values: Floats) -> tuple[_Moments, _Moments]:
        inside = None if within is None else within[rows]
        paired = None if inside is None else (inside[:, 1:] & inside[:, :-1])[noise_rows]
        steps = chosen(np.diff(values[:, noise_rows], axis=2), paired)
        return _Moments.of(chosen(values, inside), origin), _Moments.of(steps, np.zeros_like(origin))

    span = range(used_rows[0], used_rows[-1] + 1)
    parts = _over_slabs(measure, cube, bands, span, progress, "Measuring spectra")
    spectra, differences = (reduce(add, moments) for moments in zip(*parts, strict=True))
    _require_pixels(cube, spectra.count, min_pixels or len(bands) + 1)
    return bands, spectra, differences


def _survey(cube: Cube, within: Mask | None, used_rows: Array) -> tuple[Array, Floats]:
    """Return the usable bands and a typical spectrum. One clipped or dead band must not blank the map."""
    surveyed = np.unique(used_rows[np.linspace(0, len(used_rows) - 1, _SURVEYED_ROWS).astype(int)])
    lines = [(row, cube.window(slice(row, row + 1))[:, 0]) for row in surveyed]
    values = np.hstack([line if within is None else line[:, within[row]] for row, line in lines])
    missing = np.isnan(values)
    typical = np.nansum(values, axis=1) / np.maximum((~missing).sum(axis=1), 1)
    missing = missing[:, ~missing.all(axis=0)]
    counts = missing.sum(axis=1)
    bands = np.flatnonzero(counts <= max(THRESHOLDS.max_missing_fraction * missing.shape[1], counts.min()))
    return bands, typical[bands].astype(np.float32)


def _over_slabs(
    work: Callable[[slice, Floats], T],
    cube: Cube,
    bands: Array,
    rows: range,
    progress: Progress,
    activity: str,
) -> list[T]:
    """Do some work on each run of rows that fits the processor's cache, two at a time."""
    height = max(1, _SLAB_SAMPLES // (cube.bands * cube.columns))

    def on_slab(stored: Array, top: int, start: int) -> T:
        progress.check()
        slab = stored[:, start : start + height]
        values = cube.values(slab if len(bands) == cube.bands else slab[bands])
        if cube.kind is not Kind.PICTURE and not slab[-1].all():
            values[:, ~slab.any(axis=0)] = np.nan  # masked out by whoever made the file
        return work(slice(top + start, top + start + slab.shape[1]), values)

    results: list[T] = []
    # The products are too small for BLAS to share out, and its threads would only get in the way.
    with _blas().limit(limits=1), ThreadPoolExecutor(2) as pool:
        for block in cube.row_blocks(rows.start, rows.stop):
            progress.report((block.start - rows.start) / len(rows), activity)
            stored = cube.stored(rows=block)
            results += pool.map(partial(on_slab, stored, block.start), range(0, stored.shape[1], height))
    return results


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _require_pixels(cube: Cube, count: int, minimum: int) -> None:
    if count < minimum:
        raise InputError(
            f"{cube.name}: the map is fitted on {count} pixels with data, and needs at least {minimum}. "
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
    floor = THRESHOLDS.min_variance_fraction * variances[0] or 1e-12
    return axes / np.sqrt(np.maximum(variances, floor))[:, None]


def _norms(columns: Floats) -> Floats:
    return np.sqrt(np.einsum("bp,bp->p", columns, columns))
