"""Turning the pointer's movements into shapes and measurements."""

import math
from dataclasses import dataclass, field

from inkprism.core.regions import Point, Shape, Tool

PAN = "pan"
RULER = "ruler"
_NEAR_SCREEN_PX = 6


@dataclass
class Sketch:
    """What is being drawn with the chosen tool. Points are on the page; each step may finish a shape."""

    tool: str = PAN
    brush_radius_px: float = 3.0
    points: list[Point] = field(default_factory=list)
    pointer: Point | None = None

    def press(self, point: Point, zoom: float) -> Shape | None:
        if self.tool != Tool.POLYGON:
            self.points = [point, point]
        elif self.points and self._near(point, self.points[0], zoom):
            return self.close_polygon()
        elif not self.points or not self._near(point, self.points[-1], zoom):
            self.points.append(point)
        return None

    def drag(self, point: Point) -> None:
        if not self.points or self.tool == Tool.POLYGON:
            return
        if self.tool != Tool.BRUSH:
            self.points[-1] = point
        elif math.dist(point, self.points[-1]) >= self.brush_radius_px / 4:
            self.points.append(point)

    def release(self, zoom: float) -> Shape | None:
        if self.tool not in (Tool.RECTANGLE, Tool.BRUSH) or not self.points:
            return None
        shape = self.shape
        is_slip = self.tool == Tool.RECTANGLE and self._near(self.points[0], self.points[1], zoom)
        self.points = []
        return None if is_slip else shape

    def close_polygon(self) -> Shape | None:
        if self.tool != Tool.POLYGON or len(self.points) < 3:
            return None
        corners, self.points = tuple(self.points), []
        return Shape(Tool.POLYGON, corners)

    @property
    def shape(self) -> Shape | None:
        """The shape as it stands."""
        if not self.points or self.tool in (PAN, RULER):
            return None
        if self.tool == Tool.BRUSH:
            return Shape(Tool.BRUSH, tuple(self.points), self.brush_radius_px)
        if self.tool == Tool.POLYGON:
            loose_end = self.pointer or self.points[-1]
            return Shape(Tool.POLYGON, (*self.points, loose_end, loose_end))
        # Whole pixels, so that the outline shows just what is inside: every pixel that was dragged over.
        xs, ys = zip(*self.points, strict=True)
        corners = (
            (math.floor(min(xs)), math.floor(min(ys))),
            (math.floor(max(xs)) + 1, math.floor(max(ys)) + 1),
        )
        return Shape(Tool.RECTANGLE, corners)

    def measurement(self, pixel_size_mm: float | None) -> str:
        """Return the ruler's length, in millimetres where the scale is known."""
        length_px = math.dist(*self.points)
        return f"{length_px * pixel_size_mm:.2f} mm" if pixel_size_mm else f"{length_px:.1f} px (no scale)"

    @staticmethod
    def _near(one: Point, other: Point, zoom: float) -> bool:
        return math.dist(one, other) * zoom < _NEAR_SCREEN_PX
