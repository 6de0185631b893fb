"""Registering the back of a sheet to its front, by what each side shows of the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkprism.analysis.showthrough.marks import Marks
from inkprism.analysis.showthrough.planes import both_sides
from inkprism.analysis.showthrough.search import best_warps, rotations_and_scales
from inkprism.analysis.showthrough.thresholds import THRESHOLDS
from inkprism.analysis.showthrough.tiles import Details, Matches, fit_warp, match_tiles
from inkprism.analysis.showthrough.warp import Warp
from inkprism.core.arrays import Array
from inkprism.core.progress import SILENT, Progress

_SEARCH_SIDE_PX = 230


@dataclass(frozen=True, eq=False)
class Fit:
    """A warp, with the evidence for it.

    Parameters
    ----------
    tiles
        How many tiles held enough ink to be tried.
    agreeing
        How many of them matched where the warp fitted to all the others predicts.
    error_px
        The median leave-one-out residual of the tiles.
    """

    warp: Warp
    tiles: int = 0
    agreeing: int = 0
    error_px: float | None = None

    @property
    def confirmed(self) -> bool:
        """Whether far more tiles agree than do by chance."""
        return self.agreeing >= THRESHOLDS.least_agreeing_tiles + THRESHOLDS.least_agreeing_share * self.tiles


def register(marks: tuple[Marks, Marks], points: Array, scale: float = 1, progress: Progress = SILENT) -> Fit:
    """Find the warp from front to back, coarse to fine.

    A search over rotations and scales gives first guesses. Each is refined by matching tiles and fitting a
    smooth warp, until one has ``agreeing >= least_agreeing_tiles + least_agreeing_share tiles``.

    Parameters
    ----------
    marks
        The front and the back.
    points
        Rows of a place on the front and its partner on the back. Two or more replace the search.
    scale
        The back's pixels to one of the front's, as far as is known.
    progress
        For reports and cancellation.

    Returns
    -------
    Fit
        The first warp that is confirmed. Failing that, the control points' own warp, or the last one tried.
    """
    smaller = min(marks[0].density.size, marks[1].density.size / scale**2)
    coarsest = max(1.0, np.sqrt(smaller) / _SEARCH_SIDE_PX)
    reductions = [2**level for level in range(max(0, round(np.log2(coarsest) - 0.3)), -1, -1)]
    if len(reductions) > 2:
        reductions.pop()  # ghosts are blurred, so the finest level adds time and no precision
    details = {r: both_sides(lambda side, r=r: marks[side].reduced(r).details()) for r in reductions}  # type: ignore[misc]
    control = Matches(points[:, 0], points[:, 1], np.full(len(points), THRESHOLDS.control_point_error_px))
    shape = marks[0].density.shape

    def refined(fit: Fit, levels: Sequence[int]) -> Fit:
        for reduction in levels:
            progress.check()
            fit = _step(details[reduction], fit.warp, control, reduction, shape)
        return fit

    if len(points):
        start = Warp.through(control.places, control.others)
        start = fit_warp(control[np.zeros(len(control), bool)], control, start, shape)[0]
        fit = refined(Fit(start), [reductions[0], *reductions])
        return fit if fit.confirmed else Fit(start, fit.tiles, fit.agreeing)

    searches = [
        rotations_and_scales((2, 0), 4.5, 0.025),
        rotations_and_scales((2, 0), 9, 0.075),
        rotations_and_scales((1, 3), 4.5, 0.025),
    ]
    for done, turns in enumerate(searches):
        progress.report(done / len(searches), "Registering the two sides")
        warps = best_warps(*marks, [scale * turn for turn in turns], coarsest, progress)
        for warp in _distinct(warps, shape):
            fit = refined(Fit(warp), [reductions[0], *reductions])
            if fit.confirmed:
                return fit
    return fit


def _step(
    details: tuple[Details, Details], warp: Warp, control: Matches, reduction: int, shape: tuple[int, ...]
) -> Fit:
    matches, tried = match_tiles(*details, warp, reduction, THRESHOLDS.tile_search_px)
    if len(matches) < THRESHOLDS.fewest_matches:
        return Fit(warp, tried)
    warp, residuals_px = fit_warp(matches, control, warp, shape)
    return Fit(
        warp,
        tried,
        int(np.count_nonzero(residuals_px < THRESHOLDS.tile_agreement_px * reduction)),
        float(np.median(residuals_px)),
    )


def _distinct(warps: Sequence[Warp], shape: tuple[int, ...]) -> list[Warp]:
    """The first few warps that are not just neighbours of a better one."""
    probes = np.array([0.25 + 0.25j, 0.75 + 0.75j]).view(float).reshape(2, 2) @ [shape[1], 1j * shape[0]]
    kept: list[Warp] = []
    for warp in warps:
        if all(np.abs(warp(probes) - other(probes)).max() > 0.04 * max(shape) for other in kept):
            kept.append(warp)
            if len(kept) == THRESHOLDS.warps_refined:
                break
    return kept
