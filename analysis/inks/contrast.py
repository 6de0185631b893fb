"""The test of whether two sets of stroke pieces are two inks."""

from dataclasses import dataclass

import numpy as np

from inkprism.analysis.inks.pieces import Pieces, median
from inkprism.analysis.inks.variation import MOST_SAMPLES, learn_variation, thickness_effects
from inkprism.core.arrays import Array, Floats, Mask

# Any one ink can be cut into halves whose strength is about 2.7; the best cut of many reaches 3.5.
STRENGTH_NEEDED = 3.55
ANGLE_NEEDED_DEGREES = 0.7
FULLEST_VALLEY = 0.8
LEAST_CONFIRMED = 0.75  # the share of a difference that must remain when blur cannot play a part
BEYOND_BLUR_DEGREES = 6
SLOPE_DOUBT = 0.3  # the share of the correction for build that may be wrong
# Without paper to divide by, the colour of paper and light stays in the ink. This is in optical density.
DIFFERENCE_NEEDED_WITHOUT_PAPER = 0.024


@dataclass(frozen=True, eq=False)
class Contrast:
    """The difference between two sets of pieces.

    Parameters
    ----------
    strength
        The gap in standard deviations of the strokes, along the direction that parts them best.
    needed
        The strength that distinguishes two inks, given how much writing there is and how small the angle.
    angle_degrees
        Between the two spectra, at equal build.
    merit
        The smallest share of what is needed, over all the tests: 1 or more means two inks.
    axis, middle
        ``axis @ (spectrum, build) - middle`` is -1/2 for the first set and 1/2 for the second.
    noise
        The standard deviation of a typical piece on that scale.
    """

    strength: float
    needed: float
    angle_degrees: float
    merit: float
    axis: Floats
    middle: float
    noise: float


def contrast_between(pieces: Pieces, first: Array, second: Array) -> Contrast:
    """Measure two groups of pieces, given by index. Neither may be empty."""
    both = np.concatenate([first, second])
    return contrast_of(pieces.subset(both), np.arange(len(both)) >= len(first))


def contrast_of(pieces: Pieces, second: Mask, excuses: Floats | None = None) -> Contrast:
    """Measure the pieces marked `second` against the rest. Neither set may be empty.

    `excuses` are (effect, channel) differences that the sets could show in one ink, besides thickness.
    """
    variation = learn_variation(pieces, second)
    sides = np.stack([~second, second])
    shares = sides * pieces.precision / (sides @ pieces.precision)[:, None]
    builds = shares @ pieces.build
    spectra = shares @ pieces.spectra - (builds - builds.mean(axis=0)) @ variation.slopes
    white = variation.whitened(pieces)
    effects = [
        thickness_effects(spectra.mean(axis=0), builds[:, 0], pieces.has_paper),
        SLOPE_DOUBT * (builds[1] - builds[0])[:, None] * variation.slopes,
    ]
    doubt = np.vstack(effects if excuses is None else [*effects, excuses]) @ variation.whitening
    direction = _parting_direction(pieces, second, white, shares @ white, doubt)

    position = white @ direction
    low, high = (median(position[side]) for side in sides)
    gap = max(high - low, 1e-9)
    smooth = pieces.along_strokes(position)
    fewest = int(sides.sum(axis=1).min())
    # Averaging along strokes shows a faint difference; not averaging, a short stroke that touches others.
    doubt_variance = np.square(doubt @ direction).sum()
    strength = max(
        _strength(pieces, sides, position, 0.8, doubt_variance),
        _strength(pieces, sides, smooth, 0.4 + 0.6 * min(1, 4 / fewest), doubt_variance),
    )
    angle_degrees = angle_between(*spectra)

    # More is asked of a small group, which a blob can explain, and of little writing, which hides drift.
    strength_needed = STRENGTH_NEEDED + 12 / fewest + 60 / len(pieces)
    angle_needed = ANGLE_NEEDED_DEGREES + 3 / fewest + 40 / len(pieces)
    if not pieces.has_paper:
        angle_needed = max(angle_needed, np.degrees(DIFFERENCE_NEEDED_WITHOUT_PAPER / builds[:, 0].mean()))
    needed = max(strength_needed, strength * angle_needed / max(angle_degrees, 1e-3))
    merit = strength / needed
    if strength < 4 * strength_needed:
        merit = min(merit, FULLEST_VALLEY / max(_valley((smooth - low) / gap), 1e-3))
    confirmed = _confirmed(spectra[1] - spectra[0], np.diff(shares @ pieces.whole, axis=0)[0], effects[0])
    if confirmed < LEAST_CONFIRMED and confirmed * angle_degrees < BEYOND_BLUR_DEGREES:
        merit = min(merit, 0.4 * confirmed)
    axis = variation.whitening @ direction / gap
    return Contrast(
        strength=strength,
        needed=float(needed),
        angle_degrees=angle_degrees,
        merit=float(merit) if _is_writing(pieces, sides[sides.sum(axis=1).argmin()]) else 0.0,
        axis=np.concatenate([axis, -variation.slopes @ axis]),
        middle=(low + high) / 2 / gap,
        noise=1 / gap,
    )


