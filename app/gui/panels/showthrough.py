"""The Show-through task: each side of a sheet without the other."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from uuid import uuid4

import cv2
import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QSlider

from inkprism.analysis.showthrough.results import Outcome
from inkprism.app.gui import theme
from inkprism.app.gui.document import Document
from inkprism.app.gui.panel import DocumentChoice, Panel, RegionChoice
from inkprism.app.gui.plot import make_plot
from inkprism.app.gui.widgets import Fold, Text, button, choice, column, form, group, row
from inkprism.app.gui.workspace import Comparing, Pin
from inkprism.app.workflows import separation
from inkprism.app.workflows.cases import keep_result
from inkprism.app.workflows.separation import SheetSeparation
from inkprism.app.workflows.views import Overlay, PictureView
from inkprism.core.arrays import Bytes
from inkprism.core.colour import ink_colour
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress

_VIEWS = ("Before and after", "Both sides, linked", "Cleaned", "What was removed")
_READY = "Open both sides, as scanned, and choose the back. A spectral cube can do without its back."


@dataclass
class Preview:
    """One side's pictures. `shared` holds the result, so that both sides follow one strength."""

    shared: list[SheetSeparation]
    before: Bytes
    after: Bytes
    removed: Bytes
    behind: Bytes | None
    flags: Overlay


