"""Where the writing is, how dark it is, and where clean paper lies beside it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import cv2
import numpy as np

from inkprism.analysis.page.mask import strokes_left_by_masking
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import Cube
from inkprism.core.progress import Progress

VIEWS = 4
BANDS_PER_VIEW = 3
FAINTEST_CONTRAST = 0.08
PALEST_SHARE = 0.25  # marks paler than this, beside the main writing, are a tint or show-through
EDGE_SHARE = 0.3  # a stroke ends where its contrast falls to this share of its core's


@dataclass(frozen=True, eq=False)
class Strokes:
    """The writing in a window of a page.

    Parameters
    ----------
    window
        The rows and columns of the page that the pictures cover.
    ink
        The pixels to examine.
    bare
        Clean paper. There is none where it has been masked out.
    contrast
        The share of the paper's light that each pixel lacks, in the bands where it lacks most.
    width_px
        Of a typical stroke.
    """

    window: tuple[slice, slice]
    ink: Mask
    bare: Mask
    contrast: Floats
    width_px: float


def find_strokes(cube: Cube, within: Mask | None, progress: Progress) -> Strokes:
    """Find whatever is darker than the paper around it in any part of the spectrum."""
    reach_px = max(40, max(cube.page_shape) // 24)
    window = _window_around(within, cube.page_shape, reach_px)
    left = strokes_left_by_masking(cube, progress)
    if left is not None:
        ink, bare = left[window], np.zeros_like(left[window])
        contrast: Array = cv2.blur(ink.astype(np.float32), (3, 3))
    else:
        contrast, lit = _contrast(cube, window, reach_px, progress)
        ink = _outline(contrast)
        bare = lit & ~_grown(ink, 2 + round(_width_px(ink) / 4)) & (contrast < FAINTEST_CONTRAST)
    if within is not None:
        ink = ink & within[window]
    return Strokes(window, ink, bare, contrast, _width_px(ink))


def _window_around(within: Mask | None, page_shape: tuple[int, int], margin_px: int) -> tuple[slice, slice]:
    rows, columns = page_shape
    left, top, width, height = (0, 0, columns, rows) if within is None else cv2.boundingRect(_bytes(within))
    return (
        slice(max(0, top - margin_px), min(rows, top + height + margin_px)),
        slice(max(0, left - margin_px), min(columns, left + width + margin_px)),
    )


def _contrast(
    cube: Cube, window: tuple[slice, slice], reach_px: int, progress: Progress
) -> tuple[Floats, Mask]:
    """The greatest contrast over a few views of the spectrum, and where there is light to judge by."""
    chosen = np.unique(np.linspace(0, cube.bands - 1, VIEWS * BANDS_PER_VIEW).round().astype(int))
    views = np.array_split(chosen, min(VIEWS, len(chosen)))
    shape = window[0].stop - window[0].start, window[1].stop - window[1].start
    greatest, lit = np.zeros(shape, np.float32), np.zeros(shape, bool)

    def in_view(bands: Array) -> tuple[Floats, Mask] | None:
        progress.check()
        pictures = (cube.window(*window, slice(band, band + 1))[0] for band in bands)
        usable = (picture for picture in pictures if np.isfinite(picture[::4, ::4]).mean() > 0.5)
        first = next(usable, None)
        return None if first is None else _contrast_in(reduce(iadd, usable, first), reach_px)

    with ThreadPoolExecutor(2) as cores:
        for done, found in enumerate(cores.map(in_view, views), 1):
            progress.report(done / len(views), "Finding the writing")
            if found:
                np.fmax(greatest, found[0], out=greatest)
                lit |= found[1]
    return greatest, lit


def _contrast_in(grey: Floats, reach_px: int) -> tuple[Floats, Mask] | None:
    """The same for one view, whose array it takes over; None if it is all dark."""
    level = _paper_level(grey, reach_px)
    bright = level > max(0.2 * float(np.percentile(level[::8, ::8], 95)), 0)
    level[~bright] = np.nan
    contrast = np.subtract(1, np.divide(grey, level, out=grey), out=grey)
    sample = contrast[::5, ::5]
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        return None
    # Paper is the lighter side of the histogram, however much is written. A noisy view counts less.
    lightest, typical = np.percentile(sample, (8, 40))
    contrast -= typical + max(0, 4 * (typical - lightest) - FAINTEST_CONTRAST)
    return contrast, bright


def _paper_level(grey: Floats, reach_px: int) -> Floats:
    step = min(reach_px // 10, *grey.shape)
    small: Array = cv2.resize(grey, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    # Extending the picture makes a dark strip along its border broad, and so background.
    extended = np.pad(np.fmax(small, 0), 11, mode="edge")
    closed = cv2.morphologyEx(extended, cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8))[11:-11, 11:-11]
    # Erring low keeps the dark side of an edge, such as the table beside the sheet, from passing for ink.
    level = np.minimum(cv2.erode(closed, np.ones((3, 3), np.uint8)), cv2.blur(closed, (7, 7)))
    return cv2.resize(level, grey.shape[::-1], interpolation=cv2.INTER_LINEAR)


def _outline(contrast: Floats) -> Mask:
    """Cut each stroke at a share of its own core's contrast, so that pale ink survives beside dark."""
    levels = cv2.convertScaleAbs(contrast, alpha=255)
    faintest = round(255 * FAINTEST_CONTRAST)
    side = 2 * round(min(_width_px(levels > faintest), 40) / 2) + 3
    core = cv2.dilate(levels, np.ones((side, side), np.uint8))
    cores = core[::3, ::3][levels[::3, ::3] > 2 * faintest]
    palest = max(2 * faintest, int(PALEST_SHARE * np.percentile(cores, 75)) if cores.size else 0)
    ink = (levels > cv2.convertScaleAbs(core, alpha=EDGE_SHARE)) & (levels > faintest) & (core > palest)
    company = cv2.boxFilter(_bytes(ink), -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    return ink & (company > 1)


def _width_px(ink: Mask) -> float:
    """Twice the area over the perimeter."""
    edges = np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1])
    return float(2.5 * np.count_nonzero(ink) / edges) if edges else 1.0


def _grown(mask: Mask, radius_px: int) -> Mask:
    return cv2.dilate(_bytes(mask), np.ones((2 * radius_px + 1,) * 2, np.uint8)).view(bool)


def _bytes(mask: Mask) -> Array:
    return np.ascontiguousarray(mask).view(np.uint8)
