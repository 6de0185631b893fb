"""How the spectrum of one ink varies along its strokes."""

from dataclasses import dataclass

import numpy as np

from inkprism.analysis.inks.pieces import Pieces, median
from inkprism.core.arrays import Floats, Mask

MOST_SAMPLES = 3000  # plenty for a covariance of twenty channels
PRIOR_LINKS = 20  # with fewer links than this, the scatter among pixels is the better guide
FINEST_VARIATION = 3e-4  # no spectrum is trusted more closely than this, even without noise
THICKNESS_DOUBT = 0.15
CAPTURE_DOUBT = 0.003  # radians


@dataclass(frozen=True, eq=False)
class Variation:
    """A model of the variation within one ink.

    Parameters
    ----------
    slopes
        (measure, channel): what a piece's build adds to its spectrum.
    whitening
        (channel, channel): turns what is left into independent parts of unit variance.
    """

    slopes: Floats
    whitening: Floats

    def whitened(self, pieces: Pieces) -> Floats:
        """Return the pieces' spectra, corrected for build, in units of their variation."""
        return pieces.spectra @ self.whitening - pieces.build @ (self.slopes @ self.whitening)


def learn_variation(pieces: Pieces, sides: Mask | None = None) -> Variation:
    """Learn from touching pieces, which nearly always share an ink. Links across `sides` are ignored."""
    links = pieces.links if sides is None else pieces.links[:, np.equal(*sides[pieces.links])]
    first, second = links[:, :: 1 + links.shape[1] // MOST_SAMPLES]
    channels = pieces.spectra.shape[1]
    steps = np.hstack([part[first] - part[second] for part in (pieces.spectra, pieces.build)])
    steps /= np.sqrt(1 / pieces.precision[first] + 1 / pieces.precision[second])[:, None]
    prior = pieces.scatter * PRIOR_LINKS / (PRIOR_LINKS + len(steps))

    def fit(trust: Floats) -> Variation:
        covariance = (steps.T * trust) @ steps / (trust.sum() + 1) + prior
        build, mixed = covariance[channels:, channels:], covariance[channels:, :channels]
        slopes = np.linalg.solve(build + np.diag(1e-3 * np.diag(build) + 1e-9), mixed)
        variances, axes = np.linalg.eigh(covariance[:channels, :channels] - mixed.T @ slopes)
        return Variation(slopes, axes / np.sqrt(np.maximum(variances, 0) + FINEST_VARIATION**2))

    variation = fit(np.ones(len(steps)))
    for _ in range(2 if len(steps) else 0):  # links from one ink to another stand out, and lose their say
        left = (steps[:, :channels] - steps[:, channels:] @ variation.slopes) @ variation.whitening
        distance = np.square(left).sum(axis=1) + 1e-9
        variation = fit(np.minimum(1, 1.5 * median(distance) / distance) ** 2)
    return variation


def thickness_effects(spectrum: Floats, densities: Floats, has_paper: bool) -> Floats:
    """Return (effect, channel): how far a spectrum may plausibly move between two densities of its ink.

    Absorption saturates, which bends each band by some function of its own density, and dye that lies
    thick absorbs at slightly other wavelengths. Links show too little of either to extrapolate from.
    Without paper to divide by, dim light also passes for density and flattens the whole spectrum.
    """
    relief = spectrum - 1
    shift = np.gradient(spectrum) * len(spectrum) / 16
    effects = np.stack([(2 if has_paper else 7) * relief, 2 * relief**2, relief**3, shift])
    change = THICKNESS_DOUBT * np.hypot(np.log(densities[0] / densities[1]), 0.05)
    return change * (effects - effects.mean(axis=1, keepdims=True))


def capture_effects(spectrum: Floats, has_paper: bool) -> Floats:
    """Return (effect, channel): how far one ink's spectrum may plausibly move between two captures.

    Focus and flare act like thickness, a wider passband rounds the peaks, and the rest has no set shape.
    """
    rounding = 0.1 * np.gradient(np.gradient(spectrum)) * (len(spectrum) / 16) ** 2
    anything = CAPTURE_DOUBT * np.sqrt(len(spectrum)) * np.eye(len(spectrum))
    return np.vstack([thickness_effects(spectrum, np.array([1, 1.3]), has_paper), rounding, anything])
