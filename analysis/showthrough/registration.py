"""Laying the back of a sheet behind its front, by what each side shows of the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkprism.analysis.showthrough.marks import Marks
from inkprism.analysis.showthrough.planes import both_sides
from inkprism.analysis.showthrough.search import best_warps, poses
from inkprism.analysis.showthrough.tiles import Details, Ties, fit_warp, measure_ties
from inkprism.analysis.showthrough.warp import Warp
from inkprism.core.arrays import Array
from inkprism.core.progress import SILENT, Progress

_SEARCH_SIDE_PX = 230
_CANDIDATES = 3
_REACH_PX = 6
_AGREES_PX = 1.0
_POINT_ERROR_PX = 1.5


@dataclass(frozen=True, eq=False)
class Fit:
    """A warp, with the evidence for it.

    Parameters
    ----------
    tiles
        How many tiles held enough ink to be tried.
    agreeing
        How many of them, each free to settle anywhere nearby, settled where the others predict.
    error_px
        The median distance by which the other tiles' warp misses a tile.
    """

    warp: Warp
    tiles: int = 0
    agreeing: int = 0
    error_px: float | None = None

    @property
    def confirmed(self) -> bool:
        """Whether far more tiles agree than do by chance."""
        return self.agreeing >= 5 + 0.2 * self.tiles


def register(marks: tuple[Marks, Marks], points: Array, scale: float = 1, progress: Progress = SILENT) -> Fit:
    """Return the best warp from front to back, confirmed or not.

    Parameters
    ----------
    points
        Rows of a place on the front and its partner on the back. Two or more replace the search.
    scale
        The back's pixels to one of the front's, as far as is known.
    """
    smaller = min(marks[0].density.size, marks[1].density.size / scale**2)
    coarsest = max(1.0, np.sqrt(smaller) / _SEARCH_SIDE_PX)
    reductions = [2**level for level in range(max(0, round(np.log2(coarsest) - 0.3)), -1, -1)]
    if len(reductions) > 2:
        reductions.pop()  # ghosts are blurred, so the finest level adds time and no precision
    details = {r: both_sides(lambda side, r=r: marks[side].reduced(r).details()) for r in reductions}  # type: ignore[misc]
    given = Ties(points[:, 0], points[:, 1], np.full(len(points), _POINT_ERROR_PX))
    shape = marks[0].density.shape

    def refined(fit: Fit, levels: Sequence[int]) -> Fit:
        for reduction in levels:
            progress.check()
            fit = _step(details[reduction], fit.warp, given, reduction, shape)
        return fit

    if len(points):
        start = Warp.through(given.places, given.others)
        start = fit_warp(given[np.zeros(len(given), bool)], given, start, shape)[0]
        fit = refined(Fit(start), [reductions[0], *reductions])
        return fit if fit.confirmed else Fit(start, fit.tiles, fit.agreeing)

    searches = [poses((2, 0), 4.5, 0.025), poses((2, 0), 9, 0.075), poses((1, 3), 4.5, 0.025)]
    for done, turns in enumerate(searches):
        progress.report(done / len(searches), "Registering the two sides")
        warps = best_warps(*marks, [scale * turn for turn in turns], coarsest, progress)
        for warp in _distinct(warps, shape):
            fit = refined(Fit(warp), [reductions[0], *reductions])
            if fit.confirmed:
                return fit
    return fit


def _step(
    details: tuple[Details, Details], warp: Warp, given: Ties, reduction: int, shape: tuple[int, ...]
) -> Fit:
    ties, tried = measure_ties(*details, warp, reduction, _REACH_PX)
    if len(ties) < 4:
        return Fit(warp, tried)
    warp, missed = fit_warp(ties, given, warp, shape)
    return Fit(warp, tried, int(np.count_nonzero(missed < _AGREES_PX * reduction)), float(np.median(missed)))


def _distinct(warps: Sequence[Warp], shape: tuple[int, ...]) -> list[Warp]:
    """The first few warps that are not just neighbours of a better one."""
    probes = np.array([0.25 + 0.25j, 0.75 + 0.75j]).view(float).reshape(2, 2) @ [shape[1], 1j * shape[0]]
    kept: list[Warp] = []
    for warp in warps:
        if all(np.abs(warp(probes) - other(probes)).max() > 0.04 * max(shape) for other in kept):
            kept.append(warp)
            if len(kept) == _CANDIDATES:
                break
    return kept
