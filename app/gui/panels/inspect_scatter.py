"""A scatter plot of a page's pixels, on which the examiner draws a lasso."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QMouseEvent

from inkprism.analysis.spectral.scatter import Scatter
from inkprism.app.gui.plot import LazyPlot, title_axes
from inkprism.core.regions import Point

LASSO_COLOUR = (255, 64, 129)


class ScatterPlot(LazyPlot):
    """Brighter where more pixels lie. Dragging draws a lasso; a click removes it."""

    lassoed = Signal(list)

    def __init__(self) -> None:
        super().__init__(230)
        self.scatter: Scatter | None = None
        self._corners: list[Point] = []

    def furnish(self, plot: pg.PlotWidget) -> None:
        self._image = pg.ImageItem(axisOrder="row-major")
        self._lasso = pg.PlotCurveItem(pen=pg.mkPen(LASSO_COLOUR, width=2))
        plot.addItem(self._image)
        plot.addItem(self._lasso, ignoreBounds=True)
        plot.viewport().installEventFilter(self)

    def show_scatter(self, scatter: Scatter, x_title: str, y_title: str) -> None:
        if scatter is self.scatter:
            return
        self.scatter = scatter
        title_axes(self.plot, x_title, y_title)
        crowding = np.log1p(scatter.counts) / max(np.log1p(scatter.counts.max()), 1)
        # A lone pixel must still show, since a few of them may be the added stroke.
        opacity = np.where(scatter.counts, 70 + 185 * crowding, 0)
        self._image.setImage(np.dstack([np.full_like(opacity, 255)] * 3 + [opacity]).astype(np.uint8))
        (left, right), (bottom, top) = scatter.x_range, scatter.y_range
        self._image.setRect(left, bottom, right - left, top - bottom)
        self._lasso.setData([], [])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent):
            return False
        if event.type() == QEvent.Type.MouseButtonRelease:
            self.lassoed.emit(self._corners)
            self._corners = []
        elif event.buttons():
            point = self.plot.getViewBox().mapSceneToView(self.plot.mapToScene(event.position().toPoint()))
            self._corners.append((point.x(), point.y()))
            self._lasso.setData(*np.transpose([*self._corners, self._corners[0]]))
        return True
