"""Counting and labelling the inks of a page or region."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np

from inkprism.analysis import inks as analysis
from inkprism.analysis.inks import MOST_INKS, UNASSIGNED, Ink, InkParameters, InkResult, Outcome, Separation
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.app.engine.arguments import DocumentLike, PathLikeText, RegionLike
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.request import Option, Request
from inkprism.app.engine.result import CROP_MARGIN_PX, Display, Result, Table
from inkprism.app.engine.stored import Stored
from inkprism.app.figures.chart import Chart
from inkprism.app.figures.overlays import Curve, LegendEntry, Overlay
from inkprism.app.figures.pictures import write_marked, write_page
from inkprism.app.figures.views import BandView, Plate, natural_view, page_of
from inkprism.app.workflows.inks.wording import INK_LIMITS, ink_finding, material_name, separation_sentence
from inkprism.core.arrays import Bytes
from inkprism.core.colour import UNASSIGNED_COLOUR, ink_colour
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

_METHODS = {"whitened": "Whitened (default)", "khan": "k-means (Khan et al., 2013)"}
_PAPER_COLOUR = (176, 166, 140)
_PAIRS_DESCRIBED = 3


def _parse_labels(text: str) -> tuple[int, ...]:
    words = text.lower().replace(",", " ").split()
    if words != ["none"] and not (words and all(word.isdecimal() for word in words)):
        raise InputError(f"To set materials aside, give labels such as 1,3, or none; not “{text}”.")
    return tuple(sorted({int(word) for word in words if word != "none"}))


@dataclass(frozen=True, kw_only=True)
class InksRequest(Request):
    """Which inks to count, and how."""

    document: Annotated[Cube, Option("a cube, or a colour picture", metavar="CUBE")]
    region: Annotated[Region | None, Option("examine only this", "Examine", nothing="Whole page")] = None
    method: Annotated[str, Option("khan always splits", choices=_METHODS, expert=True)] = "whitened"
    inks: Annotated[
        int | None,
        Option(
            "impose this many groups, instead of counting",
            "Number of inks",
            limits=(1, MOST_INKS),
            nothing="Count them",
            expert=True,
        ),
    ] = None
    marks: Annotated[
        tuple[Region, ...],
        Option("an example of one ink", "Each region is an example of one ink", flag="mark", expert=True),
    ] = ()
    set_aside: Annotated[
        tuple[int, ...] | None,
        Option(
            "materials that are print, such as 1,3; or none",
            "Set aside as print",
            "LABELS",
            parse=_parse_labels,
            nothing="Such as 1,3; or none",
            expert=True,
            adjustable=True,
        ),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.marks and (self.inks is not None or self.method != "whitened"):
            raise InputError(
                "Marked examples decide the inks themselves, so they cannot go with a number or a method."
            )


@dataclass(frozen=True, eq=False)
class InksResult(Result[InksRequest]):
    """The inks of one document.

    Attributes
    ----------
    found
        Every material, as the method found them.
    """

    FILES = ("labels.png", "overlay.png", "spectra.csv")
    COLUMNS = ("inks",)

    found: InkResult

    def __post_init__(self) -> None:
        _ = self.reviewed  # refuses to set aside a material that was not found

    @cached_property
    def reviewed(self) -> InkResult:
        """The materials without those that the examiner set aside."""
        aside = self.request.set_aside
        return self.found if aside is None else analysis.set_aside(self.found, aside)

    @property
    def inks(self) -> tuple[Ink, ...]:
        """The materials that are not set aside, each with its label, size and spectrum."""
        return self.reviewed.inks

    @property
    def labels(self) -> Bytes:
        """The page, with 0 for paper, 1 to k for the inks and 255 for ink left unassigned."""
        return self.reviewed.labels

    @property
    def outcome(self) -> str:
        return self.reviewed.outcome.value

    def describe(self) -> str:
        cube, region = self.request.document, self.request.region
        where = f"Within “{region.name}”: " if region else ""
        incomplete = "" if cube.complete else " The capture is incomplete."
        return where + ink_finding(self.reviewed, cube) + incomplete

    @property
    def remarks(self) -> list[str]:
        closest = sorted(self.reviewed.separations, key=lambda pair: pair.strength)[:_PAIRS_DESCRIBED]
        return [separation_sentence(pair, self.request.document) for pair in closest]

    @property
    def advice(self) -> str:
        if len(self.inks) > 1 and not self.reviewed.print_reviewed:
            return "Look at figure.png, then name any print with --set-aside LABELS, or --set-aside none."
        return ""

    @property
    def telling_band(self) -> int | None:
        """The band that best shows the closest pair apart."""
        pairs = [pair for pair in self.reviewed.separations if pair.telling_bands]
        return min(pairs, key=lambda pair: pair.strength).telling_bands[0] if pairs else None

    def name_of(self, ink: Ink) -> str:
        return material_name(ink, self.reviewed)

    def keys(self) -> dict[str, Any]:
        reviewed, wavelengths_nm = self.reviewed, self.request.document.wavelengths_nm
        return {
            "inks": len(self.inks),
            "may_include_print": not reviewed.print_reviewed,
            "materials": [
                {
                    "label": ink.label,
                    "pixels": ink.pixels,
                    "looks_printed": ink.looks_printed,
                    "set_aside": ink in reviewed.aside,
                }
                for ink in sorted(self.found.inks, key=lambda ink: ink.label)
            ],
            "unassigned_pixels": int(np.count_nonzero(self.labels == UNASSIGNED)),
            "separations": [
                asdict(pair)
                | {
                    "telling_wavelengths_nm": wavelengths_nm
                    and [wavelengths_nm[b] for b in pair.telling_bands]
                }
                for pair in reviewed.separations
            ],
        }

    def measurements(self) -> dict[str, Any]:
        measured = {"inks": len(self.inks), "labels": self.labels, "the paper's spectrum": self.found.paper}
        for ink in self.inks:
            measured[f"material {ink.label}"] = {"pixels": ink.pixels, "spectrum": ink.mean}
        for pair in self.reviewed.separations:
            measured[f"the strength of {pair.first} against {pair.second}"] = pair.strength
        return measured

    @cached_property
    def overlay(self) -> Overlay:
        entries = {ink.label: LegendEntry(self.name_of(ink), ink_colour(ink.label)) for ink in self.inks}
        if self.labels.max() == UNASSIGNED:
            entries[UNASSIGNED] = LegendEntry("Unassigned", UNASSIGNED_COLOUR)
        return Overlay.of_labels(self.labels, entries)

    def display(self, cube: Cube) -> Display:
        return Display(self.overlay, self.chart().curves)

    def chart(self) -> Chart:
        """Return each ink's spectrum, and the paper's."""
        curves = [Curve(self.name_of(ink), ink_colour(ink.label), ink.mean, ink.spread) for ink in self.inks]
        if self.found.paper is not None:
            curves.append(Curve("Paper", _PAPER_COLOUR, self.found.paper))
        return Chart.of_spectra(self.request.document, curves)

    def plates(self, progress: Progress) -> list[Plate]:
        cube, region = self.request.document, self.request.region
        page = page_of(cube, progress)
        pictures = {natural_view(cube).caption(cube): page, "Labels": self.overlay.paint(_grey(page))}
        if (band := self.telling_band) is not None:
            pictures[f"{cube.band_name(band)}, the most telling band"] = BandView(band).plane(cube).to_bytes()
        crop = region.window(cube.page_shape, CROP_MARGIN_PX) if region else ...
        return [Plate(caption, pixels[crop], cube.pixel_size_mm) for caption, pixels in pictures.items()]

    def tables(self) -> dict[str, Table]:
        return {"spectra.csv": self.chart().table(self.provenance.simulated)}

    def write_pictures(self, folder: Path, progress: Progress) -> None:
        cube = self.request.document
        write_marked(folder / "labels.png", self.labels, cube.simulated, cube.pixel_size_mm)
        write_page(folder / "overlay.png", _grey(page_of(cube, progress)), cube, self.overlay)


def _grey(page: Bytes) -> Bytes:
    """On grey, the only colours are the inks' own labels."""
    return np.asarray(cv2.cvtColor(page, cv2.COLOR_RGB2GRAY), np.uint8) if page.ndim == 3 else page


