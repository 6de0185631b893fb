"""Which pixels are writing, on cubes and ordinary scans, with nothing to tune.

The width of the strokes is measured first and sets every other size, so resolution does not matter.
The picture is then divided by its paper, and `mask_edges` finds the strokes in what is left.
"""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from inkprism.analysis.page.mask_edges import noise_level, strokes_from_edges
from inkprism.analysis.page.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Bytes, Floats, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.progress import SILENT, Progress

_SAMPLE_PIXELS = 50_000


def text_mask(cube: Cube, progress: Progress = SILENT) -> Mask:
    """Separate this side's ink from paper, stains and show-through.

    Up to eleven pictures are read from across the spectrum. In each, the paper is estimated by
    morphological closing, and ``darkness = 255 (paper - pixel) / paper``. Each pixel keeps its greatest
    darkness, so inks that vanish in some bands are kept. `mask_edges.strokes_from_edges` then binarises
    that picture.

    Parameters
    ----------
    cube
        A spectral cube or an ordinary scan.

    Returns
    -------
    Mask
        True for ink. A blank page gives an empty mask.
    """
    strokes = strokes_left_by_masking(cube, progress)
    if strokes is not None:
        return strokes
    groups = _band_groups(cube)
    pictures = []
    for done, bands in enumerate(groups):
        progress.report(0.4 * done / len(groups), "Reading bands")
        first, *others = (cube.window(bands=slice(band, band + 1))[0] for band in bands)
        pictures.append(_as_bytes(sum(others, first)))
    mask = _mask_of_pictures(pictures, progress.part(0.4, 1))
    return mask if cube.kind is Kind.PICTURE else mask & np.any(pictures, axis=0)  # all-zero is not data


def mask_of_grey(grey: Floats) -> Mask:
    """Apply `text_mask` to one grey picture.

    Parameters
    ----------
    grey
        In any units, with ink darker than paper.

    Returns
    -------
    Mask
        True for ink.
    """
    return _mask_of_pictures([_as_bytes(grey)], SILENT)


def paper_level(grey: Floats) -> Floats:
    """Estimate the background by grey-scale morphological closing. It follows stains and shadows.

    Parameters
    ----------
    grey
        In any units, with ink darker than paper.

    Returns
    -------
    Floats
        The brightness that each pixel would have without writing, in the same units.
    """
    window_px = THRESHOLDS.background_window_strokes * _stroke_width_px(_as_bytes(grey))
    grey = np.nan_to_num(grey.astype(np.float32), copy=False, nan=_white(grey))
    level = _background(grey, window_px)
    # Closing also fills the paper's own grain, which biases the level upwards.
    lit = _sample(level) > 0
    correction = np.median(_sample(grey)[lit] / _sample(level)[lit]) if lit.any() else 1
    return level * np.float32(np.clip(correction, 0.9, 1.1))


def strokes_left_by_masking(cube: Cube, progress: Progress = SILENT) -> Mask | None:
    """Recognise a cube whose paper has been set to zero, as in some published data sets.

    Parameters
    ----------
    cube
        Any document. An ordinary picture never counts as masked.

    Returns
    -------
    Mask or None
        The pixels that hold data, if they are shaped like strokes; None if the cube still has its paper.
    """
    if cube.kind is Kind.PICTURE:
        return None
    kept = np.zeros(cube.page_shape, bool)
    for index in range(cube.bands):
        progress.check()
        kept |= cube.band(index) > 0
        if np.count_nonzero(kept) > THRESHOLDS.max_unmasked_fraction * kept.size:
            return None
    # What is left may instead be a sheet in a blank surround, which is broad and compact.
    area = np.count_nonzero(kept)
    outline = area - np.count_nonzero(cv2.erode(kept.view(np.uint8), np.ones((3, 3), np.uint8)))
    is_thin = area <= THRESHOLDS.max_area_per_outline_px * outline
    is_intricate = outline**2 > THRESHOLDS.min_outline_complexity * area
    return kept if is_thin or is_intricate else None


def _band_groups(cube: Cube) -> list[list[int]]:
    """Return each band alone if they are few; otherwise pairs, spaced evenly in photon energy."""
    count = THRESHOLDS.spectral_ranges
    if cube.bands < 2 * count:
        return [[band] for band in range(cube.bands)]
    position = -1 / np.array(cube.wavelengths_nm) if cube.wavelengths_nm else np.arange(cube.bands)
    wanted = position[0] + (np.arange(count) + 0.6) / count * (position[-1] - position[0])
    return [[int(band) - 1, int(band)] for band in np.unique(np.searchsorted(position, wanted))]


def _mask_of_pictures(pictures: Sequence[Bytes], progress: Progress) -> Mask:
    grey = pictures[0] if len(pictures) == 1 else np.asarray(np.mean(pictures, 0, np.float32), np.uint8)
    if _is_bilevel(grey):
        return grey < grey.max()
    stroke_px = _stroke_width_px(grey)
    if stroke_px <= THRESHOLDS.max_stroke_px:
        return _mask_at_scale(pictures, stroke_px, progress)
    size = [max(1, round(side * THRESHOLDS.reduced_stroke_px / stroke_px)) for side in grey.shape[::-1]]
    reduced: list[Array] = [cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures]
    mask = _mask_at_scale(reduced, THRESHOLDS.reduced_stroke_px, progress)
    return cv2.resize(mask * np.uint8(255), grey.shape[::-1], interpolation=cv2.INTER_CUBIC) > 127


