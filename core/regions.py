"""Parts of a page that an examiner marks.

Points are (x, y) in pixels from the page's top left corner, so the pixel in row r and column c covers
c ≤ x < c + 1 and r ≤ y < r + 1. A pixel belongs to a shape when its centre does.
"""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from inkprism.core.arrays import Mask
from inkprism.core.errors import InputError

FORMAT = "inkprism-region"
FORMAT_VERSION = 1
MOST_FILE_BYTES = 16 * 2**20
_TYPED_RECTANGLE = re.compile(",".join([r"\s*(\d{1,8})\s*"] * 4))

Point = tuple[float, float]


class Tool(StrEnum):
    """How a shape's points are read."""

    RECTANGLE = "rectangle"  # two opposite corners
    POLYGON = "polygon"  # its corners, in order
    BRUSH = "brush"  # the path of a round brush


@dataclass(frozen=True)
class Shape:
    """One rectangle, polygon or brush stroke."""

    tool: Tool
    points: tuple[Point, ...]
    radius_px: float = 0.0

    def __post_init__(self) -> None:
        fewest = {Tool.RECTANGLE: 2, Tool.POLYGON: 3, Tool.BRUSH: 1}[self.tool]
        if len(self.points) < fewest or (self.tool is Tool.RECTANGLE and len(self.points) > 2):
            raise ValueError(f"a {self.tool} cannot have {len(self.points)} points")
        if not (np.abs(self.points).max() < 1e9 and 0 <= self.radius_px < 1e9):
            raise ValueError("a point or radius is out of range")

    def touches(self, page_shape: tuple[int, int]) -> bool:
        """Return whether the box around the shape holds any pixel of a page."""
        return all(span.stop > span.start for span in _bounds(self.points, self.radius_px, page_shape))

    def paint(self, mask: Mask) -> None:
        """Set the pixels of `mask` that the shape covers."""
        if self.tool is Tool.RECTANGLE:
            mask[_bounds(self.points, 0, mask.shape)] = True
        elif self.tool is Tool.POLYGON:
            _paint_polygon(mask, self.points)
        else:
            for start, end in pairwise((self.points[0], *self.points)):
                _paint_segment(mask, start, end, self.radius_px)