def _examine(request: InksRequest, progress: Progress) -> InksResult:
    cube = request.document
    within = request.region.mask(cube.page_shape) if request.region else None
    if request.marks:
        examples = [mark.mask(cube.page_shape) for mark in request.marks]
        found = analysis.label_from_marks(cube, examples, within=within, progress=progress)
    else:
        parameters = InkParameters(request.method, request.inks)
        found = analysis.segment_inks(cube, parameters, within=within, progress=progress)
    return InksResult(request, found)


def _read_released(stored: Stored) -> InksResult:
    """Release 0.1.0 kept neither the pixels nor the spectra of what was set aside."""
    record, given, labels = stored.record, stored.settings, stored.picture("labels.png")
    bands, *spectra, _ = stored.columns("spectra.csv")
    inks, unknown = [], np.full(len(bands), np.nan)
    for material in record["materials"]:
        mean, spread = (unknown, unknown) if material["set_aside"] else (spectra.pop(0), spectra.pop(0))
        inks.append(Ink(material["label"], material["pixels"], mean, spread, material["looks_printed"]))
    separations = tuple(
        Separation(
            one["first"], one["second"], one["strength"], one["angle_degrees"], tuple(one["telling_bands"])
        )
        for one in record["separations"]
    )
    request = InksRequest(
        document=stored.document(0, (len(bands), *labels.shape)),
        region=next(iter(stored.regions), None),
        method=given.get("method", "whitened"),
        inks=given.get("inks"),
        marks=tuple(map(Region.from_record, given.get("marks", ()))),
        set_aside=None if given["set_aside"] is None else tuple(given["set_aside"]),
    )
    paper = spectra[0] if spectra else None
    return InksResult(
        request, InkResult(labels, tuple(inks), Outcome(record["outcome"]), "", separations, paper)
    )


