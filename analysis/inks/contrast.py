"""How far apart two sets of stroke pieces are, measured against their own variation."""

from dataclasses import dataclass

import numpy as np

from inkprism.analysis.inks.writing import Pieces
from inkprism.core.arrays import Array, Floats, Mask

MOST_LINKS = 4000
PRIOR_LINKS = 20  # the scatter among pixels counts for this many links; it steadies small regions
FINEST_VARIATION = 3e-4  # no spectrum is trusted more closely than this, even without noise


@dataclass(frozen=True, eq=False)
class Variation:
    """How a spectrum varies along strokes of one ink.

    Parameters
    ----------
    slopes
        (measure, channel): what a piece's build adds to its spectrum.
    whitening
        (channel, channel): turns what is left into independent parts of unit variance.
    """

    slopes: Floats
    whitening: Floats

    def corrected(self, pieces: Pieces) -> Floats:
        """Return the spectra without the effect of build."""
        return pieces.spectra - pieces.build @ self.slopes

    def whitened(self, pieces: Pieces) -> Floats:
        return self.corrected(pieces) @ self.whitening


@dataclass(frozen=True, eq=False)
class Contrast:
    """The difference between two sets of pieces.

    Parameters
    ----------
    strength
        The gap in standard deviations of the pieces, along the direction that parts them best.
    needed
        The strength that chance does not reach with so many pieces.
    valley
        How crowded the gap is at its emptiest, as a share of the smaller set's peak.
    angle_degrees
        Between the two spectra, at equal build.
    axis, middle
        ``axis @ (spectrum, build) - middle`` is -1/2 for the first set and 1/2 for the second.
    """

    strength: float
    needed: float
    valley: float
    angle_degrees: float
    axis: Floats
    middle: float
    explained: float

    @property
    def merit(self) -> float:
        """The least share of what is asked, over all tests; 1 or more means two inks."""
        return min(self.strength / self.needed, self.angle_degrees / 0.5, 0.6 / max(self.valley, 1e-3))


def subset(pieces: Pieces, chosen: Array) -> Pieces:
    """Return some pieces, given by index, with the links among them."""
    place = np.full(len(pieces), -1)
    place[chosen] = np.arange(len(chosen))
    links = place[pieces.links]
    return Pieces(
        pieces.spectra[chosen],
        pieces.build[chosen],
        pieces.weight[chosen],
        pieces.sound[chosen],
        links[:, (links >= 0).all(axis=0)],
        pieces.scatter,
    )


def learn_variation(pieces: Pieces, sides: Array | None = None) -> Variation:
    """Learn from touching pieces, which nearly always share an ink; links across `sides` are ignored."""
    links = pieces.links if sides is None else pieces.links[:, np.equal(*sides[pieces.links])]
    first, second = links[:, :: 1 + links.shape[1] // MOST_LINKS]
    channels = pieces.spectra.shape[1]
    steps = np.hstack([part[first] - part[second] for part in (pieces.spectra, pieces.build)])
    precision = precision_of(pieces)
    steps /= np.sqrt(1 / precision[first] + 1 / precision[second])[:, None]
    prior = PRIOR_LINKS * pieces.scatter / np.median(pieces.weight)
    trust = np.ones(len(steps))
    for _ in range(3):
        covariance = ((steps.T * trust) @ steps + prior) / (trust.sum() + PRIOR_LINKS)
        build, mixed = covariance[channels:, channels:], covariance[channels:, :channels]
        slopes = np.linalg.solve(build + np.diag(1e-3 * np.diag(build) + 1e-9), mixed)
        variances, axes = np.linalg.eigh(covariance[:channels, :channels] - mixed.T @ slopes)
        whitening = axes / np.sqrt(np.maximum(variances, 0) + FINEST_VARIATION**2)
        if not len(steps):
            break
        # Links across a crossing of two inks are outliers.
        distance = np.square((steps[:, :channels] - steps[:, channels:] @ slopes) @ whitening).sum(axis=1)
        trust = np.minimum(1, (1.5 * np.median(distance) + 1e-9) / (distance + 1e-9)) ** 2
    return Variation(slopes, whitening)


def precision_of(pieces: Pieces) -> Floats:
    """Return the inverse of each piece's variance, relative to a typical one's."""
    return 2 / (1 + np.median(pieces.weight) / pieces.weight)


def along_strokes(values: Floats, weight: Floats, links: Array) -> Floats:
    """Average one value per piece with those of the pieces that touch it."""
    ends, others = links.ravel(), links[::-1].ravel()
    weighted = values * weight
    total = weighted + np.bincount(ends, weighted[others], len(values))
    return total / (weight + np.bincount(ends, weight[others], len(values)))


def contrast_of(pieces: Pieces, second: Mask) -> Contrast:
    """Measure the pieces marked `second` against the rest. Neither set may be empty."""
    variation = learn_variation(pieces, second)
    corrected, precision = variation.corrected(pieces), precision_of(pieces)
    white = corrected @ variation.whitening
    sides = ~second, second
    counts = np.array([np.count_nonzero(side) for side in sides])
    centres = np.stack([(precision * side) @ white / (precision @ side) for side in sides])

    # Variation between strokes, which touching pieces do not show, also counts against a direction.
    some = slice(None, None, 1 + len(pieces) // MOST_LINKS)
    residuals = (white[some] - centres[second[some].astype(int)]) * np.sqrt(precision[some, None])
    channels = white.shape[1]
    prior = len(residuals) + 10 * channels
    covariance = (residuals.T @ residuals + prior * np.eye(channels)) / (len(residuals) + prior)
    direction = np.linalg.solve(covariance, centres[1] - centres[0])
    direction /= np.linalg.norm(direction) + 1e-12

    position = white @ direction
    low, high = (float(np.median(position[side])) for side in sides)
    gap = max(high - low, 1e-9)
    deviation = np.abs(position - np.where(second, high, low)) * np.sqrt(precision)
    spreads = np.array([1.4826 * np.median(deviation[side]) for side in sides])
    pooled = max(counts @ spreads**2 / counts.sum(), 0.7)
    spread = np.sqrt(np.mean((counts * spreads**2 + 8 * pooled) / (counts + 8)))
    # Means of few pieces differ by chance in every channel.
    strength = np.sqrt(max(0, (gap / max(spread, 0.7)) ** 2 - channels * (1 / counts).sum()))

    smooth = (along_strokes(position, precision, pieces.links) - low) / gap
    crowds = [np.count_nonzero(np.abs(smooth - place) < 1 / 8) for place in np.linspace(0, 1, 9)]
    valley = min(crowds[2:7]) / max(1, min(max(crowds[:2]), max(crowds[-2:])))

    spectra = np.stack([(precision * side) @ corrected / (precision @ side) for side in sides])
    spectra += pieces.build.mean(axis=0) @ variation.slopes
    axis = variation.whitening @ direction / gap
    build = np.diff([(precision * side) @ pieces.build / (precision @ side) for side in sides], axis=0)[0]
    return Contrast(
        strength=float(strength),
        needed=3.8 + 5 / np.sqrt(counts.min()) if counts.min() >= 2 else np.inf,
        valley=valley,
        angle_degrees=angle_between(*spectra),
        axis=np.concatenate([axis, -variation.slopes @ axis]),
        middle=(low + high) / 2 / gap,
        explained=float(build[0] / pieces.build[:, 0].mean()),
    )


def angle_between(first: Floats, second: Floats) -> float:
    """Return the angle between two spectra, in degrees."""
    cosine = first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-30)
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))
