"""Short segments of stroke, the samples of the statistics. Single pixels are too correlated to serve."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inkprism.core.arrays import Array, Floats, Mask


@dataclass(frozen=True, eq=False)
class Segments:
    """Lengths of stroke, each two or three times as long as it is wide.

    Parameters
    ----------
    spectra
        (segment, channel): optical density divided by its mean over channels, so that the ink's
        thickness largely cancels.
    integrated_spectra
        The same, from all the light that a segment and its blurred fringe absorb. These are noisier, but
        blur conserves light, so focus and registration between bands do not affect them.
    covariates
        (segment, covariate): mean density, then four derivatives of the stroke's profile. They change a
        spectrum without any change of ink.
    weight
        The sum of the squared densities of each segment's pixels.
    usable
        Whether each is large enough, and has enough valid pixels, to draw conclusions from.
    adjacent
        (2, pair): the indices of segments that touch.
    noise_covariance
        The covariance of spectra and covariates that pixel noise alone gives a typical segment.
    has_paper
        Whether density was measured against real paper, which a masked cube lacks.
    """

    spectra: Floats
    integrated_spectra: Floats
    covariates: Floats
    weight: Floats
    usable: Mask
    adjacent: Array
    noise_covariance: Floats
    has_paper: bool

    def __len__(self) -> int:
        return len(self.weight)

    @property
    def density(self) -> Floats:
        """Each segment's mean optical density."""
        return self.covariates[:, 0]

    @cached_property
    def precision(self) -> Floats:
        """Each segment's relative inverse variance, ``2 / (1 + median(weight) / weight)``.

        Half of a typical segment's variance is taken to be pixel noise, which falls as weight rises.
        """
        return 2 / (1 + upper_median(self.weight) / self.weight)

    @cached_property
    def neighbourhood_precision(self) -> Floats:
        """The summed precision of each segment and those adjacent to it."""
        return self._neighbourhood_sum(self.precision)

    def smooth(self, values: Floats) -> Floats:
        """Return the precision-weighted mean of `values` over each segment and those adjacent to it."""
        return self._neighbourhood_sum(values * self.precision) / self.neighbourhood_precision

    def subset(self, indices: Array) -> "Segments":
        """Return the segments at `indices`, with the adjacency among them."""
        new_index = np.full(len(self), -1)
        new_index[indices] = np.arange(len(indices))
        first, second = new_index[self.adjacent]
        inside = (first >= 0) & (second >= 0)
        return replace(
            self,
            spectra=self.spectra[indices],
            integrated_spectra=self.integrated_spectra[indices],
            covariates=self.covariates[indices],
            weight=self.weight[indices],
            usable=self.usable[indices],
            adjacent=np.stack([first[inside], second[inside]]),
        )

    def concatenate(self, other: "Segments") -> "Segments":
        """Return these segments followed by those of another entry."""
        return replace(
            self,
            spectra=np.vstack([self.spectra, other.spectra]),
            integrated_spectra=np.vstack([self.integrated_spectra, other.integrated_spectra]),
            covariates=np.vstack([self.covariates, other.covariates]),
            weight=np.concatenate([self.weight, other.weight]),
            usable=np.concatenate([self.usable, other.usable]),
            adjacent=np.hstack([self.adjacent, other.adjacent + len(self)]),
            noise_covariance=(self.noise_covariance + other.noise_covariance) / 2,
        )

    def _neighbourhood_sum(self, values: Floats) -> Floats:
        first, second = self.adjacent
        return (
            values
            + np.bincount(first, values[second], len(self))
            + np.bincount(second, values[first], len(self))
        )


def upper_median(values: Floats) -> float:
    """Return the upper median, several times faster than `np.median` on short arrays."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
