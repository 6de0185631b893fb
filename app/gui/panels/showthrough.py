"""The Show-through task: each side of a sheet without the other."""

from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QSlider

from inkprism.analysis.showthrough.results import Outcome
from inkprism.app.engine.document import Document
from inkprism.app.engine.filing import keep_result
from inkprism.app.figures.views import PictureView
from inkprism.app.gui import theme
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.plot import LazyPlot
from inkprism.app.gui.request_form import RequestForm
from inkprism.app.gui.widgets import Choice, Text, button, column, form, group, row
from inkprism.app.gui.workspace import Comparing, Pin
from inkprism.app.workflows.separate.examination import SEPARATE
from inkprism.app.workflows.separate.result import MOST_STRENGTH, SeparationResult
from inkprism.core.arrays import Bytes
from inkprism.core.colour import ink_colour
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress

_WIPED, _LINKED, _REMOVED = "Before and after", "Both sides, linked", "What was removed"
_VIEWS = (_WIPED, _LINKED, "Cleaned", _REMOVED)
_READY = "Open both sides, as scanned, and choose the back. A spectral cube can do without its back."


class _DeliberateSlider(QSlider):
    """Scrolling the panel past it must not revise a filed result."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ShowThroughPanel(Panel):
    """Previews a separation at any strength."""

    title = "Show-through"
    order = 60
    operations = (SEPARATE.name,)

    def build(self) -> None:
        self._plotted: object = None
        self.hint = Text(_READY, "hint")
        self.form = RequestForm(self.workspace, SEPARATE, omit=["strength"])
        self.back = self.form.fields["back"]
        self.separate_button = button("Separate", self.separate, primary=True)
        self.example_button = button("Try a simulated thin cheque", self._example)
        self.view = Choice((name, None) for name in _VIEWS)
        self.strength = _DeliberateSlider(Qt.Orientation.Horizontal)
        self.strength.setMaximum(round(100 * MOST_STRENGTH))
        self.strength.setValue(100)
        self.flagged = QCheckBox("Flag crossings, and parts with nothing behind")
        self.strength.valueChanged.connect(self._set_strength)
        self.view.currentIndexChanged.connect(self._show)
        self.flagged.toggled.connect(self._show)
        self.workspace.current_changed.connect(self._follow_side)
        self.open_button = button("Open the cleaned sides", self._open)
        self.export_button = button("Export…", lambda: self.export(self.result, "separated"))
        self._scatter = LazyPlot(190, "Darkness of the front", "Of the back")
        key = Text("Each dot is a place on the sheet: grey before, blue after.", "hint")
        self._scatter_box = group(column(key, self._scatter))
        controls = form(("Show", self.view), ("Strength", self.strength))
        self._found = group(
            column(controls, self.flagged, row(self.open_button, self.export_button), self._scatter_box)
        )
        self.paired = QCheckBox("Regions are control points")
        self.paired.setToolTip("Draw small regions on the same features of both sides, in the same order")
        self.form.expert.form.addRow(self.paired)
        parts = (
            self.hint,
            self.form.usual,
            self.separate_button,
            self.example_button,
            self._found,
            self.form.expert,
        )
        for widget in parts:
            self.body.addWidget(widget)

    def refresh(self) -> None:
        result: SeparationResult | None = self.result
        self.finding.setText(result.finding if result else "")
        self.hint.setVisible(result is None)
        self.example_button.setVisible(result is None and self.offers_examples)
        self.separate_button.setEnabled(self.document is not None and not self.busy)
        for part in (self.example_button, self._found):
            part.setEnabled(not self.busy)
        self._found.setVisible(bool(result and result.verdict is Outcome.SEPARATED))
        if result is None:
            self._plotted = None
        if result:
            with QSignalBlocker(self.strength):
                self.strength.setValue(round(100 * result.request.strength))
            self.strength.setEnabled(result.is_adjustable)
            self._show_scatter(result)

    def separate(self) -> None:
        """Separate the current document from the chosen back."""
        self.examine(SEPARATE, self._values)

    def show_result(self, result: SeparationResult) -> None:
        if self.result is result:
            self._follow_side()

    def _values(self) -> dict[str, Any]:
        values, front, back = self.form.values(), self.document, self.back.chosen
        if self.paired.isChecked():
            if not (front and back and 2 <= len(front.regions) == len(back.regions)):
                raise InputError("Mark two or more features on each side, in the same order.")
            centres = [[np.mean(r.shapes[0].points, axis=0) for r in side.regions] for side in (front, back)]
            values["points"] = np.hstack(centres).tolist()
        return values | {"ghost" if back else "method": None}

    def _set_strength(self, percent: int) -> None:
        self.session.adjust(self.result, strength=percent / 100)
        self._show()

    def _show(self) -> None:
        document, result, view = self.document, self.result, self.view.currentText()
        if not (document and result and result.verdict is Outcome.SEPARATED):
            return
        preview = result.previews()[result.request.documents.index(document.cube)]
        name, draw = ("Removed", preview.removed) if view == _REMOVED else ("Cleaned", preview.cleaned)
        document.shown = result
        document.set_overlay(preview.flags if self.flagged.isChecked() else None)
        document.show(PictureView(name, draw(result.request.strength), (0, 1)))
        if view == _WIPED:
            self._pin(document, Comparing.WIPE, "As captured", preview.before, preview.middle_column)
        elif view == _LINKED and preview.behind is not None:
            self._pin(document, Comparing.SIDE_BY_SIDE, "The other side, mirrored", preview.behind, 0)
        else:
            self.workspace.compare(Comparing.OFF)

    def _pin(
        self, document: Document, comparing: Comparing, name: str, pixels: Bytes, wipe_column: int
    ) -> None:
        pin = self.workspace.pin
        if not (pin and isinstance(pin.view, PictureView) and pin.view.pixels is pixels):
            self.workspace.compare(comparing, Pin(document, PictureView(name, pixels, (0, 1))))
            self.workspace.wipe_wanted.emit(wipe_column)

    def _follow_side(self) -> None:
        """Show the other side in the same way, and never wipe one document against another's pixels."""
        pin = self.workspace.pin
        if pin and SEPARATE.name in pin.document.results and isinstance(pin.view, PictureView):
            self.workspace.compare(Comparing.OFF)
        if self.result:
            sides = map(self.session.document_of, self.result.request.documents)
            self.back.choose(next((side for side in sides if side is not self.document), None))
        if self.isVisible():
            self._show()

    def _show_scatter(self, result: SeparationResult) -> None:
        scatter = result.scatter
        self._scatter_box.setVisible(scatter is not None)
        if scatter is None or scatter is self._plotted:
            return
        self._plotted = scatter
        self._scatter.plot.clear()
        inked = np.flatnonzero(scatter[0].max(axis=0) > 0.08)
        for pairs, colour in zip(
            scatter[..., inked[:: 1 + len(inked) // 1500]], (theme.QUIET, ink_colour(5)), strict=True
        ):
            self._scatter.plot.addItem(pg.ScatterPlotItem(*pairs, size=2, pen=None, brush=colour))

    def _example(self) -> None:
        def with_back(back: Document) -> None:
            def run(front: Document) -> None:
                self.back.choose(back)
                self.separate()

            self.open_example("thin-cheque", run)

        self.open_example("thin-cheque-back", with_back)

    def _open(self) -> None:
        """Write the sides, so that whatever examines them next can name its input."""
        result, case = self.result, self.session.case
        scratch = self.session.new_scratch(example=self.session.is_example(result.request.input_files))

        def write(progress: Progress) -> Path:
            if case:
                return case.folder / keep_result(case, result, progress, whole=True).latest["folder"]
            result.export(scratch, progress=progress)
            return scratch

        def opened(folder: Path) -> None:
            self.workspace.compare(Comparing.OFF)
            for side in reversed(range(len(result.sides))):
                self.workspace.open(folder / result.file_of(side))

        self.write("Writing the cleaned sides", write, opened)


PANEL = ShowThroughPanel
