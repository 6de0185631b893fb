"""A batch's overlays at a glance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from inkprism.app.figures.lettering import font, wrapped
from inkprism.core.arrays import Bytes
from inkprism.core.progress import Progress

_ACROSS, _MOST_TILES = 4, 48
_PICTURE_PX, _TEXT_PX, _GAP_PX = (460, 300), 90, 20


@dataclass(frozen=True)
class Tile:
    """One document. It has no picture if it could not be examined."""

    name: str
    finding: str
    picture: Path | None


def draw_contact_sheets(tiles: Sequence[Tile], progress: Progress) -> Iterator[Bytes]:
    """Yield as many sheets as the tiles need."""
    pitch_x, pitch_y = _PICTURE_PX[0] + _GAP_PX, _PICTURE_PX[1] + _TEXT_PX + _GAP_PX
    for start in range(0, len(tiles), _MOST_TILES):
        some = tiles[start : start + _MOST_TILES]
        size = min(len(some), _ACROSS) * pitch_x + _GAP_PX, -(-len(some) // _ACROSS) * pitch_y + _GAP_PX
        sheet = Image.new("RGB", size, "white")
        for place, tile in enumerate(some):
            progress.report((start + place) / len(tiles), "Drawing the contact sheet")
            sheet.paste(
                _drawn(tile), (place % _ACROSS * pitch_x + _GAP_PX, place // _ACROSS * pitch_y + _GAP_PX)
            )
        yield np.asarray(sheet)


def _drawn(tile: Tile) -> Image.Image:
    width, height = _PICTURE_PX
    cell = Image.new("RGB", (width, height + _TEXT_PX), "white")
    pen = ImageDraw.Draw(cell)
    pen.rectangle((0, 0, width, height - 1), (236, 236, 236))
    if tile.picture:
        pixels = cv2.imdecode(np.fromfile(tile.picture, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
        zoom = min(width / pixels.shape[1], height / pixels.shape[0])
        across, down = (max(1, round(zoom * side)) for side in pixels.shape[1::-1])
        small = Image.fromarray(cv2.resize(pixels, (across, down), interpolation=cv2.INTER_AREA))
        cell.paste(small, ((width - across) // 2, (height - down) // 2))
    else:
        pen.text((width / 2, height / 2), "No picture", (190, 60, 0), font(20, bold=True), "mm")
    pen.text((0, height + 4), " ".join(tile.name.split()), "black", font(16, bold=True))
    for line, text in enumerate(wrapped(tile.finding, font(14), width)[:3]):
        pen.text((0, height + 28 + 19 * line), text, "black", font(14))
    return cell
