"""From a picture of darkness to strokes, by way of their edges.

Ink on this side of a sheet has steep edges; stains and ink seen through the paper have soft ones. So
the edges are found first, and each stroke is then cut at the darkness of its own edges, which gives
hairlines and heavy strokes their true width alike.

Darkness runs from 0 (paper) to 255 (black). Steepness is the change in darkness across two pixels.
Sets of pixels are flat indices, as all but a few per cent of a page is paper.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.core.arrays import Array, Bytes, Floats, Mask
from inkprism.core.progress import Progress

FAINTEST_INK = 12  # the least steepness that is ever taken for writing: 5% of the paper's brightness
SURELY_INK = 60  # too steep for grain, however busy the picture
_STRONG_SHARE = 0.88  # an outline must somewhere reach this share of the main writing's steepness…
_WEAK_SHARES = (0.2, 0.42)  # …and is followed down to this share, on clean and on cluttered paper
_CRISP_SHARE = 0.85  # a lighter pen must be this crisp, beside the main writing
_OUTLINED_SHARE = 0.55  # of a mark's border, how much must be edge
_THIN_PX = (2, 4)  # thin strokes are smoothed and widened less, down to not at all
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass(frozen=True)
class _Slopes:
    """Lightly smoothed darkness and its Sobel derivatives."""

    darkness: Bytes
    along_x: Array
    along_y: Array

    def steepness(self, pixels: Array | slice) -> Floats:
        x, y = (slope.ravel()[pixels].astype(np.float32) for slope in (self.along_x, self.along_y))
        return np.sqrt(x * x + y * y) / 4

    def edges(self, least_steepness: float) -> Array:
        limit = 4 * least_steepness
        return np.flatnonzero(cv2.Canny(self.along_x, self.along_y, limit, limit, L2gradient=True) > 0)


def strokes_in(darkness: Bytes, stroke_px: float, progress: Progress) -> Mask:
    """Return the strokes in a picture of darkness, given their usual width."""
    blur_px = np.interp(stroke_px, _THIN_PX, (0.3, 0.7)) + min(0.05 * grain_of(darkness), 0.4)
    smooth: Array = cv2.GaussianBlur(darkness, (0, 0), float(blur_px))
    slopes = _Slopes(smooth, *cv2.spatialGradient(smooth))
    progress.report(0.2, "Finding the edges of strokes")
    edges = _edges_of_writing(slopes, stroke_px)
    if not edges.size:
        return np.zeros(darkness.shape, bool)
    progress.report(0.6, "Filling strokes")
    marks = _darker_than_nearby_edges(slopes, edges, stroke_px)
    progress.report(0.8, "Leaving out stains")
    return _outlined(marks, edges, darkness.shape, stroke_px)


def grain_of(darkness: Bytes) -> float:
    """Return the usual step between neighbouring pixels, hardly swayed by the edges of strokes."""
    rows = darkness[:: max(1, len(darkness) // 64)].astype(np.int16)
    steps = np.abs(np.diff(rows, append=rows[:, -1:]))
    return float(np.minimum(steps, np.percentile(steps, 70) + 1).mean())


def _edges_of_writing(slopes: _Slopes, stroke_px: float) -> Array:
    """The outlines that are as steep as the main writing, or paler but as crisp."""
    sample = slice(None, None, 37 if slopes.darkness.size > 10**5 else 1)
    grain, clutter = np.percentile(slopes.steepness(sample), (50, 75)) + 0.5
    least = np.clip(6 * grain, FAINTEST_INK, SURELY_INK)
    edges = slopes.edges(np.clip(2 * grain, 5, SURELY_INK / 2))
    steepness = slopes.steepness(edges)
    if not (steepness > least).any():
        return edges[:0]

    usual = _steepness_of_main_writing(steepness)
    followed = steepness > np.clip(4 * clutter, *np.multiply(_WEAK_SHARES, usual))
    edges, steepness = edges[followed], steepness[followed]
    outline = _groups(edges, slopes.darkness.shape)
    length = np.bincount(outline)
    strong = np.bincount(outline, steepness > max(_STRONG_SHARE * usual, least)) > 0
    total = np.bincount(outline, steepness)
    stroke_like = (length > 5 * stroke_px) & (total > least * length)
    if not (strong & stroke_like).any() and steepness.max(initial=0) < SURELY_INK:
        return edges[:0]  # a blank page, with specks at most

    # Crispness, steepness over depth, is the same for a pale pen as for a dark one.
    depth = cv2.dilate(slopes.darkness, np.ones((7, 7), np.uint8)).ravel()[edges]
    crispness = total / np.maximum(np.bincount(outline, depth), 1)
    crisp = crispness > _CRISP_SHARE * np.median(crispness[outline[strong[outline]]])
    # Short crisp scraps are common in bleed-through, so they must also stand clear of the clutter.
    lighter_pen = crisp & stroke_like & ((length > 15 * stroke_px) | (total > 6 * clutter * length))
    return edges[(strong | lighter_pen)[outline]]


def _steepness_of_main_writing(steepness: Floats) -> float:
    """The mean of the steeper of Otsu's two classes. Steep edges count for more, as grain outnumbers ink."""
    weights = np.bincount(steepness.astype(int), steepness**0.7)
    weight_above = np.cumsum(weights[::-1])[::-1]
    mean_above = np.cumsum((weights * np.arange(len(weights)))[::-1])[::-1] / weight_above
    weight_below = np.maximum(weight_above[0] - weight_above, 1e-9)
    return float(mean_above[np.argmax((mean_above - mean_above[0]) ** 2 * weight_above / weight_below)])