def _mask_at_scale(pictures: Sequence[Bytes], stroke_px: float, progress: Progress) -> Mask:
    darknesses = []
    for done, picture in enumerate(pictures):
        progress.report(0.4 * done / len(pictures), "Estimating the paper")
        darknesses.append(_darkness(picture, THRESHOLDS.background_window_strokes * stroke_px))
    return strokes_from_edges(_darkest_of(darknesses), stroke_px, progress.part(0.4, 1))


def _darkest_of(darknesses: Sequence[Array]) -> Array:
    """Return each pixel's greatest darkness, after a penalty on the noisier pictures."""
    if len(darknesses) == 1:
        return darknesses[0]
    # Where the main ink fades, a second ink may be pale too, so such pictures are amplified.
    peaks = np.array([max(np.percentile(_sample(darkness), 99.5), 1) for darkness in darknesses])
    max_gain = THRESHOLDS.max_range_gain if peaks.max() > THRESHOLDS.certain_ink_gradient else 1
    gains = np.minimum(peaks.max() / peaks, max_gain)
    noise = gains * [noise_level(darkness) for darkness in darknesses]
    penalties = THRESHOLDS.range_noise_factor * (noise - noise.min())
    return reduce(
        cv2.max,
        (
            _subtract(cv2.convertScaleAbs(darkness, alpha=gain), penalty)
            for darkness, gain, penalty in zip(darknesses, gains, penalties, strict=True)
        ),
    )


def _is_bilevel(grey: Bytes) -> bool:
    """Return whether the picture is already binary, with less ink than paper."""
    if len(np.unique(_sample(grey))) > 2:
        return False
    dark, light = int(grey.min()), int(grey.max())
    inked = np.count_nonzero(grey < light)
    has_two_levels = np.count_nonzero(grey == dark) == inked
    return bool(light - dark > THRESHOLDS.min_ink_gradient and has_two_levels and inked < grey.size / 2)


def _stroke_width_px(grey: Bytes) -> float:
    """Return a weighted quantile of the lengths of dark runs along rows and columns."""
    darkness = _darkness(grey, max(61, min(grey.shape) / 16))
    otsu_threshold = cv2.threshold(_sample(darkness), 0, 255, cv2.THRESH_OTSU)[0]
    threshold = max(otsu_threshold, THRESHOLDS.width_noise_factor * noise_level(darkness))
    step = max(1, min(grey.shape) // 150)
    lines = np.concatenate(
        [np.pad(part[::step], ((0, 0), (1, 1))).ravel() for part in (darkness, darkness.T)]
    )
    ends = np.flatnonzero(np.diff(lines > int(threshold))) + 1
    if not ends.size:
        return 4.0
    # Deep runs with steep ends count most: they are this side's writing, not grain or stains.
    gradient = np.abs(lines[ends].astype(float) - lines[ends - 1]).reshape(-1, 2).min(axis=1)
    weights = gradient**2 * (np.maximum.reduceat(lines, ends)[::2] - float(int(threshold)))
    run_px = np.diff(ends)[::2]
    return max(
        2.0, float(np.quantile(run_px, THRESHOLDS.width_quantile, weights=weights, method="inverted_cdf"))
    )


def _darkness(grey: Bytes, window_px: float) -> Array:
    """Return ``255 (paper - grey) / paper``, shifted so that bare paper is 0."""
    paper = _background(grey, window_px)
    # In a scanner's black surround, dividing by the "paper" would turn noise into writing.
    min_paper = max(1, int(THRESHOLDS.min_illumination * np.percentile(_sample(paper), 90)))
    darkness = cv2.divide(cv2.subtract(paper, grey), np.maximum(paper, min_paper), scale=255)
    return _subtract(darkness, float(np.percentile(_sample(darkness), THRESHOLDS.paper_percentile)))


def _background(grey: Array, window_px: float) -> Array:
    """Return a morphological closing, made on a reduced picture for speed."""
    factor = max(1, round(window_px / 13))
    side = int(window_px / factor) | 1
    # Extending the picture makes a dark strip along its border broad, and so background.
    padded = np.pad(_reduce(grey, factor), side, mode="edge")
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    # Dark areas grow by a cell, or the blur of enlarging would leave a false line round them.
    closed = cv2.erode(closed, np.ones((3, 3), np.uint8))[side:-side, side:-side]
    return cv2.resize(closed, grey.shape[::-1], interpolation=cv2.INTER_LINEAR)


def _reduce(grey: Array, factor: float) -> Array:
    factor = min(factor, *grey.shape)
    return cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def _subtract(darkness: Array, amount: float) -> Array:
    return cv2.subtract(darkness, np.full(4, float(round(amount)))) if amount >= 0.5 else darkness


def _as_bytes(grey: Floats) -> Bytes:
    """Scale so that the brightest paper is 255. Clipped and missing samples count as white."""
    white = _white(grey)
    levels: Array = cv2.convertScaleAbs(np.fmin(grey, white, dtype=np.float32), alpha=255 / white)
    return levels


def _white(grey: Floats) -> float:
    sample = _sample(grey)
    return float(np.percentile(sample[sample > 0], 99.5)) if (sample > 0).any() else 1.0


def _sample(picture: Array) -> Array:
    step = int(np.sqrt(picture.size / _SAMPLE_PIXELS)) + 1
    return picture[::step, ::step]
