"""The histogram, whose two handles set black and white."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from inkprism.app.gui import theme
from inkprism.app.gui.viewer.painting import outline
from inkprism.core.display import Levels, Plane

_BINS = 96
_MOST_SAMPLES = 30_000
_INSET_PX = 6
_LABELS_PX = 18


class Histogram(QWidget):
    """Shows how a picture's values are spread. Heights are logarithmic, or paper would hide the ink."""

    levels_dragged = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(150, 60)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setToolTip("Drag the handles to set black and white")
        self.levels: Levels = (0, 1)
        self._span: Levels = (0, 1)
        self._heights = np.zeros(0)
        self._dragged: int | None = None

    def show_plane(self, plane: Plane | None, levels: Levels | None) -> None:
        self._heights = np.zeros(0)
        if plane is not None:
            self.levels = levels or plane.levels
            if self._dragged is None:
                low, high = min(*self.levels, plane.levels[0], 0), max(*self.levels, plane.levels[1])
                self._span = (low - 0.03 * (high - low), high + 0.15 * (high - low))
            sample = plane.sample[:: len(plane.sample) // _MOST_SAMPLES + 1].astype(float)
            heights = np.log1p(np.histogram(sample, _BINS, self._span)[0])
            self._heights = heights / max(heights.max(), 1)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        plot = QRectF(self.rect()).adjusted(_INSET_PX, 4, -_INSET_PX, -_LABELS_PX)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.WELL))
            if not self._heights.size:
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            xs = np.linspace(plot.left(), plot.right(), _BINS)
            tops = [
                QPointF(x, plot.bottom() - h * plot.height()) for x, h in zip(xs, self._heights, strict=True)
            ]
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor("#6a6a6a"))
            painter.drawPolygon([plot.bottomLeft(), *tops, plot.bottomRight()])
            labels = QRectF(plot.left(), plot.bottom() + 2, plot.width(), _LABELS_PX - 2)
            sides = (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
            for level, fill, side in zip(self.levels, ("black", "white"), sides, strict=True):
                x = self._x_of(level)
                painter.setPen(outline(QColor(theme.ACCENT), 1.5))
                painter.setBrush(QColor(fill))
                painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()))
                painter.drawEllipse(QPointF(x, plot.center().y()), 4.5, 4.5)
                painter.setPen(QColor(theme.QUIET))
                painter.drawText(labels, side, f"{level:.0f}" if abs(level) >= 100 else f"{level:.3g}")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._heights.size:
            self._dragged = int(np.argmin([abs(self._x_of(v) - event.position().x()) for v in self.levels]))
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged is None:
            return
        value = float(np.interp(event.position().x(), (_INSET_PX, self.width() - _INSET_PX), self._span))
        gap = (self._span[1] - self._span[0]) / 200
        black, white = self.levels
        moved = (black, max(value, black + gap)) if self._dragged else (min(value, white - gap), white)
        self.levels_dragged.emit(moved)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged = None

    def _x_of(self, value: float) -> float:
        return float(np.interp(value, self._span, (_INSET_PX, self.width() - _INSET_PX)))
