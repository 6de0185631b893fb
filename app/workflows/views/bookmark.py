"""A view of a document, kept as a result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np

from inkprism.app.engine.arguments import parse_numbers
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.request import Option, Request
from inkprism.app.engine.result import Display, Result
from inkprism.app.engine.stored import Stored
from inkprism.app.figures.pictures import write_page
from inkprism.app.figures.views import (
    BandView,
    FalseColourView,
    PictureView,
    Plate,
    View,
    band_axis,
    bands_at,
    describe_view,
    natural_view,
)
from inkprism.core.arrays import Bytes
from inkprism.core.cube import Cube
from inkprism.core.display import Levels
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress

_BANDS = "one band, or three for false colour: in nm, or by number from 1. By default, true colour"


@dataclass(frozen=True, kw_only=True)
class ViewRequest(Request):
    """A band or a colour view, at a contrast."""

    document: Annotated[Cube, Option("a cube or a scan")]
    bands: Annotated[
        tuple[float, ...], Option(_BANDS, metavar="NM", nothing="True colour", parse=parse_numbers)
    ] = ()
    levels: Annotated[
        Levels | None,
        Option(
            "the values shown as black and white",
            metavar="BLACK,WHITE",
            nothing="Automatic",
            parse=parse_numbers,
        ),
    ] = None

    @classmethod
    def of(cls, cube: Cube, view: View, levels: Levels | None) -> Self:
        """Return the request for how a document is being looked at."""
        if isinstance(view, PictureView):
            raise InputError("A computed picture is kept with its result. Bookmark a band or a colour view.")
        bands = tuple(float(band_axis(cube)[1][band]) for band in describe_view(view, cube).get("bands", ()))
        return cls(document=cube, bands=bands, levels=levels)

    @property
    def view(self) -> View:
        match bands_at(self.document, self.bands):
            case []:
                return natural_view(self.document)
            case [band]:
                return BandView(band)
            case [red, green, blue]:
                return FalseColourView((red, green, blue))
        raise InputError("A view takes one band, or three.")


@dataclass(frozen=True, eq=False)
class ViewResult(Result[ViewRequest]):
    """The picture that was seen."""

    FILES = ("view.png",)
    SHOWS_PAGE = False

    pixels: Bytes = field(repr=False)

    @property
    def outcome(self) -> str:
        return "shown"

    def describe(self) -> str:
        return f"Bookmarked view: {self.request.view.caption(self.request.document)}."

    def measurements(self) -> dict[str, Any]:
        # Release 0.1.0 kept only the picture with the simulator's stamp lettered on it.
        is_lettered = self.provenance.upgraded_from == 0 and self.provenance.simulated
        return {"the picture": None if is_lettered else self.pixels.astype(np.float32)}

    def display(self, cube: Cube) -> Display:
        return Display(view=self.request.view, levels=self.request.levels)

    def plates(self, progress: Progress) -> list[Plate]:
        cube = self.request.document
        return [Plate(self.request.view.caption(cube), self.pixels, cube.pixel_size_mm)]

    def write_pictures(self, folder: Path, progress: Progress) -> None:
        write_page(folder / "view.png", self.pixels, self.request.document)


def _examine(request: ViewRequest, progress: Progress) -> ViewResult:
    return ViewResult(request, request.view.plane(request.document, progress).to_bytes(request.levels))


def _read_released(stored: Stored) -> ViewResult:
    given, cube = stored.settings, stored.documents[0]
    bands = tuple(band_axis(cube)[1][band] for band in given.get("bands", ()))
    request = ViewRequest(document=cube, bands=bands, levels=given["levels"] and tuple(given["levels"]))
    return ViewResult(request, stored.picture("view.png"))


VIEW = Examination(
    name="view",
    title="View",
    request_type=ViewRequest,
    result_type=ViewResult,
    examine=_examine,
    limits="The picture is shown for illustration, with its contrast adjusted.",
    upgrades={0: _read_released},
    needs_output=True,
)