@dataclass(frozen=True)
class Region:
    """A named union of shapes.

    Parameters
    ----------
    page_shape
        The rows and columns of the page that it was drawn on. If given, other pages are refused.
    """

    shapes: tuple[Shape, ...]
    name: str = "Region"
    page_shape: tuple[int, int] | None = None

    @classmethod
    def rectangle(cls, x: float, y: float, width: float, height: float, name: str = "Region") -> "Region":
        """Return a rectangle, given its top left corner and size in pixels."""
        return cls((Shape(Tool.RECTANGLE, ((x, y), (x + width, y + height))),), name)

    def mask(self, page_shape: tuple[int, int]) -> Mask:
        """Return which pixels of a page are inside."""
        if self.page_shape not in (None, page_shape):
            assert self.page_shape is not None
            raise InputError(
                f"“{self.name}” was drawn on a page of {self.page_shape[1]}×{self.page_shape[0]} pixels, "
                f"but this one has {page_shape[1]}×{page_shape[0]}."
            )
        mask = np.zeros(page_shape, bool)
        for shape in self.shapes:
            shape.paint(mask)
        if not mask.any():
            raise InputError(f"“{self.name}” covers no pixel of this {page_shape[1]}×{page_shape[0]} page.")
        return mask

    def window(self, page_shape: tuple[int, int], margin_px: float = 0) -> tuple[slice, slice]:
        """Return the rows and columns of the box around the region, with a margin, within a page."""
        points = tuple(point for shape in self.shapes for point in shape.points)
        return _bounds(points, margin_px + max(shape.radius_px for shape in self.shapes), page_shape)

    def to_record(self) -> dict[str, Any]:
        """Return the region as it is saved, ready for JSON."""
        return {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "name": self.name,
            "page_shape": self.page_shape,
            "shapes": [
                {"tool": s.tool.value, "points": s.points, "radius_px": s.radius_px} for s in self.shapes
            ],
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Region":
        """Undo `to_record`."""
        if record["format"] != FORMAT:
            raise ValueError("it is of another format")
        if int(record["version"]) > FORMAT_VERSION:
            raise ValueError("it was saved by a newer Inkprism; please update")
        shapes = tuple(
            Shape(
                Tool(str(s["tool"]).strip().lower()),
                tuple((float(x), float(y)) for x, y in s["points"]),
                float(s.get("radius_px") or 0),
            )
            for s in record["shapes"]
        )
        page = record.get("page_shape")
        return cls(
            shapes, str(record.get("name") or cls.name), (int(page[0]), int(page[1])) if page else None
        )


def is_typed_rectangle(text: str) -> bool:
    """Return whether text is ``"X,Y,WIDTH,HEIGHT"``, and so not the name of a file."""
    return bool(_TYPED_RECTANGLE.fullmatch(text))


def parse_region(text: str) -> Region:
    """Read a region as it is named on the command line: a saved file, or ``"X,Y,WIDTH,HEIGHT"`` in pixels."""
    if box := _TYPED_RECTANGLE.fullmatch(text):
        x, y, width, height = map(int, box.groups())
        return Region.rectangle(x, y, width, height, f"{width}×{height} at {x},{y}")
    return load_region(Path(text))


def load_region(path: str | Path) -> Region:
    """Read a region that the window saved.

    Parameters
    ----------
    path
        A JSON file.

    Returns
    -------
    Region
        With its name, and the size of the page that it was drawn on.
    """
    path = Path(path)
    try:
        if path.stat().st_size > MOST_FILE_BYTES:
            raise ValueError(f"it is larger than {MOST_FILE_BYTES // 2**20} MB")
        return Region.from_record(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not a usable region: line {error.lineno} is not valid JSON.") from error
    except KeyError as error:
        raise InputError(f"{path} is not a usable region: it lacks {error}.") from error
    except (ValueError, TypeError, IndexError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is not a usable region: {error}.") from error


def _bounds(points: tuple[Point, ...], margin_px: float, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns whose centres lie in the box around the points."""
    edges = np.array([np.min(points, axis=0) - margin_px, np.max(points, axis=0) + margin_px])
    (left, top), (right, bottom) = np.clip(np.ceil(edges - 0.5), 0, shape[::-1]).astype(int)
    return slice(top, bottom), slice(left, right)


def _paint_polygon(mask: Mask, corners: tuple[Point, ...]) -> None:
    # Exact on pixel centres, where library rasterisers round corners and include the outline.
    rows, columns = _bounds(corners, 0, mask.shape)
    width = columns.stop - columns.start
    y = np.arange(rows.start, rows.stop) + 0.5
    crossings = np.zeros((len(y), width + 1), bool)
    for (x0, y0), (x1, y1) in pairwise((*corners, corners[0])):
        crossed = np.flatnonzero((y0 <= y) != (y1 <= y))
        if crossed.size:
            x = x0 + (y[crossed] - y0) * (x1 - x0) / (y1 - y0)
            crossings[crossed, np.clip(np.ceil(x - 0.5) - columns.start, 0, width).astype(int)] ^= True
    mask[rows, columns] |= np.logical_xor.accumulate(crossings, axis=1)[:, :-1]


def _paint_segment(mask: Mask, start: Point, end: Point, radius_px: float) -> None:
    rows, columns = _bounds((start, end), radius_px + 1, mask.shape)
    y, x = np.ogrid[rows, columns]
    offset = (x + 0.5 - start[0]) + 1j * (y + 0.5 - start[1])
    step = complex(*end) - complex(*start)
    along = np.clip((offset / step).real, 0, 1) if step else 0
    mask[rows, columns] |= np.abs(offset - along * step) <= radius_px
