"""Comparing the inks of two marked entries, on one page or on two."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inkprism.analysis.inks import Comparison, compare_entries
from inkprism.app.casework.ink_findings import comparison_finding, telling_band_name
from inkprism.app.workflows.chart import Chart
from inkprism.app.workflows.export import legend_of, write_marked, write_spectra
from inkprism.app.workflows.figure import Plate, draw_figure
from inkprism.app.workflows.outputs import staged, write_json
from inkprism.app.workflows.provenance import Provenance, Recorder
from inkprism.app.workflows.views import Curve, Overlay, page_of, value_title
from inkprism.core.colour import Rgb, ink_colour
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

COMPARISON_FILES = ("figure.png", "spectra.csv", "result.json")
_CROP_MARGIN_PX = 12
_TINT = 0.18

Marked = tuple[Cube, Region]


@dataclass(frozen=True, eq=False)
class EntryComparison:
    """Two entries, and how their inks compare."""

    marked: tuple[Marked, Marked]
    result: Comparison
    provenance: Provenance

    @property
    def names(self) -> tuple[str, str]:
        (cube_a, region_a), (cube_b, region_b) = self.marked
        if region_a.name != region_b.name:
            return region_a.name, region_b.name
        if cube_a.name != cube_b.name:
            return f"{region_a.name} of {cube_a.name}", f"{region_b.name} of {cube_b.name}"
        return f"{region_a.name} (first)", f"{region_b.name} (second)"

    @property
    def finding(self) -> str:
        return comparison_finding(self.result, self.names, self.marked[0][0].kind)

    @property
    def details(self) -> str:
        """The evidence behind the finding, in numbers."""
        result = self.result
        strokes = f"Stroke samples: {result.entries[0].strokes} and {result.entries[1].strokes}."
        band = telling_band_name(result, self.marked[0][0].kind)
        if not band:
            return strokes
        return (
            f"{strokes} Strength {result.strength:.1f}, where {result.threshold:.1f} is needed. "
            f"Most telling: {band}."
        )

    def chart(self, colours: tuple[Rgb, Rgb] = (ink_colour(1), ink_colour(2))) -> Chart:
        """Return both entries' spectra over the bands that were compared."""
        entries, wavelengths_nm = self.result.entries, self.result.wavelengths_nm
        curves = [Curve(n, c, e.mean, e.spread) for n, c, e in zip(self.names, colours, entries, strict=True)]
        x_title, x = (
            ("Wavelength (nm)", wavelengths_nm)
            if wavelengths_nm
            else ("Band", range(1, len(entries[0].mean) + 1))
        )
        return Chart(curves, x_title, x, value_title(self.marked[0][0]))

    def to_record(self) -> dict[str, Any]:
        """Return the result as ``result.json`` holds it."""
        result, band = self.result, self.result.telling_band
        return {
            "outcome": result.outcome.value,
            "finding": self.finding,
            "strength": result.strength,
            "threshold": result.threshold,
            "telling_band": band,
            "telling_wavelength_nm": None
            if band is None or not result.wavelengths_nm
            else result.wavelengths_nm[band],
            "strokes": [entry.strokes for entry in result.entries],
            "simulated": self.provenance.simulated,
            "provenance": self.provenance.to_record(),
        }


def compare_inks(first: Marked, second: Marked, progress: Progress = SILENT) -> EntryComparison:
    """Say whether the writing in two regions can be told apart by its ink."""
    (cube_a, region_a), (cube_b, region_b) = first, second
    with Recorder("inks compare", [cube_a, cube_b], progress) as recorder:
        mask_a, mask_b = region_a.mask(cube_a.page_shape), region_b.mask(cube_b.page_shape)
        result = compare_entries(cube_a, mask_a, cube_b, mask_b, progress=progress)
        return EntryComparison((first, second), result, recorder.finish({}, [region_a, region_b]))


def export_comparison(
    comparison: EntryComparison, folder: Path, *, force: bool = False, progress: Progress = SILENT
) -> None:
    """Write `COMPARISON_FILES` in a folder: all of them, or none."""
    chart, simulated = comparison.chart(), comparison.provenance.simulated
    plates = []
    for (cube, region), curve in zip(comparison.marked, chart.curves, strict=True):
        cube.check_unchanged()
        page = page_of(cube, progress)
        tinted = Overlay.of_mask(region.mask(cube.page_shape), curve.name, curve.colour).paint(page, _TINT)
        plates.append(
            Plate(curve.name, tinted[region.window(cube.page_shape, _CROP_MARGIN_PX)], cube.pixel_size_mm)
        )
    title = " and ".join(dict.fromkeys(cube.name for cube, _ in comparison.marked))
    text = f"{comparison.finding} {comparison.details}"
    inputs = [file for cube, _ in comparison.marked for file in cube.files]
    with staged(folder, COMPARISON_FILES, inputs, force=force) as scratch:
        figure = draw_figure(title, text, plates, legend_of(chart.curves), chart, simulated=simulated)
        write_marked(scratch / "figure.png", figure, simulated)
        write_spectra(scratch / "spectra.csv", chart, simulated)
        write_json(scratch / "result.json", comparison.to_record())
