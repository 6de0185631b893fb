"""Counting the inks by split-and-merge clustering of stroke segments."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from inkprism.analysis.inks.discriminant import discriminant_between, fit_discriminant
from inkprism.analysis.inks.results import MOST_INKS
from inkprism.analysis.inks.stroke_segments import Segments, upper_median
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.analysis.inks.variation import COVARIANCE_SAMPLES, fit_within_ink_model
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.progress import Progress


class _Split(NamedTuple):
    """A group, and the best way found to divide it. A priority of 1 or more is worth following."""

    members: Array
    in_second: Mask
    priority: float


def group_segments(segments: Segments, count: int | None, progress: Progress) -> list[Array]:
    """Cluster the usable segments by ink.

    Groups are bisected while a split comes near to passing `fit_discriminant`. Then the weakest pair that
    fails that test is merged, until every pair passes. Groups that are two inks crossing are dropped.

    Parameters
    ----------
    segments
        Some must be usable.
    count
        The number of groups to impose, or None to find it.

    Returns
    -------
    list of Array
        The segment indices of each group, largest first; `MOST_INKS` groups at most.
    """
    groups = _split(segments, count or 1, progress.part(0, 0.7))
    groups = _merge(segments, groups, count, progress.part(0.7, 1))
    if count is None:
        groups = _without_crossings(segments, groups)
    return sorted(groups, key=len, reverse=True)[:MOST_INKS]


def grow_examples(segments: Segments, examples: list[Array], progress: Progress) -> list[Array]:
    """Extend each marked example to the cluster that holds it, unless that cluster holds another too.

    Parameters
    ----------
    segments
        All the writing.
    examples
        The segment indices under each mark.

    Returns
    -------
    list of Array
        One group for each example, in order, then the clusters that hold no example.
    """
    grown, others = list(examples), []
    for group in group_segments(segments, None, progress):
        overlaps = [np.isin(example, group).mean() for example in examples]
        owners = [n for n, overlap in enumerate(overlaps) if overlap > THRESHOLDS.example_overlap_fraction]
        unmarked = np.setdiff1d(group, np.concatenate(examples))
        if len(owners) == 1:
            grown[owners[0]] = np.union1d(np.intersect1d(examples[owners[0]], group), unmarked)
        elif not owners and len(unmarked):
            others.append(unmarked)
    return grown + others


def _split(segments: Segments, min_groups: int, progress: Progress) -> list[Array]:
    splits = [_best_split(segments, np.flatnonzero(segments.usable), progress)]
    while len(splits) < THRESHOLDS.max_groups:
        progress.report(len(splits) / THRESHOLDS.max_groups, "Counting the inks")
        best = max(range(len(splits)), key=lambda index: splits[index].priority)
        members, in_second, priority = splits[best]
        if not in_second.any() or (priority < 1 and len(splits) >= min_groups):
            break
        halves = members[~in_second], members[in_second]
        splits[best : best + 1] = [_best_split(segments, half, progress) for half in halves]
    return [split.members for split in splits]


def _merge(segments: Segments, groups: list[Array], count: int | None, progress: Progress) -> list[Array]:
    by_id = dict(enumerate(groups))
    tests = {}
    while len(by_id) > (count or 1):
        pairs = list(combinations(by_id, 2))
        for first, second in pairs:
            progress.report(1 - len(by_id) / len(groups), "Checking the count")
            if (first, second) not in tests:
                tests[first, second] = discriminant_between(segments, by_id[first], by_id[second])
        failed = [pair for pair in pairs if tests[pair].decision_margin < 1]
        if count is None and not failed:
            break
        first, second = min(failed or pairs, key=lambda pair: tests[pair].strength)
        new_id = max(by_id) + 1
        by_id[new_id] = np.concatenate([by_id.pop(first), by_id.pop(second)])
    return list(by_id.values())


def _without_crossings(segments: Segments, groups: list[Array]) -> list[Array]:
    """Drop each group that is smaller than two others, touches both, and has a mixture of their spectra."""
    group_of = np.full(len(segments), len(groups))
    for index, group in enumerate(groups):
        group_of[group] = index
    contacts = np.zeros((len(groups) + 1,) * 2, int)
    np.add.at(contacts, tuple(group_of[segments.adjacent]), 1)
    contacts += contacts.T
    spectra = np.stack(
        [np.median(segments.spectra[group[:: 1 + len(group) // 500]], axis=0) for group in groups]
    )

    def is_crossing(index: int, first: int, second: int) -> bool:
        line, offset = spectra[second] - spectra[first], spectra[index] - spectra[first]
        mixture = offset @ line / (line @ line + 1e-12)
        touches, size = (contacts[index, first], contacts[index, second]), len(groups[index])
        return bool(
            min(touches) > 0
            and sum(touches) > THRESHOLDS.crossing_contact_fraction * size
            and size < min(len(groups[first]), len(groups[second]))
            and 0 < mixture < 1
            and np.linalg.norm(offset - mixture * line)
            < THRESHOLDS.crossing_max_offset * np.linalg.norm(line)
        )

    pairs = list(combinations(range(len(groups)), 2))
    return [group for n, group in enumerate(groups) if not any(is_crossing(n, *pair) for pair in pairs)]


def _best_split(page: Segments, members: Array, progress: Progress) -> _Split:
    """Refine each initial split of a group, and return the one that comes nearest to being two inks."""
    best = _Split(members, np.zeros(len(members), bool), -1.0)
    if len(members) < THRESHOLDS.min_segments:
        return best
    segments = page.subset(members)
    whitened = fit_within_ink_model(segments).whiten(segments)
    whitened -= segments.precision @ whitened / segments.precision.sum()
    tried: list[Mask] = []
    for initial in _initial_splits(segments, whitened):
        progress.check()
        in_second = _refine(segments, whitened, initial)
        smaller_size = min(in_second.sum(), (~in_second).sum())
        changes = (min((in_second != other).sum(), (in_second == other).sum()) for other in tried)
        if not smaller_size or any(n <= THRESHOLDS.duplicate_split_fraction * smaller_size for n in changes):
            continue
        tried.append(in_second)
        in_second = _refine(segments, fit_within_ink_model(segments, in_second).whiten(segments), in_second)
        if in_second.any() and not in_second.all():
            priority = _priority(segments, in_second, smaller_size)
            if priority > best.priority:
                best = _Split(members, in_second, priority)
            if priority > THRESHOLDS.clear_split_priority:
                break
    return best


def _priority(segments: Segments, in_second: Mask, smaller_size: int) -> float:
    test = fit_discriminant(segments, in_second)
    # A half that holds several inks has too much variance to pass, so a wide gap is followed as well.
    is_wide = (
        test.decision_margin > THRESHOLDS.wide_split_margin
        and 1 / test.score_sd > THRESHOLDS.wide_split_gap_sd
        and smaller_size >= THRESHOLDS.min_segments
    )
    tie_break = 1e-3 * test.decision_margin
    return max(test.decision_margin / THRESHOLDS.split_margin, 1 + tie_break if is_wide else tie_break)


def _initial_splits(segments: Segments, whitened: Floats) -> Iterator[Mask]:
    """Yield cuts across three principal components, for common inks, then outliers, for rare ones."""
    smoothed = np.stack([segments.smooth(channel) for channel in whitened.T], axis=1)
    precision = segments.neighbourhood_precision
    sample = slice(None, None, 1 + len(segments) // COVARIANCE_SAMPLES)
    axes = np.linalg.eigh((smoothed[sample].T * precision[sample]) @ smoothed[sample])[1]
    for axis in axes.T[:-4:-1]:
        yield _above_otsu_threshold(smoothed @ axis)
    outlier_score = np.square(smoothed).sum(axis=1) * np.minimum(precision, 3)
    median_score = upper_median(outlier_score)
    for attempt in range(10):
        if attempt >= 3 and outlier_score.max() < THRESHOLDS.outlier_seed_ratio * median_score:
            return
        outlier = smoothed[outlier_score.argmax()]
        similar = smoothed @ outlier > THRESHOLDS.outlier_seed_projection * outlier @ outlier
        yield similar
        outlier_score[similar] = 0


def _above_otsu_threshold(values: Floats) -> Mask:
    """Split sorted values, without a histogram, where the variance between the classes is greatest."""
    centred = values - values.mean()
    ordered = np.sort(centred)
    below = np.arange(1, len(ordered))
    return centred > ordered[np.argmax(np.cumsum(ordered)[:-1] ** 2 / (below * below[::-1]))]


def _refine(segments: Segments, whitened: Floats, in_second: Mask) -> Mask:
    """Run two-means with class priors, adding to each log-likelihood ratio that of its neighbourhood."""
    total = segments.precision @ whitened
    for _ in range(8):
        if in_second.all() or not in_second.any():
            break
        weight = segments.precision * in_second
        second_total = weight @ whitened
        first_mean = (total - second_total) / (segments.precision - weight).sum()
        second_mean = second_total / weight.sum()
        offset = (second_mean @ second_mean - first_mean @ first_mean) / 2
        log_ratio = whitened @ (second_mean - first_mean) - offset
        updated = log_ratio / 2 + segments.smooth(log_ratio) > np.log((~in_second).sum() / in_second.sum())
        if np.array_equal(updated, in_second):
            break
        in_second = updated
    return in_second
