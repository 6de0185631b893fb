"""The stage with a pointer: panning, drawing regions and measuring."""

import math

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QWheelEvent

from inkprism.app.gui import theme
from inkprism.app.gui.viewer.band_slider import WHEEL_NOTCH
from inkprism.app.gui.viewer.painting import outline, paint_former_region, paint_shape, paint_tag
from inkprism.app.gui.viewer.stage import Stage
from inkprism.app.gui.viewer.tools import PAN, RULER, Sketch
from inkprism.app.gui.workspace import Comparing, Workspace
from inkprism.core.regions import Point, Shape, Tool

_ZOOM_A_NOTCH = 1.25
_GRIP_PX = 10
_SHIFT = Qt.KeyboardModifier.ShiftModifier


class Canvas(Stage):
    """Where the examiner points at the document."""

    hovered = Signal(object)  # the (row, column) under the pointer, or None
    wheeled = Signal(int)  # with Shift held, to change the band

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Document")
        self.workspace = workspace
        self.sketch = Sketch()
        self._panning_from: QPointF | None = None
        self._wiping = False
        workspace.regions_changed.connect(self.update)
        workspace.current_changed.connect(self._drop_sketch)
        self.choose_tool(PAN)

    def choose_tool(self, tool: str) -> None:
        self.sketch.tool = tool
        self.setCursor(Qt.CursorShape.ArrowCursor if tool == PAN else Qt.CursorShape.CrossCursor)
        self._drop_sketch()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self.comparing is Comparing.WIPE and abs(position.x() - self.wipe * self.width()) < _GRIP_PX:
            self._wiping = True
        elif self.sketch.tool == PAN or event.button() != Qt.MouseButton.LeftButton:
            self._panning_from = position
        elif self._is_on_current_document(position):
            self._keep(self.sketch.press(self._point(position), self.zoom), event)
        self._hover(position)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self._wiping:
            self.wipe = min(max(position.x() / self.width(), 0.02), 0.98)
        elif self._panning_from is not None:
            self.pan_by(position - self._panning_from)
            self._panning_from = position
        elif event.buttons():
            self.sketch.drag(self._point(position))
        self._hover(position)
        if self._wiping or self.sketch.points or self.sketch.tool == Tool.BRUSH:
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is None and not self._wiping:
            self.sketch.drag(self._point(event.position()))
            self._keep(self.sketch.release(self.zoom), event)
        self._panning_from, self._wiping = None, False

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.sketch.tool == PAN:
            self.fit()
        elif self.sketch.tool == Tool.POLYGON:
            self.sketch.press(self._point(event.position()), self.zoom)
            self._keep(self.sketch.close_polygon(), event)
        else:
            self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta().y() or event.angleDelta().x()  # some systems turn Shift sideways
        if event.modifiers() & _SHIFT:
            self.wheeled.emit(turn)
        else:
            self.zoom_by(_ZOOM_A_NOTCH ** (turn / WHEEL_NOTCH), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            if not self.sketch.points and self.workspace.current:
                self.workspace.current.select(None)
            self._drop_sketch()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._keep(self.sketch.close_polygon(), event)
        else:
            super().keyPressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.sketch.pointer = None
        self.hovered.emit(None)
        self.update()

    def paint_marks(self, painter: QPainter, pane: QRectF) -> None:
        document = self.workspace.current
        if document is None:
            return
        to_pane = self.transform(pane)
        painter.setTransform(to_pane)
        for region in document.former_regions:
            paint_former_region(painter, region)
        for index, region in enumerate(document.regions):
            for shape in region.shapes:
                paint_shape(
                    painter, shape, document.region_colour(index), selected=index == document.selected
                )
        if sketched := self.sketch.shape:
            owner = document.selected if self._extends(sketched) else None
            colour = document.region_colour(len(document.regions) if owner is None else owner)
            paint_shape(painter, sketched, colour, selected=True)
        painter.setPen(outline(QColor(theme.ACCENT), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self.sketch.tool == Tool.BRUSH and self.sketch.pointer:
            radius_px = self.sketch.brush_radius_px
            painter.drawEllipse(QPointF(*self.sketch.pointer), radius_px, radius_px)
        painter.resetTransform()
        if self.sketch.tool == RULER and self.sketch.points:
            start, end = (to_pane.map(QPointF(*point)) for point in self.sketch.points)
            painter.drawLine(start, end)
            for point in (start, end):
                painter.drawEllipse(point, 3, 3)
            text = self.sketch.measurement(document.cube.pixel_size_mm)
            beside = QRectF(min(end.x(), pane.right() - 160), end.y(), 170, 40)
            paint_tag(painter, text, beside, Qt.AlignmentFlag.AlignLeft)

    def _point(self, position: QPointF) -> Point:
        # The pointer stands for the middle of the screen pixel that it is on.
        point = self.to_page(position + QPointF(0.5, 0.5) / self.devicePixelRatioF())
        return round(point.x(), 3), round(point.y(), 3)

    def _is_on_current_document(self, position: QPointF) -> bool:
        pin = self.workspace.pin
        if pin is None or pin.document is self.workspace.current or self.comparing is Comparing.BLINK:
            return self.layer is not None
        return position.x() >= self.width() * (self.wipe if self.comparing is Comparing.WIPE else 0.5)

    def _hover(self, position: QPointF) -> None:
        self.sketch.pointer = x, y = self._point(position)
        rows, columns = self.page_shape
        is_inside = self._is_on_current_document(position) and 0 <= x < columns and 0 <= y < rows
        self.hovered.emit((math.floor(y), math.floor(x)) if is_inside else None)

    def _extends(self, shape: Shape) -> bool:
        """Brush strokes gather in one region, as an entry takes many."""
        region = self.workspace.current.selected_region if self.workspace.current else None
        return region is not None and shape.tool is Tool.BRUSH and region.shapes[-1].tool is Tool.BRUSH

    def _keep(self, shape: Shape | None, event: QMouseEvent | QKeyEvent) -> None:
        if shape and self.workspace.current and shape.touches(self.page_shape):
            self.workspace.current.draw(
                shape, extend=self._extends(shape) or bool(event.modifiers() & _SHIFT)
            )
        self.update()

    def _drop_sketch(self) -> None:
        self.sketch.points = []
        self.update()
