"""What was found to show through a sheet, and the cleaned sides that follow from it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from inkprism.analysis.showthrough.results import Outcome, Side
from inkprism.analysis.showthrough.warp import Warp
from inkprism.app.engine.arguments import parse_numbers
from inkprism.app.engine.request import Option, Request
from inkprism.app.engine.result import Result
from inkprism.app.figures.pictures import write_marked
from inkprism.app.figures.views import Plate
from inkprism.app.workflows.separate.preview import (
    Preview,
    as_bytes,
    picture_of,
    preview_sides,
    removed_picture,
)
from inkprism.core.arrays import Floats
from inkprism.core.cube import PROCESSED, Cube
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

SIDES = ("front", "back")
MOST_STRENGTH = 1.5
_METHODS = {"leak": "Leak (default)", "misep": "MISEP (Almeida and Almeida, 2006)", "ica": "Linear ICA"}
_PICTURES = ("", "-removed", "-crossings", "-no-overlap")
_UNCHANGED = {
    Outcome.NOT_REGISTERED: "Neither page shows the other: they are not one sheet, or nothing shows through.",
    Outcome.NOTHING_THROUGH: "No show-through was found.",
    Outcome.SAME_SPECTRUM: "The faint marks have the spectrum of this side's ink, so they may be writing.",
}


@dataclass(frozen=True, kw_only=True)
class SeparationRequest(Request):
    """One or both sides of a sheet."""

    front: Annotated[Cube, Option("as scanned", metavar="FRONT")]
    back: Annotated[
        Cube | None,
        Option(
            "as scanned; a spectral cube can do without", metavar="BACK", nothing="None: use the spectrum"
        ),
    ] = None
    method: Annotated[str, Option("for two sides", choices=_METHODS, expert=True)] = "leak"
    strength: Annotated[
        float, Option("1 removes what was measured", limits=(0, MOST_STRENGTH), adjustable=True)
    ] = 1.0
    points: Annotated[
        tuple[tuple[float, float, float, float], ...],
        Option(
            "a place on the front and on the back; give two or more in place of the search",
            "Control points",
            "X,Y,X,Y",
            "point",
            parse=parse_numbers,
            repeated=True,
            expert=True,
        ),
    ] = ()
    ghost: Annotated[
        Region | None,
        Option(
            "without a back: an area of nothing but show-through",
            "Ghost, if no back",
            nothing="All faint marks",
            expert=True,
        ),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ghost if self.back else self.points or self.method != "leak":
            raise InputError(
                "Control points and methods are for two sides; a region of show-through is for one."
            )


@dataclass(frozen=True, eq=False)
class SeparationResult(Result[SeparationRequest]):
    """One or both sides of a sheet. Sides are numbered from 0, the front.

    Attributes
    ----------
    sides
        What to take from each, at a strength of 1.
    warp
        Where each place on the front lies on the back.
    error_px
        The registration's error, if the pictures confirmed it.
    scatter
        Pairs of darkness on the front and behind it, as (before or after, side, pixel).
    """

    FILES = tuple(f"{side}{part}" for side in SIDES for part in (*(f"{p}.png" for p in _PICTURES), ".h5"))
    COLUMNS = ("registration_error_px",)
    SHOWS_PAGE = False

    verdict: Outcome
    sides: tuple[Side, ...] = field(repr=False)
    warp: Warp | None = field(default=None, repr=False)
    error_px: float | None = None
    scatter: Floats | None = field(default=None, repr=False)

    @property
    def outcome(self) -> str:
        return self.verdict.value

    def describe(self) -> str:
        if self.verdict is not Outcome.SEPARATED:
            return f"{_UNCHANGED[self.verdict]} Nothing was changed."
        if self.request.back is None:
            sentences = ["Faint marks unlike the writing in spectrum were removed; pale ink may be too."]
        else:
            how = "by the control points alone" if self.error_px is None else f"to {self.error_px:.1f} pixels"
            sentences = [f"The sides were registered {how}, and the show-through was removed."]
            if (apart := max(1 - side.overlap.mean() for side in self.sides)) >= 0.01:
                sentences.append(f"Up to {apart:.0%} of a side has nothing behind it, and is unchanged.")
        sentences.append("Check strokes at the flagged crossings against the original.")
        if self.request.strength != 1:
            sentences.append(f"Strength {self.request.strength:.0%}.")
        return " ".join(sentences)

    def cleaned(self, side: int = 0) -> Cube:
        """Return a side without its show-through, computed as it is read."""
        return self._cleaned[side]

    def file_of(self, side: int) -> str:
        """Return the name of the export that holds a cleaned side whole."""
        return f"{SIDES[side]}.{'png' if self.cleaned(side).source.dtype.kind == 'u' else 'h5'}"

    def previews(self, progress: Progress = SILENT) -> Sequence[Preview]:
        """Return each side's pictures for the window. They serve for any strength, so they are kept."""
        return preview_sides(self.request.documents, self.sides, self.warp, progress)

    def prepare(self, progress: Progress) -> None:
        self.previews(progress)

    def keys(self) -> dict[str, Any]:
        return {
            "registration_error_px": self.error_px,
            "overlap": [float(side.overlap.mean()) for side in self.sides],
            "mean_density_removed": [
                self.request.strength * float(side.removed.mean()) for side in self.sides
            ],
        }

    def measurements(self) -> dict[str, Any]:
        measured: dict[str, Any] = {"the registration error": self.error_px}
        for name, side, cube in zip(SIDES, self.sides, self._cleaned, strict=False):
            measured[f"the cleaned {name}"] = picture_of(cube).astype(np.float32)
            measured[f"the {name}'s overlap"] = float(side.overlap.mean())
            if cube.source.dtype.kind == "f":
                by_band = self.request.strength * side.removed.mean(axis=(1, 2))
                measured[f"the {name}'s density removed in band"] = by_band.tolist()
        return measured

    def plates(self, progress: Progress) -> list[Plate]:
        cubes = [cube for pair in zip(self.request.documents, self._cleaned, strict=True) for cube in pair]
        captions = [f"{side.capitalize()}, {state}" for side in SIDES for state in ("as captured", "cleaned")]
        return [
            Plate(caption, as_bytes(picture_of(cube, progress)), cube.pixel_size_mm)
            for caption, cube in zip(captions, cubes, strict=False)
        ]

    @property
    def file_names(self) -> list[str]:
        own = [f"{name}{part}.png" for name in SIDES[: len(self.sides)] for part in _PICTURES]
        own += map(self.file_of, range(len(self.sides)))
        return [name for name in super().file_names if name in own or name not in self.FILES]

    def write_pictures(self, folder: Path, progress: Progress) -> None:
        """Nothing is drawn on the cleaned sides."""
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda side: self._write_side(side, folder, progress), range(len(self.sides))))

    @cached_property
    def _cleaned(self) -> list[Cube]:
        note = f"{PROCESSED} show-through. {self.finding}"
        return [
            replace(side.cleaned(cube, self.request.strength), notes=(*cube.notes, note))
            for side, cube in zip(self.sides, self.request.documents, strict=True)
        ]

    def _write_side(self, number: int, folder: Path, progress: Progress) -> None:
        name, cube, side = SIDES[number], self.cleaned(number), self.sides[number]
        if self.file_of(number).endswith(".h5"):
            from inkprism.core.formats.writing import write_cube

            write_cube(cube, folder / self.file_of(number), progress=progress)
        removed = removed_picture(side, cube.page_shape, self.request.strength)
        write_marked(folder / f"{name}-removed.png", removed, cube.simulated)
        for part, mask in (("crossings", side.crossings), ("no-overlap", ~side.overlap)):
            write_marked(folder / f"{name}-{part}.png", side.on_page(mask, cube.page_shape), cube.simulated)
        progress.check()
        pixels = picture_of(cube, progress)
        marks = self.provenance_text, cube.notes[-1]
        write_marked(folder / f"{name}.png", pixels, cube.simulated, cube.pixel_size_mm, *marks)
