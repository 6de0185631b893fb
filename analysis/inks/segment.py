"""Segmenting a page by ink, unaided or from marked examples."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from inkprism.analysis.inks import describe
from inkprism.analysis.inks.grouping import FEWEST_PIECES, contrast_between, group_pieces
from inkprism.analysis.inks.khan import khan_labels
from inkprism.analysis.inks.labelling import Contrasts, label_pixels
from inkprism.analysis.inks.results import UNASSIGNED, InkParameters, InkResult, Outcome, Separation
from inkprism.analysis.inks.strokes import Strokes, find_strokes
from inkprism.analysis.inks.writing import Writing, read_writing
from inkprism.core.arrays import Array, Bytes, Mask
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

FEWEST_BANDS = 3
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
    if reason := obstacle(cube, writing):
        return _unexamined(cube, writing, reason)
    groups = group_pieces(writing.pieces, parameters.inks, progress.part(0.55, 0.8))
    contrasts = _contrasts(writing, groups)
    labels = label_pixels(writing, len(groups), contrasts, progress.part(0.8, 0.95))
    largest_first = np.argsort(-np.bincount(labels, minlength=256)[1 : len(groups) + 1], kind="stable")
    found = Outcome.DISTINGUISHED if len(groups) > 1 else Outcome.NOT_DISTINGUISHED
    outcome = Outcome.IMPOSED if parameters.inks else found
    return _result(cube, writing, labels, largest_first.tolist(), contrasts, outcome)


def label_from_marks(
    cube: Cube, marks: Sequence[Mask], *, within: Mask | None = None, progress: Progress = SILENT
) -> InkResult:
    """Label the writing from marked examples: the strokes in ``marks[i]`` train label ``i + 1``."""
    strokes = find_strokes(cube, None if within is None else np.any([within, *marks], axis=0), progress)
    writing = read_writing(cube, strokes, progress)
    groups = [_pieces_of(writing, mark[writing.rows, writing.columns]) for mark in marks]
    if not all(map(len, groups)):
        raise InputError("A mark holds no writing.")
    contrasts = _contrasts(writing, groups)
    labels = label_pixels(writing, len(groups), contrasts, progress)
    return _result(cube, writing, labels, range(len(groups)), contrasts, Outcome.IMPOSED)


def obstacle(cube: Cube, writing: Writing) -> str:
    """Return why the writing cannot be examined, or nothing if it can."""
    if cube.bands < FEWEST_BANDS:
        return f"telling inks apart takes at least {FEWEST_BANDS} bands, and there are only {cube.bands}"
    if len(writing.bands) < FEWEST_BANDS:
        return "too many bands are clipped or hold no data"
    if np.count_nonzero(writing.pieces.sound) < FEWEST_PIECES:
        return "there is too little writing to measure"
    return ""


def _by_khan(cube: Cube, parameters: InkParameters, within: Mask | None, progress: Progress) -> InkResult:
    page = khan_labels(
        cube, parameters.inks or 2, within=within, seed=parameters.seed, progress=progress.part(0, 0.6)
    )
    if not page.any():
        return _blank(cube)
    found = find_strokes(cube, within, progress.part(0.6, 0.75))
    strokes = Strokes(found.window, page[found.window] > 0, found.bare, found.contrast, found.width_px)
    writing = read_writing(cube, strokes, progress.part(0.75, 0.95))
    labels = page[writing.rows, writing.columns]
    count = int(labels[labels != UNASSIGNED].max(initial=0))
    groups = [_pieces_of(writing, labels == label + 1) for label in range(count)]
    contrasts = {} if obstacle(cube, writing) else _contrasts(writing, groups)
    return _result(cube, writing, labels, range(count), contrasts, Outcome.IMPOSED)


def _pieces_of(writing: Writing, own: Mask) -> Array:
    """The sound pieces that are mostly made of some pixels."""
    share = np.bincount(writing.piece, own) / np.bincount(writing.piece)
    return np.flatnonzero(writing.pieces.sound & (share > 0.5))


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
    page[writing.rows, writing.columns] = np.where(labels == UNASSIGNED, UNASSIGNED, 0)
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
    paper = describe.mean_and_spread(writing.paper)[0] if writing.has_paper else None
    return InkResult(page, tuple(inks.values()), outcome, "", tuple(separations), paper)
