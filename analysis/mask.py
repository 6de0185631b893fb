"""Which pixels are writing, on cubes and ordinary scans."""

import cv2
import numpy as np

from inkprism.core.arrays import Floats, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.progress import SILENT, Progress


def text_mask(cube: Cube, progress: Progress = SILENT) -> Mask:
    """Return True for ink and False for paper."""
    strokes = strokes_left_by_masking(cube, progress)
    if strokes is not None:
        return strokes
    return mask_of_grey(np.mean([np.nan_to_num(cube.band(i), nan=1) for i in range(cube.bands)], axis=0))


def strokes_left_by_masking(cube: Cube, progress: Progress = SILENT) -> Mask | None:
    """Return the strokes of a cube whose paper has been blanked, or None if it still has its paper."""
    if cube.kind is Kind.PICTURE:
        return None
    kept = np.zeros(cube.page_shape, bool)
    for index in range(cube.bands):
        progress.check()
        kept |= cube.band(index) > 0
        if kept.mean() > 0.6:
            return None
    # What is left may instead be a sheet in a blank surround, which is broad and compact.
    area = np.count_nonzero(kept)
    outline = area - np.count_nonzero(cv2.erode(kept.view(np.uint8), None))
    return kept if area <= 6 * outline or outline**2 > 100 * area else None


def paper_level(grey: Floats) -> Floats:
    """Return the brightness that each pixel would have without ink."""
    closed = cv2.morphologyEx(cv2.blur(grey.astype(np.float32), (3, 3)), cv2.MORPH_CLOSE, np.ones((31, 31)))
    return cv2.blur(closed, (31, 31))


def mask_of_grey(grey: Floats) -> Mask:
    """Return True for ink in one grey picture."""
    flat = cv2.convertScaleAbs(np.minimum(grey / np.maximum(paper_level(grey), 1e-6), 1), alpha=255)
    return flat <= min(cv2.threshold(flat, 0, 255, cv2.THRESH_OTSU)[0], 215)