def _darker_than_nearby_edges(slopes: _Slopes, edges: Array, stroke_px: float) -> Array:
    shape, darkness = slopes.darkness.shape, slopes.darkness.ravel()
    usual = np.median(darkness[edges])
    candidates = np.flatnonzero(darkness > int(0.3 * usual))
    # The steepest pixel belongs to the stroke, so the cut lies about a third of a pixel outside it.
    outwards = float(np.interp(stroke_px, _THIN_PX, (0, 0.16)))
    cuts = np.maximum(darkness[edges] - outwards * slopes.steepness(edges), 0)

    # Pixels that touch no edge take their cut from further off, and deep inside a blot from the page.
    cell_px = max(2, int(0.7 * stroke_px))
    grid = (shape[0] // cell_px + 1, shape[1] // cell_px + 1)
    edge_cells, candidate_cells = (
        pixels // shape[1] // cell_px * grid[1] + pixels % shape[1] // cell_px
        for pixels in (edges, candidates)
    )

    def around(values: Array) -> Array:
        sums = np.zeros(grid, np.float32)
        np.add.at(sums.ravel(), edge_cells, values.astype(np.float32))
        return cv2.GaussianBlur(sums, (7, 7), 1).ravel()[candidate_cells]

    def touching(values: Array) -> Array:
        picture = _picture(edges, shape, np.rint(values))
        return cv2.boxFilter(picture, cv2.CV_16U, (3, 3), normalize=False).ravel()[candidates]

    ones = np.ones_like(cuts)
    distant_cut = (around(cuts) + 1e-3 * 1.3 * usual) / (around(ones) + 1e-3)
    return candidates[darkness[candidates] > (touching(cuts) + distant_cut / 2) / (touching(ones) + 1 / 2)]


def _outlined(marks: Array, edges: Array, shape: tuple[int, ...], stroke_px: float) -> Mask:
    """Keep the marks whose border is mostly edge. Specks need more, and stains have too little."""
    picture = _picture(marks, shape)
    mark = _groups(marks, shape)
    on_border = cv2.erode(picture, _CROSS).ravel()[marks] == 0
    on_edge = cv2.dilate(_picture(edges, shape), _CROSS).ravel()[marks] > 0
    border_px = np.bincount(mark, on_border) + 0.7 * stroke_px
    picture.ravel()[marks] = (np.bincount(mark, on_border & on_edge) > _OUTLINED_SHARE * border_px)[mark]
    return picture.view(bool)


def _picture(pixels: Array, shape: tuple[int, ...], values: Array | int = 1) -> Bytes:
    picture = np.zeros(shape, np.uint8)
    picture.ravel()[pixels] = values
    return picture


def _groups(pixels: Array, shape: tuple[int, ...]) -> Array:
    """Number the pixels so that those which touch share a number."""
    return cv2.connectedComponents(_picture(pixels, shape))[1].ravel()[pixels]
