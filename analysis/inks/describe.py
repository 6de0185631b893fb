"""The statistics that are reported about inks once their pixels are known.

Throughout, `selected` is a mask over the pixels of a `Writing`.
"""

import numpy as np

from inkprism.analysis.inks.layout import is_ruled
from inkprism.analysis.inks.results import Entry, Ink
from inkprism.analysis.inks.writing import Writing, optical_density
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import Cube

_SAMPLE_PIXELS = 20_000  # about half are interior, which is enough for a mean and a spread
_REPORTED_BANDS = 5


def describe_ink(cube: Cube, writing: Writing, label: int, selected: Mask) -> Ink:
    """Return the size of an ink, and the mean and standard deviation of its stroke interiors."""
    mean, spread = mean_and_sd(cube.values(writing.stored[:, _interior(writing, selected)]))
    return Ink(label, int(np.count_nonzero(selected)), mean, spread, is_ruled(writing, selected))


def describe_entry(cube: Cube, writing: Writing, group: Array) -> Entry:
    """Return the mean and standard deviation over the segments in `group`, each counting once."""
    pixels = _interior(writing, writing.pixels_of(group) & (writing.density > 0))
    _, segment_of, sizes = np.unique(writing.segment_of[pixels], return_inverse=True, return_counts=True)
    values = cube.values(writing.stored[:, pixels])
    means = np.stack([np.bincount(segment_of, band) / sizes for band in values])
    return Entry(*mean_and_sd(means), len(group))


def mean_and_sd(values: Floats) -> tuple[Floats, Floats]:
    """Return the mean and standard deviation of each row, skipping NaN."""
    known = np.isfinite(values)
    count = np.where(known.any(axis=1), known.sum(axis=1), np.nan)
    mean = np.sum(values, axis=1, where=known, dtype=float) / count
    return mean, np.sqrt(np.sum((values - mean[:, None]) ** 2, axis=1, where=known) / count)


def normalised_densities(cube: Cube, writing: Writing, selected: Mask) -> Floats:
    """Return the (band, pixel) optical densities of an ink's interior, each over its pixel's mean."""
    pixels = _interior(writing, selected & (writing.density > 0))
    transmittance = cube.values(writing.stored[:, pixels]) / writing.paper[:, writing.segment_of[pixels]]
    densities = np.full(transmittance.shape, np.nan, np.float32)
    densities[writing.bands] = optical_density(transmittance[writing.bands]) / writing.density[pixels]
    return densities


def most_discriminating_bands(first: Floats, second: Floats) -> tuple[int, ...]:
    """Rank bands by effect size, ``|mean_1 - mean_2| / sqrt(sd_1^2 + sd_2^2)``.

    Parameters
    ----------
    first, second
        The (band, sample) values of two inks.

    Returns
    -------
    tuple of int
        Up to five band indices, the best first.
    """
    (mean, sd), (other_mean, other_sd) = mean_and_sd(first), mean_and_sd(second)
    effect_size = np.abs(mean - other_mean) / (np.hypot(sd, other_sd) + 1e-6)
    ranked = np.argsort(-effect_size, kind="stable")[:_REPORTED_BANDS]
    return tuple(int(band) for band in ranked if np.isfinite(effect_size[band]))


def _interior(writing: Writing, selected: Mask) -> Array:
    """Return an even sample of the pixels that reach their segment's root mean square density."""
    pixels = np.flatnonzero(selected)
    pixels = pixels[:: 1 + len(pixels) // _SAMPLE_PIXELS]
    rms_density = np.sqrt(writing.segments.weight / np.bincount(writing.segment_of))
    inner = pixels[writing.density[pixels] >= 0.999 * rms_density[writing.segment_of[pixels]]]
    return inner if len(inner) else pixels
