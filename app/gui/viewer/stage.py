"""The page on the screen, with zoom and pan, alone or beside a second view."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent, QTransform
from PySide6.QtWidgets import QWidget

from inkprism.app.figures.overlays import Overlay
from inkprism.app.figures.pictures import SIMULATED_NOTICE
from inkprism.app.gui import theme
from inkprism.app.gui.viewer.painting import outline, paint_legend, paint_scale_bar, paint_tag
from inkprism.app.gui.viewer.pyramid import Pyramid, Rendering
from inkprism.app.gui.workspace import Comparing
from inkprism.core.display import Levels

_CORNER = Qt.AlignmentFlag
_BLINK_MS = 500
_FIT_MARGIN_PX = (10, 36)
_MOST_ZOOM = 64.0


@dataclass
class Layer:
    """One document's picture, as it is to be drawn."""

    rendering: Rendering
    levels: Levels | None = None
    overlay: tuple[Overlay, Pyramid] | None = None


class Stage(QWidget):
    """Draws the current layer and a pinned one through the same zoom and pan."""

    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 200)
        self.layer: Layer | None = None
        self.pinned: Layer | None = None
        self.comparing = Comparing.OFF
        self.opacity = 0.85
        self.wipe = 0.5
        self.page_shape = (1, 1)
        self.zoom = 1.0  # widget pixels to a page pixel
        self.centre = QPointF()
        self._fitted = True
        self._blinked = False
        self._blinker = QTimer(self, interval=_BLINK_MS)
        self._blinker.timeout.connect(self._blink)

    def compare(self, comparing: Comparing) -> None:
        if comparing is not self.comparing:
            self.comparing, self._blinked = comparing, False
            self._blinker.start() if comparing is Comparing.BLINK else self._blinker.stop()
            if self._fitted:
                self.fit()

    def wipe_at(self, column: float) -> None:
        """Move the wipe's divider to a column of the page, if that is well in view."""
        share = self.to_widget(column, 0).x() / self.width()
        self.wipe = share if 0.1 < share < 0.9 else 0.5
        self.update()

    def set_page(self, page_shape: tuple[int, int]) -> None:
        """Take a page's size. Zoom and pan stay if it is the same, so that like pages can be compared."""
        if page_shape != self.page_shape:
            self.page_shape = page_shape
            self.fit()

    def fit(self) -> None:
        """Show the whole page."""
        rows, columns = self.page_shape
        self.centre = QPointF(columns / 2, rows / 2)
        self.zoom, self._fitted = self._fitting_zoom(), True
        self.zoomed.emit()
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Zoom, keeping still the page point under a widget point."""
        fixed = self.centre if about is None else self.to_page(about)
        zoom = min(max(self.zoom * factor, min(self._fitting_zoom(), 1) / 2), _MOST_ZOOM)
        self.centre = fixed + (self.centre - fixed) * (self.zoom / zoom)
        self.zoom = zoom
        self.pan_by(QPointF())
        self.zoomed.emit()

    def pan_by(self, shift: QPointF) -> None:
        """Move the page by widget pixels, but never out of sight."""
        centre = self.centre - shift / self.zoom
        rows, columns = self.page_shape
        self.centre = QPointF(min(max(centre.x(), 0), columns), min(max(centre.y(), 0), rows))
        self._fitted = False
        self.update()

    def to_page(self, position: QPointF) -> QPointF:
        """Return the page point under a widget point."""
        return self.transform(self._pane_at(position)).inverted()[0].map(position)

    def to_widget(self, x: float, y: float) -> QPointF:
        """Return where a page point is drawn in the current document's pane."""
        return self.transform(self.panes()[-1]).map(QPointF(x, y))

    def panes(self) -> list[QRectF]:
        """Return the pinned view's pane if it has its own, then the current document's."""
        if self.comparing is not Comparing.SIDE_BY_SIDE:
            return [QRectF(self.rect())]
        width = self.width() // 2 - 1
        return [QRectF(left, 0, width, self.height()) for left in (0, self.width() - width)]

    def transform(self, pane: QRectF) -> QTransform:
        """Return the mapping from the page to a pane."""
        origin = pane.center() - self.centre * self.zoom
        ratio = self.devicePixelRatioF()
        x, y = (round(edge * ratio) / ratio for edge in (origin.x(), origin.y()))
        return QTransform(self.zoom, 0, 0, self.zoom, x, y)

    def paint_marks(self, painter: QPainter, pane: QRectF) -> None:
        """Draw on top of the current document's page."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.CANVAS))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            first, last = self.panes()[0], self.panes()[-1]
            if self.comparing is Comparing.OFF or (self.comparing is Comparing.BLINK and not self._blinked):
                self._paint_layer(painter, self.layer, last, last)
            elif self.comparing is Comparing.BLINK:
                self._paint_layer(painter, self.pinned, first, first)
            else:
                divide = round(self.width() * (self.wipe if self.comparing is Comparing.WIPE else 0.5))
                left, right = QRectF(first), QRectF(last)
                left.setRight(divide)
                right.setLeft(divide)
                self._paint_layer(painter, self.pinned, first, left)
                self._paint_layer(painter, self.layer, last, right)
                self._paint_divider(painter, divide)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitted:
            self.fit()

    def _paint_layer(self, painter: QPainter, layer: Layer | None, pane: QRectF, visible: QRectF) -> None:
        if layer is None:
            return
        cube = layer.rendering.cube
        painter.setClipRect(visible)
        self._paint_pixels(painter, layer, pane, visible)
        caption = layer.rendering.view.caption(cube)
        if layer is self.layer:
            self.paint_marks(painter, pane)
        else:
            caption = f"Pinned: {caption}"
        if self.pinned and self.layer and self.pinned.rendering.cube is not self.layer.rendering.cube:
            caption += f" · {cube.name}"
        room = QRectF(visible)
        warnings = [SIMULATED_NOTICE] * cube.simulated + ["Incomplete capture"] * (not cube.complete)
        if warnings:
            tag = paint_tag(painter, " · ".join(warnings), visible, _CORNER.AlignRight, theme.WARNING)
            room.setRight(tag.left())
        paint_tag(painter, caption, room, _CORNER.AlignLeft)
        paint_scale_bar(painter, self.zoom, cube.pixel_size_mm, visible)
        if layer.overlay and self.opacity:
            paint_legend(painter, layer.overlay[0].legend, visible)
        painter.setClipping(False)

    def _paint_pixels(self, painter: QPainter, layer: Layer, pane: QRectF, visible: QRectF) -> None:
        ratio = self.devicePixelRatioF()
        to_device = self.transform(pane) * QTransform.fromScale(ratio, ratio)
        rows, columns = layer.rendering.cube.page_shape
        page = to_device.mapRect(QRectF(0, 0, columns, rows))
        area: QRect = page.intersected(QTransform.fromScale(ratio, ratio).mapRect(visible)).toRect()
        if area.isEmpty():
            return
        corner = to_device.inverted()[0].map(QPointF(area.topLeft()))
        where = (corner.x(), corner.y(), self.zoom * ratio, (area.width(), area.height()))
        pixels = layer.rendering.plane.to_bytes(layer.levels, layer.rendering.pyramid.sample(*where))
        drawings = [
            (
                pixels,
                QImage.Format.Format_RGB888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8,
                1.0,
            )
        ]
        if layer.overlay and self.opacity:
            colours = layer.overlay[1].sample(*where)
            drawings.append((colours, QImage.Format.Format_RGBA8888_Premultiplied, self.opacity))
        for array, layout, opacity in drawings:
            image = QImage(array.data, area.width(), area.height(), array.strides[0], layout)
            image.setDevicePixelRatio(ratio)
            painter.setOpacity(opacity)
            painter.drawImage(QPointF(area.topLeft()) / ratio, image)
        painter.setOpacity(1)

    def _paint_divider(self, painter: QPainter, x: float) -> None:
        is_wipe = self.comparing is Comparing.WIPE
        painter.setPen(outline(QColor(theme.ACCENT if is_wipe else theme.WELL), 2))
        painter.drawLine(QPointF(x, 0), QPointF(x, self.height()))
        if is_wipe:
            painter.setBrush(QColor(theme.WELL))
            painter.drawEllipse(QPointF(x, self.height() / 2), 8, 8)

    def _pane_at(self, position: QPointF) -> QRectF:
        return self.panes()[0 if position.x() < self.width() / 2 else -1]

    def _fitting_zoom(self) -> float:
        pane = self.panes()[-1]
        room = (pane.height() - 2 * _FIT_MARGIN_PX[1], pane.width() - 2 * _FIT_MARGIN_PX[0])
        fitting = min(max(have, 1) / need for have, need in zip(room, self.page_shape, strict=True))
        return min(fitting, math.sqrt(_MOST_ZOOM))

    def _blink(self) -> None:
        self._blinked = not self._blinked
        self.update()
