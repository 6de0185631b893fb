"""Which pixels are writing, on cubes and ordinary scans, with nothing to tune.

The width of the strokes is measured first and sets every other size, so resolution does not matter.
The picture is then divided by its paper, and `mask_edges` finds the strokes in what is left.
"""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from inkprism.analysis.page.mask_edges import FAINTEST_INK, SURELY_INK, grain_of, strokes_in
from inkprism.core.arrays import Array, Bytes, Floats, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.progress import SILENT, Progress

_VIEWS = 6  # parts of the spectrum; a dye absorbs over far more than a sixth of it
_PAPER_WINDOW_STROKES = 9  # anything dark and broader than this many strokes is background
_WIDEST_STROKE_PX, _REDUCED_STROKE_PX = 10, 7  # wider strokes have edges too soft to find unreduced
_GREATEST_GAIN = 3
_SAMPLE_PIXELS = 50_000


def text_mask(cube: Cube, progress: Progress = SILENT) -> Mask:
    """Return True for ink and False for paper. Stains and ink from the other side count as paper.

    Each pixel is judged in the part of the spectrum where it is darkest beside its paper, so inks
    that vanish in some bands are kept. A blank page gives an empty mask.
    """
    strokes = strokes_left_by_masking(cube, progress)
    if strokes is not None:
        return strokes
    groups = _band_groups(cube)
    views = []
    for done, bands in enumerate(groups):
        progress.report(0.4 * done / len(groups), "Reading bands")
        first, *others = (cube.window(bands=slice(band, band + 1))[0] for band in bands)
        views.append(_as_bytes(sum(others, first)))
    mask = _mask_of_views(views, progress.part(0.4, 1))
    return mask if cube.kind is Kind.PICTURE else mask & np.any(views, axis=0)  # all-zero is not data


def mask_of_grey(grey: Floats) -> Mask:
    """Return `text_mask` of one grey picture, in any units, in which ink is darker than paper."""
    return _mask_of_views([_as_bytes(grey)], SILENT)


def paper_level(grey: Floats) -> Floats:
    """Return the brightness that each pixel would have without writing. It follows stains and shadows."""
    window_px = _PAPER_WINDOW_STROKES * _stroke_width_px(_as_bytes(grey))
    grey = np.nan_to_num(grey.astype(np.float32), copy=False, nan=_white(grey))
    level = _without_strokes(grey, window_px)
    # Filling in what is dark also fills the paper's own grain, which lifts the level a little.
    lit = _sample(level) > 0
    lift = np.median(_sample(grey)[lit] / _sample(level)[lit]) if lit.any() else 1
    return level * np.float32(np.clip(lift, 0.9, 1.1))


def strokes_left_by_masking(cube: Cube, progress: Progress = SILENT) -> Mask | None:
    """Return the strokes of a cube whose paper has been blanked, or None if it still has its paper."""
    if cube.kind is Kind.PICTURE:
        return None
    kept = np.zeros(cube.page_shape, bool)
    for index in range(cube.bands):
        progress.check()
        kept |= cube.band(index) > 0
        if np.count_nonzero(kept) > 0.6 * kept.size:
            return None
    # What is left may instead be a sheet in a blank surround, which is broad and compact.
    area = np.count_nonzero(kept)
    outline = area - np.count_nonzero(cv2.erode(kept.view(np.uint8), np.ones((3, 3), np.uint8)))
    return kept if area <= 6 * outline or outline**2 > 100 * area else None


def _band_groups(cube: Cube) -> list[list[int]]:
    """Each band alone if they are few; otherwise pairs, spread evenly in photon energy as dyes' bands are."""
    if cube.bands < 2 * _VIEWS:
        return [[band] for band in range(cube.bands)]
    place = -1 / np.array(cube.wavelengths_nm) if cube.wavelengths_nm else np.arange(cube.bands)
    wanted = place[0] + (np.arange(_VIEWS) + 0.6) / _VIEWS * (place[-1] - place[0])
    return [[int(band) - 1, int(band)] for band in np.unique(np.searchsorted(place, wanted))]


