"""Segmenting a page by ink, unaided or from marked examples."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from inkprism.analysis.inks import describe
from inkprism.analysis.inks.discriminant import discriminant_between
from inkprism.analysis.inks.grouping import group_segments, grow_examples
from inkprism.analysis.inks.khan import khan_labels
from inkprism.analysis.inks.labelling import Discriminants, label_pixels
from inkprism.analysis.inks.layout import is_ruled, is_sheet_edge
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
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.analysis.inks.writing import Writing, read_writing, reason_unusable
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

    The default method cuts strokes into short segments and measures the shape of each one's absorption
    spectrum (`writing.read_writing`). It clusters them by splitting and merging (`grouping.group_segments`),
    keeps two groups apart only if they pass a test on Fisher's linear discriminant
    (`discriminant.fit_discriminant`), and classifies the pixels (`labelling.label_pixels`). Those functions
    give the equations, and `thresholds.Thresholds` the limits. The other method is `khan.khan_labels`.

    Parameters
    ----------
    cube
        Reflectance, counts or a colour picture. Its paper may be masked out.
    parameters
        The method, and any number of inks to impose.
    within
        The pixels to examine. Paper just outside them is still used as the reference.

    Returns
    -------
    InkResult
        Inconclusive, with a reason, if there is too little writing or too few bands.
    """
    if parameters.method == "khan":
        return _segment_by_khan(cube, parameters, within, progress)
    strokes = find_strokes(cube, within, progress.part(0, 0.25))
    if not strokes.ink.any():
        return _blank(cube)
    writing = read_writing(cube, strokes, progress.part(0.25, 0.55))
    if reason := reason_unusable(writing, THRESHOLDS.min_segments):
        return _unexamined(cube, writing, reason)
    groups = group_segments(writing.segments, parameters.inks, progress.part(0.55, 0.8))
    if parameters.inks is None:
        groups = _merge_similar_rules(writing, groups)
    while True:
        discriminants = _pairwise_discriminants(writing, groups)
        labels = label_pixels(writing, groups, discriminants, progress.part(0.8, 0.95))
        # A group whose own pixels mostly go to other groups was only their fringe.
        retained = [
            len(np.intersect1d(writing.segments_under(labels == label), group)) / len(group)
            for label, group in enumerate(groups, 1)
        ]
        if parameters.inks or len(groups) == 1 or min(retained) >= THRESHOLDS.min_retained_fraction:
            break
        del groups[int(np.argmin(retained))]
    largest_first = np.argsort(-np.bincount(labels, minlength=256)[1 : len(groups) + 1], kind="stable")
    edges = [] if parameters.inks or within is not None else _sheet_edge_groups(cube, writing, groups)
    labels[np.isin(labels, np.add(edges, 1))] = UNASSIGNED
    order = [group for group in largest_first.tolist() if group not in edges]
    found = Outcome.DISTINGUISHED if len(order) > 1 else Outcome.NOT_DISTINGUISHED
    result = _result(
        cube, writing, labels, order, discriminants, Outcome.IMPOSED if parameters.inks else found
    )
    return replace(result, edge_left_out=bool(edges))


