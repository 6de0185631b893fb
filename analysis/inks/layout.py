"""Recognising printed rules and a sheet's edge by their shape and place."""

import cv2
import numpy as np

from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.analysis.inks.writing import Writing
from inkprism.core.arrays import Array, Mask


def is_ruled(writing: Writing, selected: Mask) -> bool:
    """Return whether much of a material survives a morphological opening by a long level or upright line.

    Parameters
    ----------
    writing
        All the ink pixels.
    selected
        Which of them are the material.
    """
    step_px = writing.cell_px // 4
    rows, columns = writing.rows[selected] // step_px, writing.columns[selected] // step_px
    picture = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    picture[rows, columns] = 1
    length = THRESHOLDS.rule_length_cells * writing.cell_px // step_px
    ruled = _opening(picture, (1, length)) | _opening(picture, (length, 1))
    return bool(ruled[rows, columns].mean() > THRESHOLDS.ruled_fraction)


def is_sheet_edge(writing: Writing, selected: Mask, page_shape: tuple[int, int]) -> bool:
    """Return whether much of a material lies near the picture's border, in blots or in lines along it.

    Parameters
    ----------
    writing, selected
        As for `is_ruled`.
    page_shape
        The picture's rows and columns.
    """
    step_px = writing.cell_px // 4
    rows, columns = writing.rows[selected] // step_px, writing.columns[selected] // step_px
    picture = np.zeros([side // step_px + 1 for side in page_shape], np.uint8)
    picture[rows, columns] = 1
    cell = writing.cell_px / step_px
    width = round(THRESHOLDS.blot_width_cells * cell)
    length = round(
        max(THRESHOLDS.edge_length_cells * cell, THRESHOLDS.edge_length_fraction * max(picture.shape))
    )
    blots = _opening(picture, (width, width))
    is_edge = np.zeros(len(rows), bool)
    for axis, places, across, along in ((0, rows, (3, 1), (1, length)), (1, columns, (1, 3), (length, 1))):
        widened = cv2.dilate(picture, np.ones(across, np.uint8))  # no edge is quite straight
        found = cv2.dilate(blots | _opening(widened, along), np.ones((width | 1,) * 2, np.uint8))
        is_near_border = np.abs(places / picture.shape[axis] - 0.5) > 0.5 - THRESHOLDS.edge_zone_fraction
        is_edge |= is_near_border & (found[rows, columns] > 0)
    return bool(is_edge.mean() > THRESHOLDS.edge_fraction)


def _opening(picture: Array, box: tuple[int, int]) -> Array:
    """Return the parts of a binary picture in which a box of so many rows and columns fits."""
    kernel = np.ones([side | 1 for side in box], np.uint8)
    return cv2.dilate(cv2.erode(picture, kernel, borderValue=(0,)), kernel)
