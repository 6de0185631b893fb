"""Segmenting a page by ink, unaided or from marked examples."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from inkprism.analysis.inks import describe
from inkprism.analysis.inks.contrast import BEYOND_BLUR_DEGREES, contrast_between
from inkprism.analysis.inks.grouping import FEWEST_PIECES, group_pieces, grow_examples
from inkprism.analysis.inks.khan import khan_labels
from inkprism.analysis.inks.labelling import Contrasts, label_pixels
from inkprism.analysis.inks.margins import is_sheet_edge
from inkprism.analysis.inks.results import (
    MOST_INKS,
    PAPER,
    UNASSIGNED,
    InkParameters,
    InkResult,
    Outcome,
    Separation,
)
from inkprism.analysis.inks.strokes import find_strokes
from inkprism.analysis.inks.writing import Writing, obstacle, read_writing
from inkprism.core.arrays import Array, Bytes, Mask
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

DEFAULTS = InkParameters()


def segment_inks(
    cube: Cube,
    parameters: InkParameters = DEFAULTS,
    *,
    within: Mask | None = None,
    progress: Progress = SILENT,
) -> InkResult:
    """Count the inks on a page, or in a region of it, and label their pixels.

    Parameters
    ----------
    cube
        Reflectance, counts or a colour picture. Its paper may be masked out.
    within
        The pixels to examine. Paper just outside them is still used as the reference.
    """
    if parameters.method == "khan":
        return _by_khan(cube, parameters, within, progress)
    strokes = find_strokes(cube, within, progress.part(0, 0.25))
    if not strokes.ink.any():
        return _blank(cube)
    writing = read_writing(cube, strokes, progress.part(0.25, 0.55))
    if reason := obstacle(writing, FEWEST_PIECES):
        return _unexamined(cube, writing, reason)
    groups = group_pieces(writing.pieces, parameters.inks, progress.part(0.55, 0.8))
    if parameters.inks is None:
        groups = _with_rules_joined(writing, groups)
    while True:
        contrasts = _contrasts(writing, groups)
        labels = label_pixels(writing, groups, contrasts, progress.part(0.8, 0.95))
        # A group that cannot hold on to its own pixels was the fringe of others.
        held = [
            len(np.intersect1d(_pieces_of(writing, labels == n), g)) / len(g) for n, g in enumerate(groups, 1)
        ]
        if parameters.inks or len(groups) == 1 or min(held) >= 0.5:
            break
        del groups[int(np.argmin(held))]
    largest_first = np.argsort(-np.bincount(labels, minlength=256)[1 : len(groups) + 1], kind="stable")
    edges = [] if parameters.inks or within is not None else _edges_among(cube, writing, groups)
    labels[np.isin(labels, np.add(edges, 1))] = UNASSIGNED
    order = [group for group in largest_first.tolist() if group not in edges]
    found = Outcome.DISTINGUISHED if len(order) > 1 else Outcome.NOT_DISTINGUISHED
    result = _result(cube, writing, labels, order, contrasts, Outcome.IMPOSED if parameters.inks else found)
    return replace(result, edge_left_out=bool(edges))


def label_from_marks(
    cube: Cube, marks: Sequence[Mask], *, within: Mask | None = None, progress: Progress = SILENT
) -> InkResult:
    """Label the writing from marked examples: the strokes in ``marks[i]`` train label ``i + 1``.

    Material that is distinguished from every mark stays unassigned. Marks may lie outside `within`.

    Raises
    ------
    InputError
        If a mark holds no strokes of its own, or there are no marks or too many.
    """
    if not 1 <= len(marks) <= MOST_INKS:
        raise InputError(f"Mark from 1 to {MOST_INKS} inks, not {len(marks)}.")
    strokes = find_strokes(
        cube, None if within is None else np.any([within, *marks], axis=0), progress.part(0, 0.25)
    )
    if not strokes.ink.any():
        return _blank(cube)
    writing = read_writing(cube, strokes, progress.part(0.25, 0.55))
    if reason := obstacle(writing, 1):
        return _unexamined(cube, writing, reason)
    marked = np.stack([mark[writing.rows, writing.columns] for mark in marks])
    examples = [_pieces_of(writing, own & (marked.sum(axis=0) == 1)) for own in marked]
    for number, example in enumerate(examples, 1):
        if not len(example):
            raise InputError(f"Mark {number} holds too little writing of its own. Mark a few whole strokes.")
    groups = grow_examples(writing.pieces, examples, progress.part(0.55, 0.8))
    contrasts = _contrasts(writing, groups)
    labels = label_pixels(writing, groups, contrasts, progress.part(0.8, 0.95))
    labels[labels > len(marks)] = UNASSIGNED
    if within is not None:
        labels[~within[writing.rows, writing.columns]] = PAPER
    return _result(cube, writing, labels, range(len(marks)), contrasts, Outcome.IMPOSED)


def _by_khan(cube: Cube, parameters: InkParameters, within: Mask | None, progress: Progress) -> InkResult:
    page = khan_labels(
        cube, parameters.inks or 2, within=within, seed=parameters.seed, progress=progress.part(0, 0.6)
    )
    if not page.any():
        return _blank(cube)
    found = find_strokes(cube, within, progress.part(0.6, 0.75))
    strokes = replace(found, ink=page[found.window] > 0)
    writing = read_writing(cube, strokes, progress.part(0.75, 0.95))
    labels = page[writing.rows, writing.columns]
    count = int(labels[labels != UNASSIGNED].max(initial=0))
    groups = [_pieces_of(writing, labels == label + 1) for label in range(count)]
    contrasts = {} if obstacle(writing, 1) else _contrasts(writing, groups)
    return _result(cube, writing, labels, range(count), contrasts, Outcome.IMPOSED)


def _with_rules_joined(writing: Writing, groups: list[Array]) -> list[Array]:
    """Join ruled materials that differ little. A rule keeps one place among the pixels, which colours it."""
    if len(groups) == 1:
        return groups
    ruled = [n for n, group in enumerate(groups) if describe.is_ruled(writing, np.isin(writing.piece, group))]
    for first, second in combinations(ruled, 2):
        if (
            contrast_between(writing.pieces, groups[first], groups[second]).angle_degrees
            < BEYOND_BLUR_DEGREES
        ):
            others = [group for n, group in enumerate(groups) if n not in (first, second)]
            return _with_rules_joined(writing, [np.concatenate([groups[first], groups[second]]), *others])
    return groups


def _edges_among(cube: Cube, writing: Writing, groups: list[Array]) -> list[int]:
    """The groups that are the sheet's edge or binding, if there is any writing besides."""
    pixels = (np.isin(writing.piece, group) for group in groups if len(groups) > 1)
    edges = [number for number, own in enumerate(pixels) if is_sheet_edge(writing, own, cube.page_shape)]
    return edges if len(edges) < len(groups) else []


