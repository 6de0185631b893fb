"""Handwriting reduced to the pen's path, so that it does not depend on the pen or the scanner."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.core.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class Trace:
    """The skeleton of the strokes.

    Parameters
    ----------
    points
        (x, y) in the mask's pixels.
    size_px
        The typical gap between strokes, which grows with the writing.
    skew_degrees
        The slope of the lines.
    """

    points: Floats
    size_px: float
    skew_degrees: float

    @property
    def length(self) -> float:
        """How much text there is: the path's length in units of the writing's size."""
        return len(self.points) / self.size_px

    def levelled(self) -> Floats:
        """Return the points with the lines level, in units of the writing's size."""
        return _rotated(self.points, self.skew_degrees) / np.float32(self.size_px)


def thinned(ink: Mask) -> Mask:
    """Return the skeleton of a text mask, one pixel wide."""
    from skimage.morphology import skeletonize  # slow to import

    return skeletonize(ink)


def trace_of(path: Mask) -> Trace:
    """Measure the size and skew of thinned writing.

    Parameters
    ----------
    path
        The skeleton, from `thinned`.

    Returns
    -------
    Trace
        Its points in reading order, with the trimmed geometric mean of the gaps between strokes along rows,
        and the angle that gives the sharpest horizontal projection profile.
    """
    points = _pixels(path)
    if not len(points):
        return Trace(points, 1.0, 0.0)
    size_px = _size_px(points)
    return Trace(points, size_px, _skew_degrees(points, size_px))


def size_of(ink: Mask) -> float:
    """Estimate `Trace.size_px` without thinning, from where strokes begin along every third row."""
    starts = _pixels(ink[::3, 1:] & ~ink[::3, :-1])
    return _size_px(starts) if len(starts) else 1.0


def _pixels(mask: Mask) -> Floats:
    found = cv2.findNonZero(mask.view(np.uint8))
    return np.empty((0, 2), np.float32) if found is None else found.reshape(-1, 2).astype(np.float32)


def _size_px(points: Floats) -> float:
    """Return the typical gap between strokes along a row. `points` are in reading order."""
    steps = np.diff(points, axis=0)
    gaps = np.sort(steps[(steps[:, 1] == 0) & (steps[:, 0] > 2), 0])
    within_words = gaps[len(gaps) // 10 : len(gaps) * 7 // 10]  # the widest are between words
    return float(np.exp(np.log(within_words).mean())) if len(within_words) else float(np.ptp(points) + 1)


def _skew_degrees(points: Floats, size_px: float) -> float:
    if np.ptp(points[:, 0]) < THRESHOLDS.least_line_length * size_px:
        return 0.0
    subset = points[:: 1 + len(points) // 5000]

    def profile_energy(degrees: float) -> float:
        rows = _rotated(subset, degrees)[:, 1] * 4 / size_px
        profile = np.convolve(np.bincount((rows - rows.min()).astype(np.intp)), np.hanning(9))
        return float(profile @ profile)

    limit = THRESHOLDS.most_skew_degrees
    return float(max(np.arange(-limit, limit + 0.1, 0.5), key=profile_energy))


def _rotated(points: Floats, degrees: float) -> Floats:
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ np.array([[cosine, -sine], [sine, cosine]], np.float32)
