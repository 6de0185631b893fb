"""Finding the writing on a page, and saving it as a picture."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from inkprism.analysis.page.mask import text_mask
from inkprism.app.workflows.export import write_marked, write_page
from inkprism.app.workflows.figure import Plate, draw_figure
from inkprism.app.workflows.outputs import check_outputs, staged, write_json
from inkprism.app.workflows.provenance import SIMULATED_NOTICE, Provenance, Recorder
from inkprism.app.workflows.views import Overlay, natural_view, page_of
from inkprism.core.arrays import Mask
from inkprism.core.colour import ink_colour
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.png import write_png
from inkprism.core.progress import SILENT, Progress

MASK_FILES = ("mask.png", "overlay.png", "figure.png", "result.json")


@dataclass(frozen=True, eq=False)
class MaskResult:
    """The writing on a page: True for ink."""

    cube: Cube
    mask: Mask = field(repr=False)
    provenance: Provenance

    @property
    def ink_pixels(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def finding(self) -> str:
        if not self.ink_pixels:
            return "No writing was found."
        return f"Writing covers {100 * self.ink_pixels / self.mask.size:.2g}% of the page."

    def overlay(self) -> Overlay:
        return Overlay.of_mask(self.mask, "Writing", ink_colour(2))

    def to_record(self) -> dict[str, Any]:
        """Return the result ready for JSON."""
        return {
            "outcome": "found" if self.ink_pixels else "blank",
            "finding": self.finding,
            "ink_pixels": self.ink_pixels,
            "simulated": self.cube.simulated,
            "provenance": self.provenance.to_record(),
        }


def find_writing(cube: Cube, progress: Progress = SILENT) -> MaskResult:
    """Compute the text mask of a cube or a scan."""
    with Recorder("mask", [cube], progress) as recorder:
        return MaskResult(cube, text_mask(cube, progress), recorder.finish({}))


def check_mask_path(cube: Cube, path: Path, *, force: bool = False) -> None:
    """Refuse a place that `export_mask` would refuse, before the work is done."""
    check_outputs([path], cube.files, force=force)
    if path.suffix.lower() != ".png":
        raise InputError(f"{path}: a mask is written as PNG, so its name must end in .png.")


def export_mask(result: MaskResult, path: Path, *, force: bool = False) -> None:
    """Write 255 for ink and 0 for paper, with the provenance in the PNG's text field of that name."""
    cube = result.cube
    check_mask_path(cube, path, force=force)
    text = {"Provenance": json.dumps(result.provenance.to_record())}
    if cube.simulated:
        text["Comment"] = SIMULATED_NOTICE
    with staged(path.parent, [path.name], cube.files, force=force) as folder:
        write_png(folder / path.name, result.mask * np.uint8(255), cube.pixel_size_mm, text)


def export_mask_folder(
    result: MaskResult, folder: Path, *, force: bool = False, progress: Progress = SILENT
) -> None:
    """Write `MASK_FILES` in a folder: all of them, or none."""
    cube, overlay = result.cube, result.overlay()
    with staged(folder, MASK_FILES, cube.files, force=force) as scratch:
        export_mask(result, scratch / "mask.png")
        page = page_of(cube, progress)
        write_page(scratch / "overlay.png", page, cube, overlay)
        pictures = {natural_view(cube).caption(cube): page, "Text mask": overlay.paint(page)}
        plates = [Plate(caption, pixels, cube.pixel_size_mm) for caption, pixels in pictures.items()]
        figure = draw_figure(cube.name, result.finding, plates, overlay.legend, simulated=cube.simulated)
        write_marked(scratch / "figure.png", figure, cube.simulated)
        write_json(scratch / "result.json", result.to_record())
