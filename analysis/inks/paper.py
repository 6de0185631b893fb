"""The spectrum of the paper beside each stroke segment, which is its white reference."""

import cv2
import numpy as np

from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats, Mask

_SAMPLES_PER_CELL_SIDE = 4
_SIGMA_CELLS = 1.2


def paper_sample_points(clean_paper: Mask, cells: Array, cell_px: int) -> tuple[Array, Array]:
    """Choose a lattice of clean paper pixels within two grid cells of the writing.

    Parameters
    ----------
    clean_paper
        The pixels to choose from.
    cells
        (2, segment): the row and column of each segment's grid cell.
    cell_px
        The side of a cell.

    Returns
    -------
    rows, columns
        In row-major order.
    """
    step_px = cell_px // _SAMPLES_PER_CELL_SIDE
    written = np.zeros([side // cell_px + 1 for side in clean_paper.shape], np.uint8)
    written[*cells] = 1
    rows, columns = (step_px * index for index in np.nonzero(clean_paper[::step_px, ::step_px]))
    near = cv2.dilate(written, np.ones((5, 5), np.uint8))[rows // cell_px, columns // cell_px] > 0
    return rows[near], columns[near]


def local_paper(values: Floats, points: tuple[Array, Array], cells: Array, cell_px: int) -> Floats:
    """Average the paper samples around each segment, with Gaussian weights (normalised convolution).

    Parameters
    ----------
    values
        (band, sample), at `points`.
    points
        From `paper_sample_points`.
    cells, cell_px
        As given to it.

    Returns
    -------
    Floats
        (band, segment); NaN where there is no paper nearby, or too much of it is clipped.
    """
    sample_cells = points[0] // cell_px, points[1] // cell_px
    shape = tuple(max(a.max(), b.max()) + 1 for a, b in zip(sample_cells, cells, strict=True))
    flat = np.ravel_multi_index(sample_cells, shape)
    # The long, low tail reaches paper from inside a blot.
    kernel = np.exp(-0.5 * (np.arange(-4, 5, dtype=np.float32) / _SIGMA_CELLS) ** 2)

    def local_sum(samples: Array) -> Floats:
        sums = np.bincount(flat, samples, shape[0] * shape[1]).reshape(shape).astype(np.float32)
        return cv2.sepFilter2D(sums, -1, kernel, kernel, borderType=cv2.BORDER_CONSTANT)[*cells]

    full_weight = local_sum(np.ones(len(flat)))
    paper = np.full((len(values), cells.shape[1]), np.nan, np.float32)
    for band, samples in zip(paper, values, strict=True):
        known = np.isfinite(samples)
        if known.all():
            total, weight = local_sum(samples), full_weight
        else:
            total, weight = local_sum(np.where(known, samples, 0)), local_sum(known)
        # Where much of the paper is clipped, only its darker part is left to average.
        is_valid = (weight > THRESHOLDS.min_valid_paper_fraction * full_weight) & (total > 0)
        np.divide(total, weight, out=band, where=is_valid)
    return paper
