"""The Inks task: count and label the inks, or compare two entries."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QSpinBox

from inkprism.analysis.inks import MOST_INKS, InkParameters
from inkprism.app.gui.choices import INK_METHODS, RegionChoice
from inkprism.app.gui.document import Document
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.inks_bands import BandsPage
from inkprism.app.gui.panels.inks_compare import ComparePage
from inkprism.app.gui.panels.inks_materials import Materials
from inkprism.app.gui.widgets import Choice, Fold, Text, button, column, form, group, row
from inkprism.app.workflows.comparison import EntryComparison
from inkprism.app.workflows.inks import INK_FILES, InkExamination, examine_inks, export_inks
from inkprism.app.workflows.views import BandView
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress
from inkprism.core.regions import Region

_NO_DOCUMENT = "Open or capture a document to count its inks."
_READY = "Count the inks on the whole page, or draw a region and choose it below."


class InksPanel(Panel):
    """Leads with how many inks were distinguished."""

    title = "Inks"
    order = 40
    operations = ("inks", "inks compare")

    def build(self) -> None:
        self.pages = self.add_pages("Count", "Compare", "Choose bands")

        self.hint = Text(role="hint")
        self.materials = Materials()
        self.materials.reviewed.connect(self._set_aside)
        self.details = Text(role="hint")
        self.band_button = button("", self._show_telling_band)
        self.export_button = button("Export…", lambda: self.export(self.result, "inks", INK_FILES))
        self._found = group(column(self.materials, self.details, row(self.band_button, self.export_button)))

        self.within = RegionChoice(self.workspace)
        self.find_button = button("Find inks", self.find_inks, primary=True)
        self.example_button = button(
            "Try a simulated cheque", partial(self.open_example, "cheque", self._examine)
        )
        self.method = Choice(INK_METHODS)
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

    def refresh(self) -> None:
        for index, page in enumerate((self._counting, self.comparing, self.choosing)):
            page.setVisible(index == self.pages.currentIndex())
        (self._refresh_count, self.comparing.refresh, self.choosing.refresh)[self.pages.currentIndex()]()

    def _refresh_count(self) -> None:
        examination: InkExamination | None = self.result
        self.finding.setText(examination.finding if examination else "")
        self.hint.setText("" if examination else _READY if self.document else _NO_DOCUMENT)
        self.find_button.setEnabled(self.document is not None and not self.busy)
        self.example_button.setVisible(examination is None and self.offers_examples)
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

    def show_result(self, result: InkExamination | EntryComparison, aids: None) -> None:
        self.pages.setCurrentIndex(int(isinstance(result, EntryComparison)))
        if isinstance(result, EntryComparison):
            self.comparing.show_comparison(result)
        elif document := self.keep(result.cube, result):
            document.set_overlay(result.overlay(), result.curves())

    def demonstrate(self, folder: Path, *, force: bool) -> None:
        """Capture the simulated cheque, examine it and write the results."""
        from inkprism.app.workflows.capture import capture_simulated
        from inkprism.app.workflows.demo import capture_path

        def export(examination: InkExamination) -> None:
            self.write(
                examination,
                folder,
                lambda progress: export_inks(examination, folder, force=force, progress=progress),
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

        def work(progress: Progress) -> InkExamination:
            return examine_inks(cube, parameters, region, marks=marks, progress=progress)

        self.examine(f"Examining {cube.name}", work, document, then)

    def _set_aside(self, labels: list[int] | None) -> None:
        reviewed = self.result.setting_aside(labels)
        self.examine("Setting print aside", lambda _: reviewed, self.document)

    def _show_telling_band(self) -> None:
        if self.document:
            self.document.show(BandView(self.result.telling_band))


PANEL = InksPanel
