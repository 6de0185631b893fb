"""Scoring a sample's vector against each writer."""

from dataclasses import dataclass

import numpy as np

from inkprism.analysis.writers.codebook import unit
from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats

BLOCK_ROWS = 500
"""Vectors are converted to float32 this many at a time, to bound memory."""

_MOST_TRAINING_SAMPLES = 800


@dataclass(frozen=True, eq=False)
class Matcher:
    """Cosine similarity to each writer's mean vector, after regularised whitening.

    With S_w the within-writer scatter and S_t the total scatter, let λ_i and u_i be the eigenvalues and
    eigenvectors of ``S_w + total_scatter_weight² S_t``. Whitening multiplies a vector's component along u_i
    by ``1 / sqrt(1 + λ_i / (whitening_ridge mean(λ)))``. That suppresses what varies within one writer
    and, less, what many writers share. It is a form of within-class covariance normalisation.

    Parameters
    ----------
    mean
        The mean of the training vectors.
    axes
        The u_i, one a row.
    shrinkage
        The share that is removed along each axis.
    profiles
        Each writer's mean whitened vector, of unit length.
    """

    mean: Floats
    axes: Floats
    shrinkage: Floats
    profiles: Floats

    @classmethod
    def learn(cls, vectors: Array, writers: Array) -> "Matcher":
        """Learn from (sample, value) vectors, at any scale, and their writers, numbered from 0."""
        order = np.argsort(np.random.default_rng(0).permutation(writers.max() + 1)[writers], kind="stable")
        chosen = order[:_MOST_TRAINING_SAMPLES]
        training = unit(vectors[chosen].astype(np.float32))
        mean = training.mean(axis=0)
        same_writer = (writers[chosen, None] == writers[chosen]).astype(np.float32)
        within = np.eye(len(chosen), dtype=np.float32) - same_writer / same_writer.sum(axis=1)
        # `within` is a projection, so `root` squared is within + weight² I.
        weight = THRESHOLDS.total_scatter_weight
        root = weight * np.eye(len(chosen)) + (np.hypot(1, weight) - weight) * within
        deviations = root.astype(np.float32) @ (training - mean)
        # There are far fewer samples than dimensions, so decompose the Gram matrix.
        variances, eigenvectors = np.linalg.eigh(deviations @ deviations.T)
        kept = variances > max(1e-4 * variances[-1], 1e-7)
        variances = variances[kept]
        axes = (eigenvectors[:, kept] / np.sqrt(variances)).T @ deviations
        ridge = THRESHOLDS.whitening_ridge * variances.sum() or 1
        shrinkage = 1 - 1 / np.sqrt(1 + variances * len(variances) / ridge)
        matcher = cls(mean, axes, shrinkage, np.empty((writers.max() + 1, vectors.shape[1]), np.float16))
        for start in range(0, len(matcher.profiles), BLOCK_ROWS):
            block = np.arange(start, min(start + BLOCK_ROWS, len(matcher.profiles)))
            own = np.flatnonzero(np.isin(writers, block))
            membership = (writers[own] == block[:, None]).astype(np.float32)
            matcher.profiles[block] = unit(membership @ matcher.whitened(vectors[own]))
        return matcher

    def whitened(self, vectors: Array) -> Floats:
        """Return centred, whitened unit vectors, comparable with the profiles."""
        return unit(self.shrunk(unit(vectors.astype(np.float32)) - self.mean))

    def shrunk(self, vectors: Floats) -> Floats:
        """Apply the whitening matrix alone, without centring or normalising."""
        return vectors - (vectors @ self.axes.T * self.shrinkage) @ self.axes

    def similarities(self, vectors: Array) -> Floats:
        """Return the cosine with each writer, along the last axis."""
        white = self.whitened(vectors)
        blocks = (self.profiles[at : at + BLOCK_ROWS] for at in range(0, len(self.profiles), BLOCK_ROWS))
        return np.concatenate([white @ block.astype(np.float32).T for block in blocks], axis=-1)


def cosine_similarities(vectors: Array, known: Array) -> Floats:
    """Return the (vector, known vector) cosines of two (sample, value) arrays, without whitening."""
    queries = unit(vectors.astype(np.float32))
    blocks = (known[at : at + BLOCK_ROWS] for at in range(0, len(known), BLOCK_ROWS))
    return np.hstack([queries @ unit(block.astype(np.float32)).T for block in blocks])


def cohort_z_score(similarities: Floats) -> Floats:
    """Standardise each writer's similarity against those of all the other writers.

    With m and v the mean and variance of the n other similarities,
    ``z = (s - m) / sqrt((n v + 2 prior_cohort_std²) / (n + 1))``. The prior keeps a few writers who agree
    by chance from giving a huge z.

    Parameters
    ----------
    similarities
        One for each writer, along the last axis.

    Returns
    -------
    Floats
        The z-scores, in the same shape.

    References
    ----------
    Auckenthaler, Carey and Lloyd-Thomas, "Score normalization for text-independent speaker verification
    systems", Digital Signal Processing 10, 2000 (test normalisation).
    """
    others = similarities.shape[-1] - 1
    mean = (similarities.sum(axis=-1, keepdims=True) - similarities) / others
    squares = (np.square(similarities).sum(axis=-1, keepdims=True) - np.square(similarities)) / others
    variance = (others * np.maximum(squares - mean**2, 0) + 2 * THRESHOLDS.prior_cohort_std**2) / (others + 1)
    return (similarities - mean) / np.sqrt(variance)


def corrected_correlation(halves: Array, known_halves: Array) -> Floats:
    """Correlate two writings, correcting for the attenuation that little text causes.

    For unit vectors a₁, a₂ of one writing's halves and b₁, b₂ of the other's,
    ``r = mean(a_i · b_j) / sqrt((a₁ · a₂) (b₁ · b₂))``. The products under the root are split-half
    reliabilities, floored at `least_reliability`. One writer scores near 1, whatever the gallery.

    Parameters
    ----------
    halves
        (2, value) or (query, 2, value) vectors.
    known_halves
        (writer, 2, value) vectors.

    Returns
    -------
    Floats
        r by writer, or by (query, writer). It can exceed 1.

    References
    ----------
    Spearman, "The proof and measurement of association between two things", American Journal of
    Psychology 15, 1904 (correction for attenuation).
    """
    one, other = unit(halves.astype(np.float32)), unit(known_halves.astype(np.float32))
    reliabilities = [
        np.maximum(np.einsum("...v,...v", pair[..., 0, :], pair[..., 1, :]), THRESHOLDS.least_reliability)
        for pair in (one, other)
    ]
    return one.mean(axis=-2) @ other.mean(axis=-2).T / np.sqrt(np.multiply.outer(*reliabilities))


def combined_score(correlation: Floats, z_score: Floats) -> Floats:
    """Add how similar two writings are to how unusual that similarity is in the gallery.

    Parameters
    ----------
    correlation, z_score
        From `corrected_correlation` and `cohort_z_score`.

    Returns
    -------
    Floats
        ``correlation + min(z_score, z_score_cap) / z_score_divisor``.
    """
    return correlation + np.minimum(z_score, THRESHOLDS.z_score_cap) / THRESHOLDS.z_score_divisor
