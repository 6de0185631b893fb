"""The part of the Inks task that compares two marked entries."""

from functools import partial

from PySide6.QtWidgets import QWidget

from inkprism.app.gui.choices import RegionChoice
from inkprism.app.gui.document import Document
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.plot import ChartView
from inkprism.app.gui.widgets import Text, button, column, form, group
from inkprism.app.workflows.comparison import (
    COMPARISON_FILES,
    EntryComparison,
    compare_inks,
)
from inkprism.core.regions import Region

_KEY = "Comparison"
_ADVICE = (
    "Mark the questioned writing and some known writing as two regions, on one page or on two. "
    "The brush (B) follows single strokes."
)


class ComparePage(QWidget):
    """Shows a comparison only while the same two regions are chosen."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self._plotted: EntryComparison | None = None
        self.choices = [RegionChoice(panel.workspace, "Choose a region", everywhere=True) for _ in range(2)]
        self.hint, self.details = Text(role="hint"), Text(role="hint")
        self.chart = ChartView(210)
        self.export_button = button("Export…", self._export)
        self._found = group(column(self.details, self.chart, self.export_button))
        self.compare_button = button("Compare", self.compare, primary=True)
        fields = form(("Questioned", self.choices[0]), ("Known", self.choices[1]))
        self.setLayout(column(self.hint, fields, self.compare_button, self._found))
        for box in self.choices:
            box.currentIndexChanged.connect(panel.refresh)
        panel.workspace.regions_changed.connect(self._offer_new_regions)

    @property
    def comparison(self) -> EntryComparison | None:
        """The questioned document's latest comparison, if it is of the regions now chosen."""
        chosen = self._chosen()
        latest = chosen[0][0].results.get(_KEY) if chosen else None
        return latest if latest and list(latest.marked) == [(d.cube, r) for d, r in chosen] else None

    def refresh(self) -> None:
        chosen, comparison = self._chosen(), self.comparison
        self._panel.finding.setText(comparison.finding if comparison else "")
        self.hint.setText("" if comparison else _ADVICE)
        self.compare_button.setEnabled(len(set(chosen)) == 2 and not self._panel.busy)
        self.export_button.setEnabled(not self._panel.busy)
        self._found.setVisible(comparison is not None)
        if comparison and comparison is not self._plotted:
            first, second = (document.colour_of(region) for document, region in chosen)
            self.chart.show_chart(
                comparison.chart((first, second)) if first != second else comparison.chart()
            )
            self.details.setText(comparison.details)
        self._plotted = comparison

    def compare(self) -> None:
        """Compare the two chosen regions."""
        first, second = ((document.cube, region) for document, region in self._chosen())
        self._panel.examine("Comparing", partial(compare_inks, first, second))

    def show_comparison(self, comparison: EntryComparison) -> None:
        """Choose the regions that were compared, if both their documents are still open."""
        first, second = (self._panel.workspace.document_of(cube) for cube, _ in comparison.marked)
        if first and second:
            first.results[_KEY] = comparison
            for box, document, (_, region) in zip(
                self.choices, (first, second), comparison.marked, strict=True
            ):
                box.choose(document, region)

    def _chosen(self) -> list[tuple[Document, Region]]:
        return [box.chosen for box in self.choices if box.chosen]

    def _offer_new_regions(self) -> None:
        for box, other in (self.choices, self.choices[::-1]):
            unused = [index for index in range(1, box.count()) if index != other.currentIndex()]
            if not box.chosen and unused:
                box.setCurrentIndex(unused[0])

    def _export(self) -> None:
        if self.comparison:
            self._panel.export(self.comparison, "comparison", COMPARISON_FILES)
