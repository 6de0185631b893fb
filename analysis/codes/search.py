"""Guesses at where a pattern lies in a picture, good to a twentieth of its width.

A placement is a homography from the unit square of the pattern to the pixels of the picture.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from inkprism.analysis.codes.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.progress import Progress

UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
THUMBNAIL_CELLS = 20
_SHIFT_CELLS = 2
_LARGEST_SEARCH_PX = 2500
_OUTLINE_SIDES_PX = (14, 160)
_THRESHOLD_LEVELS = (0.92, 0.82, 0.68, 0.5)  # from the local black, 0, to the local white, 1
_MOST_OUTLINES = 300
_SWEEP_STEP = 1.07
_SWEEP_ANGLES = 64
_SMALLEST_SWEPT_SHARE = 1 / 6


class Pyramid:
    """A grey picture at every halving of its size."""

    def __init__(self, grey: Floats) -> None:
        self.levels: list[Array] = [grey]
        while min(self.levels[-1].shape) >= 2 * _OUTLINE_SIDES_PX[0]:
            self.levels.append(cv2.pyrDown(self.levels[-1]))

    def sample(self, placement: Floats, shape: tuple[int, ...], margin: int = 0) -> Floats:
        """Return the pattern squared up on a grid of `shape`, with `margin` more cells on each side."""
        corners = corners_of(placement)
        cell_px = math.sqrt(abs(cv2.contourArea(corners)) / (shape[0] * shape[1]))
        level = int(np.clip(math.log2(max(cell_px, 1)) + 0.3, 0, len(self.levels) - 1))
        to_picture = np.diag([0.5**level, 0.5**level, 1]) @ placement @ grid_to_unit(shape, margin)
        return cv2.warpPerspective(
            self.levels[level],
            to_picture,
            (shape[1] + 2 * margin, shape[0] + 2 * margin),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def grid_to_unit(shape: tuple[int, ...], margin: float = 0) -> Floats:
    """Return the homography from the cells of a grid to the unit square that it covers."""
    rows, columns = shape
    return np.array(
        [[1 / columns, 0, (0.5 - margin) / columns], [0, 1 / rows, (0.5 - margin) / rows], [0, 0, 1]]
    )


def corners_of(placement: Floats) -> Floats:
    """Return the pattern's corners as (x, y) in the picture, clockwise from its top left."""
    return cv2.perspectiveTransform(UNIT_SQUARE[None], placement)[0]


def resized(picture: Array, shape: tuple[int, ...]) -> Floats:
    """Return a picture averaged onto a grid."""
    return cv2.resize(picture.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)


def normalised_detail(picture: Floats, scale_px: float = 2) -> Floats:
    """Remove the lighting and even out the contrast, so that glare and shade do not dominate.

    Parameters
    ----------
    picture
        Grey levels.
    scale_px
        The standard deviation of the Gaussian background.

    Returns
    -------
    Floats
        The high-pass picture, divided by its regularised local root mean square.
    """
    detail = picture - cv2.GaussianBlur(picture, (0, 0), scale_px)
    power = cv2.GaussianBlur(detail**2, (0, 0), 1.5 * scale_px)
    return detail / np.sqrt(power + 0.05 * power.mean() + 1e-12)


def inner_detail(picture: Floats, margin: int, scale_px: float = 2) -> Floats:
    """Return the `normalised_detail` of a sampled pattern, after clipping its much brighter margin."""
    inside = picture[margin + 2 : -margin - 2, margin + 2 : -margin - 2]
    return normalised_detail(np.clip(picture, *np.percentile(inside, (2, 98)).astype(np.float32)), scale_px)


def guesses_from_outlines(pyramid: Pyramid, template: Mask, progress: Progress) -> Iterator[list[Floats]]:
    """Match a thumbnail of the template, at each quarter turn, to every dark quadrilateral.

    Parameters
    ----------
    pyramid, template
        The picture, and the pattern to find.
    progress
        For cancellation.

    Yields
    ------
    list of Floats
        The best placements on the whole picture, then at each level of the pyramid, the coarsest first.
    """
    cells = (THUMBNAIL_CELLS, THUMBNAIL_CELLS)
    inner = slice(1, -1)  # the edge against the paper would agree with any template
    thumbnails = [
        np.rot90(normalised_detail(resized(template, cells)), -turn)[inner, inner].copy() for turn in range(4)
    ]
    for quads in _outlines(pyramid):
        guesses = []
        for quad in quads[:_MOST_OUTLINES]:
            progress.check()
            placement = cv2.getPerspectiveTransform(UNIT_SQUARE, quad)
            sampled = inner_detail(pyramid.sample(placement, cells, _SHIFT_CELLS - 1), _SHIFT_CELLS - 1)
            for turn, thumbnail in enumerate(thumbnails):
                _, correlation, _, at = cv2.minMaxLoc(
                    cv2.matchTemplate(sampled, thumbnail, cv2.TM_CCOEFF_NORMED)
                )
                shift = np.subtract(at, _SHIFT_CELLS) / THUMBNAIL_CELLS
                corners = np.roll(UNIT_SQUARE + shift, -turn, axis=0).astype(np.float32)
                guesses.append((correlation, placement @ cv2.getPerspectiveTransform(UNIT_SQUARE, corners)))
        yield _best(guesses, 3)


