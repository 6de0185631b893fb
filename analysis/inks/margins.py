"""Telling a sheet's edge, binding and shadows from the writing on it."""

import cv2
import numpy as np

from inkprism.analysis.inks.describe import filled_by
from inkprism.analysis.inks.writing import Writing
from inkprism.core.arrays import Mask

MARGIN_SHARE = 0.15  # of each side of the picture
LONG_CELLS, LONG_SHARE = 20, 0.1  # an edge runs straight for this many pieces, and this much of the picture
BROAD_CELLS = 2.5  # five strokes wide
EDGE_SHARE = 0.4  # the rest of a ragged edge is specks


def is_sheet_edge(writing: Writing, own: Mask, page_shape: tuple[int, int]) -> bool:
    """Return whether much of a material lies near the picture's border, in blots or in lines along it."""
    step = writing.cell_px // 4
    rows, columns = writing.rows[own] // step, writing.columns[own] // step
    picture = np.zeros([side // step + 1 for side in page_shape], np.uint8)
    picture[rows, columns] = 1
    cell = writing.cell_px / step
    broad, long = round(BROAD_CELLS * cell), round(max(LONG_CELLS * cell, LONG_SHARE * max(picture.shape)))
    blots = filled_by(picture, (broad, broad))
    is_edge = np.zeros(len(rows), bool)
    for axis, places in enumerate((rows, columns)):
        way = 1 if axis == 0 else -1
        widened = cv2.dilate(picture, np.ones((3, 1)[::way], np.uint8))  # no edge is quite straight
        found = cv2.dilate(blots | filled_by(widened, (1, long)[::way]), np.ones((broad | 1,) * 2, np.uint8))
        is_near = np.abs(places / picture.shape[axis] - 0.5) > 0.5 - MARGIN_SHARE
        is_edge |= is_near & (found[rows, columns] > 0)
    return bool(is_edge.mean() > EDGE_SHARE)
