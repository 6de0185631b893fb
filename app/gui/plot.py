"""Plots in the window's colours."""

import html
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QWidget

from inkprism.app.figures.chart import Chart
from inkprism.app.figures.overlays import Curve
from inkprism.app.gui import theme
from inkprism.app.gui.widgets import column


class LazyPlot(QWidget):
    """Room for a plot, which is built when first needed, to keep the window's launch quick."""

    def __init__(self, height_px: int, x_title: str = "", y_title: str = "") -> None:
        super().__init__()
        self._titles, self._column = (x_title, y_title), column()
        self.setLayout(self._column)
        self.setFixedHeight(height_px)

    @cached_property
    def plot(self) -> pg.PlotWidget:
        plot = make_plot(*self._titles)
        self._column.addWidget(plot)
        self.furnish(plot)
        return plot

    def furnish(self, plot: pg.PlotWidget) -> None:
        """Add what the plot always holds."""


class ChartView(LazyPlot):
    """A small plot with a legend, hidden while it has no chart."""

    def __init__(self, height_px: int = 230) -> None:
        super().__init__(height_px)
        self._chart: Chart | None = None

    def furnish(self, plot: pg.PlotWidget) -> None:
        self._legend = pg.LegendItem(
            labelTextColor=theme.QUIET, labelTextSize="8pt", verSpacing=-6, frame=False
        )
        plot.getPlotItem().layout.addItem(self._legend, 4, 1)

    def show_chart(self, chart: Chart | None) -> None:
        self.setVisible(chart is not None)
        if chart is None or chart is self._chart:
            return
        self._chart = chart
        self.plot.clear()
        self._legend.clear()
        title_axes(self.plot, chart.x_title, chart.y_title)
        for curve in chart.curves:
            add_curve(self.plot, chart.x, curve)
            self._legend.addItem(
                pg.PlotCurveItem(pen=pg.mkPen(curve.colour, width=2)), html.escape(curve.name)
            )


def make_plot(x_title: str = "", y_title: str = "") -> pg.PlotWidget:
    """Return an empty plot that scales itself, with no menu or buttons."""
    plot = pg.PlotWidget(background=theme.WELL, enableMenu=False)
    plot.setAntialiasing(True)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.getPlotItem().layout.setContentsMargins(4, 8, 10, 2)
    font = QFont("Inter")
    font.setPixelSize(11)
    for side in ("left", "bottom"):
        axis = plot.getAxis(side)
        axis.setPen(theme.LINE)
        axis.setTextPen(theme.QUIET)
        axis.setStyle(tickFont=font, maxTickLevel=1)
        axis.enableAutoSIPrefix(False)
    title_axes(plot, x_title, y_title)
    return plot


def title_axes(plot: pg.PlotWidget, x_title: str, y_title: str) -> None:
    """Name a plot's axes."""
    for side, title in (("bottom", x_title), ("left", y_title)):
        plot.setLabel(side, html.escape(title), **{"color": theme.QUIET, "font-size": "11px"})


def add_curve(plot: pg.PlotWidget, x: Sequence[float], curve: Curve) -> None:
    """Plot a mean, with its spread as a pale band. Gaps are left where there is no data."""
    xs, known = np.asarray(x, float), np.isfinite(curve.mean)
    if not known.any():
        return
    if curve.spread is not None:
        spread = np.nan_to_num(curve.spread[known])
        low, high = (
            pg.PlotCurveItem(xs[known], curve.mean[known] + side * spread, pen=None) for side in (-1, 1)
        )
        for item in (low, high, pg.FillBetweenItem(low, high, brush=(*curve.colour, 45))):
            plot.addItem(item)
    if len(xs) < 12:
        plot.addItem(pg.ScatterPlotItem(xs[known], curve.mean[known], size=6, pen=None, brush=curve.colour))
    pen = pg.mkPen(curve.colour, width=2 * plot.devicePixelRatioF())  # it counts in device pixels
    plot.addItem(pg.PlotCurveItem(xs, curve.mean, pen=pen, connect="finite", antialias=True))