def guesses_from_sweep(pyramid: Pyramid, template: Mask, progress: Progress) -> Iterator[list[Floats]]:
    """Correlate the template at every angle and size: slow, but it needs no clear margin.

    Parameters
    ----------
    pyramid, template
        The picture, and the pattern to find.
    progress
        For cancellation.

    Yields
    ------
    list of Floats
        The best placements, once. It is a generator so that it runs only if needed.
    """
    rows, columns = pyramid.levels[0].shape
    half_sides = np.array(template.shape[::-1]) / min(template.shape) * THUMBNAIL_CELLS / 2
    thumbnail = resized(template, tuple(np.rint(2 * half_sides[::-1]).astype(int)))
    side = THUMBNAIL_CELLS - 2
    disc = np.hypot(*(np.indices((side, side)) - (side - 1) / 2)) < side / 2 + 0.5
    centre = (np.array(thumbnail.shape[::-1]) - 1) / 2
    rotations = []
    for degrees in np.arange(_SWEEP_ANGLES) * 360 / _SWEEP_ANGLES:
        turn = cv2.getRotationMatrix2D(tuple(centre), degrees, 1)
        turn[:, 2] += (side - 1) / 2 - centre
        kernel = cv2.warpAffine(normalised_detail(thumbnail), turn, (side, side)) * disc
        rotations.append((kernel / np.linalg.norm(kernel), np.vstack([turn, (0, 0, 1)])))
    kernels = np.array([kernel.ravel() for kernel, _ in rotations])

    guesses = []
    zoom = THUMBNAIL_CELLS / min(rows, columns)
    while zoom < 1 and zoom * math.sqrt(rows * columns) < THUMBNAIL_CELLS / _SMALLEST_SWEPT_SHARE:
        progress.check()
        shape = (round(rows * zoom), round(columns * zoom))
        # Two samples a cell, so that no position is more than a quarter of a cell from one that is tried.
        sampled = normalised_detail(pyramid.sample(_whole(rows, columns), (2 * shape[0], 2 * shape[1])), 4)
        sampled = cv2.GaussianBlur(sampled, (0, 0), 0.6)
        windows = np.lib.stride_tricks.sliding_window_view(sampled, (2 * side - 1,) * 2)[..., ::2, ::2]
        y, x = np.nonzero(np.indices(windows.shape[:2]).sum(axis=0) % 2 == 0)
        correlations = windows[y, x].reshape(len(y), -1) @ kernels.T
        place, angle = np.unravel_index(correlations.argmax(), correlations.shape)
        to_sampled = np.array([[2, 0, x[place]], [0, 2, y[place]], [0, 0, 1]]) @ rotations[angle][1]
        to_picture = _whole(rows, columns) @ grid_to_unit(sampled.shape) @ to_sampled
        guesses.append((float(correlations.max()), to_picture @ np.linalg.inv(grid_to_unit(thumbnail.shape))))
        zoom *= _SWEEP_STEP
    yield _best(guesses, 5)


def _best(guesses: list[tuple[float, Floats]], count: int) -> list[Floats]:
    return [placement for _, placement in sorted(guesses, key=lambda guess: -guess[0])[:count]]


def _whole(rows: int, columns: int) -> Floats:
    return np.linalg.inv(grid_to_unit((rows, columns)))


def _outlines(pyramid: Pyramid) -> Iterator[list[Floats]]:
    yield [corners_of(_whole(*pyramid.levels[0].shape))]
    for level, picture in reversed(list(enumerate(pyramid.levels))):
        if math.sqrt(picture.size) > _LARGEST_SEARCH_PX:
            return
        smooth = cv2.blur(picture, (3, 3))
        paper = cv2.dilate(picture, np.ones((31, 31), np.uint8))
        ink = cv2.erode(picture, np.ones((61, 61), np.uint8))
        square = np.ones((3, 3), np.uint8)
        quads: dict[bytes, Floats] = {}
        for share in _THRESHOLD_LEVELS:
            dark = (smooth < ink + share * (paper - ink)).astype(np.uint8)
            for quad in _quads_in(cv2.morphologyEx(dark, cv2.MORPH_OPEN, square)):
                quads.setdefault(np.rint(quad / 1.5).tobytes(), quad * 2**level)
        yield sorted(quads.values(), key=lambda quad: -cv2.contourArea(quad))


def _quads_in(dark: Array) -> Iterator[Floats]:
    smallest, largest = _OUTLINE_SIDES_PX
    for contour in cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        area = -cv2.contourArea(contour, oriented=True)  # holes come out negative
        if not smallest**2 < area < largest**2 or len(hull := cv2.convexHull(contour)) < 4:
            continue
        quad = cv2.approxPolyN(hull.astype(np.float32), 4).reshape(-1, 2)
        if len(quad) == 4 and area > THRESHOLDS.least_quadrilateral_fill * cv2.contourArea(quad):
            yield quad if cv2.contourArea(quad, oriented=True) > 0 else quad[::-1].copy()
