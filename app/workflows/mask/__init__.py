"""Finding the writing on a page, and saving it as a picture."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from inkprism.analysis.page.mask import text_mask
from inkprism.analysis.page.thresholds import THRESHOLDS
from inkprism.app.engine.arguments import DocumentLike
from inkprism.app.engine.examination import Examination, SingleFile
from inkprism.app.engine.outputs import staged
from inkprism.app.engine.request import Option, Request
from inkprism.app.engine.result import Display, Result
from inkprism.app.engine.stored import Stored
from inkprism.app.figures.overlays import Overlay
from inkprism.app.figures.pictures import write_marked, write_page
from inkprism.app.figures.views import page_of
from inkprism.core.arrays import Mask
from inkprism.core.colour import ink_colour
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress


@dataclass(frozen=True, kw_only=True)
class MaskRequest(Request):
    """The page. The method has no settings."""

    document: Annotated[Cube, Option("a cube or a scan")]


@dataclass(frozen=True, eq=False)
class MaskResult(Result[MaskRequest]):
    """The writing on a page.

    Attributes
    ----------
    mask
        True for ink.
    """

    FILES = ("mask.png", "overlay.png")
    COLUMNS = ("ink_pixels",)

    mask: Mask = field(repr=False)

    @property
    def ink_pixels(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def outcome(self) -> str:
        return "found" if self.ink_pixels else "blank"

    def describe(self) -> str:
        if not self.ink_pixels:
            return "No writing was found."
        return f"Writing covers {100 * self.ink_pixels / self.mask.size:.2g}% of the page."

    def keys(self) -> dict[str, Any]:
        return {"ink_pixels": self.ink_pixels}

    @cached_property
    def overlay(self) -> Overlay:
        return Overlay.of_mask(self.mask, "Writing", ink_colour(2))

    def display(self, cube: Cube) -> Display:
        return Display(self.overlay)

    def write_pictures(self, folder: Path, progress: Progress) -> None:
        self.write_mask(folder / "mask.png")
        cube = self.request.document
        write_page(folder / "overlay.png", page_of(cube, progress), cube, self.overlay)

    def write_mask(self, path: Path, force: bool = False) -> None:
        """Write 255 for ink and 0 for paper, with the provenance in the PNG's text field of that name."""
        cube, pixels = self.request.document, self.mask * np.uint8(255)
        with staged(path.parent, [path.name], cube.files, force=force) as scratch:
            write_marked(
                scratch / path.name, pixels, cube.simulated, cube.pixel_size_mm, self.provenance_text
            )


def _read_released(stored: Stored) -> MaskResult:
    mask = stored.picture("mask.png") > 0
    return MaskResult(MaskRequest(document=stored.document(0, mask.shape)), mask)


MASK = Examination(
    name="mask",
    title="Text mask",
    request_type=MaskRequest,
    result_type=MaskResult,
    examine=lambda request, progress: MaskResult(request, text_mask(request.document, progress)),
    limits="On 48 degraded real pages, the mask's mean F-measure was 90.9.",
    thresholds={"page": THRESHOLDS},
    upgrades={0: _read_released},
    needs_output=True,
    single_file=SingleFile("MASK.png", MaskResult.write_mask),
)


def find_writing(document: DocumentLike, *, progress: Progress = SILENT) -> MaskResult:
    """Find which pixels of a page are this side's writing, and not paper, stain or show-through.

    Parameters
    ----------
    document
        A cube or a scan, or its file.
    progress
        Reports, and cancels.

    Returns
    -------
    MaskResult
        With `finding` and `mask`.

    See Also
    --------
    inkprism.analysis.page.mask.text_mask : The method, with its equations.
    """
    return MASK(progress, document=document)
