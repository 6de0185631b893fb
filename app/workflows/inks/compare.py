"""Comparing the inks of two marked entries, on one page or on two."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from inkprism.analysis import inks as analysis
from inkprism.analysis.inks import Comparison, Entry, Outcome
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.app.engine.arguments import DocumentLike, RegionLike
from inkprism.app.engine.examination import Change, Examination
from inkprism.app.engine.request import Option, Request
from inkprism.app.engine.result import CROP_MARGIN_PX, Result, Table
from inkprism.app.engine.stored import Stored
from inkprism.app.figures.chart import Chart
from inkprism.app.figures.overlays import Curve, Overlay
from inkprism.app.figures.views import Plate, page_of, value_title
from inkprism.app.workflows.inks.wording import INK_LIMITS, comparison_finding, telling_band_name
from inkprism.core.colour import Rgb, ink_colour
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

_TINT = 0.18


@dataclass(frozen=True, kw_only=True)
class EntriesRequest(Request):
    """Two entries, each a region of a page."""

    first: Annotated[Cube, Option("the page of the questioned entry", metavar="CUBE")]
    first_region: Annotated[Region, Option("the questioned entry", "Questioned", on="first")]
    second: Annotated[Cube, Option("the page of the known entry, which may be the same", metavar="CUBE")]
    second_region: Annotated[Region, Option("the known entry", "Known", on="second")]

    @property
    def entries(self) -> tuple[tuple[Cube, Region], tuple[Cube, Region]]:
        return (self.first, self.first_region), (self.second, self.second_region)

    @property
    def names(self) -> tuple[str, str]:
        """What tells the entries apart in a sentence."""
        one, other = self.first_region.name, self.second_region.name
        if one != other:
            return one, other
        if self.first.name != self.second.name:
            return f"{one} of {self.first.name}", f"{other} of {self.second.name}"
        return f"{one} (first)", f"{other} (second)"


@dataclass(frozen=True, eq=False)
class EntriesResult(Result[EntriesRequest]):
    """How the inks of two entries compare.

    Attributes
    ----------
    comparison
        The strength of the difference, the strength needed, and both spectra.
    """

    FILES = ("spectra.csv",)
    COLUMNS = ("strength", "threshold")

    comparison: Comparison

    @property
    def outcome(self) -> str:
        return self.comparison.outcome.value

    def describe(self) -> str:
        return comparison_finding(self.comparison, self.request.names, self.request.first.kind)

    @property
    def remarks(self) -> list[str]:
        found = self.comparison
        sentences = [f"Stroke samples: {found.entries[0].strokes} and {found.entries[1].strokes}."]
        if band := telling_band_name(found, self.request.first.kind):
            sentences.append(
                f"Strength {found.strength:.1f}, where {found.threshold:.1f} is needed. Most telling: {band}."
            )
        return [" ".join(sentences)]

    @property
    def caption(self) -> str:
        return " ".join([self.finding, *self.remarks])

    def keys(self) -> dict[str, Any]:
        found, band = self.comparison, self.comparison.telling_band
        return {
            "strength": found.strength,
            "threshold": found.threshold,
            "telling_band": band,
            "telling_wavelength_nm": found.wavelengths_nm[band]
            if found.wavelengths_nm and band is not None
            else None,
            "strokes": [entry.strokes for entry in found.entries],
        }

    def measurements(self) -> dict[str, Any]:
        found = self.comparison
        spectra = {f"spectrum {number}": entry.mean for number, entry in enumerate(found.entries, 1)}
        return {"strength": found.strength, "threshold": found.threshold, **spectra}

    def chart(self, colours: tuple[Rgb, Rgb] = (ink_colour(1), ink_colour(2))) -> Chart:
        """Return both entries' spectra over the bands that were compared."""
        entries, wavelengths_nm = self.comparison.entries, self.comparison.wavelengths_nm
        curves = [
            Curve(n, c, e.mean, e.spread)
            for n, c, e in zip(self.request.names, colours, entries, strict=True)
        ]
        if wavelengths_nm:
            return Chart(curves, "Wavelength (nm)", wavelengths_nm, value_title(self.request.first))
        return Chart(curves, "Band", range(1, len(entries[0].mean) + 1), value_title(self.request.first))

    def plates(self, progress: Progress) -> list[Plate]:
        plates = []
        for (cube, region), curve in zip(self.request.entries, self.chart().curves, strict=True):
            crop = region.window(cube.page_shape, CROP_MARGIN_PX)
            tint = Overlay.of_mask(region.mask(cube.page_shape)[crop], curve.name, curve.colour)
            plates.append(
                Plate(curve.name, tint.paint(page_of(cube, progress)[crop], _TINT), cube.pixel_size_mm)
            )
        return plates

    def tables(self) -> dict[str, Table]:
        return {"spectra.csv": self.chart().table(self.provenance.simulated)}


def _examine(request: EntriesRequest, progress: Progress) -> EntriesResult:
    first, second = (region.mask(cube.page_shape) for cube, region in request.entries)
    found = analysis.compare_entries(request.first, first, request.second, second, progress=progress)
    return EntriesResult(request, found)


def _read_released(stored: Stored) -> EntriesResult:
    record, (first, second), regions = stored.record, stored.documents, stored.regions
    bands, *spectra, _ = stored.columns("spectra.csv")
    one, other = (Entry(spectra[2 * side], spectra[2 * side + 1], record["strokes"][side]) for side in (0, 1))
    wavelengths_nm = tuple(bands.tolist()) if first.wavelengths_nm else None
    numbers = record["strength"], record["threshold"], record["telling_band"]
    return EntriesResult(
        EntriesRequest(first=first, first_region=regions[0], second=second, second_region=regions[1]),
        Comparison(Outcome(record["outcome"]), "", *numbers, wavelengths_nm, (one, other)),
    )


def _compared_a_file_with_its_copy(record: Mapping[str, Any]) -> bool:
    first, second = (source["files"] for source in record["provenance"]["inputs"])
    return first != second and [file["sha256"] for file in first] == [file["sha256"] for file in second]


ENTRIES = Examination(
    name="inks compare",
    title="Comparison of two entries",
    request_type=EntriesRequest,
    result_type=EntriesResult,
    examine=_examine,
    limits=f"{INK_LIMITS} On modelled entries, one ink was distinguished from itself in 0 of 1,583 pairs; "
    "clear differences were missed in 2 of 898, and faint ones in 718 of 907.",
    thresholds={"inks": THRESHOLDS},
    changes=[Change("A file and its copy are one capture.", _compared_a_file_with_its_copy)],
    upgrades={0: _read_released},
)


def compare_inks(
    first: DocumentLike,
    first_region: RegionLike,
    second: DocumentLike,
    second_region: RegionLike,
    *,
    progress: Progress = SILENT,
) -> EntriesResult:
    """Say whether the writing in two regions can be told apart by its ink.

    Parameters
    ----------
    first, second
        The pages, as cubes or files. They may be the same; two captures must differ by more.
    first_region, second_region
        The entries: each a `Region`, its file, or (x, y, width, height) in pixels.
    progress
        Reports, and cancels.

    Returns
    -------
    EntriesResult
        With `outcome`, `finding` and `comparison`.

    See Also
    --------
    inkprism.analysis.inks.compare_entries : The method, with its equations.
    """
    return ENTRIES(
        progress, first=first, first_region=first_region, second=second, second_region=second_region
    )
