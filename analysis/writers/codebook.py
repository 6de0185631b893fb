"""Aggregating a sample's descriptors into one vector (VLAD), against a codebook learnt from the gallery.

For each window size, a descriptor x is PCA-whitened and assigned to its nearest k-means word c_k. The vector
holds ``v_k = Σ (x - c_k) / |x - c_k|`` for every word. It is power-normalised, ``sign(v) sqrt(|v|)``, so that
a repeated shape does not dominate, and scaled to unit length for each window size and then as a whole.

References
----------
Jégou, Douze, Schmid and Pérez, "Aggregating local descriptors into a compact image representation",
CVPR 2010.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.writers.descriptors import Descriptors
from inkprism.core.arrays import Array, Floats
from inkprism.core.progress import Progress

WORDS, AXES = 56, 56  # stored galleries depend on these
_TRAINING_POINTS = 20_000


@dataclass(frozen=True, eq=False)
class Codebook:
    """For each window size: the descriptors' mean, their whitened principal axes, and k-means words."""

    means: Floats
    axes: Floats
    words: Floats

    @classmethod
    def learn(cls, samples: Sequence[Descriptors], progress: Progress) -> "Codebook":
        """Learn from an equal number of points of each sample."""
        rng, count = np.random.default_rng(0), _TRAINING_POINTS // len(samples)
        training = np.hstack([one.values[:, rng.choice(len(one.chosen), count)] for one in samples])
        means, axes, words = training.mean(axis=1), [], []
        for values in training - means[:, None]:
            progress.check()
            variances, vectors = np.linalg.eigh(np.cov(values.T))
            axes.append((vectors / np.sqrt(np.maximum(variances, 1e-6)))[:, -AXES:].astype(np.float32))
            cv2.setRNGSeed(1)
            rounds = (cv2.TERM_CRITERIA_MAX_ITER, 8, 0)
            words.append(cv2.kmeans(values @ axes[-1], WORDS, None, rounds, 1, cv2.KMEANS_PP_CENTERS)[2])
        return cls(means, np.array(axes), np.array(words))

    def project(self, descriptors: Descriptors) -> Floats:
        """Return the descriptors along the whitened axes."""
        return descriptors.values @ self.axes - self.means[:, None] @ self.axes

    def residuals(self, descriptors: Descriptors) -> "Residuals":
        """Return each descriptor's nearest word, and its direction from that word."""
        values = self.project(descriptors)
        negative_distance = (
            values @ self.words.transpose(0, 2, 1) - 0.5 * np.square(self.words).sum(axis=2)[:, None]
        )
        nearest = negative_distance.argmax(axis=2)
        values -= self.words[np.arange(len(nearest))[:, None], nearest]
        return Residuals(nearest, unit(values))


@dataclass(frozen=True, eq=False)
class Residuals:
    """The (window size, point) nearest `words`, and the unit `directions` from them."""

    words: Array
    directions: Floats

    def vector(self, points: Array | slice = slice(None)) -> Floats:
        """Return the VLAD vector of some points, of unit length."""
        membership = (self.words[:, None, points] == np.arange(WORDS)[:, None]).astype(np.float32)
        sums = (membership @ self.directions[:, points]).reshape(len(self.words), -1)
        return unit(unit(np.sign(sums) * np.sqrt(np.abs(sums))).ravel())

    def contributions(self, vector: Floats) -> Floats:
        """Return each point's share of the dot product with `vector`, before power normalisation."""
        blocks = vector.reshape(len(self.words), WORDS, AXES)[np.arange(len(self.words))[:, None], self.words]
        return np.einsum("wpa,wpa->p", blocks, self.directions)


def unit(vectors: Floats) -> Floats:
    """Scale vectors, along the last axis, to length 1."""
    return vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + 1e-12)
