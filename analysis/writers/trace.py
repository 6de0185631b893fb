"""Handwriting reduced to the path of the pen, level and at a standard size, whatever pen and scanner."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.core.arrays import Floats, Mask

_MOST_TURN_DEGREES = 12
_SHORTEST_LINE = 50  # in units of the writing's size; a shorter run does not show which way is level
_SHORTEST_RULE = 18


@dataclass(frozen=True, eq=False)
class Trace:
    """The middle of the strokes.

    Parameters
    ----------
    points
        (x, y) in the mask's pixels.
    size_px
        The typical gap between strokes, which grows with the writing.
    turn_degrees
        The slope of the lines.
    """

    points: Floats
    size_px: float
    turn_degrees: float

    @property
    def length(self) -> float:
        """How much text there is: the path's length in units of the writing's size."""
        return len(self.points) / self.size_px

    def levelled(self) -> Floats:
        """Return the points with the lines level, in units of the writing's size."""
        return _turned(self.points, self.turn_degrees) / np.float32(self.size_px)


def thinned(ink: Mask) -> Mask:
    """Return the middle of the strokes, one pixel wide."""
    from skimage.morphology import skeletonize  # slow to import

    return skeletonize(ink)


def trace_of(path: Mask) -> Trace:
    """Measure thinned ink."""
    points = _pixels(path)
    if not len(points):
        return Trace(points, 1.0, 0.0)
    size_px = _size_px(points)
    return Trace(points, size_px, _turn_degrees(points, size_px))


def size_of(ink: Mask) -> float:
    """Estimate `Trace.size_px` quickly, from where strokes begin along some rows."""
    starts = _pixels(ink[::3, 1:] & ~ink[::3, :-1])
    return _size_px(starts) if len(starts) else 1.0


def without_rules(ink: Mask, size_px: float) -> Mask:
    """Erase long straight lines, except where strokes cross them."""
    shortest_px = max(_SHORTEST_RULE * size_px, 60)
    return _without_level_rules(_without_level_rules(ink, shortest_px).T, shortest_px).T


def _without_level_rules(ink: Mask, shortest_px: float) -> Mask:
    page = cv2.transpose(ink.T.view(np.uint8)) if ink.T.flags.c_contiguous else ink.view(np.uint8)
    outlines = cv2.findContours(page, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    long = [outline for outline in outlines if cv2.boundingRect(outline)[2] >= shortest_px]
    if not long:
        return ink
    suspects = cv2.drawContours(np.zeros_like(page), long, -1, 1, cv2.FILLED) & page
    found = cv2.HoughLinesP(suspects, 1, np.pi / 720, int(shortest_px / 2), None, shortest_px, 2)
    rules = np.zeros_like(page)
    for left, top, right, bottom in [] if found is None else found.reshape(-1, 4).tolist():
        if abs(bottom - top) < abs(right - left):
            cv2.line(rules, (left, top), (right, bottom), 1)
    if not rules.any():
        return ink
    # The rule's thickness is the shortest vertical run that most of it lacks.
    for height in range(2, 20):
        crossings = cv2.morphologyEx(page, cv2.MORPH_OPEN, np.ones((height | 1, 1), np.uint8))
        if np.count_nonzero(crossings & rules) < 0.3 * np.count_nonzero(rules):
            break
    band = cv2.dilate(rules, np.ones((2 * height + 1, 15), np.uint8))
    return (page > 0) & ((band == 0) | (crossings > 0))


def _pixels(mask: Mask) -> Floats:
    found = cv2.findNonZero(mask.view(np.uint8))
    return np.empty((0, 2), np.float32) if found is None else found.reshape(-1, 2).astype(np.float32)


def _size_px(points: Floats) -> float:
    """The typical gap between strokes along a row. `points` are in reading order."""
    steps = np.diff(points, axis=0)
    gaps = np.sort(steps[(steps[:, 1] == 0) & (steps[:, 0] > 2), 0])
    usual = gaps[len(gaps) // 10 : len(gaps) * 7 // 10]  # the widest are between words
    return float(np.exp(np.log(usual).mean())) if len(usual) else float(np.ptp(points) + 1)


def _turn_degrees(points: Floats, size_px: float) -> float:
    if np.ptp(points[:, 0]) < _SHORTEST_LINE * size_px:
        return 0.0
    some = points[:: 1 + len(points) // 5000]

    def sharpness(degrees: float) -> float:
        rows = _turned(some, degrees)[:, 1] * 4 / size_px
        profile = np.convolve(np.bincount((rows - rows.min()).astype(np.intp)), np.hanning(9))
        return float(profile @ profile)

    return float(max(np.arange(-_MOST_TURN_DEGREES, _MOST_TURN_DEGREES + 0.1, 0.5), key=sharpness))


def _turned(points: Floats, degrees: float) -> Floats:
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ np.array([[cosine, -sine], [sine, cosine]], np.float32)
