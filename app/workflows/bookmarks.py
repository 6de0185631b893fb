"""A view of a document, kept as a result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inkprism.app.workflows.export import write_marked, write_page
from inkprism.app.workflows.figure import Plate, draw_figure
from inkprism.app.workflows.outputs import staged, write_json
from inkprism.app.workflows.provenance import Provenance, Recorder
from inkprism.app.workflows.views import (
    BandView,
    FalseColourView,
    PictureView,
    TrueColourView,
    View,
    describe_view,
)
from inkprism.core.cube import Cube
from inkprism.core.display import Levels
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress


@dataclass(frozen=True, eq=False)
class Bookmark:
    """A band or a colour view, at a contrast."""

    cube: Cube
    view: View
    levels: Levels | None
    provenance: Provenance

    def to_record(self) -> dict[str, Any]:
        """Return the bookmark ready for JSON."""
        finding = f"Bookmarked view: {self.view.caption(self.cube)}."
        return {
            "finding": finding,
            "simulated": self.cube.simulated,
            "provenance": self.provenance.to_record(),
        }


def bookmark(cube: Cube, view: View, levels: Levels | None, progress: Progress = SILENT) -> Bookmark:
    """Note how a document is being looked at."""
    if isinstance(view, PictureView):
        raise InputError("A computed picture is kept with its result. Bookmark a band or a colour view.")
    with Recorder("view", [cube], progress) as recorder:
        return Bookmark(cube, view, levels, recorder.finish(describe_view(view, cube) | {"levels": levels}))


def view_of(parameters: dict[str, Any]) -> tuple[View, Levels | None]:
    """Return the view and the levels in a bookmark's provenance."""
    bands, levels = parameters.get("bands", ()), parameters["levels"] and tuple(parameters["levels"])
    if len(bands) == 3:
        return FalseColourView(tuple(bands)), levels
    return BandView(bands[0]) if bands else TrueColourView(), levels


def export_bookmark(
    mark: Bookmark, folder: Path, *, force: bool = False, progress: Progress = SILENT
) -> None:
    """Write the picture, a figure and the record."""
    cube, pixels = mark.cube, mark.view.plane(mark.cube, progress).to_bytes(mark.levels)
    with staged(folder, ("view.png", "figure.png", "result.json"), force=force) as scratch:
        write_page(scratch / "view.png", pixels, cube)
        plates = [Plate(mark.view.caption(cube), pixels, cube.pixel_size_mm)]
        write_marked(
            scratch / "figure.png",
            draw_figure(cube.name, "", plates, simulated=cube.simulated),
            cube.simulated,
        )
        write_json(scratch / "result.json", mark.to_record())