class ShowThroughPanel(Panel):
    """Previews a separation at any strength."""

    title = "Show-through"
    order = 60

    def build(self) -> None:
        self._plot: pg.PlotWidget | None = None
        self._plotted: object = None
        self.hint = Text(_READY, "hint")
        self.back = DocumentChoice(self.workspace, "None: use the spectrum")
        self.separate_button = button("Separate", self.separate, primary=True)
        self.example_button = button("Try a simulated thin cheque", self._example)
        self.view = choice((name, None) for name in _VIEWS)
        self.strength = QSlider(Qt.Orientation.Horizontal)
        self.strength.setMaximum(round(100 * separation.MOST_STRENGTH))
        self.strength.setValue(100)
        self.flagged = QCheckBox("Flag crossings, and parts with nothing behind")
        for changed in (self.view.currentIndexChanged, self.strength.valueChanged, self.flagged.toggled):
            changed.connect(self._show)
        self.open_button, self.export_button = (
            button("Open the cleaned sides", self._open),
            button("Export…", self._export),
        )
        self._scatter = column(Text("Each dot is a place on the sheet: grey before, blue after.", "hint"))
        self._scatter_box = group(self._scatter)
        controls = form(("Show", self.view), ("Strength", self.strength))
        self._found = group(
            column(controls, self.flagged, row(self.open_button, self.export_button), self._scatter_box)
        )
        self.method = choice(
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

    @property
    def preview(self) -> Preview | None:
        return self.document.results.get(self.title) if self.document else None

    def refresh(self) -> None:
        result = self.preview.shared[0] if self.preview else None
        self.finding.setText(result.finding if result else "")
        self.hint.setVisible(result is None)
        self.example_button.setVisible(result is None)
        self.separate_button.setEnabled(self.document is not None and not self.busy)
        for part in (self.example_button, self._found):
            part.setEnabled(not self.busy)
        self._found.setVisible(bool(result and result.found.outcome is Outcome.SEPARATED))
        if result:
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

        def work(progress: Progress) -> list[Preview]:
            return _previews(separation.separate_sides(cubes, method, points, ghost, progress), progress)

        def keep(previews: list[Preview]) -> None:
            for document, cube, preview in zip(documents, cubes, previews, strict=True):
                if document.cube is cube:
                    document.results[self.title] = preview
            self.refresh()
            self._show()

        self.run("Separating", work, keep, self.document, lambda previews: previews[0].shared[0])

    def _show(self) -> None:
        preview, document = self.preview, self.document
        if not (preview and document and preview.shared[0].found.outcome is Outcome.SEPARATED):
            return
        strength, view = self.strength.value() / 100, self.view.currentIndex()
        result = preview.shared[0] = preview.shared[0].with_strength(strength)
        if view == 3:
            name, pixels = (
                "Removed",
                cv2.convertScaleAbs(preview.removed, alpha=strength, beta=255 * (1 - strength)),
            )
        else:
            name, pixels = (
                "Cleaned",
                cv2.addWeighted(preview.before, 1 - strength, preview.after, strength, 0),
            )
        document.set_overlay(preview.flags if self.flagged.isChecked() else None)
        document.show(PictureView(name, pixels, (0, 1), result.provenance))
        pin = self.workspace.pin
        for shown, comparing, name, other in (
            (0, Comparing.WIPE, "As captured", preview.before),
            (1, Comparing.SIDE_BY_SIDE, "The other side, mirrored", preview.behind),
        ):
            if view == shown and other is not None:
                if not (pin and isinstance(pin.view, PictureView) and pin.view.pixels is other):
                    self.workspace.compare(comparing, Pin(document, PictureView(name, other, (0, 1))))
                break
        else:
            self.workspace.compare(Comparing.OFF)
        self.finding.setText(result.finding)

    def _show_scatter(self, result: SheetSeparation) -> None:
        scatter = result.found.scatter
        self._scatter_box.setVisible(scatter is not None)
        if scatter is None or scatter is self._plotted:
            return
        if self._plot is None:  # built late, to keep the window's launch quick
            self._plot = make_plot("Darkness of the front", "Of the back")
            self._plot.setFixedHeight(190)
            self._scatter.addWidget(self._plot)
        self._plotted = scatter
        self._plot.clear()
        inked = np.flatnonzero(scatter[0].max(axis=0) > 0.08)
        for pairs, colour in zip(
            scatter[..., inked[:: 1 + len(inked) // 1500]], (theme.QUIET, ink_colour(5)), strict=True
        ):
            self._plot.addItem(pg.ScatterPlotItem(*pairs, size=2, pen=None, brush=colour))

    def _example(self) -> None:
        def with_back(back: Document) -> None:
            def run(front: Document) -> None:
                self.back.choose(back)
                self.separate()

            self.open_example("thin-cheque", run)

        self.open_example("thin-cheque-back", with_back)

    def _open(self) -> None:
        """Write the sides, so that whatever examines them next can name its input."""
        if not self.preview:
            return
        result, folder = self.preview.shared[0], self.workspace.scratch_folder / uuid4().hex

        case = self.workspace.case

        def write(progress: Progress) -> Path:
            if case is None:
                separation.export_separation(result, folder, progress=progress)
                return folder
            filed = (e for e in case.entries("result") if e["details"]["record"]["provenance"] == wanted)
            return case.folder / (next(filed, None) or keep_result(case, result, progress))["folder"]

        wanted = json.loads(json.dumps(result.provenance.to_record()))

        def opened(folder: Path) -> None:
            self.workspace.compare(Comparing.OFF)
            for side in reversed(range(len(result.cubes))):
                self.workspace.open(
                    folder / f"{separation.SIDES[side]}.{'png' if result.is_scan(side) else 'h5'}"
                )

        self.run("Writing", write, opened)

    def _export(self) -> None:
        if self.preview:
            result = self.preview.shared[0]
            name = f"{Path(result.cubes[0].name).stem} separated"
            self.export(name, result.files, partial(separation.export_separation, result))


def _previews(result: SheetSeparation, progress: Progress) -> list[Preview]:
    sides, shared = range(len(result.cubes)), [result]
    before, after = (
        [separation.as_bytes(separation.picture_of(cube, progress.part(1, 1))) for cube in cubes]
        for cubes in (result.cubes, [result.cleaned(side) for side in sides])
    )
    behind = [
        found.behind(after[1 - side], cube.page_shape) if found.lookup else None
        for side, found, cube in zip(sides, result.found.sides, result.cubes, strict=True)
    ]
    return [
        Preview(shared, before[s], after[s], result.removed(s), behind[s], result.flags(s)) for s in sides
    ]


PANEL = ShowThroughPanel