def angle_between(first: Floats, second: Floats) -> float:
    """Return the angle between two spectra, in degrees."""
    cosine = first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-30)
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def _parting_direction(pieces: Pieces, second: Mask, white: Floats, centres: Floats, doubt: Floats) -> Floats:
    """Fisher's discriminant. It adds the variation between strokes, which touching pieces do not show."""
    some = slice(None, None, 1 + len(pieces) // MOST_SAMPLES)
    residuals = (white[some] - centres[second[some].astype(int)]) * np.sqrt(pieces.precision[some, None])
    channels = white.shape[1]
    prior = 10 * channels
    covariance = (residuals.T @ residuals + prior * np.eye(channels)) / (len(residuals) + prior)
    direction = np.linalg.solve(covariance + doubt.T @ doubt, centres[1] - centres[0])
    return direction / (np.linalg.norm(direction) + 1e-12)


def _strength(pieces: Pieces, sides: Mask, position: Floats, least_variance: float, doubt: float) -> float:
    """The gap between the sides' medians over their robust spread. Each side counts equally."""
    counts = sides.sum(axis=1)
    middles, variances, precisions = np.empty((3, 2))
    for index, side in enumerate(sides):
        own, precision = position[side], pieces.precision[side]
        middles[index], precisions[index] = median(own), median(precision)
        variances[index] = 1.4826**2 * median((own - middles[index]) ** 2 * precision)
    pooled = max(counts @ variances / counts.sum(), least_variance)
    variances = np.maximum((counts * variances + 8 * pooled) / (counts + 8), least_variance)
    squared = (middles[1] - middles[0]) ** 2 / (np.mean(variances / precisions) + doubt)
    by_chance = pieces.spectra.shape[1] * (1 / counts).sum()  # means of few pieces differ in every channel
    return float(np.sqrt(max(0, squared - by_chance)))


def _confirmed(difference: Floats, in_whole: Floats, thickness: Floats) -> float:
    """The share of a difference that the whole strokes also show, leaving out what thickness may explain."""
    doubt = thickness.T @ thickness + (0.2 * np.linalg.norm(difference) + 1e-9) ** 2 * np.eye(len(difference))
    way = np.linalg.solve(doubt, difference)
    return float(way @ in_whole / (way @ difference + 1e-30))


def _valley(place: Floats) -> float:
    """How crowded the way from 0 to 1 is at its emptiest, as a share of the lower end. A drift fills it."""
    crowds = [int(np.sum(np.abs(place - step) < 1 / 8)) for step in np.linspace(0, 1, 9)]
    return min(crowds[2:7]) / max(1, min(max(crowds[:2]), max(crowds[-2:])))


def _is_writing(pieces: Pieces, own: Mask) -> bool:
    """Whether some pieces form strokes of their own, unlike specks of dirt or blobs within other strokes."""
    ends = own[pieces.links]
    inner = np.count_nonzero(ends[0] & ends[1])
    outer = np.count_nonzero(ends[0] ^ ends[1])
    return bool(outer <= 2 * inner + 2 and (inner >= 2 or own.mean() >= 0.004))
