"""The Writers task: who, if anyone in a gallery, wrote this."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QCheckBox, QListWidget, QSpinBox

from inkprism.analysis.inks import MOST_INKS
from inkprism.analysis.writers.gallery import Gallery
from inkprism.app.casework.writer_findings import rates_sentences
from inkprism.app.gui import dialogs
from inkprism.app.gui.choices import DocumentChoice, RegionChoice
from inkprism.app.gui.document import Document
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.writers_gallery import GalleryPage
from inkprism.app.gui.plot import ChartView
from inkprism.app.gui.widgets import Choice, Fold, Text, button, column, form, group, row
from inkprism.app.gui.workspace import Comparing, Pin
from inkprism.app.workflows import writers
from inkprism.app.workflows.chart import Chart
from inkprism.app.workflows.examples import writer_example
from inkprism.app.workflows.galleries import Passage, describe_gallery, open_gallery
from inkprism.app.workflows.views import BandView, Curve
from inkprism.app.workflows.writers import WriterExamination
from inkprism.core.colour import ink_colour
from inkprism.core.cube import Cube, Kind
from inkprism.core.progress import Progress

_NO_GALLERY = "Open a gallery of known writing, or enrol some under Gallery."


class WritersPanel(Panel):
    """Leads with a candidate, nobody, or too little text."""

    title = "Writers"
    order = 50
    operations = ("writers identify", "writers compare")

    def build(self) -> None:
        self.path: Path | None = None
        self.gallery: Gallery | None = None
        self._listed: object = None
        self.pages = self.add_pages("Identify", "Gallery", "Accuracy")
        self.about = Text(role="hint")
        self.open_button = button("Open a gallery…", self._ask_gallery)
        self.within = RegionChoice(self.workspace)
        self.ink = QSpinBox(maximum=MOST_INKS, prefix="Material ")
        self.ink.setSpecialValueText("All writing")
        self.against = DocumentChoice(self.workspace, "The gallery's writers")
        self.ranking = QListWidget()
        self.ranking.setFixedHeight(150)
        self.ranking.clicked.connect(self._show_beside)
        self.export_button = button(
            "Export…", lambda: self.export(self.result, "writer", writers.WRITER_FILES)
        )
        hint = Text("Click a writer to see their sample beside the questioned writing.", "hint")
        self.scope = Text(role="hint")
        self._found = group(column(self.scope, self.ranking, hint, self.export_button))
        self.identify_button = button("Identify", self.identify, primary=True)
        self.example_button = button("Try simulated writers", self._example)
        self.method = Choice((name, name) for name in writers.METHODS)
        self.boxed = QCheckBox("Each region is one character (rbf, bpn)")
        expert = Fold()
        expert.form.addRow("Method", self.method)
        expert.form.addRow(self.boxed)
        asking = column(
            form(("Against", self.against)), self.identify_button, self._found, self.example_button, expert
        )
        self.keeping = GalleryPage(self)
        self.rates, self.curves = Text(), ChartView()
        self._pages = group(asking), self.keeping, group(column(self.rates, self.curves))
        self._passage_fields = group(form(("Examine", self.within), ("Ink", self.ink)))
        self.body.addLayout(row(self.about, self.open_button))
        for widget in (self._passage_fields, *self._pages):
            self.body.addWidget(widget)

    def refresh(self) -> None:
        shown, found, gallery = self.pages.currentIndex(), self.result, self.gallery
        for index, page in enumerate(self._pages):
            page.setVisible(index == shown)
            page.setEnabled(not self.busy)
        self.open_button.setEnabled(not self.busy)
        self._passage_fields.setVisible(shown < 2)
        self.about.setText(
            describe_gallery(gallery, self.path.name) if self.path and gallery else _NO_GALLERY
        )
        self.finding.setText(found.finding if found and shown == 0 else "")
        self.identify_button.setEnabled(bool(gallery and self.document))
        self.example_button.setVisible(gallery is None and self.offers_examples)
        self._found.setVisible(found is not None)
        if found is not self._listed:
            self._listed = found
            self.scope.setText(found.provenance.scope if found else "")
            self.ranking.clear()
            self.ranking.addItems(
                [writers.caption_of(one) for one in found.found.candidates] if found else []
            )
        self.keeping.refresh()
        if shown == 2:
            self._show_rates()

    def use_gallery(self, path: Path, then: Callable[[], object] = lambda: None) -> None:
        """Open a gallery in the background."""

        def keep(gallery: Gallery) -> None:
            self.path, self.gallery = path, gallery
            then()

        self.run("Opening the gallery", lambda _: open_gallery(path), keep)

    def passage(self) -> Passage:
        """Return the chosen writing of the current document."""
        assert self.document
        return Passage(self.document.cube, self.within.region, self.ink.value() or None)

    def identify(self) -> None:
        """Search the gallery, or compare with another open document."""
        document, path = self.document, self.path
        if not (document and path):
            return
        work: Callable[[Progress], WriterExamination]
        if other := self.against.chosen:
            work = partial(writers.compare_writers, path, self.passage(), Passage(other.cube))
        else:
            boxes = document.regions if self.boxed.isChecked() else ()
            work = partial(writers.examine_writer, path, self.passage(), self.method.currentData(), boxes)
        self.examine("Comparing handwriting", work, document)

    def show_result(self, result: WriterExamination, aids: None) -> None:
        self.pages.setCurrentIndex(0)
        super().show_result(result, aids)

    def _ask_gallery(self) -> None:
        if path := dialogs.ask_file(self, "Open a gallery", "Galleries (*.h5);;All files (*)"):
            self.use_gallery(path)

    def _example(self) -> None:
        def examine(files: tuple[Path, Path]) -> None:
            self.use_gallery(files[0], lambda: self.workspace.open(files[1], then=lambda _: self.identify()))

        self.run("Making an example", partial(writer_example, self.workspace.new_scratch()), examine)

    def _show_beside(self, index: QModelIndex) -> None:
        if found := self.result:
            candidate, (rows, columns) = found.found.candidates[index.row()], found.cube.page_shape
            sample = writers.picture_of(candidate)[:rows, :columns]
            page = np.full((1, rows, columns), 255, np.uint8)
            page[0, : sample.shape[0], : sample.shape[1]] = sample
            cube = Cube(
                page,
                Kind.PICTURE,
                scale=1 / 255,
                name=candidate.sample.label,
                simulated=candidate.sample.simulated,
            )
            self.workspace.compare(Comparing.SIDE_BY_SIDE, Pin(Document(cube), BandView(0)))

    def _show_rates(self) -> None:
        report = self.gallery.model.trials.report() if self.gallery and self.gallery.model else None
        self.rates.setText("\n\n".join(rates_sentences(report)) if report else "")
        chart = None
        if curves := report and report["curves"]:
            names = {"enrolled_missed": "Enrolled writer missed", "absent_accepted": "Absent writer accepted"}
            lines = [
                Curve(names[key], ink_colour(5 + i), 100 * np.array(curves[key]))
                for i, key in enumerate(names)
            ]
            chart = Chart(lines, "Threshold", curves["score"], "%")
        self.curves.show_chart(chart)


PANEL = WritersPanel
