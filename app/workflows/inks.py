"""Examining the inks of a page or region, and exporting what was found."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from inkprism.analysis.inks import (
    UNASSIGNED,
    Ink,
    InkParameters,
    InkResult,
    label_from_marks,
    segment_inks,
    set_aside,
)
from inkprism.app.casework.ink_findings import ink_finding, material_name, separation_sentence
from inkprism.app.workflows.export import chart_of, legend_of, write_marked, write_page, write_spectra
from inkprism.app.workflows.figure import Plate, draw_figure
from inkprism.app.workflows.outputs import staged, write_json
from inkprism.app.workflows.provenance import Provenance, Recorder
from inkprism.app.workflows.views import BandView, Curve, LegendEntry, Overlay, natural_view, page_of
from inkprism.core.arrays import Bytes
from inkprism.core.colour import UNASSIGNED_COLOUR, ink_colour
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

INK_FILES = ("labels.png", "overlay.png", "figure.png", "spectra.csv", "result.json")
_PAPER_COLOUR = (176, 166, 140)
_CROP_MARGIN_PX = 12
_PAIRS_DESCRIBED = 3


@dataclass(frozen=True, eq=False)
class InkExamination:
    """The inks of one document.

    Parameters
    ----------
    found
        Every material, as the method found them.
    result
        The same, without those that the examiner set aside.
    """

    cube: Cube
    region: Region | None
    found: InkResult
    result: InkResult
    provenance: Provenance

    def setting_aside(self, labels: Sequence[int] | None) -> "InkExamination":
        """Return it with some materials set aside as print: none if empty, and not yet decided if None."""
        aside = None if labels is None else sorted(set(labels))
        return replace(
            self,
            result=self.found if aside is None else set_aside(self.found, aside),
            provenance=replace(self.provenance, parameters=self.provenance.parameters | {"set_aside": aside}),
        )

    @property
    def finding(self) -> str:
        where = f"Within “{self.region.name}”: " if self.region else ""
        incomplete = "" if self.cube.complete else " The capture is incomplete."
        return where + ink_finding(self.result, self.cube) + incomplete

    @property
    def details(self) -> list[str]:
        """How the closest pairs of inks differ."""
        closest = sorted(self.result.separations, key=lambda pair: pair.strength)[:_PAIRS_DESCRIBED]
        return [separation_sentence(pair, self.cube) for pair in closest]

    @property
    def telling_band(self) -> int | None:
        """The band that best shows the closest pair apart."""
        pairs = [pair for pair in self.result.separations if pair.telling_bands]
        return min(pairs, key=lambda pair: pair.strength).telling_bands[0] if pairs else None

    def overlay(self) -> Overlay:
        entries = {
            ink.label: LegendEntry(self.name_of(ink), ink_colour(ink.label)) for ink in self.result.inks
        }
        if self.result.labels.max() == UNASSIGNED:
            entries[UNASSIGNED] = LegendEntry("Unassigned", UNASSIGNED_COLOUR)
        return Overlay.of_labels(self.result.labels, entries)

    def curves(self) -> list[Curve]:
        """Return each ink's spectrum, and the paper's."""
        inks = [Curve(self.name_of(i), ink_colour(i.label), i.mean, i.spread) for i in self.result.inks]
        return (
            inks if self.result.paper is None else [*inks, Curve("Paper", _PAPER_COLOUR, self.result.paper)]
        )

    def name_of(self, ink: Ink) -> str:
        return material_name(ink, self.result)

    def to_record(self) -> dict[str, Any]:
        """Return the result as ``result.json`` holds it."""
        result, wavelengths_nm = self.result, self.cube.wavelengths_nm
        return {
            "inks": len(result.inks),
            "outcome": result.outcome.value,
            "finding": self.finding,
            "may_include_print": not result.print_reviewed,
            "simulated": self.cube.simulated,
            "materials": [
                {
                    "label": ink.label,
                    "pixels": ink.pixels,
                    "looks_printed": ink.looks_printed,
                    "set_aside": ink in result.aside,
                }
                for ink in sorted((*result.inks, *result.aside), key=lambda ink: ink.label)
            ],
            "unassigned_pixels": int(np.count_nonzero(result.labels == UNASSIGNED)),
            "separations": [
                asdict(pair)
                | {
                    "telling_wavelengths_nm": wavelengths_nm
                    and [wavelengths_nm[b] for b in pair.telling_bands]
                }
                for pair in result.separations
            ],
            "provenance": self.provenance.to_record(),
        }


def examine_inks(
    cube: Cube,
    parameters: InkParameters | None = None,
    region: Region | None = None,
    *,
    marks: Sequence[Region] = (),
    progress: Progress = SILENT,
) -> InkExamination:
    """Count and label the inks of a page, or of a region of it.

    Parameters
    ----------
    marks
        Examples of each ink. If given, they train the labelling, and `parameters` is not used.
    """
    parameters = parameters or InkParameters()
    with Recorder("inks", [cube], progress) as recorder:
        within = region.mask(cube.page_shape) if region else None
        if marks:
            examples = [mark.mask(cube.page_shape) for mark in marks]
            result = label_from_marks(cube, examples, within=within, progress=progress)
            settings: dict[str, Any] = {"marks": [mark.to_record() for mark in marks]}
        else:
            result = segment_inks(cube, parameters, within=within, progress=progress)
            settings = asdict(parameters)
        provenance = recorder.finish(settings | {"set_aside": None}, [region])
    return InkExamination(cube, region, result, result, provenance)


def export_inks(
    examination: InkExamination, folder: Path, *, force: bool = False, progress: Progress = SILENT
) -> None:
    """Write `INK_FILES` in a folder: all of them, or none."""
    cube, overlay = examination.cube, examination.overlay()
    cube.check_unchanged()
    with staged(folder, INK_FILES, cube.files, force=force) as scratch, ThreadPoolExecutor(1) as second_core:
        labels = examination.result.labels
        written = [
            second_core.submit(
                write_marked, scratch / "labels.png", labels, cube.simulated, cube.pixel_size_mm
            )
        ]
        page = page_of(cube, progress.part(0, 0.7))
        progress.report(0.7, "Writing pictures")
        # On grey, the only colours are the inks' own labels.
        backdrop = np.asarray(cv2.cvtColor(page, cv2.COLOR_RGB2GRAY), np.uint8) if page.ndim == 3 else page
        written.append(second_core.submit(write_page, scratch / "overlay.png", backdrop, cube, overlay))
        write_marked(
            scratch / "figure.png", _figure(examination, page, overlay.paint(backdrop)), cube.simulated
        )
        write_spectra(scratch / "spectra.csv", chart_of(cube, examination.curves()), cube.simulated)
        write_json(scratch / "result.json", examination.to_record())
        for file in written:
            file.result()
        progress.check()


def _figure(examination: InkExamination, page: Bytes, painted: Bytes) -> Bytes:
    cube, curves = examination.cube, examination.curves()
    pictures = {natural_view(cube).caption(cube): page, "Labels": painted}
    if (band := examination.telling_band) is not None:
        pictures[f"{cube.band_name(band)}, the most telling band"] = BandView(band).plane(cube).to_bytes()
    crop = examination.region.window(cube.page_shape, _CROP_MARGIN_PX) if examination.region else ...
    plates = [Plate(caption, pixels[crop], cube.pixel_size_mm) for caption, pixels in pictures.items()]
    legend = list(dict.fromkeys([*examination.overlay().legend, *legend_of(curves)]))
    return draw_figure(
        cube.name, examination.finding, plates, legend, chart_of(cube, curves), simulated=cube.simulated
    )
