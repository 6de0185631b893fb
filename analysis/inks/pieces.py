"""Short pieces of stroke, the samples of the statistics. Neighbouring pixels are too alike to serve."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inkprism.core.arrays import Array, Floats, Mask


@dataclass(frozen=True, eq=False)
class Pieces:
    """Runs of stroke, each two or three times as long as it is wide.

    Parameters
    ----------
    spectra
        (piece, channel): optical density over its mean, so that thickness largely cancels.
    whole
        The same, from all the light that the piece takes, with its blurred fringe. Noisier, but blind to
        differences of focus and register between bands.
    build
        (piece, measure): mean density, then the stroke's profile. These colour a spectrum without being ink.
    weight
        The sum of each piece's squared densities.
    sound
        Whether each is whole and clean enough to draw conclusions from.
    links
        (2, link): pairs of pieces that touch.
    scatter
        The covariance of spectra and build that the scatter among its pixels gives a typical piece.
    has_paper
        Whether density was measured against real paper.
    """

    spectra: Floats
    whole: Floats
    build: Floats
    weight: Floats
    sound: Mask
    links: Array
    scatter: Floats
    has_paper: bool

    def __len__(self) -> int:
        return len(self.weight)

    @property
    def density(self) -> Floats:
        return self.build[:, 0]

    @cached_property
    def precision(self) -> Floats:
        """The inverse of each piece's variance, 1 if typical. Half of it is noise, which weight reduces."""
        return 2 / (1 + median(self.weight) / self.weight)

    @cached_property
    def support(self) -> Floats:
        """The precision of each piece together with those that touch it."""
        return self._with_neighbours(self.precision)

    def along_strokes(self, values: Floats) -> Floats:
        """Average one value per piece with those of the pieces that touch it."""
        return self._with_neighbours(values * self.precision) / self.support

    def subset(self, chosen: Array) -> "Pieces":
        """Return some pieces, given by index, with the links among them."""
        place = np.full(len(self), -1)
        place[chosen] = np.arange(len(chosen))
        first, second = place[self.links]
        inside = (first >= 0) & (second >= 0)
        return replace(
            self,
            spectra=self.spectra[chosen],
            whole=self.whole[chosen],
            build=self.build[chosen],
            weight=self.weight[chosen],
            sound=self.sound[chosen],
            links=np.stack([first[inside], second[inside]]),
        )

    def joined(self, other: "Pieces") -> "Pieces":
        """Return these pieces followed by others, from another entry."""
        return replace(
            self,
            spectra=np.vstack([self.spectra, other.spectra]),
            whole=np.vstack([self.whole, other.whole]),
            build=np.vstack([self.build, other.build]),
            weight=np.concatenate([self.weight, other.weight]),
            sound=np.concatenate([self.sound, other.sound]),
            links=np.hstack([self.links, other.links + len(self)]),
            scatter=(self.scatter + other.scatter) / 2,
        )

    def _with_neighbours(self, values: Floats) -> Floats:
        first, second = self.links
        return (
            values
            + np.bincount(first, values[second], len(self))
            + np.bincount(second, values[first], len(self))
        )


def median(values: Floats) -> float:
    """Return the upper median, several times faster than `np.median` on short arrays."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
