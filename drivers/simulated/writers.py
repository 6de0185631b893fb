"""Scans of pages by imaginary writers, each with a slant and letter forms of their own."""

import cv2
import numpy as np

from inkprism.core.arrays import Array, Bytes
from inkprism.drivers.simulated.handwriting import write

_TEXT = (
    "please send the balance of my account to the bank before the first of june and quote the number "
    "given above when you reply for we have had no word from your office since the lazy days of summer "
    "though every letter was posted quickly with six copies kept in a brown file"
)
_LETTER_PX, _LINE_PX, _WIDTH_PX = 44, 92, 1500


def written_page(writer: int, page: int = 0, lines: int = 7, pen_px: int = 3) -> Bytes:
    """Return a grey scan at about 200 dpi. The same numbers always give the same page."""
    habits, chance = np.random.default_rng(writer), np.random.default_rng([writer, page])
    slant, stretch = habits.uniform(-0.3, 0.3), habits.uniform(0.85, 1.2)
    quirks = habits.normal(0, 0.13, (26, 5, 2)) @ [1, 1j]
    paper = np.full((_LINE_PX * (lines + 1), _WIDTH_PX), 245, np.uint8)
    for line in range(1, lines + 1):
        x_px = 40.0
        while x_px < _WIDTH_PX - 330:
            for letter in chance.choice(_TEXT.split()):
                strokes = [s.points_mm[::8] / 8 for s in write(letter, 0, 0, 8, chance)]
                strokes = [_bent(points, quirks[ord(letter) - ord("a")]) for points in strokes]
                left, right = min(s.real.min() for s in strokes), max(s.real.max() for s in strokes)
                for points in strokes:
                    across = x_px + _LETTER_PX * (stretch * (points.real - left) - slant * points.imag)
                    places = np.c_[across, line * _LINE_PX + _LETTER_PX * points.imag]
                    cv2.polylines(
                        paper, [np.rint(16 * places).astype(np.int32)], False, 50, pen_px, cv2.LINE_AA, 4
                    )
                x_px += _LETTER_PX * stretch * (right - left) + 5
            x_px += 26
    return paper


def _bent(points: Array, quirks: Array) -> Array:
    x, y = points.real, points.imag
    return points + quirks @ np.array([x, y, 2 * x * y, 0.4 * np.sin(6 * x), 0.4 * np.sin(6 * y)])
