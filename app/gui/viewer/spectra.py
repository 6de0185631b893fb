"""The plot under the page: the pixel at the pointer, each region, and each ink."""

import html
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QWidget

from inkprism.app.figures.overlays import Curve
from inkprism.app.figures.views import BandView, band_axis, spectrum_under, value_title
from inkprism.app.gui import theme
from inkprism.app.gui.jobs import Worker, unless_cancelled
from inkprism.app.gui.plot import add_curve, make_plot, title_axes
from inkprism.app.gui.widgets import column
from inkprism.app.gui.workspace import Workspace
from inkprism.core.arrays import Floats
from inkprism.core.colour import Rgb
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress
from inkprism.core.regions import Region

_POINTER_COLOUR = (235, 235, 235)


class Spectra(QWidget):
    """Keeps the plot in step with the current document."""

    readout_changed = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.plot = make_plot()
        self.curves: tuple[Curve, ...] = ()
        self.pointer_curve = pg.PlotCurveItem(
            pen=pg.mkPen(_POINTER_COLOUR, width=1), connect="finite", antialias=True
        )
        self._marker = pg.InfiniteLine(pen=pg.mkPen(theme.QUIET, style=Qt.PenStyle.DotLine))
        self._legend = QLabel()
        self._legend.setStyleSheet(f"background: {theme.WELL}; padding: 4px 0 0 52px; font-size: 11px")
        self._legend.setMinimumWidth(1)
        self.setLayout(column(self._legend, self.plot, spacing=0))
        self._cube: Cube | None = None
        self._measured: dict[Region, tuple[Floats, Floats]] = {}
        self._pixel: tuple[int, int] | None = None
        self._probed: tuple[tuple[int, int], Floats] | None = None
        self._prober, self._measurer = Worker(self), Worker(self)
        self._drawn: object = self
        workspace.appearance_changed.connect(self._refresh)
        workspace.regions_changed.connect(self._measure_regions)
        self._refresh()

    def probe(self, pixel: tuple[int, int] | None) -> None:
        """Plot the spectrum at a (row, column), or with None remove it."""
        self._pixel = pixel
        cube = self._cube
        if pixel is None or cube is None or pixel[0] >= cube.rows or pixel[1] >= cube.columns:
            self._prober.abandon()
            self._show_probe(None)
        elif (
            not self._prober.busy
        ):  # else it catches up when it is done, so that a moving pointer still plots
            self._prober.start(
                lambda _: (pixel, cube.spectrum(*pixel)), self._probe_done, self.workspace.report
            )

    def _probe_done(self, probed: tuple[tuple[int, int], Floats]) -> None:
        self._show_probe(probed)
        if probed[0] != self._pixel:
            self.probe(self._pixel)

    def _show_probe(self, probed: tuple[tuple[int, int], Floats] | None) -> None:
        self._probed = probed
        document = self.workspace.current
        self.pointer_curve.setVisible(probed is not None and bool(np.isfinite(probed[1]).any()))
        if probed is None or document is None:
            self.readout_changed.emit("")
            return
        (row, column_), spectrum = probed
        cube, value = document.cube, spectrum[document.band]
        if np.isfinite(spectrum).any():
            self.pointer_curve.setData(np.asarray(band_axis(cube)[1], float), spectrum)
        reading = f"{value_title(cube).lower()} {value:.4g}" if np.isfinite(value) else "clipped or no data"
        self.readout_changed.emit(f"x {column_}, y {row} · {cube.band_name(document.band)}: {reading}")

    def _measure_regions(self) -> None:
        document = self.workspace.current
        regions = document.regions if document else ()
        self._measured = {region: self._measured[region] for region in regions if region in self._measured}
        wanted = [region for region in regions if region not in self._measured]
        if document and wanted:
            work = partial(_measure, document.cube, wanted)
            self._measurer.start(work, self._keep_measured, unless_cancelled(self.workspace.report))
        self._refresh()

    def _keep_measured(self, measured: dict[Region, tuple[Floats, Floats]]) -> None:
        self._measured |= measured
        self._refresh()

    def _refresh(self) -> None:
        document = self.workspace.current
        cube = document.cube if document else None
        if cube is not self._cube:
            self._cube, self._measured, self._probed = cube, {}, None
            self._measurer.abandon()
            self._prober.abandon()
            self.probe(self._pixel)
        state = document and (cube, document.curves, document.regions, tuple(self._measured))
        if state != self._drawn:
            self._drawn = state
            self._draw()
        self._marker.setVisible(document is not None and isinstance(document.view, BandView))
        if document:
            self._marker.setValue(band_axis(document.cube)[1][document.band])
        self._show_probe(self._probed)

    def _draw(self) -> None:
        self.plot.clear()
        self.curves = ()
        document = self.workspace.current
        if document is None:
            self._legend.setText("")
            return
        cube = document.cube
        self.curves = document.curves + tuple(
            Curve(region.name, document.region_colour(index), *self._measured[region])
            for index, region in enumerate(document.regions)
            if region in self._measured
        )
        x_title, x = band_axis(cube)
        has_channels = cube.kind is Kind.PICTURE and not cube.wavelengths_nm
        ticks = [[(place, cube.band_name(band)) for band, place in enumerate(x)]] if has_channels else None
        self.plot.getAxis("bottom").setTicks(ticks)
        title_axes(self.plot, "Channel" if has_channels else x_title, value_title(cube))
        for curve in self.curves:
            add_curve(self.plot, x, curve)
        self.plot.addItem(self.pointer_curve)
        self.plot.addItem(self._marker, ignoreBounds=True)
        around = 0 if len(x) > 1 else 0.1 * x[0]
        self.plot.setXRange(x[0] - around, x[-1] + around, padding=0.1 if has_channels else 0.01)
        if cube.kind is Kind.COUNTS:
            self.plot.enableAutoRange(axis="y")
        else:  # a still axis, so that spectra can be compared as the pointer moves
            peaks = [float(np.nan_to_num(curve.mean).max()) for curve in self.curves]
            self.plot.setYRange(0, max([1.0, *peaks]), padding=0.04)
        keys = [_key("Pointer", _POINTER_COLOUR), *(_key(curve.name, curve.colour) for curve in self.curves)]
        self._legend.setText("&emsp;".join(keys))


def _key(name: str, colour: Rgb) -> str:
    return f"<span style='color:rgb{colour}'>●</span>&nbsp;{html.escape(name)}"


def _measure(cube: Cube, regions: list[Region], progress: Progress) -> dict[Region, tuple[Floats, Floats]]:
    measured = {}
    for region in regions:
        try:
            mask = region.mask(cube.page_shape)
        except InputError:
            continue  # too thin to hold a pixel, so there is nothing to plot
        measured[region] = spectrum_under(cube, mask, progress)
    return measured
