"""The Inks task: count and label the inks, or compare two entries."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QSpinBox

from inkprism.analysis.inks import MOST_INKS, InkParameters
from inkprism.app.gui.document import Document
from inkprism.app.gui.panel import Panel, RegionChoice
from inkprism.app.gui.panels.inks_bands import BandsPage
from inkprism.app.gui.panels.inks_compare import ComparePage
from inkprism.app.gui.panels.inks_materials import Materials
from inkprism.app.gui.widgets import Fold, Text, button, choice, column, form, group, pages, row
from inkprism.app.workflows.inks import INK_FILES, InkExamination, examine_inks, export_inks
from inkprism.app.workflows.views import BandView
from inkprism.core.errors import InputError
from inkprism.core.regions import Region

_NO_DOCUMENT = "Open or capture a document to count its inks."
_READY = "Count the inks on the whole page, or draw a region and choose it below."


class InksPanel(Panel):
    """Leads with how many inks were distinguished."""

    title = "Inks"
    order = 40

    def build(self) -> None:
        self.pages = pages("Count", "Compare", "Choose bands")
        self.pages.currentChanged.connect(self.refresh)
        self.body.insertWidget(0, self.pages)

        self.hint = Text(role="hint")
        self.materials = Materials()
        self.materials.reviewed.connect(self._set_aside)
        self.details = Text(role="hint")
        self.band_button = button("", self._show_telling_band)
        self.export_button = button("Export…", self._export)
        self._found = group(column(self.materials, self.details, row(self.band_button, self.export_button)))

        self.within = RegionChoice(self.workspace)
        self.find_button = button("Find inks", self.find_inks, primary=True)
        self.example_button = button(
            "Try a simulated cheque", partial(self.open_example, "cheque", self._examine)
        )
        self.method = choice([("Whitened (default)", "whitened"), ("Khan et al. (always splits)", "khan")])
        self.count = QSpinBox(minimum=0, maximum=MOST_INKS)
        self.count.setSpecialValueText("Count them")
        self.use_marks = QCheckBox("Each region is an example of one ink")
        self.use_marks.toggled.connect(self.refresh)
        expert = Fold()
        expert.form.addRow("Method", self.method)
        expert.form.addRow("Inks", self.count)
        expert.form.addRow(self.use_marks)
        controls = (form(("Examine", self.within)), self.find_button, self.example_button, expert)
        self._counting = group(column(self.hint, self._found, *controls))
        self.comparing = ComparePage(self)
        self.choosing = BandsPage(self)
        for page in (self._counting, self.comparing, self.choosing):
            self.body.addWidget(page)

    @property
    def examination(self) -> InkExamination | None:
        return self.document.results.get(self.title) if self.document else None

    def refresh(self) -> None:
        for index, page in enumerate((self._counting, self.comparing, self.choosing)):
            page.setVisible(index == self.pages.currentIndex())
        (self._refresh_count, self.comparing.refresh, self.choosing.refresh)[self.pages.currentIndex()]()

    def _refresh_count(self) -> None:
        examination = self.examination
        self.finding.setText(examination.finding if examination else "")
        self.hint.setText("" if examination else _READY if self.document else _NO_DOCUMENT)
        self.find_button.setEnabled(self.document is not None and not self.busy)
        self.example_button.setVisible(examination is None)
        for control in (self.example_button, self.export_button):
            control.setEnabled(not self.busy)
        for setting in (self.method, self.count):
            setting.setEnabled(not self.use_marks.isChecked())
        self._found.setVisible(examination is not None)
        self.materials.show_examination(examination)
        if examination:
            band = examination.telling_band
            self.details.setText("\n".join(examination.details))
            self.band_button.setVisible(band is not None)
            self.band_button.setText("" if band is None else f"Show {examination.cube.band_name(band)}")

    def find_inks(self) -> None:
        """Examine the current document with the panel's settings."""
        document, region = self.document, self.within.region
        if document is None:
            return
        marks = [mark for mark in document.regions if mark is not region and self.use_marks.isChecked()]
        if self.use_marks.isChecked() and len(marks) < 2:
            self.fail(InputError("Mark an example of each ink first: at least two regions, one for each."))
            return
        self._examine(
            document, InkParameters(self.method.currentData(), self.count.value() or None), region, marks
        )

    def demonstrate(self, folder: Path, *, force: bool) -> None:
        """Capture the simulated cheque, examine it and write the results."""
        from inkprism.app.workflows.capture import capture_simulated
        from inkprism.app.workflows.demo import capture_path

        def export(examination: InkExamination) -> None:
            self.write(
                folder, lambda progress: export_inks(examination, folder, force=force, progress=progress)
            )

        self.run(
            "Capturing the simulated cheque",
            lambda progress: capture_simulated(capture_path(folder), progress=progress),
            lambda capture: self.workspace.open(capture.path, then=partial(self._examine, then=export)),
        )

    def _examine(
        self,
        document: Document,
        parameters: InkParameters | None = None,
        region: Region | None = None,
        marks: Sequence[Region] = (),
        then: Callable[[InkExamination], object] = lambda examination: None,
    ) -> None:
        cube = document.cube

        def done(examination: InkExamination) -> None:
            self._keep(document, examination)
            then(examination)

        work = lambda progress: examine_inks(cube, parameters, region, marks=marks, progress=progress)  # noqa: E731
        self.run(f"Examining {cube.name}", work, done, document)

    def _keep(self, document: Document, examination: InkExamination) -> None:
        if examination.cube is document.cube:
            document.results[self.title] = examination
            document.set_overlay(examination.overlay(), examination.curves())

    def _set_aside(self, labels: list[int] | None) -> None:
        if self.document and self.examination:
            reviewed = self.examination.setting_aside(labels)
            self.run(
                "Setting print aside", lambda _: reviewed, partial(self._keep, self.document), self.document
            )

    def _show_telling_band(self) -> None:
        if self.document and self.examination and self.examination.telling_band is not None:
            self.document.show(BandView(self.examination.telling_band))

    def _export(self) -> None:
        if examination := self.examination:
            name = f"{Path(examination.cube.name).stem} inks"
            self.export(name, INK_FILES, partial(export_inks, examination))


PANEL = InksPanel
