"""Scoring a sample's vector against each writer."""

from dataclasses import dataclass

import numpy as np

from inkprism.analysis.writers.codebook import unit
from inkprism.core.arrays import Array, Floats

_MOST_TRAINING_SAMPLES = 800
_BETWEEN_WRITERS = 0.5  # whitening mostly removes what varies within a writer, and partly what many share
_SOFTNESS = 0.5
_BLOCK = 500
_USUAL_SPREAD = 0.04
_LEAST_RELIABILITY = 0.25  # or a scrap of writing, which agrees with nothing, would be corrected into anyone


@dataclass(frozen=True, eq=False)
class Matcher:
    """Cosine similarity to each writer's profile, after shrinking the directions that say little."""

    mean: Floats
    axes: Floats
    shrinkage: Floats
    profiles: Floats

    @classmethod
    def learn(cls, vectors: Array, writers: Array) -> "Matcher":
        """Learn from (sample, value) vectors, at any scale, and their writers, numbered from 0."""
        order = np.argsort(np.random.default_rng(0).permutation(writers.max() + 1)[writers], kind="stable")
        some = order[:_MOST_TRAINING_SAMPLES]
        training = unit(vectors[some].astype(np.float32))
        mean = training.mean(axis=0)
        together = (writers[some, None] == writers[some]).astype(np.float32)
        within = np.eye(len(some), dtype=np.float32) - together / together.sum(axis=1)
        # `within` projects, so this scatters as the within-writer and the weighted total scatter together.
        weighted = (
            _BETWEEN_WRITERS * np.eye(len(some)) + (np.hypot(1, _BETWEEN_WRITERS) - _BETWEEN_WRITERS) * within
        )
        spread = weighted.astype(np.float32) @ (training - mean)
        variances, mixtures = np.linalg.eigh(spread @ spread.T)
        kept = variances > max(1e-4 * variances[-1], 1e-7)
        variances = variances[kept]
        axes = (mixtures[:, kept] / np.sqrt(variances)).T @ spread
        shrinkage = 1 - 1 / np.sqrt(1 + variances * len(variances) / (_SOFTNESS * variances.sum() or 1))
        matcher = cls(mean, axes, shrinkage, np.empty((writers.max() + 1, vectors.shape[1]), np.float16))
        for start in range(0, len(matcher.profiles), _BLOCK):
            block = np.arange(start, min(start + _BLOCK, len(matcher.profiles)))
            own = np.flatnonzero(np.isin(writers, block))
            membership = (writers[own] == block[:, None]).astype(np.float32)
            matcher.profiles[block] = unit(membership @ matcher.whitened(vectors[own]))
        return matcher

    def whitened(self, vectors: Array) -> Floats:
        """Return unit vectors in the space of the profiles."""
        return unit(self.shrunk(unit(vectors.astype(np.float32)) - self.mean))

    def shrunk(self, vectors: Floats) -> Floats:
        return vectors - (vectors @ self.axes.T * self.shrinkage) @ self.axes

    def similarities(self, vectors: Array) -> Floats:
        """Return the cosine with each writer, along the last axis."""
        white = self.whitened(vectors)
        blocks = (self.profiles[start : start + _BLOCK] for start in range(0, len(self.profiles), _BLOCK))
        return np.concatenate([white @ block.astype(np.float32).T for block in blocks], axis=-1)


def standing(similarities: Floats) -> Floats:
    """Return how many standard deviations each writer stands above the others, along the last axis."""
    others = similarities.shape[-1] - 1
    mean = (similarities.sum(axis=-1, keepdims=True) - similarities) / others
    squares = (np.square(similarities).sum(axis=-1, keepdims=True) - np.square(similarities)) / others
    # A few writers can agree by chance, so their spread is drawn towards a usual one.
    variance = (others * np.maximum(squares - mean**2, 0) + 2 * _USUAL_SPREAD**2) / (others + 1)
    return (similarities - mean) / np.sqrt(variance)


def likeness(halves: Array, known_halves: Array) -> Floats:
    """Return the correlation of two hands, corrected for how little text there is of each.

    Each is given as (…, 2, value) vectors of its two halves. Their agreement with each other says how
    well anything can agree with them, so one writer scores near 1, whatever the gallery's size.
    """
    one, other = unit(halves.astype(np.float32)), unit(known_halves.astype(np.float32))
    own = [
        np.maximum(np.einsum("...v,...v", pair[..., 0, :], pair[..., 1, :]), _LEAST_RELIABILITY)
        for pair in (one, other)
    ]
    return one.mean(axis=-2) @ other.mean(axis=-2).T / np.sqrt(np.multiply.outer(*own))


def score(likeness: Floats, standing: Floats) -> Floats:
    """Combine how alike two hands are with how unusual that is in the gallery."""
    return likeness + np.minimum(standing, 12) / 15
