"""Checking a questioned print of a code."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np

from inkprism.analysis.codes import check as analysis
from inkprism.analysis.codes.register import SAMPLES_A_DOT
from inkprism.analysis.codes.search import grid_to_unit
from inkprism.analysis.codes.storage import load_model
from inkprism.analysis.codes.thresholds import THRESHOLDS
from inkprism.app.engine.arguments import DocumentLike, PathLikeText, RegionLike
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.request import Option, Request
from inkprism.app.engine.result import Display, Result
from inkprism.app.engine.stored import Stored
from inkprism.app.figures.chart import Chart
from inkprism.app.figures.overlays import Curve, Overlay
from inkprism.app.figures.pictures import write_page
from inkprism.app.figures.views import Plate, page_of
from inkprism.app.workflows.codes.templates import grey_of, open_template
from inkprism.app.workflows.codes.wording import Enrolled, code_finding
from inkprism.core.arrays import Bytes, Floats, Mask
from inkprism.core.colour import ink_colour
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

_METHODS = {"default": "Fidelity (default)", "iid": "Independent dots (Mai Hoang et al., 2014)"}
_MISREAD = "Dots that disagree", ink_colour(6)
_SEARCH_MARGIN_PX = 20
_BLOCK_DOTS = 8
_FULL_SHADE = 0.2  # the share of a block's dots


@dataclass(frozen=True, kw_only=True)
class CodeRequest(Request):
    """A picture of a print, and what it is checked against."""

    model: Annotated[Path, Option("the printer's model", metavar="MODEL.h5")]
    template: Annotated[Path, Option("the code's digital template", secret=True)]
    document: Annotated[Cube, Option("a picture of the print", metavar="IMAGE", each=True)]
    method: Annotated[str, Option("iid is the paper's", choices=_METHODS, expert=True)] = "default"
    region: Annotated[
        Region | None, Option("look only here", "Look in", nothing="Whole page", expert=True)
    ] = None

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns that are searched."""
        page_shape = self.document.page_shape
        return self.region.window(page_shape, _SEARCH_MARGIN_PX) if self.region else np.s_[0:, 0:]


@dataclass(frozen=True, eq=False)
class CodeResult(Result[CodeRequest]):
    """The check of one print. All but the verdict and `enrolled` are None if the pattern was not found.

    Attributes
    ----------
    score
        Higher is more like a genuine print.
    corners
        (x, y) on the page, clockwise from the template's top left.
    disagreement
        For each pixel of the page, how much its block of dots disagrees with the template: from 0 for no
        dot, to 255 for a fifth of them or more.
    squared_up, disagreement_by_dot
        The print on the template's grid, and the same there.
    """

    FILES = ("overlay.png",)
    COLUMNS = ("score",)

    verdict: analysis.Outcome
    reason: str
    enrolled: Enrolled | None = field(repr=False)
    score: float | None = None
    corners: Floats | None = None
    pixels_per_dot: float | None = None
    disagreement: Bytes | None = field(default=None, repr=False)
    squared_up: Bytes | None = field(default=None, repr=False)
    disagreement_by_dot: Bytes | None = field(default=None, repr=False)

    @property
    def outcome(self) -> str:
        return self.verdict.value

    def describe(self) -> str:
        return code_finding(self.verdict, self.reason)

    @property
    def error_rates(self) -> str:
        if self.request.method != "default":
            return "Real dots are not independent: no error rate is known."
        return self.enrolled.error_rates if self.enrolled else ""

    @property
    def remarks(self) -> list[str]:
        return [self.error_rates]

    @property
    def uses_simulated_references(self) -> bool:
        return bool(self.enrolled and self.enrolled.simulated)

    def keys(self) -> dict[str, Any]:
        corners = None if self.corners is None else self.corners.tolist()
        return {"score": self.score, "corners": corners, "pixels_per_dot": self.pixels_per_dot}

    def measurements(self) -> dict[str, Any]:
        return {"score": self.score, "corners": self.corners, "pixels a dot": self.pixels_per_dot}

    @cached_property
    def overlay(self) -> Overlay | None:
        return None if self.disagreement is None else _shading(self.disagreement)

    def display(self, cube: Cube) -> Display:
        return Display(self.overlay)

    def chart(self) -> Chart | None:
        """Return the score among those of the enrolled pictures."""
        if self.score is None or self.enrolled is None or self.request.method != "default":
            return None
        kinds = {
            "Genuine": self.enrolled.genuine,
            "Copies": self.enrolled.copies,
            "This print": np.array([self.score]),
        }
        percent = np.linspace(100 * min(scores.min(initial=1) for scores in kinds.values()) - 3, 100, 300)
        curves = []
        for label, (name, scores) in enumerate(kinds.items(), 1):
            if len(scores):
                width = max(40 * scores.std(), 0.15)
                crowd = np.exp(-0.5 * ((percent[:, None] - 100 * scores) / width) ** 2).sum(axis=1)
                curves.append(Curve(name, ink_colour(label), crowd / crowd.max()))
        return Chart(
            curves,
            f"Fidelity (%), threshold {100 * self.enrolled.threshold:.1f}",
            percent.tolist(),
            "Frequency",
        )

    def plates(self, progress: Progress) -> list[Plate]:
        if self.squared_up is None or self.disagreement_by_dot is None:
            return super().plates(progress)
        cube = self.request.document
        marks = _shading(np.kron(self.disagreement_by_dot, np.ones((SAMPLES_A_DOT,) * 2, np.uint8)))
        captured = Plate("As captured", page_of(cube, progress), cube.pixel_size_mm)
        return [captured, Plate("Squared up", marks.paint(self.squared_up, 0.8))]

    def write_pictures(self, folder: Path, progress: Progress) -> None:
        cube = self.request.document
        write_page(folder / "overlay.png", page_of(cube, progress), cube, self.overlay)


