"""Where the writing is, how dark it is, and where clean paper lies beside it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import cv2
import numpy as np

from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.analysis.page.mask import strokes_left_by_masking
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import Cube
from inkprism.core.progress import Progress


@dataclass(frozen=True, eq=False)
class Strokes:
    """The writing in a window of a page.

    Parameters
    ----------
    window
        The rows and columns of the page that the pictures cover.
    ink
        The pixels to examine.
    clean_paper
        Well lit, and clear of ink. There is none where the paper has been masked out.
    contrast
        ``1 - pixel / paper``, in the part of the spectrum where that is greatest.
    width_px
        Of a typical stroke.
    """

    window: tuple[slice, slice]
    ink: Mask
    clean_paper: Mask
    contrast: Floats
    width_px: float


def find_strokes(cube: Cube, within: Mask | None, progress: Progress) -> Strokes:
    """Find whatever is darker than the paper around it in any part of the spectrum.

    In each of a few spectral ranges, the paper's level is estimated by morphological closing, and
    ``contrast = 1 - pixel / paper``. The greatest contrast is then thresholded locally, at a fraction of
    the nearest stroke's peak. Unlike `text_mask`, this keeps faint and soft-edged marks.

    Parameters
    ----------
    cube
        If its paper is masked out, whatever is left is the writing.
    within
        The pixels to search, or None for the page. Paper just outside them is still found.

    Returns
    -------
    Strokes
    """
    background_px = max(
        THRESHOLDS.min_background_window_px, max(cube.page_shape) // THRESHOLDS.background_windows_per_page
    )
    window = _window_around(within, cube.page_shape, background_px)
    masked_strokes = strokes_left_by_masking(cube, progress)
    if masked_strokes is not None:
        ink, clean_paper = masked_strokes[window], np.zeros_like(masked_strokes[window])
        contrast: Array = cv2.blur(ink.astype(np.float32), (3, 3))
    else:
        contrast, lit = _greatest_contrast(cube, window, background_px, progress)
        ink = _threshold(contrast)
        near_ink = _dilate(ink, 2 + round(_stroke_width_px(ink) / 4))
        clean_paper = lit & ~near_ink & (contrast < THRESHOLDS.min_contrast)
    if within is not None:
        ink = ink & within[window]
    return Strokes(window, ink, clean_paper, contrast, _stroke_width_px(ink))


def _window_around(within: Mask | None, page_shape: tuple[int, int], margin_px: int) -> tuple[slice, slice]:
    rows, columns = page_shape
    left, top, width, height = (0, 0, columns, rows) if within is None else cv2.boundingRect(_bytes(within))
    return (
        slice(max(0, top - margin_px), min(rows, top + height + margin_px)),
        slice(max(0, left - margin_px), min(columns, left + width + margin_px)),
    )


def _greatest_contrast(
    cube: Cube, window: tuple[slice, slice], background_px: int, progress: Progress
) -> tuple[Floats, Mask]:
    """Return the greatest contrast over the spectral ranges, and where the paper is well lit in any."""
    band_count = THRESHOLDS.spectral_ranges * THRESHOLDS.bands_per_range
    chosen = np.unique(np.linspace(0, cube.bands - 1, band_count).round().astype(int))
    ranges = np.array_split(chosen, min(THRESHOLDS.spectral_ranges, len(chosen)))
    shape = window[0].stop - window[0].start, window[1].stop - window[1].start
    greatest, lit = np.zeros(shape, np.float32), np.zeros(shape, bool)

    def in_range(bands: Array) -> tuple[Floats, Mask] | None:
        progress.check()
        pictures = (cube.window(*window, slice(band, band + 1))[0] for band in bands)
        usable = (picture for picture in pictures if np.isfinite(picture[::4, ::4]).mean() > 0.5)
        first = next(usable, None)
        return None if first is None else _contrast_to_paper(reduce(iadd, usable, first), background_px)

    with ThreadPoolExecutor(2) as pool:
        for done, found in enumerate(pool.map(in_range, ranges), 1):
            progress.report(done / len(ranges), "Finding the writing")
            if found:
                np.fmax(greatest, found[0], out=greatest)
                lit |= found[1]
    return greatest, lit


def _contrast_to_paper(grey: Floats, background_px: int) -> tuple[Floats, Mask] | None:
    """Return one picture's contrast and where it is well lit; None if nowhere. Overwrites `grey`."""
    level = _paper_level(grey, background_px)
    bright = level > max(THRESHOLDS.min_illumination * float(np.percentile(level[::8, ::8], 95)), 0)
    level[~bright] = np.nan
    contrast = np.subtract(1, np.divide(grey, level, out=grey), out=grey)
    sample = contrast[::5, ::5]
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        return None
    # Paper is the lighter side of the histogram, however much is written. A noisy range counts less.
    lightest, typical = np.percentile(sample, (8, 40))
    contrast -= typical + max(
        0, THRESHOLDS.contrast_noise_factor * (typical - lightest) - THRESHOLDS.min_contrast
    )
    return contrast, bright


def _paper_level(grey: Floats, background_px: int) -> Floats:
    """Return the background, by morphological closing of a reduced picture."""
    step = min(background_px // 10, *grey.shape)
    small: Array = cv2.resize(grey, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    # Extending the picture makes a dark strip along its border broad, and so background.
    extended = np.pad(np.fmax(small, 0), 11, mode="edge")
    closed = cv2.morphologyEx(extended, cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8))[11:-11, 11:-11]
    # Erring low keeps the dark side of an edge, such as the table beside the sheet, from passing for ink.
    level = np.minimum(cv2.erode(closed, np.ones((3, 3), np.uint8)), cv2.blur(closed, (7, 7)))
    return cv2.resize(level, grey.shape[::-1], interpolation=cv2.INTER_LINEAR)


def _threshold(contrast: Floats) -> Mask:
    """Cut each stroke at a share of its own core's contrast, so that pale ink survives beside dark."""
    levels = cv2.convertScaleAbs(contrast, alpha=255)
    min_level = round(255 * THRESHOLDS.min_contrast)
    side = 2 * round(min(_stroke_width_px(levels > min_level), 40) / 2) + 3
    core = cv2.dilate(levels, np.ones((side, side), np.uint8))
    cores = core[::3, ::3][levels[::3, ::3] > 2 * min_level]
    min_core = max(
        2 * min_level, int(THRESHOLDS.min_relative_contrast * np.percentile(cores, 75)) if cores.size else 0
    )
    edge_level = cv2.convertScaleAbs(core, alpha=THRESHOLDS.stroke_edge_fraction)
    ink = (levels > edge_level) & (levels > min_level) & (core > min_core)
    neighbours = cv2.boxFilter(_bytes(ink), -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    return ink & (neighbours > 1)  # the count includes the pixel, so this drops isolated ones


def _stroke_width_px(ink: Mask) -> float:
    """Return twice the area over the perimeter. Counting pixel sides overstates that by about 1.25."""
    edges = np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1])
    return float(2.5 * np.count_nonzero(ink) / edges) if edges else 1.0


def _dilate(mask: Mask, radius_px: int) -> Mask:
    return cv2.dilate(_bytes(mask), np.ones((2 * radius_px + 1,) * 2, np.uint8)).view(bool)


def _bytes(mask: Mask) -> Array:
    return np.ascontiguousarray(mask).view(np.uint8)
