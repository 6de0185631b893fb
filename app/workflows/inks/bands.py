"""Proposing bands for a quick capture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from inkprism.analysis.inks.bands import BandProposal, propose_bands
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.app.engine.arguments import DocumentLike, RegionLike
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.request import Option, Request
from inkprism.app.engine.result import Result
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region


@dataclass(frozen=True, kw_only=True)
class BandsRequest(Request):
    """A page, with an example of each of its inks."""

    document: Annotated[Cube, Option("a spectral cube", metavar="CUBE")]
    marks: Annotated[tuple[Region, ...], Option("one for each ink", "Each region is an example of one ink")]


@dataclass(frozen=True, eq=False)
class BandsResult(Result[BandsRequest]):
    """The bands proposed for the inks marked on a cube."""

    proposal: BandProposal

    @property
    def wavelengths_nm(self) -> list[float]:
        """Empty if nothing is proposed, or the cube has no wavelengths."""
        known = self.request.document.wavelengths_nm
        return [known[band] for band in self.proposal.bands] if known else []

    @property
    def outcome(self) -> str:
        return "proposed" if self.proposal.bands else "inconclusive"

    def describe(self) -> str:
        if not self.proposal.bands:
            return f"No bands are proposed, because {self.proposal.reason}."
        names = ", ".join(map(self.request.document.band_name, self.proposal.bands))
        return f"The marked inks are still distinguished at {names} alone. Other inks may need other bands."

    @property
    def advice(self) -> str:
        listed = ",".join(f"{nm:g}" for nm in self.wavelengths_nm)
        return f"Capture them with --bands {listed}" if listed else ""

    def keys(self) -> dict[str, Any]:
        return {
            "bands": [band + 1 for band in self.proposal.bands],
            "wavelengths_nm": self.wavelengths_nm or None,
        }


def _examine(request: BandsRequest, progress: Progress) -> BandsResult:
    cube = request.document
    return BandsResult(
        request, propose_bands(cube, [mark.mask(cube.page_shape) for mark in request.marks], progress)
    )


BANDS = Examination(
    name="inks bands",
    title="Choice of bands",
    request_type=BandsRequest,
    result_type=BandsResult,
    examine=_examine,
    limits="The choice holds for the marked inks only, and has no error rate.",
    thresholds={"inks": THRESHOLDS},
)


def choose_bands(
    document: DocumentLike, marks: Sequence[RegionLike], *, progress: Progress = SILENT
) -> BandsResult:
    """Propose a few bands that keep some inks apart, for a quicker capture.

    Parameters
    ----------
    document
        A spectral cube, or its file.
    marks
        A region for each ink; at least two.
    progress
        Reports, and cancels.

    Returns
    -------
    BandsResult
        With `outcome`, `finding` and `wavelengths_nm`.

    See Also
    --------
    inkprism.analysis.inks.bands.propose_bands : The method, which is forward selection.
    """
    return BANDS(progress, document=document, marks=marks)