def _examine(request: CodeRequest, progress: Progress) -> CodeResult:
    model, template, window = load_model(request.model), open_template(request.template), request.window
    if request.region:
        request.region.mask(request.document.page_shape)  # refuses one that was drawn on another page
    grey = grey_of(request.document)[window]
    check = analysis.check_code(model, template, grey, request.method, progress)
    pattern = check.pattern
    if pattern is None or check.misread is None:
        return CodeResult(request, check.outcome, check.reason, Enrolled.of(model))
    by_dot = _in_blocks(check.misread)
    on_page, to_window = (
        np.zeros(request.document.page_shape, np.uint8),
        pattern.placement @ grid_to_unit(template.shape),
    )
    on_page[window] = cv2.warpPerspective(by_dot, to_window, grey.shape[::-1], flags=cv2.INTER_NEAREST)
    return CodeResult(
        request,
        check.outcome,
        check.reason,
        Enrolled.of(model),
        check.score,
        pattern.corners + _corner_of(window),
        pattern.pixels_per_dot,
        on_page,
        cv2.convertScaleAbs(pattern.grey, alpha=255),
        by_dot,
    )


def _in_blocks(misread: Mask) -> Bytes:
    """Dot by dot, the disagreements would turn the print beside them into the secret template."""
    blocks = [max(1, length // _BLOCK_DOTS) for length in misread.shape[::-1]]
    share = cv2.resize(misread.astype(np.float32), blocks, interpolation=cv2.INTER_AREA)
    levels = cv2.convertScaleAbs(share, alpha=255 / _FULL_SHADE)
    return np.asarray(
        cv2.resize(levels, misread.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), np.uint8
    )


def _shading(disagreement: Bytes) -> Overlay:
    return Overlay.of_strength(disagreement / np.float32(255), *_MISREAD)


def _corner_of(window: tuple[slice, slice]) -> Floats:
    return np.array([window[1].start, window[0].start], float)


def _read_released(stored: Stored) -> CodeResult:
    """Release 0.1.0 gave corners within the searched window, and kept the dots only as painted pixels."""
    record, files, painted = stored.record, stored.references, stored.picture("overlay.png")
    request = CodeRequest(
        model=files["model"],
        template=files["template"],
        document=stored.document(0, painted.shape[:2]),
        method=stored.settings["method"],
        region=next(iter(stored.regions), None),
    )
    enrolled = Enrolled.of(load_model(request.model)) if request.model.is_absolute() else None
    if record["corners"] is None:
        return CodeResult(request, analysis.Outcome(record["outcome"]), "", enrolled)
    corners, dots = (
        record["corners"] + _corner_of(request.window),
        np.all(painted == _MISREAD[1], axis=2) * np.uint8(255),
    )
    verdict, score = analysis.Outcome(record["outcome"]), record["score"]
    return CodeResult(request, verdict, "", enrolled, score, corners, record["pixels_per_dot"], dots)


CHECK = Examination(
    name="codes check",
    title="Check of a printed code",
    request_type=CodeRequest,
    result_type=CodeResult,
    examine=_examine,
    limits="The result holds for the enrolled printer, paper and camera only.",
    measured_with={"method": "default"},
    thresholds={"codes": THRESHOLDS},
    upgrades={0: _read_released},
)


def check_code(
    model: PathLikeText,
    template: PathLikeText,
    document: DocumentLike,
    region: RegionLike | None = None,
    *,
    method: str = "default",
    progress: Progress = SILENT,
) -> CodeResult:
    """Say whether a print of a copy detection pattern is consistent with the genuine ones.

    Parameters
    ----------
    model
        The printer's model, from `enrol_codes`.
    template
        The code's digital template.
    document
        A picture of the print, as a cube or a file.
    region
        Look only here.
    method
        "default", or "iid" for the paper's test [1]_.
    progress
        Reports, and cancels.

    Returns
    -------
    CodeResult
        With `outcome`, `finding`, `score` and `corners`.

    See Also
    --------
    inkprism.analysis.codes.check.check_code : The methods, with their equations.

    References
    ----------
    .. [1] Mai Hoang, Sawaya and Bas, "Image model and printed document authentication: a theoretical
       analysis", ICIP 2014.
    """
    return CHECK(progress, model=model, template=template, document=document, region=region, method=method)