def _pieces_of(writing: Writing, own: Mask) -> Array:
    """The sound pieces that are mostly made of some pixels."""
    share = np.bincount(writing.piece, own) / np.bincount(writing.piece)
    return np.flatnonzero(writing.pieces.sound & (share > 0.4))


def _contrasts(writing: Writing, groups: Sequence[Array]) -> Contrasts:
    return {
        (first, second): contrast_between(writing.pieces, groups[first], groups[second])
        for first, second in combinations(range(len(groups)), 2)
        if len(groups[first]) and len(groups[second])
    }


def _blank(cube: Cube) -> InkResult:
    return InkResult(np.zeros(cube.page_shape, np.uint8), (), Outcome.INCONCLUSIVE, "no writing was found")


def _unexamined(cube: Cube, writing: Writing, reason: str) -> InkResult:
    page = np.zeros(cube.page_shape, np.uint8)
    page[writing.rows, writing.columns] = UNASSIGNED
    return InkResult(page, (), Outcome.INCONCLUSIVE, reason)


def _result(
    cube: Cube, writing: Writing, labels: Bytes, order: Sequence[int], contrasts: Contrasts, outcome: Outcome
) -> InkResult:
    """Describe the groups, numbering them from 1 in the given `order`."""
    page = np.zeros(cube.page_shape, np.uint8)
    page[writing.rows, writing.columns] = np.where(labels == UNASSIGNED, UNASSIGNED, PAPER)
    inks, shapes = {}, {}
    for label, group in enumerate(order, 1):
        own = labels == group + 1
        if own.any():
            page[writing.rows[own], writing.columns[own]] = label
            inks[group] = describe.describe_ink(cube, writing, label, own)
            shapes[group] = describe.absorption_shapes(cube, writing, own)
    separations = [
        Separation(
            inks[first].label,
            inks[second].label,
            contrast.strength,
            contrast.angle_degrees,
            describe.telling_bands(shapes[first], shapes[second]),
        )
        for first, second in combinations(inks, 2)
        if (contrast := contrasts.get((min(first, second), max(first, second))))
    ]
    paper = describe.mean_and_spread(writing.paper)[0] if writing.pieces.has_paper else None
    return InkResult(page, tuple(inks.values()), outcome, "", tuple(separations), paper)
