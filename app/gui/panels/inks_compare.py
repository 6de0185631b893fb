"""The part of the Inks task that compares two marked entries."""

from functools import partial

from PySide6.QtWidgets import QWidget

from inkprism.app.gui.document import Document
from inkprism.app.gui.panel import Panel, RegionChoice
from inkprism.app.gui.plot import add_curve, make_plot, title_axes
from inkprism.app.gui.widgets import Text, button, column, form, group, row
from inkprism.app.workflows.comparison import (
    COMPARISON_FILES,
    EntryComparison,
    compare_inks,
    export_comparison,
)
from inkprism.core.regions import Region

_ADVICE = (
    "Mark the questioned writing and some known writing as two regions, on one page or on two. "
    "The brush (B) follows single strokes."
)


class ComparePage(QWidget):
    """Shows a comparison only while the same two regions are chosen."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self._comparison: EntryComparison | None = None
        self._plotted: EntryComparison | None = None
        self.choices = [RegionChoice(panel.workspace, "Choose a region", everywhere=True) for _ in range(2)]
        self.hint, self.details = Text(role="hint"), Text(role="hint")
        self.plot = make_plot()
        self.plot.setFixedHeight(170)
        self.export_button = button("Export…", self._export)
        self._found = group(column(self.details, self.plot, row(self.export_button)))
        self.compare_button = button("Compare", self.compare, primary=True)
        fields = form(("Questioned", self.choices[0]), ("Known", self.choices[1]))
        self.setLayout(column(self.hint, fields, self.compare_button, self._found))
        for box in self.choices:
            box.currentIndexChanged.connect(panel.refresh)
        panel.workspace.regions_changed.connect(self._offer_new_regions)

    def refresh(self) -> None:
        chosen = self._chosen()
        if self._comparison and list(self._comparison.marked) != [(d.cube, region) for d, region in chosen]:
            self._comparison = None
        comparison = self._comparison
        self._panel.finding.setText(comparison.finding if comparison else "")
        self.hint.setText("" if comparison else _ADVICE)
        self.compare_button.setEnabled(len(set(chosen)) == 2 and not self._panel.busy)
        self.export_button.setEnabled(not self._panel.busy)
        self._found.setVisible(comparison is not None)
        if comparison is not self._plotted:
            self._plotted = comparison
            self.plot.clear()
            if comparison:
                self._draw(comparison, chosen)

    def compare(self) -> None:
        """Compare the two chosen regions."""
        first, second = ((document.cube, region) for document, region in self._chosen())
        self._panel.run("Comparing", partial(compare_inks, first, second), self._keep)

    def _keep(self, comparison: EntryComparison) -> None:
        self._comparison = comparison

    def _draw(self, comparison: EntryComparison, chosen: list[tuple[Document, Region]]) -> None:
        first, second = (
            document.region_colour(document.regions.index(region)) for document, region in chosen
        )
        chart = comparison.chart((first, second)) if first != second else comparison.chart()
        self.details.setText(comparison.details)
        title_axes(self.plot, chart.x_title, chart.y_title)
        for curve in chart.curves:
            add_curve(self.plot, chart.x, curve)

    def _chosen(self) -> list[tuple[Document, Region]]:
        return [box.chosen for box in self.choices if box.chosen]

    def _offer_new_regions(self) -> None:
        for box, other in (self.choices, self.choices[::-1]):
            unused = [index for index in range(1, box.count()) if index != other.currentIndex()]
            if not box.chosen and unused:
                box.setCurrentIndex(unused[0])

    def _export(self) -> None:
        if self._comparison:
            self._panel.export("comparison", COMPARISON_FILES, partial(export_comparison, self._comparison))
