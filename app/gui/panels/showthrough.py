"""The Show-through task: each side of a sheet without the other."""

from functools import partial
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QSlider

from inkprism.analysis.showthrough.results import Outcome
from inkprism.app.gui import theme
from inkprism.app.gui.choices import DocumentChoice, RegionChoice
from inkprism.app.gui.document import Document
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.plot import LazyPlot
from inkprism.app.gui.widgets import Choice, Fold, Text, button, column, form, group, row
from inkprism.app.gui.workspace import Comparing, Pin
from inkprism.app.workflows import separation
from inkprism.app.workflows.cases import keep_result_once
from inkprism.app.workflows.separation import SheetSeparation
from inkprism.app.workflows.separation_preview import Preview, preview_sides
from inkprism.app.workflows.views import PictureView
from inkprism.core.arrays import Bytes
from inkprism.core.colour import ink_colour
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress

_WIPED, _LINKED, _REMOVED = "Before and after", "Both sides, linked", "What was removed"
_VIEWS = (_WIPED, _LINKED, "Cleaned", _REMOVED)
_READY = "Open both sides, as scanned, and choose the back. A spectral cube can do without its back."


class ShowThroughPanel(Panel):
    """Previews a separation at any strength."""

    title = "Show-through"
    order = 60
    operations = ("separate",)

    def build(self) -> None:
        self._plotted: object = None
        self.hint = Text(_READY, "hint")
        self.back = DocumentChoice(self.workspace, "None: use the spectrum", pairs=True)
        self.separate_button = button("Separate", self.separate, primary=True)
        self.example_button = button("Try a simulated thin cheque", self._example)
        self.view = Choice((name, None) for name in _VIEWS)
        self.strength = QSlider(Qt.Orientation.Horizontal)
        self.strength.setMaximum(round(100 * separation.MOST_STRENGTH))
        self.strength.setValue(100)
        self.flagged = QCheckBox("Flag crossings, and parts with nothing behind")
        self.strength.valueChanged.connect(self._set_strength)
        self.view.currentIndexChanged.connect(self._show)
        self.flagged.toggled.connect(self._show)
        self.workspace.current_changed.connect(self._follow_side)
        self.open_button = button("Open the cleaned sides", self._open)
        self.export_button = button(
            "Export…", lambda: self.export(self.result, "separated", self.result.files)
        )
        self._scatter = LazyPlot(190, "Darkness of the front", "Of the back")
        key = Text("Each dot is a place on the sheet: grey before, blue after.", "hint")
        self._scatter_box = group(column(key, self._scatter))
        controls = form(("Show", self.view), ("Strength", self.strength))
        self._found = group(
            column(controls, self.flagged, row(self.open_button, self.export_button), self._scatter_box)
        )
        self.method = Choice(
            [("Leak (default)", "leak"), ("MISEP (Almeida)", "misep"), ("Linear ICA", "ica")]
        )
        self.paired = QCheckBox("Regions are control points")
        self.paired.setToolTip("Draw small regions on the same features of both sides, in the same order")
        self.ghost = RegionChoice(self.workspace, "All faint marks")
        expert = Fold()
        expert.form.addRow("Method", self.method)
        expert.form.addRow(self.paired)
        expert.form.addRow("Ghost, if no back", self.ghost)
        self.body.addWidget(self.hint)
        self.body.addLayout(form(("Back", self.back)))
        for widget in (self.separate_button, self.example_button, self._found, expert):
            self.body.addWidget(widget)

    def refresh(self) -> None:
        result: SheetSeparation | None = self.result
        self.finding.setText(result.finding if result else "")
        self.hint.setVisible(result is None)
        self.example_button.setVisible(result is None and self.offers_examples)
        self.separate_button.setEnabled(self.document is not None and not self.busy)
        for part in (self.example_button, self._found):
            part.setEnabled(not self.busy)
        self._found.setVisible(bool(result and result.found.outcome is Outcome.SEPARATED))
        if result is None:
            self._plotted = None
        if result:
            with QSignalBlocker(self.strength):
                self.strength.setValue(round(100 * result.strength))
            self._show_scatter(result)

    def separate(self) -> None:
        """Separate the current document from the chosen back."""
        documents = [document for document in (self.document, self.back.chosen) if document]
        cubes, points, is_pair = [document.cube for document in documents], [], len(documents) == 2
        if self.paired.isChecked():
            if not is_pair or not 2 <= len(documents[0].regions) == len(documents[1].regions):
                self.fail(InputError("Mark two or more features on each side, in the same order."))
                return
            centres = [
                [np.mean(r.shapes[0].points, axis=0) for r in document.regions] for document in documents
            ]
            points = np.hstack(centres).tolist()
        method, ghost = (self.method.currentData(), None) if is_pair else ("leak", self.ghost.region)
        work = partial(separation.separate_sides, cubes, method, points, ghost)
        self.examine("Separating", work, self.document)

    def prepare(self, result: SheetSeparation, progress: Progress) -> list[Preview]:
        return preview_sides(result, progress)

    def show_result(self, result: SheetSeparation, aids: list[Preview]) -> None:
        for cube, preview in zip(result.cubes, aids, strict=True):
            self.keep(cube, result, preview)
        if self.result is result:
            self._follow_side()

    def _set_strength(self, percent: int) -> None:
        """Both sides follow one strength."""
        before = self.result
        after = before.with_strength(percent / 100)
        for document in self.workspace.documents:
            if document.results.get(self.title) is before:
                document.results[self.title] = after
        self.finding.setText(after.finding)
        self._show()

    def _show(self) -> None:
        document, result, view = self.document, self.result, self.view.currentText()
        if not (document and result and result.found.outcome is Outcome.SEPARATED):
            return
        preview: Preview = document.aids[self.title]
        name, draw = ("Removed", preview.removed) if view == _REMOVED else ("Cleaned", preview.cleaned)
        document.set_overlay(preview.flags if self.flagged.isChecked() else None)
        document.show(PictureView(name, draw(result.strength), (0, 1), result.provenance))
        if view == _WIPED:
            self._pin(document, Comparing.WIPE, "As captured", preview.before)
        elif view == _LINKED and preview.behind is not None:
            self._pin(document, Comparing.SIDE_BY_SIDE, "The other side, mirrored", preview.behind)
        else:
            self.workspace.compare(Comparing.OFF)

    def _pin(self, document: Document, comparing: Comparing, name: str, pixels: Bytes) -> None:
        pin = self.workspace.pin
        if not (pin and isinstance(pin.view, PictureView) and pin.view.pixels is pixels):
            self.workspace.compare(comparing, Pin(document, PictureView(name, pixels, (0, 1))))
            self.workspace.wipe_wanted.emit(document.aids[self.title].middle_column)

    def _follow_side(self) -> None:
        """Show the other side in the same way, and never wipe one document against another's pixels."""
        pin = self.workspace.pin
        if pin and self.title in pin.document.results and isinstance(pin.view, PictureView):
            self.workspace.compare(Comparing.OFF)
        if self.result:
            sides = map(self.workspace.document_of, self.result.cubes)
            self.back.choose(next((side for side in sides if side is not self.document), None))
        if self.isVisible():
            self._show()

    def _show_scatter(self, result: SheetSeparation) -> None:
        scatter = result.found.scatter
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
        result, folder, case = self.result, self.workspace.new_scratch(), self.workspace.case

        def write(progress: Progress) -> Path:
            if case:
                return case.folder / keep_result_once(case, result, progress)["folder"]
            separation.export_separation(result, folder, progress=progress)
            return folder

        def opened(folder: Path) -> None:
            self.workspace.compare(Comparing.OFF)
            for side in reversed(range(len(result.cubes))):
                self.workspace.open(
                    folder / f"{separation.SIDES[side]}.{'png' if result.is_scan(side) else 'h5'}"
                )

        self.run("Writing", write, opened)


PANEL = ShowThroughPanel
