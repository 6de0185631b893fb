"""Counting the inks: split the pieces wherever they might differ, then join what cannot be told apart."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from inkprism.analysis.inks.contrast import contrast_between, contrast_of
from inkprism.analysis.inks.pieces import Pieces, median
from inkprism.analysis.inks.results import MOST_INKS
from inkprism.analysis.inks.variation import MOST_SAMPLES, learn_variation
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.progress import Progress

FEWEST_PIECES = 6
MOST_GROUPS = 12
PROMISING_MERIT = 0.85
PROMISING_GAP = 8  # in units of the variation along strokes


class _Split(NamedTuple):
    """A group, and the best way found to divide it. A promise of 1 or more is worth following."""

    members: Array
    second: Mask
    promise: float


def group_pieces(pieces: Pieces, count: int | None, progress: Progress) -> list[Array]:
    """Return the indices of each ink's sound pieces, largest first. With a `count`, make that many."""
    groups = _split(pieces, count or 1, progress.part(0, 0.7))
    groups = _join(pieces, groups, count, progress.part(0.7, 1))
    if count is None:
        groups = _without_crossings(pieces, groups)
    return sorted(groups, key=len, reverse=True)[:MOST_INKS]


def grow_examples(pieces: Pieces, examples: list[Array], progress: Progress) -> list[Array]:
    """Return each example, joined by the ink that it alone stands for, then the inks unlike them all."""
    grown, others = list(examples), []
    for group in group_pieces(pieces, None, progress):
        owners = [index for index, example in enumerate(examples) if np.isin(example, group).mean() > 0.5]
        unmarked = np.setdiff1d(group, np.concatenate(examples))
        if len(owners) == 1:
            grown[owners[0]] = np.union1d(np.intersect1d(examples[owners[0]], group), unmarked)
        elif not owners and len(unmarked):
            others.append(unmarked)
    return grown + others


def _split(pieces: Pieces, fewest: int, progress: Progress) -> list[Array]:
    splits = [_best_split(pieces, np.flatnonzero(pieces.sound), progress)]
    while len(splits) < MOST_GROUPS:
        progress.report(len(splits) / MOST_GROUPS, "Counting the inks")
        best = max(range(len(splits)), key=lambda index: splits[index].promise)
        members, second, promise = splits[best]
        if not second.any() or (promise < 1 and len(splits) >= fewest):
            break
        splits[best : best + 1] = [_best_split(pieces, members[side], progress) for side in (~second, second)]
    return [split.members for split in splits]


def _join(pieces: Pieces, groups: list[Array], count: int | None, progress: Progress) -> list[Array]:
    named = dict(enumerate(groups))
    contrasts = {}
    while len(named) > (count or 1):
        pairs = list(combinations(named, 2))
        for first, second in pairs:
            progress.report(1 - len(named) / len(groups), "Checking the count")
            if (first, second) not in contrasts:
                contrasts[first, second] = contrast_between(pieces, named[first], named[second])
        failed = [pair for pair in pairs if contrasts[pair].merit < 1]
        if count is None and not failed:
            break
        first, second = min(failed or pairs, key=lambda pair: contrasts[pair].strength)
        name = max(named) + 1
        named[name] = np.concatenate([named.pop(first), named.pop(second)])
    return list(named.values())


