"""Histograms of gradient direction around points of the writing, in the manner of upright RootSIFT.

Each descriptor is a 4 × 4 grid of 8-bin histograms, divided by its sum and square-rooted. Every point has
one for each of three window sizes.

References
----------
Arandjelović and Zisserman, "Three things everyone should know to improve object retrieval", CVPR 2012.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.writers.trace import Trace
from inkprism.core.arrays import Array, Floats, Mask

_DIRECTIONS = 8
_GRID = 4
_MOST_PATH_POINTS, _MOST_OUTLINE_POINTS = 3000, 8000
_MOST_SIDE_PX = 6000
# Stored galleries depend on these. The `_PX` values are the writing's size once redrawn; the cells and the
# area are in units of that size.
_PATH_PX, _PATH_CELLS = 8, (0.25, 0.5, 1.0)
_OUTLINE_PX, _OUTLINE_CELLS = 20, (0.1, 0.3, 0.7)
_MOST_OUTLINE_AREA = 6000


@dataclass(frozen=True, eq=False)
class Descriptors:
    """(window size, point, histogram) `values`, and the index of each point among those offered."""

    values: Floats
    chosen: Array


def describe_path(trace: Trace, zoom: float = 1.0) -> Descriptors:
    """Redraw the pen's path with a standard pen at a standard size, and describe that.

    Parameters
    ----------
    trace
        The path.
    zoom
        A factor on the standard size.

    Returns
    -------
    Descriptors
        Of a seeded random subset of `trace.points`.
    """
    cells_px = [round(cell * _PATH_PX) for cell in _PATH_CELLS]
    margin = _GRID * max(cells_px) // 2 + 3
    points = trace.levelled() * (_PATH_PX * zoom)
    points -= points.min(axis=0)
    points = points * min(1, _MOST_SIDE_PX / max(points.max(), 1)) + margin
    width, height = (points.max(axis=0) + margin + 2).astype(int)
    corners = points.astype(np.intp)
    fractions = points - corners
    page = np.zeros(height * width, np.float32)
    for right, down in np.ndindex(2, 2):
        weights = np.abs(1 - right - fractions[:, 0]) * np.abs(1 - down - fractions[:, 1])
        np.add.at(page, (corners[:, 1] + down) * width + corners[:, 0] + right, weights)
    drawn = cv2.GaussianBlur(page.reshape(height, width), (0, 0), 1)
    drawn = np.minimum(drawn, np.median(drawn[corners[:, 1], corners[:, 0]]))  # crossings get no darker
    return _describe(drawn, np.rint(points).astype(np.intp), cells_px, 1, _MOST_PATH_POINTS)


def describe_outline(ink: Mask, usual_size_px: float) -> Descriptors:
    """Describe the ink's own outline, which also depends on the pen and the resolution.

    Parameters
    ----------
    ink
        The text mask. Of a large one, only the band of rows with most ink is used.
    usual_size_px
        The size of writing that is usual in the gallery. It sets the scale.

    Returns
    -------
    Descriptors
        Of a seeded random subset of the ink's pixels.
    """
    cells_px = [round(cell * _OUTLINE_PX / 2) for cell in _OUTLINE_CELLS]
    side_px = round(_MOST_OUTLINE_AREA**0.5 * usual_size_px)
    rows = min(ink.shape[0], max(side_px // 2, side_px**2 // ink.shape[1]))
    top = int(np.argmax(np.convolve(np.count_nonzero(ink[:, ::4], axis=1), np.ones(rows), "valid")))
    part, zoom = ink[top : top + rows].astype(np.float32), min(_OUTLINE_PX / usual_size_px, 3)
    size = max(1, round(zoom * part.shape[1])), max(1, round(zoom * part.shape[0]))
    drawn = np.pad(cv2.resize(part, size, interpolation=cv2.INTER_AREA), _GRID * max(cells_px) + 4)
    points = cv2.findNonZero((drawn >= 0.4 * drawn.max()).view(np.uint8)).reshape(-1, 2)
    return _describe(cv2.GaussianBlur(drawn, (0, 0), 0.7), points // 2, cells_px, 2, _MOST_OUTLINE_POINTS)


def _describe(drawn: Floats, points: Array, cells_px: list[int], shrink: int, most: int) -> Descriptors:
    """`points` and `cells_px` are in pixels of a grid that is `shrink` times coarser than the drawing."""
    gradient_x, gradient_y = cv2.Sobel(drawn, -1, 1, 0, ksize=1), cv2.Sobel(drawn, -1, 0, 1, ksize=1)
    edges = np.flatnonzero(np.abs(gradient_x) + np.abs(gradient_y) > 0.02 * drawn.max())
    magnitude, angle = (
        part.ravel() for part in cv2.cartToPolar(gradient_x.take(edges), gradient_y.take(edges))
    )
    direction = angle * np.float32(_DIRECTIONS / (2 * np.pi))
    lower = direction.astype(np.intp)
    height, width = (side // shrink // 2 * 2 + 2 for side in drawn.shape)
    bins = (edges // drawn.shape[1] // shrink * width + edges % drawn.shape[1] // shrink) * _DIRECTIONS
    planes = np.zeros(height * width * _DIRECTIONS, np.float32)
    share = (direction - lower).astype(np.float32)
    np.add.at(planes, bins + lower % _DIRECTIONS, magnitude * (1 - share))
    np.add.at(planes, bins + (lower + 1) % _DIRECTIONS, magnitude * share)

    spacing = 2 // shrink
    chosen = np.unique(points[:, 1] // spacing * width + points[:, 0] // spacing, return_index=True)[1]
    chosen = np.sort(np.random.default_rng(0).permutation(chosen)[:most])
    values = np.empty((len(cells_px), len(chosen), _GRID**2 * _DIRECTIONS), np.float32)
    fine = planes.reshape(height, width, -1)
    halved = fine[0::2, 0::2] + fine[1::2, 0::2] + fine[0::2, 1::2] + fine[1::2, 1::2]
    for histograms, cell_px in zip(values, cells_px, strict=True):
        grid, step = (halved, 2) if cell_px > 3 else (fine, 1)  # wide cells need no fine grid
        tent = np.maximum(
            0, 1 - np.abs(np.arange(-(cell_px // step), cell_px // step + 1)) * step / (cell_px + 0.3)
        )
        pooled = cv2.sepFilter2D(grid, -1, tent, tent).reshape(-1, _DIRECTIONS)
        offsets = (np.arange(_GRID) - _GRID // 2) * cell_px + cell_px // 2
        columns, rows = ((points[chosen, axis, None] + offsets) // step for axis in (0, 1))
        around = (rows[:, :, None] * grid.shape[1] + columns[:, None]).reshape(len(chosen), -1)
        pooled.take(around, 0, histograms.reshape(len(chosen), -1, _DIRECTIONS), "clip")
    values /= np.einsum("wph->wp", values)[..., None] + 1e-9
    return Descriptors(np.sqrt(values, out=values), chosen)
