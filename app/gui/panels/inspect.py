"""The Inspect task: maps, a scatter plot and the text mask, to check a finding by eye."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLabel

from inkprism.analysis.spectral.scatter import Scatter
from inkprism.app.gui.choices import RegionChoice
from inkprism.app.gui.document import Document
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.inspect_scatter import LASSO_COLOUR, ScatterPlot
from inkprism.app.gui.widgets import Choice, Text, button, column, form, group, row
from inkprism.app.workflows.maps import MAP_FILES, MapKind, MapRequest, MapResult, compute_map
from inkprism.app.workflows.mask import MaskResult, export_mask, find_writing
from inkprism.app.workflows.views import BandView, Overlay
from inkprism.core.cube import Cube
from inkprism.core.progress import Progress
from inkprism.core.regions import Point, Region

# The name of each map, what its region is called, and what it is for.
_MAPS = {
    MapKind.MNF: ("Minimum noise fraction", "Fit on", "Brings out the clearest spectral differences."),
    MapKind.PCA: ("Principal components", "Fit on", "Brings out the largest spectral differences."),
    MapKind.RATIO: ("Band ratio", "Contrast from", "One band over another, which cancels uneven light."),
    MapKind.DIFFERENCE: ("Band difference", "Contrast from", "One band less another."),
    MapKind.ANGLE: ("Spectral angle", "Reference ink", "Draw a region around some of one ink."),
    MapKind.ANOMALY: ("Anomaly", "Usual", "Shows what is unlike the rest."),
    MapKind.UNMIX: ("Read under an obliteration", "Obliteration", "Draw a region around the obliteration."),
    None: ("Text mask", "", "Marks the writing, as the other examinations see it."),
}
_FITTED = (MapKind.MNF, MapKind.PCA, MapKind.ANOMALY)
_LASSO_HINT = "Draw around a cloud to light up its pixels on the page."


class InspectPanel(Panel):
    """Computes pictures that the viewer then offers."""

    title = "Inspect"
    order = 30
    operations = ("map", "mask")

    def build(self) -> None:
        self._listed: Cube | None = None
        self.scatter_plot = ScatterPlot()
        self.scatter_plot.lassoed.connect(self._light_up)
        self.kind = Choice((name, None) for name, _, _ in _MAPS.values())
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
        self.export_button = button("Export…", self._export)
        self._scatter_box = group(column(Text(_LASSO_HINT, "hint"), self.scatter_plot))
        self.body.addLayout(self._form)
        for widget in (self.writing_only, self.hint, self.show_button, self.example_button):
            self.body.addWidget(widget)
        self.body.addWidget(self._scatter_box)
        self.body.addWidget(self.export_button)

    def refresh(self) -> None:
        document, result, kind = self.document, self.result, self._kind
        _, region_name, purpose = _MAPS[kind]
        self.finding.setText(result.finding if result else "")
        self.hint.setText(purpose if document else "Open or capture a document to inspect it.")
        self._within_label.setText(region_name)
        self._form.setRowVisible(self.within, kind is not None)
        self._form.setRowVisible(self.uncovered, kind is MapKind.UNMIX)
        self._form.setRowVisible(self._band_row, kind in (MapKind.RATIO, MapKind.DIFFERENCE))
        self.writing_only.setVisible(kind in _FITTED)
        self.show_button.setEnabled(document is not None and not self.busy)
        self.example_button.setVisible(result is None and self.offers_examples)
        self.export_button.setVisible(result is not None)
        for action in (self.example_button, self.export_button):
            action.setEnabled(not self.busy)
        self._list_bands(document.cube if document else None)
        scatter = document.aids.get(self.title) if document else None
        self._scatter_box.setVisible(scatter is not None)
        if scatter and isinstance(result, MapResult):
            self.scatter_plot.show_scatter(scatter, result.layers[0].name, result.layers[1].name)

    def inspect(self) -> None:
        """Compute what is chosen, for the current document."""
        document, kind = self.document, self._kind
        if document is None:
            return
        if kind is None:
            self.examine("Finding the writing", partial(find_writing, document.cube), document)
            return
        first, second = (box.currentIndex() for box in self.bands)
        request = MapRequest(
            kind,
            self.within.region,
            (first, second) if kind in (MapKind.RATIO, MapKind.DIFFERENCE) else None,
            kind in _FITTED and self.writing_only.isChecked(),
            self.uncovered.region if kind is MapKind.UNMIX else None,
        )
        self.examine("Computing the map", partial(compute_map, document.cube, request), document)

    @property
    def _kind(self) -> MapKind | None:
        return list(_MAPS)[self.kind.currentIndex()]

    def prepare(self, result: MapResult | MaskResult, progress: Progress) -> Scatter | None:
        if not (isinstance(result, MapResult) and result.composite):
            return None
        regions = map(Region.from_record, result.provenance.regions)
        within = next((region.mask(result.cube.page_shape) for region in regions), None)
        return Scatter.of(result.layers[0].pixels, result.layers[1].pixels, within)

    def show_result(self, result: MapResult | MaskResult, aids: Scatter | None) -> None:
        document = self.keep(result.cube, result, aids)
        if document and isinstance(result, MaskResult):
            document.set_overlay(result.overlay())
        elif document and isinstance(result, MapResult):
            document.pictures = {picture.name: picture for picture in result.pictures}
            document.set_overlay(None)
            document.show(result.pictures[0] if result.pictures else BandView(document.band))

    def _light_up(self, lasso: Sequence[Point]) -> None:
        if self.document and (scatter := self.document.aids.get(self.title)):
            chosen = scatter.inside(lasso)
            overlay = Overlay.of_mask(chosen, "In the lasso", LASSO_COLOUR) if chosen.any() else None
            self.document.set_overlay(overlay)
            if overlay:  # colour stands out only on grey
                self.document.show(BandView(self.document.band))

    def _read_example(self, document: Document) -> None:
        from inkprism.drivers.simulated import make_scene

        box = make_scene("obliterated").boxes["entry"]
        document.add_region(Region.rectangle(box.x, box.y, box.width, box.height, "Obliteration"))
        self.kind.setCurrentIndex(list(_MAPS).index(MapKind.UNMIX))
        self.within.setCurrentIndex(self.within.count() - 1)
        self.inspect()

    def _list_bands(self, cube: Cube | None) -> None:
        if cube is not self._listed:
            self._listed = cube
            for box, share in zip(self.bands, (1, 0.5), strict=True):
                box.clear()
                box.addItems([cube.band_name(band) for band in range(cube.bands)] if cube else [])
                box.setCurrentIndex(round(share * (box.count() - 1)))

    def _export(self) -> None:
        result = self.result
        if isinstance(result, MapResult):
            self.export(result, "map", MAP_FILES)
        elif path := self.ask_output("Export", f"{Path(result.cube.name).stem} mask.png", "Pictures (*.png)"):
            self.write(result, path, lambda _: export_mask(result, path, force=True))


PANEL = InspectPanel
