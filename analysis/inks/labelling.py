"""From groups of segments to a label for every ink pixel."""

from collections.abc import Mapping, Sequence

import numpy as np

from inkprism.analysis.inks.discriminant import Discriminant
from inkprism.analysis.inks.results import UNASSIGNED
from inkprism.analysis.inks.stroke_segments import Segments, upper_median
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.analysis.inks.writing import Writing
from inkprism.core.arrays import Array, Bytes, Floats, Mask
from inkprism.core.progress import Progress

Discriminants = Mapping[tuple[int, int], Discriminant]


def label_pixels(
    writing: Writing, groups: Sequence[Array], discriminants: Discriminants, progress: Progress
) -> Bytes:
    """Classify the ink pixels, one group against one.

    A segment with discriminant score ``s`` and precision ``p`` has log odds ``s p / (2 score_sd^2)`` for
    the second of two groups. Belief propagation then passes these between adjacent segments, with
    messages ``2 artanh(neighbour_correlation tanh(log_odds / 2))``. The group whose worst log odds are
    highest wins. Where inks meet, pixels are scored singly.

    Parameters
    ----------
    writing
        The pixels to label.
    groups
        The segment indices of each ink.
    discriminants
        For each pair of groups, by their indices in ascending order.

    Returns
    -------
    Bytes
        Each pixel's group, counted from 1; `UNASSIGNED` for crossings, outliers and near ties.

    References
    ----------
    J. Pearl, Probabilistic Reasoning in Intelligent Systems, 1988 (belief propagation).
    """
    segments = writing.segments
    features = np.hstack([segments.spectra, segments.covariates])
    worst_log_odds = np.full((len(groups), len(segments)), np.inf)
    for done, ((first, second), discriminant) in enumerate(discriminants.items()):
        progress.report(0.5 * done / len(discriminants), "Labelling the strokes")
        log_odds = _log_odds(segments, features, discriminant, len(groups[second]) / len(groups[first]))
        worst_log_odds[first] = np.minimum(worst_log_odds[first], -log_odds)
        worst_log_odds[second] = np.minimum(worst_log_odds[second], log_odds)
    winner = worst_log_odds.argmax(axis=0)
    labels = (winner + 1).astype(np.uint8)[writing.segment_of]

    # A segment may hold two inks if it lies near a change of label, or scores between the two.
    mixed = np.zeros(len(segments), bool)
    mixed[segments.adjacent[:, np.not_equal(*winner[segments.adjacent])]] = True
    mixed |= segments.smooth(mixed.astype(float)) > 0
    outliers = _outliers(segments, groups, winner) & ~mixed
    for (first, second), discriminant in discriminants.items():
        score = features @ discriminant.coefficients - discriminant.offset
        between = np.abs(score) < 0.5 - THRESHOLDS.mixed_segment_sd * discriminant.score_sd
        mixed |= between & ((winner == first) | (winner == second))
    pixels = np.flatnonzero(mixed[writing.segment_of])
    if len(pixels):
        labels[pixels] = _label_singly(
            writing, pixels, winner, len(groups), discriminants, progress.part(0.5, 1)
        )

    undecided = outliers | ((worst_log_odds.max(axis=0) < THRESHOLDS.min_log_odds) & ~mixed)
    labels[undecided[writing.segment_of] | (writing.density == 0)] = UNASSIGNED
    return labels


def _log_odds(segments: Segments, features: Floats, discriminant: Discriminant, prior_odds: float) -> Floats:
    """Return each segment's log odds for the second ink, after belief propagation along the strokes."""
    score = features @ discriminant.coefficients - discriminant.offset
    # Halved, because adjacent segments share some of their error.
    evidence = np.clip(score * segments.precision / discriminant.score_sd**2 / 2, -40, 40)
    senders, receivers = segments.adjacent.ravel(), segments.adjacent[::-1].ravel()
    # The prior is shared among neighbours, or a stroke would count it once for each of its segments.
    evidence += np.log(prior_odds) / (1 + np.bincount(receivers, minlength=len(segments))) ** 2
    belief, messages = evidence, np.zeros(len(senders))
    for _ in range(6 if discriminant.score_sd > THRESHOLDS.noisy_score_sd else 2):
        reverse = np.roll(messages, len(messages) // 2)
        messages = 2 * np.arctanh(THRESHOLDS.neighbour_correlation * np.tanh((belief[senders] - reverse) / 2))
        belief = evidence + np.bincount(receivers, messages, len(segments))
    return belief


def _label_singly(
    writing: Writing,
    pixels: Array,
    winner: Array,
    group_count: int,
    discriminants: Discriminants,
    progress: Progress,
) -> Bytes:
    """Label pixels by their own smoothed scores, biased towards the `winner` of their segment."""
    neighbours = writing.neighbours_among(pixels)
    density, features = writing.density[pixels], writing.features[:, pixels]
    segment_winner = winner[writing.segment_of[pixels]]
    worst_score = np.full((group_count, len(pixels)), np.inf, np.float32)
    for done, ((first, second), discriminant) in enumerate(discriminants.items()):
        progress.report(done / len(discriminants), "Labelling the strokes")
        weight, score_sd = density**2, discriminant.score_sd
        coefficients = discriminant.coefficients.astype(np.float32)
        total = density * (coefficients @ features) - discriminant.offset * weight
        # The fainter the difference, the further it is averaged and the more the segment's label counts.
        for _ in range(int(np.clip(THRESHOLDS.smoothing_passes_per_variance * score_sd**2, 1, 12))):
            total, weight = (_blur(part, neighbours) for part in (total, weight))
        side = (segment_winner == second).astype(float) - (segment_winner == first)
        score = total / (weight + 1e-12) + min(score_sd, THRESHOLDS.max_segment_bias) * side
        margin = max(THRESHOLDS.crossing_score_margin - score_sd, THRESHOLDS.min_score_margin)
        worst_score[first] = np.minimum(worst_score[first], -score - margin)
        worst_score[second] = np.minimum(worst_score[second], score - margin)
    return np.where(worst_score.max(axis=0) > 0, worst_score.argmax(axis=0) + 1, UNASSIGNED).astype(np.uint8)


def _blur(values: Floats, neighbours: Array) -> Floats:
    """Apply a 3×3 mean whose centre counts twice. A missing neighbour, -1, picks the appended zero."""
    return (2 * values + np.append(values, np.float32(0)).take(neighbours).sum(axis=0)) / 10


def _outliers(segments: Segments, groups: Sequence[Array], winner: Array) -> Mask:
    """Return the segments that are far from their ink's median spectrum, such as dirt."""
    outliers = np.zeros(len(segments), bool)
    for index, group in enumerate(groups):
        examples = segments.spectra[group[:: 1 + len(group) // 500]]
        centre, won = np.median(examples, axis=0), winner == index
        typical = upper_median(np.square(examples - centre).mean(axis=1))
        limit = max(THRESHOLDS.outlier_sd**2 * typical, THRESHOLDS.outlier_min_difference**2)
        mean_square = np.square(segments.spectra[won] - centre).mean(axis=1)
        outliers[won] = mean_square * np.minimum(segments.precision[won], 1) > limit
    return outliers
