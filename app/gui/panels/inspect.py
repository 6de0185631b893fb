"""The Inspect task: maps, a scatter plot and the text mask, to check a finding by eye."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLabel

from inkprism.analysis.scatter import Scatter
from inkprism.app.gui.document import Document
from inkprism.app.gui.panel import Panel, RegionChoice
from inkprism.app.gui.panels.inspect_scatter import LASSO_COLOUR, ScatterPlot
from inkprism.app.gui.widgets import Text, button, choice, column, form, group, row
from inkprism.app.workflows.maps import MAP_FILES, MapKind, MapRequest, MapResult, compute_map, export_map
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

    def build(self) -> None:
        self._listed: Cube | None = None
        self._plot: ScatterPlot | None = None
        self.kind = choice((name, None) for name, _, _ in _MAPS.values())
        self.kind.currentIndexChanged.connect(self.refresh)
        self.hint = Text(role="hint")
        self.within = RegionChoice(self.workspace)
        self._within_label = QLabel()
        self.uncovered = RegionChoice(self.workspace, "None is visible")
        self.bands = choice(), choice()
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
        self._scatter_box = group(column(Text(_LASSO_HINT, "hint")))
        self.body.addLayout(self._form)
        for widget in (self.writing_only, self.hint, self.show_button, self.example_button):
            self.body.addWidget(widget)
        self.body.addWidget(self._scatter_box)
        self.body.addWidget(self.export_button)

    @property
    def result(self) -> MapResult | MaskResult | None:
        return self.document.results.get(self.title) if self.document else None

    @property
    def scatter_plot(self) -> ScatterPlot:
        """Built when first needed, to keep the window's launch quick."""
        if self._plot is None:
            self._plot = ScatterPlot()
            self._plot.lassoed.connect(self._light_up)
            if layout := self._scatter_box.layout():
                layout.addWidget(self._plot)
        return self._plot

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
        self.example_button.setVisible(result is None)
        self.export_button.setVisible(result is not None)
        for action in (self.example_button, self.export_button):
            action.setEnabled(not self.busy)
        self._list_bands(document.cube if document else None)
        scatter = document.results.get("Scatter") if document else None
        self._scatter_box.setVisible(scatter is not None)
        if scatter and isinstance(result, MapResult):
            self.scatter_plot.show_scatter(scatter, result.layers[0].name, result.layers[1].name)

    def inspect(self) -> None:
        """Compute what is chosen, for the current document."""
        document, kind = self.document, self._kind
        if document is None:
            return
        if kind is None:
            work = partial(find_writing, document.cube)
            self.run("Finding the writing", work, partial(self._show_mask, document), document)
            return
        first, second = (box.currentIndex() for box in self.bands)
        request = MapRequest(
            kind,
            self.within.region,
            (first, second) if kind in (MapKind.RATIO, MapKind.DIFFERENCE) else None,
            kind in _FITTED and self.writing_only.isChecked(),
            self.uncovered.region if kind is MapKind.UNMIX else None,
        )
        self._map(document, request)

    @property
    def _kind(self) -> MapKind | None:
        return list(_MAPS)[self.kind.currentIndex()]

    def _map(self, document: Document, request: MapRequest) -> None:
        cube = document.cube

        def work(progress: Progress) -> tuple[MapResult, Scatter | None]:
            result = compute_map(cube, request, progress)
            if not result.composite:
                return result, None
            within = request.region.mask(cube.page_shape) if request.region else None
            return result, Scatter.of(result.layers[0].pixels, result.layers[1].pixels, within)

        def done(found: tuple[MapResult, Scatter | None]) -> None:
            result, scatter = found
            if result.cube is document.cube:
                document.results |= {self.title: result, "Scatter": scatter}
                document.pictures = {picture.name: picture for picture in result.pictures}
                if result.pictures:
                    document.set_overlay(None)
                    document.show(result.pictures[0])

        self.run("Computing the map", work, done, document, lambda found: found[0])

    def _show_mask(self, document: Document, result: MaskResult) -> None:
        if result.cube is document.cube:
            document.results |= {self.title: result, "Scatter": None}
            document.set_overlay(result.overlay())

    def _light_up(self, lasso: Sequence[Point]) -> None:
        if self.document and (scatter := self.document.results.get("Scatter")):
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
        name = Path(result.cube.name).stem if result else ""
        if isinstance(result, MapResult):
            self.export(f"{name} map", MAP_FILES, partial(export_map, result))
        elif result and (path := self.ask_output("Export", f"{name} mask.png", "Pictures (*.png)")):
            self.write(path, lambda _: export_mask(result, path, force=True))


PANEL = InspectPanel