INKS = Examination(
    name="inks",
    title="Counting and labelling inks",
    request_type=InksRequest,
    result_type=InksResult,
    examine=_examine,
    limits=f"{INK_LIMITS} On modelled scenes, one ink was called several in 0 of 360, and faint differences "
    "were often missed. Only two real samples were tested.",
    measured_with={"method": "whitened", "inks": None, "marks": None},
    thresholds={"inks": THRESHOLDS},
    upgrades={0: _read_released},
    needs_output=True,
)


def examine_inks(
    document: DocumentLike,
    region: RegionLike | None = None,
    *,
    method: str = "whitened",
    inks: int | None = None,
    marks: Sequence[RegionLike] = (),
    set_aside: Sequence[int] | None = None,
    progress: Progress = SILENT,
) -> InksResult:
    """Count the inks of a page, and label their strokes.

    Parameters
    ----------
    document
        A cube or a colour picture, or its file.
    region
        Examine only this: a `Region`, its file, or (x, y, width, height) in pixels.
    method
        "whitened", which counts; or "khan", which always splits [1]_.
    inks
        Impose this many groups, instead of counting.
    marks
        An example of each ink, to train the labelling.
    set_aside
        The labels of the materials that are print; empty if none is.
    progress
        Reports, and cancels.

    Returns
    -------
    InksResult
        With `outcome`, `finding`, `inks` and `labels`.

    See Also
    --------
    inkprism.analysis.inks.segment_inks : The method, with its equations.

    References
    ----------
    .. [1] Z. Khan, F. Shafait and A. Mian, "Hyperspectral imaging for ink mismatch detection", ICDAR 2013.
    """
    return INKS(
        progress, document=document, region=region, method=method, inks=inks, marks=marks, set_aside=set_aside
    )


def export_inks(
    result: InksResult, folder: PathLikeText, *, force: bool = False, progress: Progress = SILENT
) -> list[Path]:
    """Write a result's labels, overlay, figure, spectra and record in a folder: all of them, or none.

    Parameters
    ----------
    result
        From `examine_inks`.
    folder, force, progress
        As for `Result.export`.

    Returns
    -------
    list of Path
        The files written.
    """
    return result.export(folder, force=force, progress=progress)
