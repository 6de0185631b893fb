"""Spectra drawn for an export. A plotting library would take longer to import than the analysis runs."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw

from inkprism.app.figures.chart import Chart
from inkprism.app.figures.lettering import font
from inkprism.app.figures.overlays import Curve
from inkprism.core.arrays import Array, Floats

_GREY = (90, 90, 90)
_MARGINS_PX = (64, 34, 22, 56)  # left, top, right, bottom
_FRACTION_BITS = 4


def draw_chart(chart: Chart, width_px: int, height_px: int) -> Image.Image:
    """Return a chart as an RGB picture."""
    left, top, right, bottom = _MARGINS_PX
    right, bottom = width_px - right, height_px - bottom
    highest = max(float(np.nan_to_num(curve.mean + _spread(curve)).max()) for curve in chart.curves)
    x_span = chart.x[0], max(chart.x[-1], chart.x[0] + 1)
    y_span = 0, 1.05 * highest if highest > 0 else 1

    def place(x: Floats | Sequence[float], y: Floats | Sequence[float]) -> Array:
        return np.column_stack([np.interp(x, x_span, (left, right)), np.interp(y, y_span, (bottom, top))])

    picture = Image.new("RGB", (width_px, height_px), "white")
    pen, face = ImageDraw.Draw(picture, "RGBA"), font(17)
    for tick in _ticks(*y_span, 5):
        y = place([0], [tick])[0, 1]
        pen.line([(left, y), (right, y)], (228, 228, 228))
        pen.text((left - 8, y), f"{tick:g}", _GREY, face, "rm")
    for tick in _ticks(*x_span, min(7, x_span[1] - x_span[0])):
        x = place([tick], [0])[0, 0]
        pen.line([(x, bottom), (x, bottom + 5)], _GREY)
        pen.text((x, bottom + 9), f"{tick:g}", _GREY, face, "mt")
    pen.line([(left, top), (left, bottom), (right, bottom)], _GREY)
    pen.text(((left + right) / 2, height_px - 4), chart.x_title, _GREY, face, "md")
    has_spread = any(curve.spread is not None for curve in chart.curves)
    title = f"{chart.y_title}: mean and one standard deviation" if has_spread else chart.y_title
    pen.text((0, 0), title, "black", font(19))

    lines = []
    for curve in chart.curves:
        known = np.isfinite(curve.mean)
        xs, mean, spread = np.asarray(chart.x)[known], curve.mean[known], _spread(curve)[known]
        if len(xs) > 1:
            edge = np.vstack([place(xs, mean + spread), place(xs, mean - spread)[::-1]])
            pen.polygon(edge.ravel().tolist(), (*curve.colour, 40))
            lines.append((np.rint(place(xs, mean) * 2**_FRACTION_BITS).astype(np.int32), curve.colour))
    pixels = np.array(picture)
    for points, colour in lines:
        cv2.polylines(pixels, [points], False, colour, 2, cv2.LINE_AA, _FRACTION_BITS)
    return Image.fromarray(pixels)


def round_step(at_least: float) -> float:
    """Return the smallest of 1, 2, 5, 10, 20, … or 0.5, 0.2, … that is not below a number."""
    power = 10.0 ** math.floor(math.log10(at_least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= at_least)


def _ticks(low: float, high: float, most: float) -> list[float]:
    step = round_step((high - low) / most)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _spread(curve: Curve) -> Floats:
    return np.zeros_like(curve.mean) if curve.spread is None else np.nan_to_num(curve.spread)
