"""Binarising a picture of darkness by the edges of its strokes.

Darkness runs from 0 (paper) to 255 (black). A gradient is the change in darkness across two pixels.
Sets of pixels are flat indices, as all but a few per cent of a page is paper.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.page.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Bytes, Floats, Mask
from inkprism.core.progress import Progress

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass(frozen=True)
class _Gradients:
    """Lightly smoothed darkness and its Sobel derivatives."""

    darkness: Bytes
    along_x: Array
    along_y: Array

    def magnitude(self, pixels: Array | slice) -> Floats:
        x, y = (slope.ravel()[pixels].astype(np.float32) for slope in (self.along_x, self.along_y))
        return np.sqrt(x * x + y * y) / 4

    def edges(self, min_gradient: float) -> Array:
        limit = 4 * min_gradient  # the gain of the Sobel kernel
        return np.flatnonzero(cv2.Canny(self.along_x, self.along_y, limit, limit, L2gradient=True) > 0)


def strokes_from_edges(darkness: Bytes, stroke_px: float, progress: Progress) -> Mask:
    """Find the edges of the writing, and threshold each stroke at the darkness of its own edges.

    Ink on this side of a sheet has steep edges; stains and show-through have soft ones. So:

    1. Canny edges are kept by hysteresis, with both thresholds set from the main writing's gradient.
       A paler contour is also kept if its sharpness, ``gradient / peak darkness``, is about as high.
    2. A pixel is ink if it is darker than the local mean, over nearby edge pixels, of
       ``darkness - edge_offset_fraction * gradient``. Hairlines and heavy strokes so keep their widths.
    3. A connected component is dropped unless enough of its border lies on edges.

    Parameters
    ----------
    darkness
        The picture, with its background removed.
    stroke_px
        The typical width of a stroke.

    Returns
    -------
    Mask
        True for ink.

    References
    ----------
    J. Canny, "A computational approach to edge detection", IEEE Transactions on Pattern Analysis and
    Machine Intelligence 8, 1986.
    """
    blur_px = _by_width(stroke_px, THRESHOLDS.thin_blur_px, THRESHOLDS.thick_blur_px)
    blur_px += min(THRESHOLDS.blur_px_per_noise * noise_level(darkness), THRESHOLDS.max_noise_blur_px)
    smooth: Array = cv2.GaussianBlur(darkness, (0, 0), blur_px)
    gradients = _Gradients(smooth, *cv2.spatialGradient(smooth))
    progress.report(0.2, "Finding the edges of strokes")
    edges = _edges_of_writing(gradients, stroke_px)
    if not edges.size:
        return np.zeros(darkness.shape, bool)
    progress.report(0.6, "Filling strokes")
    marks = _darker_than_nearby_edges(gradients, edges, stroke_px)
    progress.report(0.8, "Leaving out stains")
    return _bounded_by_edges(marks, edges, darkness.shape, stroke_px)


def noise_level(darkness: Bytes) -> float:
    """Return the mean absolute difference between neighbouring pixels, winsorised to discount edges."""
    rows = darkness[:: max(1, len(darkness) // 64)].astype(np.int16)
    steps = np.abs(np.diff(rows, append=rows[:, -1:]))
    return float(np.minimum(steps, np.percentile(steps, 70) + 1).mean())


def _by_width(stroke_px: float, if_thin: float, if_thick: float) -> float:
    widths_px = THRESHOLDS.thin_stroke_px, THRESHOLDS.thick_stroke_px
    return float(np.interp(stroke_px, widths_px, (if_thin, if_thick)))


def _edges_of_writing(gradients: _Gradients, stroke_px: float) -> Array:
    """Return the pixels of the contours that are as steep as the main writing, or paler but as sharp."""
    sample = slice(None, None, 37 if gradients.darkness.size > 10**5 else 1)
    noise, clutter = np.percentile(gradients.magnitude(sample), (50, 75)) + 0.5
    certain = THRESHOLDS.certain_ink_gradient
    min_gradient = np.clip(THRESHOLDS.ink_noise_factor * noise, THRESHOLDS.min_ink_gradient, certain)
    candidate_gradient = np.clip(
        THRESHOLDS.edge_noise_factor * noise, THRESHOLDS.min_edge_gradient, certain / 2
    )
    edges = gradients.edges(candidate_gradient)
    magnitude = gradients.magnitude(edges)
    if not (magnitude > min_gradient).any():
        return edges[:0]

    typical = _gradient_of_main_writing(magnitude)
    weak_range = np.multiply((THRESHOLDS.min_weak_edge_fraction, THRESHOLDS.max_weak_edge_fraction), typical)
    kept = magnitude > np.clip(THRESHOLDS.weak_edge_clutter_factor * clutter, *weak_range)
    edges, magnitude = edges[kept], magnitude[kept]
    contour = _connected_components(edges, gradients.darkness.shape)
    length_px = np.bincount(contour)
    strong_gradient = max(THRESHOLDS.strong_edge_fraction * typical, min_gradient)
    strong = np.bincount(contour, magnitude > strong_gradient) > 0
    total = np.bincount(contour, magnitude)
    stroke_like = (length_px > THRESHOLDS.min_contour_strokes * stroke_px) & (
        total > min_gradient * length_px
    )
    if not (strong & stroke_like).any() and magnitude.max(initial=0) < certain:
        return edges[:0]  # a blank page, with specks at most

    # Sharpness, gradient over peak darkness, is the same for a pale pen as for a dark one.
    peak = cv2.dilate(gradients.darkness, np.ones((7, 7), np.uint8)).ravel()[edges]
    sharpness = total / np.maximum(np.bincount(contour, peak), 1)
    sharp = sharpness > THRESHOLDS.min_relative_sharpness * np.median(sharpness[contour[strong[contour]]])
    # Short sharp scraps are common in bleed-through, so they must also stand clear of the clutter.
    long = length_px > THRESHOLDS.pale_contour_strokes * stroke_px
    clear = total > THRESHOLDS.pale_clutter_factor * clutter * length_px
    return edges[(strong | (sharp & stroke_like & (long | clear)))[contour]]


def _gradient_of_main_writing(magnitude: Floats) -> float:
    """Return the mean of the upper of Otsu's two classes, in a histogram weighted towards steep edges."""
    weights = np.bincount(magnitude.astype(int), magnitude**THRESHOLDS.gradient_weight_exponent)
    weight_above = np.cumsum(weights[::-1])[::-1]
    mean_above = np.cumsum((weights * np.arange(len(weights)))[::-1])[::-1] / weight_above
    weight_below = np.maximum(weight_above[0] - weight_above, 1e-9)
    return float(mean_above[np.argmax((mean_above - mean_above[0]) ** 2 * weight_above / weight_below)])


