"""Comparing the paper and the ink of many pages, to show one that was substituted."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from inkprism.analysis.inks.compare import compare_entries
from inkprism.analysis.inks.results import PAPER, InkResult, Outcome
from inkprism.analysis.inks.segment import segment_inks
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.core.arrays import Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

MOST_PAGES = 40


@dataclass(frozen=True)
class PageComparison:
    """The outcome of each page against each other, as symmetric matrices with None on the diagonal.

    Parameters
    ----------
    paper
        By the colour of the paper beside the writing.
    ink
        By each page's commonest ink.
    """

    paper: tuple[tuple[Outcome | None, ...], ...]
    ink: tuple[tuple[Outcome | None, ...], ...]


def compare_pages(cubes: Sequence[Cube], progress: Progress = SILENT) -> PageComparison:
    """Compare every two pages by their paper and their commonest ink, passing over evident print.

    Papers with mean spectra ``P`` are distinguished if the standard deviation over bands of
    ``ln(P_1 / P_2)`` exceeds `max_paper_log_ratio_sd`. That ignores overall brightness, which depends on
    the lamps. Inks are compared by `compare_entries`.

    Parameters
    ----------
    cubes
        One for each page. A pair is inconclusive unless both are reflectance at the same wavelengths.

    Returns
    -------
    PageComparison

    Raises
    ------
    InputError
        If there are fewer than two pages, or more than `MOST_PAGES`.
    """
    count = len(cubes)
    if not 2 <= count <= MOST_PAGES:
        raise InputError(f"Comparing pages needs 2 to {MOST_PAGES} of them, not {count}.")
    found = [
        segment_inks(cube, progress=progress.part(0.4 * n / count, 0.4 * (n + 1) / count))
        for n, cube in enumerate(cubes)
    ]
    papers: list[list[Outcome | None]] = [[None] * count for _ in cubes]
    inks: list[list[Outcome | None]] = [[None] * count for _ in cubes]
    pairs = list(combinations(range(count), 2))
    for done, (a, b) in enumerate(pairs):
        step = progress.part(0.4, 1).part(done / len(pairs), (done + 1) / len(pairs))
        step.report(0, "Comparing pages")
        paper = ink = Outcome.INCONCLUSIVE
        if _are_comparable(cubes[a], cubes[b]):
            paper = _compare_papers(found[a], found[b])
            if found[a].inks and found[b].inks:
                first, second = _main_ink(found[a]), _main_ink(found[b])
                ink = compare_entries(cubes[a], first, cubes[b], second, progress=step).outcome
        papers[a][b] = papers[b][a] = paper
        inks[a][b] = inks[b][a] = ink
    return PageComparison(tuple(map(tuple, papers)), tuple(map(tuple, inks)))


def _are_comparable(first: Cube, second: Cube) -> bool:
    is_calibrated = {first.kind, second.kind} == {Kind.REFLECTANCE}
    return is_calibrated and bool(first.wavelengths_nm) and first.wavelengths_nm == second.wavelengths_nm


def _compare_papers(first: InkResult, second: InkResult) -> Outcome:
    if first.paper is None or second.paper is None:
        return Outcome.INCONCLUSIVE
    is_known = (first.paper > 0) & (second.paper > 0)
    if is_known.sum() < THRESHOLDS.min_bands:
        return Outcome.INCONCLUSIVE
    differs = np.log(first.paper[is_known] / second.paper[is_known]).std() > THRESHOLDS.max_paper_log_ratio_sd
    return Outcome.DISTINGUISHED if differs else Outcome.NOT_DISTINGUISHED


def _main_ink(found: InkResult) -> Mask:
    """Return the commonest material that does not look printed, if there is one, with some paper round it."""
    ink = max(found.inks, key=lambda one: (not one.looks_printed, one.pixels))
    selected = found.labels == ink.label
    others = ~selected & (found.labels != PAPER)
    return (cv2.dilate(selected.view(np.uint8), np.ones((7, 7), np.uint8)) > 0) & ~others
