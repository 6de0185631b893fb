"""The Writers task: who, if anyone in a gallery, wrote this."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QListWidget

from inkprism.analysis.writers.gallery import Gallery
from inkprism.app.engine.document import Document
from inkprism.app.figures.chart import Chart
from inkprism.app.figures.overlays import Curve
from inkprism.app.figures.views import BandView
from inkprism.app.gui import dialogs
from inkprism.app.gui.choices import DocumentChoice
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.writers_gallery import GalleryPage
from inkprism.app.gui.plot import ChartView
from inkprism.app.gui.request_form import RequestForm
from inkprism.app.gui.widgets import Text, button, column, form, group, row
from inkprism.app.gui.workspace import Comparing, Pin
from inkprism.app.workflows.examples.scans import writer_example
from inkprism.app.workflows.writers.compare import PAIR, PairResult
from inkprism.app.workflows.writers.galleries import describe_gallery, open_gallery
from inkprism.app.workflows.writers.identify import IDENTIFY, IdentifyResult
from inkprism.app.workflows.writers.passage import InkLabels, Passage
from inkprism.app.workflows.writers.wording import rates_sentences
from inkprism.core.colour import ink_colour
from inkprism.core.cube import Cube, Kind

_CLICK = "Click a writer to see their sample beside the questioned writing."
_WITHHELD = "A stored result keeps only the names and samples of those whom its finding names."
_NO_GALLERY = "Open a gallery of known writing, or enrol some under Gallery."


class WritersPanel(Panel):
    """Leads with a candidate, nobody, or too little text."""

    title = "Writers"
    order = 50
    operations = (IDENTIFY.name, PAIR.name)

    def build(self) -> None:
        self.path: Path | None = None
        self.gallery: Gallery | None = None
        self._listed: object = None
        self.pages = self.add_pages("Identify", "Gallery", "Accuracy")
        self.about = Text(role="hint")
        self.open_button = button("Open a gallery…", self._ask_gallery)
        self.form = RequestForm(self.workspace, IDENTIFY, omit=["gallery"])
        self.within, self.ink = self.form.fields["region"], self.form.fields["ink"]
        self.against = DocumentChoice(self.workspace, "The gallery's writers")
        self.ranking = QListWidget()
        self.ranking.setFixedHeight(150)
        self.ranking.clicked.connect(self._show_beside)
        self.export_button = button("Export…", lambda: self.export(self.result, "writer"))
        self.scope, self._hint = Text(role="hint"), Text(role="hint")
        self._found = group(column(self.scope, self.ranking, self._hint, self.export_button))
        self.identify_button = button("Identify", self.identify, primary=True)
        self.example_button = button("Try simulated writers", self._example)
        asking = column(
            form(("Against", self.against)),
            self.identify_button,
            self._found,
            self.example_button,
            self.form.expert,
        )
        self.keeping = GalleryPage(self)
        self.rates, self.curves = Text(), ChartView()
        self._pages = group(asking), self.keeping, group(column(self.rates, self.curves))
        self.body.addLayout(row(self.about, self.open_button))
        for widget in (self.form.usual, *self._pages):
            self.body.addWidget(widget)
        self.workspace.case_switched.connect(self._forget_example)

    def refresh(self) -> None:
        shown, found, gallery = self.pages.currentIndex(), self.result, self.gallery
        for index, page in enumerate(self._pages):
            page.setVisible(index == shown)
            page.setEnabled(not self.busy)
        self.open_button.setEnabled(not self.busy)
        self.form.usual.setVisible(shown < 2)
        self.about.setText(
            describe_gallery(gallery, self.path.name) if self.path and gallery else _NO_GALLERY
        )
        self.finding.setText(found.finding if found and shown == 0 else "")
        self.identify_button.setEnabled(bool(gallery and self.document))
        self.example_button.setVisible(gallery is None and self.offers_examples)
        self._found.setVisible(found is not None)
        if found is not self._listed:
            self._listed = found
            ranked = found.candidates if isinstance(found, IdentifyResult) else ()
            self.scope.setText("\n".join([found.scope, *(() if ranked else found.remarks)]) if found else "")
            self.ranking.clear()
            self.ranking.addItems([one.caption for one in ranked])
            self.ranking.setVisible(bool(ranked))
            self._hint.setText("" if not ranked else _CLICK if all(one.png for one in ranked) else _WITHHELD)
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
        ink, counted = self.ink.value() or None, self.document.results.get("inks")
        return Passage(
            self.document.cube, self.within.region, ink, InkLabels.of(counted) if ink and counted else None
        )

    def identify(self) -> None:
        """Search the gallery, or compare with another open document."""
        if other := self.against.chosen:
            self.examine(PAIR, lambda: self.form.values() | {"gallery": self.path, "known": other.cube})
        else:
            self.examine(IDENTIFY, lambda: self.form.values() | {"gallery": self.path})

    def show_result(self, result: IdentifyResult | PairResult) -> None:
        self.pages.setCurrentIndex(0)
        self.form.show_request(result.request)

    def _forget_example(self) -> None:
        if self.path and self.session.is_example([self.path]):
            self.path = self.gallery = None
            self.refresh()

    def _ask_gallery(self) -> None:
        if path := dialogs.ask_file(self, "Open a gallery", "Galleries (*.h5);;All files (*)"):
            self.use_gallery(path)

    def _example(self) -> None:
        def examine(files: tuple[Path, Path]) -> None:
            self.use_gallery(files[0], lambda: self.open_made_example(files[1], lambda _: self.identify()))

        self.run(
            "Making an example", partial(writer_example, self.session.new_scratch(example=True)), examine
        )

    def _show_beside(self, index: QModelIndex) -> None:
        found: IdentifyResult = self.result
        candidate, (rows, columns) = found.candidates[index.row()], found.request.document.page_shape
        if (sample := candidate.picture()) is None:
            return
        page = np.full((1, rows, columns), 255, np.uint8)
        page[0, : len(sample), : sample.shape[1]] = sample[:rows, :columns]
        name, simulated = f"{candidate.writer}/{candidate.sample}", found.provenance.simulated
        cube = Cube(page, Kind.PICTURE, scale=1 / 255, name=name, simulated=simulated)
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
