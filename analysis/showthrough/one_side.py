"""Suppressing show-through in a cube of one side, by its spectrum."""

import numpy as np

from inkprism.analysis.page.mask import text_mask
from inkprism.analysis.showthrough.leak import above_paper
from inkprism.analysis.showthrough.planes import blur, reduce, sample, widen
from inkprism.analysis.showthrough.results import Outcome, Separation, Side
from inkprism.analysis.showthrough.separate import densities_of, find_crossings, reduction_for
from inkprism.core.arrays import Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

LEAST_ANGLE_DEGREES = 4
_FEWEST_PIXELS = 50


def suppress_by_spectrum(cube: Cube, ghost: Mask | None = None, progress: Progress = SILENT) -> Separation:
    """Unmix each pixel into this side's inks and the ghost, and take the ghost away.

    Parameters
    ----------
    ghost
        An area that holds show-through. By default, all faint marks that are not writing.
    """
    if cube.kind is Kind.PICTURE or cube.bands < 4:
        raise InputError(
            f"{cube.name}: one side alone needs a cube of four bands or more. Give the back too."
        )
    reduction, unchanged = reduction_for(cube), (Side.unchanged(cube),)
    bands = densities_of(cube, reduction, progress)
    grey, is_paper = above_paper(bands.mean(axis=0))
    for done, band in enumerate(bands):
        progress.report(0.8 * done / len(bands), "Measuring the paper")
        band[:] = above_paper(band, is_paper)[0]
    written = reduce(text_mask(cube, progress.part(0.8, 0.9)).astype(np.float32), reduction) > 0.5
    strokes = written & (grey > 0.45 * np.percentile(grey[written], 90)) if written.any() else written
    smooth = blur(grey, 1)
    faint = (
        (smooth > 6 * np.percentile(np.abs(sample(smooth)), 35) + 0.005)
        & ~widen(strokes, 4)
        & (is_paper > 0.5)
    )
    faint &= blur(np.abs(grey - smooth), 1.5) < 0.12 * blur(smooth, 1.5)  # paper blurs what it lets through
    if ghost is not None:
        faint &= reduce(ghost.astype(np.float32), reduction) > 0.5
    fewest = _FEWEST_PIXELS if ghost is not None else max(_FEWEST_PIXELS, 0.002 * faint.size)  # or just dirt
    if faint.sum() < fewest or strokes.sum() < _FEWEST_PIXELS:
        return Separation(Outcome.NOTHING_THROUGH, unchanged)

    spectrum = np.median(bands[:, faint] / smooth[faint], axis=1)
    own = bands[:, strokes].astype(float)
    variances, axes = np.linalg.eigh(own @ own.T)
    # The ghost lies under some strokes too, so keep only the inks' strong directions, and not the ghost's.
    for count in range(int(np.clip(np.sum(variances > 1e-4 * variances[-1]), 1, 3)), 0, -1):
        inks = axes[:, -count:]
        distinct = spectrum - inks @ (inks.T @ spectrum)
        if np.linalg.norm(distinct) > np.sin(np.radians(LEAST_ANGLE_DEGREES)) * np.linalg.norm(spectrum):
            break
    else:
        return Separation(Outcome.SAME_SPECTRUM, unchanged)
    amount = np.tensordot((distinct / (distinct @ spectrum)).astype(np.float32), bands, 1)
    # A dark stroke hides the ghost, and its own spectrum is too uncertain to take anything from.
    amount = np.clip(
        blur(amount, 0.8), 0, np.clip(smooth, 0, 1.5 * np.percentile(smooth[faint], 99))
    ) * ~widen(strokes, 1)
    crossings = find_crossings(grey - amount, amount * grey[strokes].mean() / smooth[faint].mean())
    side = Side(
        spectrum[:, None, None] * amount.astype(np.float32), np.ones_like(faint), crossings, reduction
    )
    return Separation(Outcome.SEPARATED, (side,))