def _darker_than_nearby_edges(gradients: _Gradients, edges: Array, stroke_px: float) -> Array:
    shape, darkness = gradients.darkness.shape, gradients.darkness.ravel()
    typical = np.median(darkness[edges])
    candidates = np.flatnonzero(darkness > int(THRESHOLDS.min_fill_fraction * typical))
    # The steepest pixel belongs to the stroke, so the boundary lies a little outside it.
    offset = _by_width(stroke_px, 0, THRESHOLDS.edge_offset_fraction)
    levels = np.maximum(darkness[edges] - offset * gradients.magnitude(edges), 0)

    # Pixels that touch no edge take their threshold from further off, and deep inside a blot from the page.
    cell_px = max(2, int(0.7 * stroke_px))
    grid = (shape[0] // cell_px + 1, shape[1] // cell_px + 1)
    edge_cells, candidate_cells = (
        pixels // shape[1] // cell_px * grid[1] + pixels % shape[1] // cell_px
        for pixels in (edges, candidates)
    )

    def regional_sum(values: Array) -> Array:
        sums = np.zeros(grid, np.float32)
        np.add.at(sums.ravel(), edge_cells, values.astype(np.float32))
        return cv2.GaussianBlur(sums, (7, 7), 1).ravel()[candidate_cells]

    def adjacent_sum(values: Array) -> Array:
        picture = _picture(edges, shape, np.rint(values))
        return cv2.boxFilter(picture, cv2.CV_16U, (3, 3), normalize=False).ravel()[candidates]

    ones = np.ones_like(levels)
    fallback = 1e-3 * THRESHOLDS.fallback_threshold_factor * typical
    regional = (regional_sum(levels) + fallback) / (regional_sum(ones) + 1e-3)
    local = (adjacent_sum(levels) + regional / 2) / (adjacent_sum(ones) + 1 / 2)
    return candidates[darkness[candidates] > local]


def _bounded_by_edges(marks: Array, edges: Array, shape: tuple[int, ...], stroke_px: float) -> Mask:
    """Keep the marks whose border is mostly edge. Specks need more, and stains have too little."""
    picture = _picture(marks, shape)
    mark = _connected_components(marks, shape)
    on_border = cv2.erode(picture, _CROSS).ravel()[marks] == 0
    on_edge = cv2.dilate(_picture(edges, shape), _CROSS).ravel()[marks] > 0
    border_px = np.bincount(mark, on_border) + THRESHOLDS.speck_penalty_strokes * stroke_px
    edge_px = np.bincount(mark, on_border & on_edge)
    picture.ravel()[marks] = (edge_px > THRESHOLDS.min_edge_coverage * border_px)[mark]
    return picture.view(bool)


def _picture(pixels: Array, shape: tuple[int, ...], values: Array | int = 1) -> Bytes:
    picture = np.zeros(shape, np.uint8)
    picture.ravel()[pixels] = values
    return picture


def _connected_components(pixels: Array, shape: tuple[int, ...]) -> Array:
    """Return a label for each pixel, shared by those that touch."""
    return cv2.connectedComponents(_picture(pixels, shape))[1].ravel()[pixels]