def label_from_marks(
    cube: Cube, marks: Sequence[Mask], *, within: Mask | None = None, progress: Progress = SILENT
) -> InkResult:
    """Label the writing from marked examples, with the classifier of `segment_inks`.

    Parameters
    ----------
    cube
        As for `segment_inks`.
    marks
        Page-sized masks: the strokes in ``marks[i]`` train label ``i + 1``. They may lie outside `within`.
    within
        The pixels to label.

    Returns
    -------
    InkResult
        With the outcome `IMPOSED`. Material that is distinguished from every mark stays unassigned.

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
    if reason := reason_unusable(writing, 1):
        return _unexamined(cube, writing, reason)
    marked = np.stack([mark[writing.rows, writing.columns] for mark in marks])
    examples = [writing.segments_under(selected & (marked.sum(axis=0) == 1)) for selected in marked]
    for number, example in enumerate(examples, 1):
        if not len(example):
            raise InputError(f"Mark {number} holds too little writing of its own. Mark a few whole strokes.")
    groups = grow_examples(writing.segments, examples, progress.part(0.55, 0.8))
    discriminants = _pairwise_discriminants(writing, groups)
    labels = label_pixels(writing, groups, discriminants, progress.part(0.8, 0.95))
    labels[labels > len(marks)] = UNASSIGNED
    if within is not None:
        labels[~within[writing.rows, writing.columns]] = PAPER
    return _result(cube, writing, labels, range(len(marks)), discriminants, Outcome.IMPOSED)


def _segment_by_khan(
    cube: Cube, parameters: InkParameters, within: Mask | None, progress: Progress
) -> InkResult:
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
    groups = [writing.segments_under(labels == label + 1) for label in range(count)]
    discriminants = {} if reason_unusable(writing, 1) else _pairwise_discriminants(writing, groups)
    return _result(cube, writing, labels, range(count), discriminants, Outcome.IMPOSED)


def _merge_similar_rules(writing: Writing, groups: list[Array]) -> list[Array]:
    """Merge ruled materials whose difference misregistration could explain.

    A straight rule meets the pixel grid in the same way all along, so its colour error does not average out.
    """
    if len(groups) == 1:
        return groups
    ruled = [n for n, group in enumerate(groups) if is_ruled(writing, writing.pixels_of(group))]
    for first, second in combinations(ruled, 2):
        angle_degrees = discriminant_between(writing.segments, groups[first], groups[second]).angle_degrees
        if angle_degrees < THRESHOLDS.max_blur_angle_degrees:
            others = [group for n, group in enumerate(groups) if n not in (first, second)]
            return _merge_similar_rules(writing, [np.concatenate([groups[first], groups[second]]), *others])
    return groups


def _sheet_edge_groups(cube: Cube, writing: Writing, groups: list[Array]) -> list[int]:
    """Return the indices of the groups that are the sheet's edge or binding, unless all of them are."""
    pixels = (writing.pixels_of(group) for group in groups if len(groups) > 1)
    edges = [
        number for number, selected in enumerate(pixels) if is_sheet_edge(writing, selected, cube.page_shape)
    ]
    return edges if len(edges) < len(groups) else []


def _pairwise_discriminants(writing: Writing, groups: Sequence[Array]) -> Discriminants:
    return {
        (first, second): discriminant_between(writing.segments, groups[first], groups[second])
        for first, second in combinations(range(len(groups)), 2)
        if len(groups[first]) and len(groups[second])
    }


def _blank(cube: Cube) -> InkResult:
    return InkResult(np.zeros(cube.page_shape, np.uint8), (), Outcome.INCONCLUSIVE, "no writing was found")


def _unexamined(cube: Cube, writing: Writing, reason: str) -> InkResult:
    """Return an inconclusive result, with all the writing unassigned."""
    page = np.zeros(cube.page_shape, np.uint8)
    page[writing.rows, writing.columns] = UNASSIGNED
    return InkResult(page, (), Outcome.INCONCLUSIVE, reason)


def _result(
    cube: Cube,
    writing: Writing,
    labels: Bytes,
    order: Sequence[int],
    discriminants: Discriminants,
    outcome: Outcome,
) -> InkResult:
    """Describe the groups, numbering them from 1 in the given `order`."""
    page = np.zeros(cube.page_shape, np.uint8)
    page[writing.rows, writing.columns] = np.where(labels == UNASSIGNED, UNASSIGNED, PAPER)
    inks, densities = {}, {}
    for label, group in enumerate(order, 1):
        selected = labels == group + 1
        if selected.any():
            page[writing.rows[selected], writing.columns[selected]] = label
            inks[group] = describe.describe_ink(cube, writing, label, selected)
            densities[group] = describe.normalised_densities(cube, writing, selected)
    separations = [
        Separation(
            inks[first].label,
            inks[second].label,
            discriminant.strength,
            discriminant.angle_degrees,
            describe.most_discriminating_bands(densities[first], densities[second]),
        )
        for first, second in combinations(inks, 2)
        if (discriminant := discriminants.get((min(first, second), max(first, second))))
    ]
    paper = describe.mean_and_sd(writing.paper)[0] if writing.segments.has_paper else None
    return InkResult(page, tuple(inks.values()), outcome, "", tuple(separations), paper)
