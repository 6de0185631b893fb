"""The Inspect task: maps, a scatter plot and the text mask, to check a finding by eye."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLabel

from inkprism.app.engine.document import Document
from inkprism.app.figures.overlays import Overlay
from inkprism.app.figures.views import BandView, band_axis
from inkprism.app.gui.choices import RegionChoice
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.inspect_scatter import LASSO_COLOUR, ScatterPlot
from inkprism.app.gui.widgets import Choice, Text, button, column, form, group, row
from inkprism.app.workflows.maps.examination import MAP
from inkprism.app.workflows.maps.request import FITTED, KINDS, OF_TWO_BANDS
from inkprism.app.workflows.maps.result import MapResult
from inkprism.app.workflows.mask import MASK, MaskResult
from inkprism.core.cube import Cube
from inkprism.core.regions import Point, Region

# What each map's region is called, and what the map is for.
_ADVICE = {
    "mnf": ("Fit on", "Brings out the clearest spectral differences."),
    "pca": ("Fit on", "Brings out the largest spectral differences."),
    "ratio": ("Contrast from", "One band over another, which cancels uneven light."),
    "difference": ("Contrast from", "One band less another."),
    "angle": ("Reference ink", "Draw a region around some of one ink."),
    "anomaly": ("Usual", "Shows what is unlike the rest."),
    "unmix": ("Obliteration", "Draw a region around the obliteration."),
    MASK.name: ("", "Marks the writing, as the other examinations see it."),
}
_LASSO_HINT = "Draw around a cloud to light up its pixels on the page."


class InspectPanel(Panel):
    """Computes pictures that the viewer then offers."""

    title = "Inspect"
    order = 30
    operations = (MAP.name, MASK.name)

    def build(self) -> None:
        self._listed: Cube | None = None
        self.scatter_plot = ScatterPlot()
        self.scatter_plot.lassoed.connect(self._light_up)
        self.kind = Choice([*((name, kind) for kind, name in KINDS.items()), (MASK.title, MASK.name)])
        self.kind.currentIndexChanged.connect(self.refresh)
        self.hint = Text(role="hint")
        self.within = RegionChoice(self.workspace)
        self._within_label = QLabel()
        self.uncovered = RegionChoice(self.workspace, "None is visible")
        self.bands = Choice(), Choice()
        self._band_row = group(row(*self.bands))
        self.writing_only = QCheckBox("Fit on the writing, not the paper")
        self.writing_only.setChecked(True)
        self._form = form(("Show", self.kind), ("Bands", self._band_row))
        self._form.addRow(self._within_label, self.within)
        self._form.addRow("Hidden ink", self.uncovered)
        self.show_button = button("Show", self.inspect, primary=True)
        self.example_button = button(
            "Try a simulated obliteration", partial(self.open_example, "obliterated", self._read_example)
        )
        self.export_button = button(
            "Export…", lambda: self.export(self.result, self.result.provenance.operation)
        )
        self._scatter_box = group(column(Text(_LASSO_HINT, "hint"), self.scatter_plot))
        self.body.addLayout(self._form)
        for widget in (self.writing_only, self.hint, self.show_button, self.example_button):
            self.body.addWidget(widget)
        self.body.addWidget(self._scatter_box)
        self.body.addWidget(self.export_button)

    def refresh(self) -> None:
        document, result, kind = self.document, self.result, self.kind.currentData()
        region_name, purpose = _ADVICE[kind]
        self.finding.setText(result.finding if result else "")
        self.hint.setText(purpose if document else "Open or capture a document to inspect it.")
        self._within_label.setText(region_name)
        self._form.setRowVisible(self.within, kind in KINDS)
        self._form.setRowVisible(self.uncovered, kind == "unmix")
        self._form.setRowVisible(self._band_row, kind in OF_TWO_BANDS)
        self.writing_only.setVisible(kind in FITTED)
        self.show_button.setEnabled(document is not None and not self.busy)
        self.example_button.setVisible(result is None and self.offers_examples)
        self.export_button.setVisible(result is not None)
        for action in (self.example_button, self.export_button):
            action.setEnabled(not self.busy)
        self._list_bands(document.cube if document else None)
        scatter = result.scatter if isinstance(result, MapResult) else None
        self._scatter_box.setVisible(scatter is not None)
        if scatter and isinstance(result, MapResult):
            self.scatter_plot.show_scatter(scatter, result.layers[0].name, result.layers[1].name)

    def inspect(self) -> None:
        """Compute what is chosen, for the current document."""
        document, kind = self.document, self.kind.currentData()
        if document is None:
            return
        positions = band_axis(document.cube)[1]
        values = {
            "document": document.cube,
            "kind": kind,
            "region": self.within.region,
            "bands": [positions[box.currentIndex()] for box in self.bands] if kind in OF_TWO_BANDS else None,
            "writing_only": kind in FITTED and self.writing_only.isChecked(),
            "writing": self.uncovered.region if kind == "unmix" else None,
        }
        self.examine(MAP, lambda: values) if kind in KINDS else self.examine(MASK, lambda: values)

    def show_result(self, result: MapResult | MaskResult) -> None:
        self.kind.setCurrentIndex(
            self.kind.findData(result.request.kind if isinstance(result, MapResult) else MASK.name)
        )

    def _light_up(self, lasso: Sequence[Point]) -> None:
        if self.document and isinstance(self.result, MapResult) and (scatter := self.result.scatter):
            chosen = scatter.inside(lasso)
            overlay = Overlay.of_mask(chosen, "In the lasso", LASSO_COLOUR) if chosen.any() else None
            self.document.set_overlay(overlay)
            if overlay:  # colour stands out only on grey
                self.document.show(BandView(self.document.band))

    def _read_example(self, document: Document) -> None:
        from inkprism.drivers.simulated import make_scene

        box = make_scene("obliterated").boxes["entry"]
        document.restore_regions([Region.rectangle(box.x, box.y, box.width, box.height, "Obliteration")])
        self.kind.setCurrentIndex(self.kind.findData("unmix"))
        self.within.setCurrentIndex(self.within.count() - 1)
        self.inspect()

    def _list_bands(self, cube: Cube | None) -> None:
        if cube is not self._listed:
            self._listed = cube
            for box, share in zip(self.bands, (1, 0.5), strict=True):
                box.clear()
                box.addItems([cube.band_name(band) for band in range(cube.bands)] if cube else [])
                box.setCurrentIndex(round(share * (box.count() - 1)))


PANEL = InspectPanel
