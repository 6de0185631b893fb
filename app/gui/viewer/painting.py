"""Drawing what stands on and around the page: regions, captions, the legend and the scale bar."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from inkprism.app.figures.figure import scale_bar
from inkprism.app.figures.overlays import LegendEntry
from inkprism.app.gui import theme
from inkprism.core.colour import Rgb
from inkprism.core.regions import Region, Shape, Tool

MARGIN_PX = 8
_TAG_HEIGHT_PX = 22
_FORMER_COLOUR = (90, 90, 90)
_BACKING = QColor(16, 16, 16, 205)


def paint_shape(painter: QPainter, shape: Shape, colour: Rgb, *, selected: bool) -> None:
    """Draw a shape with a painter that is set to page coordinates."""
    points = [QPointF(*point) for point in shape.points]
    if shape.tool is Tool.BRUSH:
        pen = QPen(QColor(*colour, 130 if selected else 80), 2 * shape.radius_px)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        path = QPainterPath()
        path.addPolygon(QPolygonF([points[0] + QPointF(1e-3, 0), *points]))  # so that a dab has a length
        painter.strokePath(path, pen)
        return
    painter.setPen(outline(QColor(*colour), 2 if selected else 1))
    painter.setBrush(QColor(*colour, 22 if selected else 0))
    if shape.tool is Tool.RECTANGLE:
        painter.drawRect(QRectF(*points).normalized())
    else:
        painter.drawPolygon(points)


def paint_former_region(painter: QPainter, region: Region) -> None:
    """Outline, in page coordinates, a region that a shown result was made in and that is gone now."""
    pen = outline(QColor(*_FORMER_COLOUR), 1)
    pen.setStyle(Qt.PenStyle.DashLine)
    for shape in region.shapes:
        if shape.tool is Tool.BRUSH:
            paint_shape(painter, shape, _FORMER_COLOUR, selected=False)
            continue
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        points = [QPointF(*point) for point in shape.points]
        painter.drawRect(
            QRectF(*points).normalized()
        ) if shape.tool is Tool.RECTANGLE else painter.drawPolygon(points)


def outline(colour: QColor, width_px: float) -> QPen:
    """Return a pen whose width does not change with the zoom."""
    pen = QPen(colour, width_px)
    pen.setCosmetic(True)
    return pen


def paint_tag(
    painter: QPainter, text: str, within: QRectF, corner: Qt.AlignmentFlag, colour: str = theme.TEXT
) -> QRectF:
    """Draw a line of text on a dark backing in a corner of a rectangle, and return where."""
    inner = within.adjusted(MARGIN_PX, MARGIN_PX, -MARGIN_PX, -MARGIN_PX)
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(inner.width()) - 14)
    box = QRectF(
        inner.left(), inner.top(), painter.fontMetrics().horizontalAdvance(text) + 14, _TAG_HEIGHT_PX
    )
    if corner & Qt.AlignmentFlag.AlignRight:
        box.moveRight(inner.right())
    if corner & Qt.AlignmentFlag.AlignBottom:
        box.moveBottom(inner.bottom())
    _paint_backing(painter, box)
    painter.setPen(QColor(colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    return box


def paint_legend(painter: QPainter, legend: Sequence[LegendEntry], within: QRectF) -> None:
    """Draw the legend along the bottom, from the right, in as many lines as it needs."""
    right, bottom = within.right() - MARGIN_PX, within.bottom() - MARGIN_PX
    for entry in reversed(legend):
        width = painter.fontMetrics().horizontalAdvance(entry.name) + 30
        if right - width < within.left() + 190:  # the scale bar's place
            right, bottom = within.right() - MARGIN_PX, bottom - _TAG_HEIGHT_PX - 2
        box = QRectF(right - width, bottom - _TAG_HEIGHT_PX, width, _TAG_HEIGHT_PX)
        _paint_backing(painter, box)
        painter.fillRect(QRectF(box.left() + 7, box.center().y() - 5, 10, 10), QColor(*entry.colour))
        painter.setPen(QColor(theme.TEXT))
        painter.drawText(box.adjusted(23, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, entry.name)
        right -= width + 2


def paint_scale_bar(painter: QPainter, zoom: float, pixel_size_mm: float | None, within: QRectF) -> None:
    """Draw a bar of a round length in the bottom left corner."""
    length_px, text = scale_bar(100 / zoom, pixel_size_mm)
    bar_px = length_px * zoom
    width = bar_px + painter.fontMetrics().horizontalAdvance(text) + 22
    box = QRectF(
        within.left() + MARGIN_PX, within.bottom() - MARGIN_PX - _TAG_HEIGHT_PX, width, _TAG_HEIGHT_PX
    )
    _paint_backing(painter, box)
    painter.fillRect(QRectF(box.left() + 7, box.center().y() - 1.5, bar_px, 3), QColor(theme.TEXT))
    painter.setPen(QColor(theme.TEXT))
    painter.drawText(box.adjusted(bar_px + 14, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)


def _paint_backing(painter: QPainter, box: QRectF) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_BACKING)
    painter.drawRoundedRect(box, 3, 3)
