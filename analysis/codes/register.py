"""Finding a pattern in a picture, and squaring it up on its template to a fraction of a dot."""

import math
from dataclasses import dataclass, field
from itertools import chain

import cv2
import numpy as np

from inkprism.analysis.codes.search import (
    SKETCH_CELLS,
    Pyramid,
    corners_of,
    detail_of,
    grid_to_unit,
    inner_detail,
    outlined,
    resized,
    swept,
)
from inkprism.core.arrays import Floats, Mask
from inkprism.core.progress import SILENT, Progress

SAMPLES_A_DOT = 4
_SEARCH_MARGIN = 4
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)
_FINEST_GRID = 256
_BEND_SCALE_DOTS = 8
# In standard deviations of chance. The search lifts a wrong template to about five.
_SURE_SIGNIFICANCE = 8.0
_FAIR_CORRELATION = 0.35


@dataclass(frozen=True, eq=False)
class Pattern:
    """A printed pattern, found and squared up.

    Attributes
    ----------
    template
        The dots that it should have.
    grey
        The picture on the template's grid, `SAMPLES_A_DOT` samples a dot each way.
    placement
        The homography from the pattern's unit square to the picture's pixels.
    cut_off
        The dots that lie outside the picture.
    sharpness
        The steepest edges, in full contrasts a dot. Ink has hard edges, so this judges the camera.
    """

    template: Mask = field(repr=False)
    grey: Floats = field(repr=False)
    placement: Floats = field(repr=False)
    cut_off: Mask = field(repr=False)
    sharpness: float

    @property
    def corners(self) -> Floats:
        """(x, y) in the picture, clockwise from the template's top left."""
        return corners_of(self.placement)

    @property
    def is_cut_off(self) -> bool:
        """Whether too many dots lie outside the picture for it to count as whole."""
        return bool(self.cut_off.mean() > 0.02)

    @property
    def pixels_per_dot(self) -> float:
        """Along the side that is seen smallest."""
        sides_px = np.linalg.norm(self.corners - np.roll(self.corners, 1, axis=0), axis=1)
        return float((sides_px / np.tile(self.template.shape, 2)).min())


def find_pattern(grey: Floats, template: Mask, progress: Progress = SILENT) -> Pattern | None:
    """Return the print of a template in a picture, or None if nothing there follows it beyond chance.

    Parameters
    ----------
    grey
        A scan or photograph, from 0 for black to 1 for white, at any turn and under perspective.
    template
        True for the white dots.
    """
    if min(grey.shape) < SKETCH_CELLS:
        return None
    pyramid = Pyramid(np.ascontiguousarray(grey, np.float32))
    best, found = 0.0, None
    for guesses in chain(outlined(pyramid, template, progress), swept(pyramid, template, progress)):
        for guess in guesses:
            progress.check()
            correlation, placement = _refine(pyramid, template, guess)
            if correlation > best:
                best, found = correlation, placement
        if best > _FAIR_CORRELATION:
            break
    if found is None:
        return None
    rows, columns = template.shape
    centres = np.indices((columns, rows), np.float32).T
    at = cv2.perspectiveTransform(centres, found @ grid_to_unit(template.shape))
    cut_off = ((at < -0.5) | (at > np.subtract(grey.shape[::-1], 0.5))).any(axis=2)
    return Pattern(
        template, _unbent(pyramid, template, found), found, cut_off, _sharpness(pyramid, template, found)
    )


def _sharpness(pyramid: Pyramid, template: Mask, placement: Floats) -> float:
    shape = (SAMPLES_A_DOT * template.shape[0], SAMPLES_A_DOT * template.shape[1])
    seen = cv2.GaussianBlur(pyramid.sample(placement, shape, 3 * SAMPLES_A_DOT), (0, 0), 0.6)
    dark, light = np.percentile(seen, (0.5, 97))
    return float(SAMPLES_A_DOT * np.percentile(np.hypot(*np.gradient(seen)), 99) / max(light - dark, 1e-6))


