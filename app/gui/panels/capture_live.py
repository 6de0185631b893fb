"""The rig's picture in the viewer, and the controls of a live view. Capture and Calibrate share them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDoubleSpinBox, QLabel, QProgressBar, QSpinBox, QWidget

from inkprism.app.engine.document import Document
from inkprism.app.figures.overlays import Overlay
from inkprism.app.gui import theme
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.plot import LazyPlot
from inkprism.app.gui.widgets import Text, button, column, group, row
from inkprism.app.workflows.rig.live import LiveFrame, LiveSettings, watch
from inkprism.core.arrays import Floats
from inkprism.core.cube import Cube
from inkprism.core.progress import Progress
from inkprism.drivers.rig import Rig

_CLIPPED_COLOUR = (239, 60, 50)


class _Histogram(LazyPlot):
    def furnish(self, plot: pg.PlotWidget) -> None:
        plot.hideAxis("left")
        plot.plot(stepMode="center", fillLevel=0, brush=theme.QUIET, pen=None)

    def show_shares(self, shares: Floats) -> None:
        (bars,) = self.plot.listDataItems()
        bars.setData(np.linspace(0, 100, len(shares) + 1), np.log1p(1e4 * shares))


class LiveView(QWidget):
    """Watches as the panel's job, so that whatever the panel runs next finds the devices released.

    Parameters
    ----------
    choose_rig
        Reads the panel's settings, and returns the slow work of making the rig that they stand for.
    """

    frame_shown = Signal()

    def __init__(self, panel: Panel, choose_rig: Callable[[], Callable[[], Rig]]) -> None:
        super().__init__()
        self.document: Document | None = None
        self._panel, self._choose_rig = panel, choose_rig
        self._settings = LiveSettings()
        self._watching: object | None = None
        self._best_focus = 0.0
        self._histogram = _Histogram(96, "Level (% of clipping)")

        self.toggle = button("Live view", lambda: self.stop() if self.running else self.start())
        self.wavelength = QSpinBox(minimum=300, maximum=2500, singleStep=10, suffix=" nm")
        self.wavelength.setValue(round(self._settings.wavelength_nm))
        self.exposure = QDoubleSpinBox(maximum=2000, decimals=1, suffix=" ms")
        self.exposure.setSpecialValueText("Automatic")
        for box, name in ((self.wavelength, "Wavelength"), (self.exposure, "Exposure")):
            box.setKeyboardTracking(False)
            box.setToolTip(name)
            box.valueChanged.connect(self._follow_settings)
        self.clipping = Text(role="warning")
        self.focus = QProgressBar(textVisible=False)
        self.focus.setToolTip(
            "Sharpness, against the best seen. Turn the focus ring past the peak, then back."
        )
        self.reading = Text(role="hint")
        settings, focus = row(self.wavelength, self.exposure), row(QLabel("Focus"), self.focus)
        self._instruments = group(column(settings, self.clipping, self._histogram, focus, self.reading))
        self.setLayout(column(self.toggle, self._instruments))
        self._set_watching(None)
        # Any job's start or end means that the live view is over; `start` says otherwise afterwards.
        panel.worker.busy_changed.connect(lambda: self._set_watching(None))
        panel.workspace.closed.connect(self._forget)

    @property
    def running(self) -> bool:
        return self._watching is not None

    def start(self) -> None:
        """Start watching, or start again with the rig as it is now chosen."""
        make_rig, settings, watching = self._choose_rig(), self._settings, object()

        def work(progress: Progress) -> None:
            post = self._panel.worker.post
            watch(make_rig(), settings, lambda frame: post(partial(self._show, watching, frame)), progress)

        self._panel.run("Starting the live view", self._panel.session.rig.using(work))
        self._set_watching(watching)

    def stop(self) -> None:
        """Release the devices. The last frame stays in view."""
        if self.running:
            self._panel.worker.abandon()

    def show_cube(self, cube: Cube) -> Document:
        """Show the last band of a cube from the rig, in place of the one before."""
        if self.document is None:
            self.document = self._panel.workspace.add(cube)
        renamed = self.document.cube.name != cube.name
        self.document.replace_cube(cube)
        if renamed:
            self.document.set_overlay(None)
            self._panel.workspace.documents_changed.emit()
        return self.document

    def close_document(self) -> None:
        """Take the rig's picture away."""
        document, self.document = self.document, None
        if document:
            self._panel.workspace.close(document)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # another task may want the devices
            self.stop()

    def _set_watching(self, watching: object | None) -> None:
        self._watching, self._best_focus = watching, 0.0
        self.toggle.setText("Stop the live view" if watching else "Live view")
        self._instruments.setVisible(self.running)
        if watching:
            if self.document:
                self._panel.workspace.activate(self.document)
            self._panel.refresh()

    def _follow_settings(self) -> None:
        self._settings.wavelength_nm = self.wavelength.value()
        self._settings.exposure_s = self.exposure.value() / 1000 or None

    def _show(self, watching: object, frame: LiveFrame) -> None:
        if watching is not self._watching:
            return
        document = self.show_cube(frame.cube)
        if frame.clipped is None:
            document.set_overlay(None)
            self.clipping.setText("")
        else:
            document.set_overlay(Overlay.of_mask(frame.clipped, "Clipped", _CLIPPED_COLOUR))
            share = np.count_nonzero(frame.clipped) / frame.clipped.size
            self.clipping.setText(f"{share:.1%} of the view is clipped. Shorten the exposure.")
        self._best_focus = max(self._best_focus, frame.focus, 1e-6)
        self.focus.setValue(round(100 * frame.focus / self._best_focus))
        self.reading.setText(
            f"{frame.cube.band_name(0)}, {1000 * frame.exposure_s:.1f} ms. "
            f"Sharpness {100 * frame.focus:.1f}, best {100 * self._best_focus:.1f}."
        )
        self._histogram.show_shares(frame.histogram)
        self.frame_shown.emit()

    def _forget(self, document: Document) -> None:
        if document is self.document:
            self.document = None
            if self.running:
                self.stop()
