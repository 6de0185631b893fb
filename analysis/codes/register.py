"""Finding a pattern in a picture, and registering it to its template within a fraction of a dot."""

import math
from dataclasses import dataclass, field
from itertools import chain

import cv2
import numpy as np

from inkprism.analysis.codes.search import (
    THUMBNAIL_CELLS,
    Pyramid,
    corners_of,
    grid_to_unit,
    guesses_from_outlines,
    guesses_from_sweep,
    inner_detail,
    normalised_detail,
    resized,
)
from inkprism.analysis.codes.thresholds import THRESHOLDS
from inkprism.core.arrays import Floats, Mask
from inkprism.core.progress import SILENT, Progress

SAMPLES_A_DOT = 4
_SEARCH_MARGIN = 4
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)
_FINEST_GRID = 256


@dataclass(frozen=True, eq=False)
class Pattern:
    """A printed pattern, found and rectified.

    Attributes
    ----------
    template
        The dots that it should have.
    grey
        The picture on the template's grid, `SAMPLES_A_DOT` samples per dot each way.
    placement
        The homography from the pattern's unit square to the picture's pixels.
    cut_off
        The dots that lie outside the picture.
    sharpness
        The 99th percentile of the gradient, in black-to-white ranges per dot. Ink has hard edges, so this
        measures the camera's blur.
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
        return bool(self.cut_off.mean() > THRESHOLDS.most_cut_off_share)

    @property
    def pixels_per_dot(self) -> float:
        """Along the side that is sampled smallest."""
        sides_px = np.linalg.norm(self.corners - np.roll(self.corners, 1, axis=0), axis=1)
        return float((sides_px / np.tile(self.template.shape, 2)).min())


def find_pattern(grey: Floats, template: Mask, progress: Progress = SILENT) -> Pattern | None:
    """Find the print of a template in a picture.

    Each coarse guess is refined to a homography by maximising the enhanced correlation coefficient (ECC). It
    counts if the high-pass picture a and template b, of N dots, give ``Σ a b >= k σ``. Here σ is the standard
    deviation of that sum for unrelated patterns of the same spectra, and
    ``k = min(least_match_sigmas, least_match_share sqrt(N))``.

    Parameters
    ----------
    grey
        A scan or photograph, from 0 for black to 1 for white, at any angle and under perspective.
    template
        True for the white dots.
    progress
        For cancellation.

    Returns
    -------
    Pattern or None
        None if nothing in the picture matches beyond chance.

    References
    ----------
    Evangelidis and Psarakis, "Parametric image alignment using enhanced correlation coefficient
    maximization", IEEE Transactions on Pattern Analysis and Machine Intelligence 30, 2008.
    """
    if min(grey.shape) < THUMBNAIL_CELLS:
        return None
    pyramid = Pyramid(np.ascontiguousarray(grey, np.float32))
    best, found = 0.0, None
    for guesses in chain(
        guesses_from_outlines(pyramid, template, progress), guesses_from_sweep(pyramid, template, progress)
    ):
        for guess in guesses:
            progress.check()
            correlation, placement = _refine(pyramid, template, guess)
            if correlation > best:
                best, found = correlation, placement
        if best > THRESHOLDS.good_match_correlation:
            break
    if found is None:
        return None
    rows, columns = template.shape
    centres = np.indices((columns, rows), np.float32).T
    at = cv2.perspectiveTransform(centres, found @ grid_to_unit(template.shape))
    cut_off = ((at < -0.5) | (at > np.subtract(grey.shape[::-1], 0.5))).any(axis=2)
    return Pattern(
        template, _undistorted(pyramid, template, found), found, cut_off, _sharpness(pyramid, template, found)
    )


def _sharpness(pyramid: Pyramid, template: Mask, placement: Floats) -> float:
    shape = (SAMPLES_A_DOT * template.shape[0], SAMPLES_A_DOT * template.shape[1])
    sampled = cv2.GaussianBlur(pyramid.sample(placement, shape, 3 * SAMPLES_A_DOT), (0, 0), 0.6)
    dark, light = np.percentile(sampled, (0.5, 97))
    return float(SAMPLES_A_DOT * np.percentile(np.hypot(*np.gradient(sampled)), 99) / max(light - dark, 1e-6))


def _refine(pyramid: Pyramid, template: Mask, placement: Floats) -> tuple[float, Floats]:
    """Align by ECC on ever finer grids. The correlation is 0 if chance could explain it."""
    finest = min(2.0, _FINEST_GRID / math.sqrt(template.size))
    zoom = min(1.0, THUMBNAIL_CELLS / min(template.shape)) * 1.5
    while True:
        zoom = min(zoom, finest)
        shape = (round(template.shape[0] * zoom), round(template.shape[1] * zoom))
        expected = normalised_detail(cv2.GaussianBlur(resized(template, shape), (0, 0), 0.8), 3)
        sampled = inner_detail(pyramid.sample(placement, shape, _SEARCH_MARGIN), _SEARCH_MARGIN, 3)
        start = np.array([[1, 0, _SEARCH_MARGIN + 1], [0, 1, _SEARCH_MARGIN + 1], [0, 0, 1]], np.float32)
        try:
            correlation, warp = cv2.findTransformECC(
                expected[1:-1, 1:-1], sampled, start, cv2.MOTION_HOMOGRAPHY, _STOP, None, 3
            )
        except cv2.error:  # how OpenCV says that the two do not converge
            return 0, placement
        step = grid_to_unit(shape, _SEARCH_MARGIN) @ warp @ np.linalg.inv(grid_to_unit(shape, -1))
        shift = np.abs(corners_of(step) - corners_of(np.eye(3))).max()
        if (
            correlation < THRESHOLDS.least_refinement_correlation
            or not shift < THRESHOLDS.most_refinement_shift
        ):
            return 0, placement
        placement = placement @ step
        if zoom == finest:
            break
        zoom *= 2
    return _correlation(pyramid, template, placement), placement


def _correlation(pyramid: Pyramid, template: Mask, placement: Floats) -> float:
    sampled = resized(
        pyramid.sample(placement, (2 * template.shape[0], 2 * template.shape[1])), template.shape
    )
    one, other = normalised_detail(sampled), normalised_detail(template.astype(np.float32))
    # Smooth pictures correlate more by chance: the variance is the overlap of their power spectra.
    powers = [np.abs(np.fft.fft2(picture)) ** 2 for picture in (one, other)]
    chance_std = math.sqrt(np.sum(powers[0] * powers[1]) + 1e-12) / template.size
    product = float(np.sum(one * other))
    sigmas = min(THRESHOLDS.least_match_sigmas, THRESHOLDS.least_match_share * math.sqrt(template.size))
    if product < sigmas * chance_std:
        return 0
    return product / float(np.linalg.norm(one) * np.linalg.norm(other))


def _undistorted(pyramid: Pyramid, template: Mask, placement: Floats) -> Floats:
    """Sample the pattern, following lens and label distortion by a smooth optical flow."""
    rows, columns = template.shape
    shape, margin = (SAMPLES_A_DOT * rows, SAMPLES_A_DOT * columns), 2 * SAMPLES_A_DOT
    flat = pyramid.sample(placement, shape, margin)
    expected = normalised_detail(cv2.GaussianBlur(resized(template, (2 * rows, 2 * columns)), (0, 0), 1), 4)
    gradients = np.gradient(expected)[::-1]
    grid = np.dstack(list(np.indices(shape, np.float32)[::-1])) + margin
    grey: Floats = flat[margin:-margin, margin:-margin]

    def local_mean(values: Floats) -> Floats:
        return cv2.GaussianBlur(
            resized(values, (rows // 2, columns // 2)), (0, 0), THRESHOLDS.distortion_scale_dots / 2
        )

    for _ in range(3):
        error = expected - normalised_detail(cv2.GaussianBlur(resized(grey, expected.shape), (0, 0), 0.7), 4)
        shift = np.dstack(
            [local_mean(error * gradient) / (local_mean(gradient**2) + 1e-3) for gradient in gradients]
        )
        grid += cv2.resize(shift * SAMPLES_A_DOT / 2, shape[::-1])
        grey = cv2.remap(flat, grid[..., 0], grid[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return grey