def _refine(pyramid: Pyramid, template: Mask, placement: Floats) -> tuple[float, Floats]:
    """Fit on finer and finer grids. The correlation is 0 if chance could explain it."""
    finest = min(2.0, _FINEST_GRID / math.sqrt(template.size))
    zoom = min(1.0, SKETCH_CELLS / min(template.shape)) * 1.5
    while True:
        zoom = min(zoom, finest)
        shape = (round(template.shape[0] * zoom), round(template.shape[1] * zoom))
        wanted = detail_of(cv2.GaussianBlur(resized(template, shape), (0, 0), 0.8), 3)
        seen = inner_detail(pyramid.sample(placement, shape, _SEARCH_MARGIN), _SEARCH_MARGIN, 3)
        start = np.array([[1, 0, _SEARCH_MARGIN + 1], [0, 1, _SEARCH_MARGIN + 1], [0, 0, 1]], np.float32)
        try:
            fit, warp = cv2.findTransformECC(
                wanted[1:-1, 1:-1], seen, start, cv2.MOTION_HOMOGRAPHY, _STOP, None, 3
            )
        except cv2.error:  # how OpenCV says that the two do not converge
            return 0, placement
        step = grid_to_unit(shape, _SEARCH_MARGIN) @ warp @ np.linalg.inv(grid_to_unit(shape, -1))
        if fit < 0.15 or not np.abs(corners_of(step) - corners_of(np.eye(3))).max() < 0.3:
            return 0, placement
        placement = placement @ step
        if zoom == finest:
            break
        zoom *= 2
    return _correlation(pyramid, template, placement), placement


def _correlation(pyramid: Pyramid, template: Mask, placement: Floats) -> float:
    seen = resized(pyramid.sample(placement, (2 * template.shape[0], 2 * template.shape[1])), template.shape)
    one, other = detail_of(seen), detail_of(template.astype(np.float32))
    # Chance agreement is larger between smooth pictures, by the overlap of their spectra.
    powers = [np.abs(np.fft.fft2(picture)) ** 2 for picture in (one, other)]
    chance = math.sqrt(np.sum(powers[0] * powers[1]) + 1e-12) / template.size
    agreement = float(np.sum(one * other))
    if agreement < min(_SURE_SIGNIFICANCE, 0.4 * math.sqrt(template.size)) * chance:
        return 0
    return agreement / float(np.linalg.norm(one) * np.linalg.norm(other))


def _unbent(pyramid: Pyramid, template: Mask, placement: Floats) -> Floats:
    """Sample the pattern, following the gentle bends that a lens or a curved label adds."""
    rows, columns = template.shape
    shape, margin = (SAMPLES_A_DOT * rows, SAMPLES_A_DOT * columns), 2 * SAMPLES_A_DOT
    flat = pyramid.sample(placement, shape, margin)
    wanted = detail_of(cv2.GaussianBlur(resized(template, (2 * rows, 2 * columns)), (0, 0), 1), 4)
    slopes = np.gradient(wanted)[::-1]
    grid = np.dstack(list(np.indices(shape, np.float32)[::-1])) + margin
    grey: Floats = flat[margin:-margin, margin:-margin]

    def locally(values: Floats) -> Floats:
        return cv2.GaussianBlur(resized(values, (rows // 2, columns // 2)), (0, 0), _BEND_SCALE_DOTS / 2)

    for _ in range(3):
        error = wanted - detail_of(cv2.GaussianBlur(resized(grey, wanted.shape), (0, 0), 0.7), 4)
        shift = np.dstack([locally(error * slope) / (locally(slope**2) + 1e-3) for slope in slopes])
        grid += cv2.resize(shift * SAMPLES_A_DOT / 2, shape[::-1])
        grey = cv2.remap(flat, grid[..., 0], grid[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return grey
