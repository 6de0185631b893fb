"""The figures that are reported about inks once their pixels are known."""

import cv2
import numpy as np

from inkprism.analysis.inks.results import Entry, Ink
from inkprism.analysis.inks.writing import Writing, density_of
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import Cube

MOST_PIXELS = 10_000  # enough for a mean and a spread
TELLING_BANDS = 5
RULE_CELLS = 10  # a straight run this many pieces long is longer than a pen makes freehand


def describe_ink(cube: Cube, writing: Writing, label: int, own: Mask) -> Ink:
    """Summarise the ink whose pixels, among those of `writing`, are `own`."""
    mean, spread = mean_and_spread(cube.values(writing.stored[:, interior(writing, own)]))
    return Ink(label, int(np.count_nonzero(own)), mean, spread, is_ruled(writing, own))


def describe_entry(cube: Cube, writing: Writing, group: Array) -> Entry:
    """Summarise a group of pieces, each counting once."""
    pixels = interior(writing, np.isin(writing.piece, group) & (writing.density > 0))
    _, stroke, sizes = np.unique(writing.piece[pixels], return_inverse=True, return_counts=True)
    strokes = np.stack([np.bincount(stroke, band) / sizes for band in cube.values(writing.stored[:, pixels])])
    return Entry(*mean_and_spread(strokes), len(group))


def interior(writing: Writing, own: Mask) -> Array:
    """Return the indices of an even sample of the pixels that are darker than is usual in their piece."""
    pixels = np.flatnonzero(own)
    pixels = pixels[:: 1 + len(pixels) // (2 * MOST_PIXELS)]
    usual = np.sqrt(writing.pieces.weight / np.bincount(writing.piece))
    inner = pixels[writing.density[pixels] >= 0.999 * usual[writing.piece[pixels]]]
    return inner if len(inner) else pixels


def mean_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Return the mean and standard deviation of each row, skipping NaN."""
    known = np.isfinite(values)
    number = np.where(known.any(axis=1), known.sum(axis=1), np.nan)
    mean = np.sum(values, axis=1, where=known, dtype=float) / number
    return mean, np.sqrt(np.sum((values - mean[:, None]) ** 2, axis=1, where=known) / number)


def absorption_shapes(cube: Cube, writing: Writing, own: Mask) -> Floats:
    """Return (band, pixel) optical densities of an ink's interior, each over its mean."""
    pixels = interior(writing, own & (writing.density > 0))
    light = cube.values(writing.stored[:, pixels]) / writing.paper[:, writing.piece[pixels]]
    shapes = np.full(light.shape, np.nan, np.float32)
    shapes[writing.bands] = density_of(light[writing.bands]) / writing.density[pixels]
    return shapes


def telling_bands(first: Floats, second: Floats) -> tuple[int, ...]:
    """Rank bands by the gap between two sets of (band, sample) values against their spreads."""
    (mean, spread), (other_mean, other_spread) = mean_and_spread(first), mean_and_spread(second)
    clarity = np.abs(mean - other_mean) / (np.hypot(spread, other_spread) + 1e-6)
    ranked = np.argsort(-clarity, kind="stable")[:TELLING_BANDS]
    return tuple(int(band) for band in ranked if np.isfinite(clarity[band]))


def is_ruled(writing: Writing, own: Mask) -> bool:
    """Return whether much of some ink lies in long level or upright lines."""
    step = writing.cell_px // 4
    rows, columns = writing.rows[own] // step, writing.columns[own] // step
    picture = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    picture[rows, columns] = 1
    run = RULE_CELLS * writing.cell_px // step
    ruled = filled_by(picture, (1, run)) | filled_by(picture, (run, 1))
    return bool(ruled[rows, columns].mean() > 0.2)


def filled_by(picture: Array, box: tuple[int, ...]) -> Array:
    """Return the parts of a picture of ones and zeros in which a box of so many rows and columns fits."""
    kernel = np.ones([side | 1 for side in box], np.uint8)
    return cv2.dilate(cv2.erode(picture, kernel, borderValue=(0,)), kernel)
