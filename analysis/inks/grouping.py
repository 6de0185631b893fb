"""Counting the inks: split the pieces wherever they might differ, then join what cannot be told apart."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from inkprism.analysis.inks.contrast import (
    Contrast,
    along_strokes,
    contrast_of,
    learn_variation,
    precision_of,
    subset,
)
from inkprism.analysis.inks.results import MOST_INKS
from inkprism.analysis.inks.writing import Pieces
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.progress import Progress

FEWEST_PIECES = 6
MOST_GROUPS = 12
PROMISING = 0.8


def group_pieces(pieces: Pieces, count: int | None, progress: Progress) -> list[Array]:
    """Return the indices of each ink's sound pieces. With a `count`, make that many where possible."""
    groups = _split(pieces, np.flatnonzero(pieces.sound), count, progress.part(0, 0.7))
    groups = _join(pieces, groups, count, progress.part(0.7, 1))
    return sorted(groups, key=len, reverse=True)[:MOST_INKS]


def contrast_between(pieces: Pieces, first: Array, second: Array) -> Contrast:
    """Measure two groups of pieces, given by index."""
    both = np.concatenate([first, second])
    return contrast_of(subset(pieces, both), np.arange(len(both)) >= len(first))


def _split(pieces: Pieces, whole: Array, count: int | None, progress: Progress) -> list[Array]:
    groups = [(whole, *_best_split(subset(pieces, whole)))]
    while len(groups) < MOST_GROUPS:
        progress.report(len(groups) / MOST_GROUPS, "Counting the inks")
        best = max(range(len(groups)), key=lambda index: groups[index][1])
        members, promise, second = groups[best]
        if not second.any() or (promise < PROMISING and len(groups) >= (count or 1)):
            break
        halves = members[~second], members[second]
        groups[best : best + 1] = [(half, *_best_split(subset(pieces, half))) for half in halves]
    return [members for members, _, _ in groups]


def _join(pieces: Pieces, groups: list[Array], count: int | None, progress: Progress) -> list[Array]:
    named = dict(enumerate(groups))
    merits: dict[tuple[int, int], float] = {}
    while len(named) > (count or 1):
        pairs = list(combinations(named, 2))
        for first, second in (pair for pair in pairs if pair not in merits):
            progress.report(1 - len(named) / len(groups), "Checking the count")
            merits[first, second] = contrast_between(pieces, named[first], named[second]).merit
        first, second = min(pairs, key=merits.__getitem__)
        if count is None and merits[first, second] >= 1:
            break
        name = max(named) + 1
        named[name] = np.concatenate([named.pop(first), named.pop(second)])
    return list(named.values())


def _best_split(pieces: Pieces) -> tuple[float, Mask]:
    """The most promising division of some pieces in two, and its promise."""
    best = -1.0, np.zeros(len(pieces), bool)
    if len(pieces) < FEWEST_PIECES:
        return best
    white, precision = learn_variation(pieces).whitened(pieces), precision_of(pieces)
    white -= precision @ white / precision.sum()
    tried: list[Mask] = []
    for seed in _seeds(white, precision, pieces.links):
        second = _refined(white, precision, pieces.links, seed)
        smaller = min(second.sum(), (~second).sum())
        if not smaller or any(min((second != t).sum(), (second == t).sum()) <= 0.1 * smaller for t in tried):
            continue
        tried.append(second)
        second = _refined(learn_variation(pieces, second).whitened(pieces), precision, pieces.links, second)
        if second.any() and not second.all():
            contrast = contrast_of(pieces, second)
            if contrast.merit > best[0]:
                best = contrast.merit, second
    return best


def _seeds(white: Floats, precision: Floats, links: Array) -> Iterator[Mask]:
    """First guesses: cuts across the main axes for large inks, and outlying strokes for small ones."""
    smooth = np.stack([along_strokes(part, precision, links) for part in white.T], axis=1)
    support = precision + np.bincount(links.ravel(), precision[links[::-1].ravel()], len(white))
    axes = np.linalg.eigh((smooth.T * support) @ smooth)[1]
    for axis in axes.T[:-4:-1]:
        yield _cut(smooth @ axis)
    oddness = np.square(smooth).sum(axis=1) * np.minimum(support, 3) * (support > precision)
    for _ in range(3):
        odd = smooth[oddness.argmax()]
        alike = smooth @ odd > 0.6 * odd @ odd
        yield alike
        oddness[alike] = 0


def _cut(position: Floats) -> Mask:
    """Otsu's threshold, on values rather than a histogram."""
    ordered = np.sort(position) - position.mean()
    below = np.arange(1, len(ordered))
    best = np.argmax(np.cumsum(ordered)[:-1] ** 2 / (below * below[::-1]))
    return position - position.mean() > ordered[best]


def _refined(white: Floats, precision: Floats, links: Array, second: Mask) -> Mask:
    """Move each piece, with its neighbours, to the likelier side until nothing changes."""
    for _ in range(8):
        if second.all() or not second.any():
            break
        low, high = ((precision * side) @ white / (precision @ side) for side in (~second, second))
        evidence = white @ (high - low) - (high @ high - low @ low) / 2
        evidence = (evidence + 2 * along_strokes(evidence, precision, links)) / 2
        moved = evidence > np.log((~second).sum() / second.sum())
        if np.array_equal(moved, second):
            break
        second = moved
    return second
