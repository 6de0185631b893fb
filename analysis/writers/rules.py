"""Removing ruled lines from a text mask."""

import cv2
import numpy as np

from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.core.arrays import Mask


def without_rules(ink: Mask, size_px: float) -> Mask:
    """Erase long horizontal and vertical lines, except where strokes cross them.

    Parameters
    ----------
    ink
        The text mask.
    size_px
        The size of the writing, which sets how long a line must be.

    Returns
    -------
    Mask
        The ink without the lines that the probabilistic Hough transform finds.
    """
    shortest_px = max(THRESHOLDS.least_rule_length * size_px, THRESHOLDS.least_rule_length_px)
    return _without_horizontal_rules(_without_horizontal_rules(ink, shortest_px).T, shortest_px).T


def _without_horizontal_rules(ink: Mask, shortest_px: float) -> Mask:
    page = cv2.transpose(ink.T.view(np.uint8)) if ink.T.flags.c_contiguous else ink.view(np.uint8)
    outlines = cv2.findContours(page, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    long = [outline for outline in outlines if cv2.boundingRect(outline)[2] >= shortest_px]
    if not long:
        return ink
    long_components = cv2.drawContours(np.zeros_like(page), long, -1, 1, cv2.FILLED) & page
    found = cv2.HoughLinesP(long_components, 1, np.pi / 720, int(shortest_px / 2), None, shortest_px, 2)
    rules = np.zeros_like(page)
    for left, top, right, bottom in [] if found is None else found.reshape(-1, 4).tolist():
        if abs(bottom - top) < abs(right - left):
            cv2.line(rules, (left, top), (right, bottom), 1)
    if not rules.any():
        return ink
    # The rule's thickness is the height of the first vertical opening that removes most of it.
    for height in range(2, 20):
        crossings = cv2.morphologyEx(page, cv2.MORPH_OPEN, np.ones((height | 1, 1), np.uint8))
        if np.count_nonzero(crossings & rules) < THRESHOLDS.most_rule_crossed_share * np.count_nonzero(rules):
            break
    band = cv2.dilate(rules, np.ones((2 * height + 1, 15), np.uint8))
    return (page > 0) & ((band == 0) | (crossings > 0))