def _without_crossings(pieces: Pieces, groups: list[Array]) -> list[Array]:
    """Drop groups that are two others lying on top of each other: small, between them, and touching both."""
    owner = np.full(len(pieces), len(groups))
    for index, group in enumerate(groups):
        owner[group] = index
    touches = np.zeros((len(groups) + 1,) * 2, int)
    np.add.at(touches, tuple(owner[pieces.links]), 1)
    touches += touches.T
    spectra = np.stack(
        [np.median(pieces.spectra[group[:: 1 + len(group) // 500]], axis=0) for group in groups]
    )

    def is_crossing(own: int, first: int, second: int) -> bool:
        way, offset = spectra[second] - spectra[first], spectra[own] - spectra[first]
        share = offset @ way / (way @ way + 1e-12)
        return bool(
            min(touches[own, first], touches[own, second]) > 0
            and touches[own, first] + touches[own, second] > 0.25 * len(groups[own])
            and len(groups[own]) < min(len(groups[first]), len(groups[second]))
            and 0 < share < 1
            and np.linalg.norm(offset - share * way) < 0.5 * np.linalg.norm(way)
        )

    pairs = list(combinations(range(len(groups)), 2))
    return [group for own, group in enumerate(groups) if not any(is_crossing(own, *pair) for pair in pairs)]


def _best_split(page: Pieces, members: Array, progress: Progress) -> _Split:
    best = _Split(members, np.zeros(len(members), bool), -1.0)
    if len(members) < FEWEST_PIECES:
        return best
    pieces = page.subset(members)
    white = learn_variation(pieces).whitened(pieces)
    white -= pieces.precision @ white / pieces.precision.sum()
    tried: list[Mask] = []
    for seed in _seeds(pieces, white):
        progress.check()
        second = _refined(pieces, white, seed)
        smaller = min(second.sum(), (~second).sum())
        if not smaller or any(min((second != t).sum(), (second == t).sum()) <= 0.1 * smaller for t in tried):
            continue
        tried.append(second)
        second = _refined(pieces, learn_variation(pieces, second).whitened(pieces), second)
        if second.any() and not second.all():
            contrast = contrast_of(pieces, second)
            # A side that holds several inks is too broad to pass, so a wide gap is followed up as well.
            wide = contrast.merit > 0.4 and 1 / contrast.noise > PROMISING_GAP and smaller >= FEWEST_PIECES
            promise = max(contrast.merit / PROMISING_MERIT, wide + 1e-3 * contrast.merit)
            if promise > best.promise:
                best = _Split(members, second, promise)
            if promise > 2:
                break
    return best


def _seeds(pieces: Pieces, white: Floats) -> Iterator[Mask]:
    """First guesses: cuts across the main axes for large inks, and outlying strokes for small ones."""
    smooth = np.stack([pieces.along_strokes(part) for part in white.T], axis=1)
    some = slice(None, None, 1 + len(pieces) // MOST_SAMPLES)
    axes = np.linalg.eigh((smooth[some].T * pieces.support[some]) @ smooth[some])[1]
    for axis in axes.T[:-4:-1]:
        yield _cut(smooth @ axis)
    oddness = np.square(smooth).sum(axis=1) * np.minimum(pieces.support, 3)
    usual = median(oddness)
    for attempt in range(10):
        if attempt >= 3 and oddness.max() < 20 * usual:
            return
        odd = smooth[oddness.argmax()]
        alike = smooth @ odd > 0.6 * odd @ odd
        yield alike
        oddness[alike] = 0


def _cut(position: Floats) -> Mask:
    """Otsu's threshold, on values rather than a histogram."""
    centred = position - position.mean()
    ordered = np.sort(centred)
    below = np.arange(1, len(ordered))
    return centred > ordered[np.argmax(np.cumsum(ordered)[:-1] ** 2 / (below * below[::-1]))]


def _refined(pieces: Pieces, white: Floats, second: Mask) -> Mask:
    """Move each piece, swayed by its neighbours, to the likelier side until nothing changes."""
    total = pieces.precision @ white
    for _ in range(8):
        if second.all() or not second.any():
            break
        weight = pieces.precision * second
        part = weight @ white
        low, high = (total - part) / (pieces.precision - weight).sum(), part / weight.sum()
        evidence = white @ (high - low) - (high @ high - low @ low) / 2
        moved = evidence / 2 + pieces.along_strokes(evidence) > np.log((~second).sum() / second.sum())
        if np.array_equal(moved, second):
            break
        second = moved
    return second
