"""The part of the Inks task that compares two marked entries."""

from PySide6.QtWidgets import QWidget

from inkprism.app.engine.document import Document
from inkprism.app.gui.choices import RegionChoice
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.plot import ChartView
from inkprism.app.gui.widgets import Text, button, column, form, group
from inkprism.app.workflows.inks.compare import ENTRIES, EntriesResult
from inkprism.core.regions import Region

_ADVICE = (
    "Mark the questioned writing and some known writing as two regions, on one page or on two. "
    "The brush (B) follows single strokes."
)


class ComparePage(QWidget):
    """Shows a comparison only while its two regions are chosen, or right after it was called up."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self._plotted: EntriesResult | None = None
        self._called_up: tuple[str, object] | None = None  # a result's id, and what was chosen then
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
    def comparison(self) -> EntriesResult | None:
        """The comparison of the regions now chosen, or one that was called up after its regions went."""
        chosen, current = self._chosen(), self._panel.document
        shapes = [(document.cube, region.shapes) for document, region in chosen]
        for document in filter(None, (chosen[0][0] if chosen else None, current)):
            latest = document.results.get(ENTRIES.name)
            if isinstance(latest, EntriesResult):
                is_called_up = self._called_up == (latest.provenance.id, self._choice())
                if is_called_up or shapes == [
                    (cube, region.shapes) for cube, region in latest.request.entries
                ]:
                    return latest
        return None

    def refresh(self) -> None:
        chosen, comparison = self._chosen(), self.comparison
        self._panel.finding.setText(comparison.finding if comparison else "")
        self.hint.setText("" if comparison else _ADVICE)
        self.compare_button.setEnabled(len(set(chosen)) == 2 and not self._panel.busy)
        self.export_button.setEnabled(not self._panel.busy)
        self._found.setVisible(comparison is not None)
        if comparison and comparison is not self._plotted:
            colours = [document.colour_of(region) for document, region in chosen]
            is_distinct = len(set(colours)) == 2
            self.chart.show_chart(
                comparison.chart((colours[0], colours[1])) if is_distinct else comparison.chart()
            )
            self.details.setText("\n".join(comparison.remarks))
        self._plotted = comparison

    def compare(self) -> None:
        """Compare the two chosen regions."""
        (first, one), (second, other) = self._chosen()
        values = {"first": first.cube, "first_region": one, "second": second.cube, "second_region": other}
        self._panel.examine(ENTRIES, lambda: values)

    def show_result(self, comparison: EntriesResult) -> None:
        """Choose the regions that were compared, where their documents still have them."""
        for box, (cube, region) in zip(self.choices, comparison.request.entries, strict=True):
            box.choose(self._panel.session.document_of(cube), region)
        self._called_up = comparison.provenance.id, self._choice()

    def _choice(self) -> object:
        return [box.region for box in self.choices]

    def _chosen(self) -> list[tuple[Document, Region]]:
        return [box.chosen for box in self.choices if box.chosen]

    def _offer_new_regions(self) -> None:
        for box, other in (self.choices, self.choices[::-1]):
            unused = [index for index in range(1, box.count()) if index != other.currentIndex()]
            if not box.chosen and unused:
                box.setCurrentIndex(unused[0])

    def _export(self) -> None:
        if self.comparison:
            self._panel.export(self.comparison, "comparison")