def _mask_of_views(views: Sequence[Bytes], progress: Progress) -> Mask:
    grey = views[0] if len(views) == 1 else np.asarray(np.mean(views, 0, np.float32), np.uint8)
    if _is_bilevel(grey):
        return grey < grey.max()
    stroke_px = _stroke_width_px(grey)
    if stroke_px <= _WIDEST_STROKE_PX:
        return _mask_at_scale(views, stroke_px, progress)
    size = [max(1, round(side * _REDUCED_STROKE_PX / stroke_px)) for side in grey.shape[::-1]]
    reduced: list[Array] = [cv2.resize(view, size, interpolation=cv2.INTER_AREA) for view in views]
    mask = _mask_at_scale(reduced, _REDUCED_STROKE_PX, progress)
    return cv2.resize(mask * np.uint8(255), grey.shape[::-1], interpolation=cv2.INTER_CUBIC) > 127


def _mask_at_scale(views: Sequence[Bytes], stroke_px: float, progress: Progress) -> Mask:
    darknesses = []
    for done, view in enumerate(views):
        progress.report(0.4 * done / len(views), "Estimating the paper")
        darknesses.append(_darkness(view, _PAPER_WINDOW_STROKES * stroke_px))
    return strokes_in(_darkest_of(darknesses), stroke_px, progress.part(0.4, 1))


def _darkest_of(darknesses: Sequence[Array]) -> Array:
    """Each pixel's greatest darkness. A noisy view must be darker by as much more to overrule a quiet one."""
    if len(darknesses) == 1:
        return darknesses[0]
    # Where the main ink has faded, what remains is pale but stands alone, so it is strengthened.
    depths = np.array([max(np.percentile(_sample(darkness), 99.5), 1) for darkness in darknesses])
    gains = np.minimum(depths.max() / depths, _GREATEST_GAIN if depths.max() > SURELY_INK else 1)
    grains = gains * [grain_of(darkness) for darkness in darknesses]
    return reduce(
        cv2.max,
        (
            _less(cv2.convertScaleAbs(darkness, alpha=gain), 4 * (grain - grains.min()))
            for darkness, gain, grain in zip(darknesses, gains, grains, strict=True)
        ),
    )


def _is_bilevel(grey: Bytes) -> bool:
    """Whether a scanner has already split the page into paper and a lesser amount of ink."""
    if len(np.unique(_sample(grey))) > 2:
        return False
    dark, light = int(grey.min()), int(grey.max())
    inked = np.count_nonzero(grey < light)
    return bool(light - dark > FAINTEST_INK and np.count_nonzero(grey == dark) == inked < grey.size / 2)


def _stroke_width_px(grey: Bytes) -> float:
    """The usual length of dark runs along rows and columns, leaning to those that cross strokes squarely."""
    darkness = _darkness(grey, max(61, min(grey.shape) / 16))
    threshold = max(cv2.threshold(_sample(darkness), 0, 255, cv2.THRESH_OTSU)[0], 6 * grain_of(darkness))
    step = max(1, min(grey.shape) // 150)
    lines = np.concatenate(
        [np.pad(part[::step], ((0, 0), (1, 1))).ravel() for part in (darkness, darkness.T)]
    )
    ends = np.flatnonzero(np.diff(lines > int(threshold))) + 1
    if not ends.size:
        return 4.0
    # Deep runs with steep ends count most: they are this side's writing, not grain or stains.
    steepness = np.abs(lines[ends].astype(float) - lines[ends - 1]).reshape(-1, 2).min(axis=1)
    weights = steepness**2 * (np.maximum.reduceat(lines, ends)[::2] - float(int(threshold)))
    return max(2.0, float(np.quantile(np.diff(ends)[::2], 0.35, weights=weights, method="inverted_cdf")))


def _darkness(grey: Bytes, window_px: float) -> Array:
    """The share of its paper's light that each pixel lacks, from 0 to 255."""
    paper = _without_strokes(grey, window_px)
    # In a scanner's black surround, dividing by the "paper" would turn noise into writing.
    dimmest = max(1, int(0.4 * np.percentile(_sample(paper), 90)))
    darkness = cv2.divide(cv2.subtract(paper, grey), np.maximum(paper, dimmest), scale=255)
    return _less(darkness, float(np.percentile(_sample(darkness), 40)))


def _without_strokes(grey: Array, window_px: float) -> Array:
    """A morphological closing, made on a reduced picture for speed."""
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


def _less(darkness: Array, amount: float) -> Array:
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
