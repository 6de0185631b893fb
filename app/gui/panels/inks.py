"""The Inks task: count and label the inks, compare two entries, or choose bands."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from inkprism.app.engine.document import Document
from inkprism.app.engine.result import Result
from inkprism.app.figures.views import BandView
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.inks_bands import BandsPage
from inkprism.app.gui.panels.inks_compare import ComparePage
from inkprism.app.gui.panels.inks_materials import Materials
from inkprism.app.gui.request_form import RequestForm
from inkprism.app.gui.widgets import Text, button, column, group, row
from inkprism.app.workflows.inks.bands import BANDS
from inkprism.app.workflows.inks.compare import ENTRIES, EntriesResult
from inkprism.app.workflows.inks.count import INKS, InksResult

_NO_DOCUMENT = "Open or capture a document to count its inks."
_READY = "Count the inks on the whole page, or draw a region and choose it below."


class InksPanel(Panel):
    """Leads with how many inks were distinguished."""

    title = "Inks"
    order = 40
    operations = (INKS.name, ENTRIES.name, BANDS.name)  # in the order of its pages

    def build(self) -> None:
        self.pages = self.add_pages("Count", "Compare", "Choose bands")

        self.hint = Text(role="hint")
        self.materials = Materials()
        self.materials.reviewed.connect(self._set_aside)
        self.details = Text(role="hint")
        self.band_button = button("", self._show_telling_band)
        self.export_button = button("Export…", lambda: self.export(self.result, "inks"))
        self._found = group(column(self.materials, self.details, row(self.band_button, self.export_button)))

        self.form = RequestForm(self.workspace, INKS, omit=["set_aside"])
        self.form.fields["marks"].toggled.connect(self.refresh)
        self.find_button = button("Find inks", self.find_inks, primary=True)
        self.example_button = button(
            "Try a simulated cheque", partial(self.open_example, "cheque", self._count)
        )
        controls = (self.form.usual, self.find_button, self.example_button, self.form.expert)
        self._counting = group(column(self.hint, self._found, *controls))
        self.comparing = ComparePage(self)
        self.choosing = BandsPage(self)
        for page in (self._counting, self.comparing, self.choosing):
            self.body.addWidget(page)

    @property
    def result(self) -> Any:
        """The current document's latest count."""
        return self.document.results.get(INKS.name) if self.document else None

    def refresh(self) -> None:
        for index, page in enumerate((self._counting, self.comparing, self.choosing)):
            page.setVisible(index == self.pages.currentIndex())
        (self._refresh_count, self.comparing.refresh, self.choosing.refresh)[self.pages.currentIndex()]()

    def _refresh_count(self) -> None:
        result: InksResult | None = self.result
        self.finding.setText(result.finding if result else "")
        self.hint.setText("" if result else _READY if self.document else _NO_DOCUMENT)
        self.find_button.setEnabled(self.document is not None and not self.busy)
        self.example_button.setVisible(result is None and self.offers_examples)
        for control in (self.example_button, self.export_button):
            control.setEnabled(not self.busy)
        for name in ("method", "inks"):
            self.form.fields[name].setEnabled(not self.form.fields["marks"].isChecked())
        self._found.setVisible(result is not None)
        self.materials.show_result(result)
        if result:
            band = result.telling_band
            self.details.setText("\n".join(result.remarks))
            self.band_button.setVisible(band is not None)
            self.band_button.setText(
                "" if band is None else f"Show {result.request.document.band_name(band)}"
            )

    def find_inks(self) -> None:
        """Examine the current document with the panel's settings."""

        def values() -> dict[str, Any]:
            given = self.form.values()
            return given | {"method": None, "inks": None} if given["marks"] else given

        self.examine(INKS, values)

    def show_result(self, result: Result[Any]) -> None:
        self.pages.setCurrentIndex(self.operations.index(result.provenance.operation))
        if isinstance(result, EntriesResult):
            self.comparing.show_result(result)
        elif isinstance(result, InksResult):
            self.form.show_request(result.request)

    def demonstrate(self, folder: Path, *, force: bool) -> None:
        """Capture the simulated cheque, examine it and write the results."""
        from inkprism.app.workflows.capture import capture_simulated
        from inkprism.app.workflows.examples.demo import capture_path

        count = partial(self._count, then=lambda result: self.export_to(result, folder, force=force))
        self.run(
            "Capturing the simulated cheque",
            lambda progress: capture_simulated(capture_path(folder), progress=progress),
            lambda capture: self.workspace.open(capture.path, then=count),
        )

    def _count(self, document: Document, then: Callable[[InksResult], object] = lambda _: None) -> None:
        self.examine(INKS, lambda: {"document": document.cube}, then)

    def _set_aside(self, labels: list[int] | None) -> None:
        self.session.adjust(self.result, set_aside=labels)

    def _show_telling_band(self) -> None:
        if self.document:
            self.document.show(BandView(self.result.telling_band))


PANEL = InksPanel
