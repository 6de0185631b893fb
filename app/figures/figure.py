"""Figures for a report: pictures with captions, scale bars, a legend and spectra."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw

from inkprism.app.figures.chart import Chart
from inkprism.app.figures.chart_drawing import draw_chart, round_step
from inkprism.app.figures.lettering import font, wrapped
from inkprism.app.figures.overlays import LegendEntry
from inkprism.app.figures.pictures import SIMULATED_NOTICE
from inkprism.app.figures.views import Plate
from inkprism.core.arrays import Bytes

WIDTH_PX = 1600
_MARGIN_PX = 32
_INNER_PX = WIDTH_PX - 2 * _MARGIN_PX
_TALLEST_PICTURE_PX = 1100
_CAPTION_PX = 34
_CHART_HEIGHT_PX = 440
_STRIP_ASPECT = 3  # wider pictures go one above the other
_STAMP_COLOUR = (190, 60, 0)


def scale_bar(about_px: float, pixel_size_mm: float | None) -> tuple[float, str]:
    """Return a bar of a round length near `about_px`: its length in page pixels, and its label."""
    if pixel_size_mm:
        length_mm = round_step(about_px * pixel_size_mm / 2)
        return length_mm / pixel_size_mm, f"{length_mm:g} mm"
    length_px = round_step(max(about_px / 2, 1))
    return length_px, f"{length_px:g} px"


def draw_figure(
    title: str,
    text: str,
    plates: Sequence[Plate],
    legend: Sequence[LegendEntry] = (),
    chart: Chart | None = None,
    *,
    simulated: bool,
) -> Bytes:
    """Return an RGB figure, `WIDTH_PX` wide."""
    rows, columns = plates[0].pixels.shape[:2]
    across = 1 if len(plates) == 1 or columns > _STRIP_ASPECT * rows else 2
    width_px = (_INNER_PX - _MARGIN_PX * (across - 1)) // across
    cells = [_draw_plate(plate, width_px) for plate in plates]
    if chart and chart.curves and len(chart.x) > 1:
        alone = len(cells) % across == 0
        height_px = _CHART_HEIGHT_PX if alone else min(max(cells[-1].height, 320), 560)
        cells.append(draw_chart(chart, _INNER_PX if alone else width_px, height_px))
    lines = [[_draw_heading(title, text, simulated)]]
    if legend:
        lines.append([_draw_legend(legend)])
    lines += (cells[start : start + across] for start in range(0, len(cells), across))

    heights = [max(cell.height for cell in line) + _MARGIN_PX // 2 for line in lines]
    figure = Image.new("RGB", (WIDTH_PX, sum(heights) + 3 * _MARGIN_PX // 2), "white")
    for number, line in enumerate(lines):
        for place, cell in enumerate(line):
            figure.paste(
                cell, (_MARGIN_PX + place * (width_px + _MARGIN_PX), _MARGIN_PX + sum(heights[:number]))
            )
    return np.asarray(figure)


def stamp_simulated(pixels: Bytes) -> Bytes:
    """Return an RGB copy of a picture with the simulator's notice in its top right corner."""
    picture = Image.fromarray(pixels).convert("RGB")
    size_px = max(9, picture.width // 70)
    where = (picture.width - size_px // 2, size_px // 3)
    ImageDraw.Draw(picture).text(
        where,
        SIMULATED_NOTICE.upper(),
        _STAMP_COLOUR,
        font(size_px, bold=True),
        "ra",
        stroke_width=1,
        stroke_fill="white",
    )
    return np.asarray(picture)


def _draw_heading(title: str, text: str, simulated: bool) -> Image.Image:
    lines = [(line, font(28, bold=True)) for line in wrapped(title, font(28, bold=True), _INNER_PX - 260)]
    lines += [(line, font(22)) for line in wrapped(text, font(22), _INNER_PX)]
    heading = Image.new("RGB", (_INNER_PX, sum(round(1.5 * face.size) for _, face in lines)), "white")
    pen, top = ImageDraw.Draw(heading), 0
    for line, face in lines:
        pen.text((0, top), line, "black", face)
        top += round(1.5 * face.size)
    if simulated:
        pen.text((_INNER_PX, 4), SIMULATED_NOTICE.upper(), _STAMP_COLOUR, font(22, bold=True), "ra")
    return heading


def _draw_legend(legend: Sequence[LegendEntry]) -> Image.Image:
    face, places, x, y = font(19), [], 0.0, 0
    for entry in legend:
        width_px = face.getlength(entry.name) + 56
        if x and x + width_px > _INNER_PX:
            x, y = 0, y + 30
        places.append((x, y))
        x += width_px
    strip = Image.new("RGB", (_INNER_PX, y + 30), "white")
    pen = ImageDraw.Draw(strip)
    for entry, (x, y) in zip(legend, places, strict=True):
        pen.rectangle((x, y + 3, x + 18, y + 21), entry.colour)
        pen.text((x + 27, y), entry.name, "black", face)
    return strip


def _draw_plate(plate: Plate, width_px: int) -> Image.Image:
    rows, columns = plate.pixels.shape[:2]
    zoom = min(width_px / columns, _TALLEST_PICTURE_PX / rows)
    size = (max(1, round(columns * zoom)), max(1, round(rows * zoom)))
    # Area averaging also keeps magnified pixels square.
    pixels = plate.pixels
    while min(pixels.shape[1] / size[0], pixels.shape[0] / size[1]) >= 2:  # halving is several times quicker
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(
            np.uint8, copy=False
        )
    picture = Image.fromarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    cell = Image.new("RGB", (width_px, size[1] + _CAPTION_PX), "white")
    cell.paste(picture, (0, _CAPTION_PX))
    pen = ImageDraw.Draw(cell)
    pen.rectangle((0, _CAPTION_PX, size[0] - 1, cell.height - 1), outline=(150, 150, 150))
    pen.text((0, 0), plate.caption, "black", font(19))
    length_px, label = scale_bar(120 / zoom, plate.pixel_size_mm)
    left = width_px - round(length_px * zoom)
    pen.rectangle((left, 11, width_px - 1, 15), "black")
    pen.text((left - 8, 13), label, "black", font(17), "rm")
    return cell
