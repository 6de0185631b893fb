"""Removing show-through, and exporting the cleaned sides."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from inkprism.analysis.showthrough.one_side import suppress_by_spectrum
from inkprism.analysis.showthrough.results import Separation
from inkprism.analysis.showthrough.separate import separate
from inkprism.app.casework.showthrough_findings import separation_finding
from inkprism.app.workflows.export import write_marked
from inkprism.app.workflows.figure import Plate, draw_figure
from inkprism.app.workflows.outputs import staged, write_json
from inkprism.app.workflows.provenance import SIMULATED_NOTICE, Provenance, Recorder
from inkprism.app.workflows.views import LegendEntry, Overlay, page_of
from inkprism.core.arrays import Array, Bytes
from inkprism.core.colour import UNASSIGNED_COLOUR, ink_colour
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.png import write_png
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

SIDES = ("front", "back")
MOST_STRENGTH = 1.5
_FLAGS = {1: LegendEntry("Crossing", ink_colour(6)), 2: LegendEntry("Nothing behind", UNASSIGNED_COLOUR)}


@dataclass(frozen=True, eq=False)
class SheetSeparation:
    """One or both sides of a sheet, and what was found to show through. Sides are numbered from 0."""

    cubes: tuple[Cube, ...]
    found: Separation
    provenance: Provenance

    @property
    def strength(self) -> float:
        return float(self.provenance.parameters["strength"])

    @property
    def finding(self) -> str:
        return separation_finding(self.found) + f" Strength {self.strength:.0%}." * (self.strength != 1)

    @property
    def files(self) -> list[str]:
        """What `export_separation` writes. A spectral cube is also written whole."""
        names = ["figure.png", "result.json"]
        for name, side in zip(SIDES, range(len(self.cubes)), strict=False):
            names += [f"{name}{part}.png" for part in ("", "-removed", "-crossings", "-no-overlap")]
            names += [f"{name}.h5"] * (not self.is_scan(side))
        return names

    def with_strength(self, strength: float) -> "SheetSeparation":
        """Return it with more or less removed; 1 is what was measured."""
        if not 0 <= strength <= MOST_STRENGTH:
            raise InputError(f"The strength must be from 0 to {MOST_STRENGTH}.")
        parameters = self.provenance.parameters | {"strength": strength}
        return replace(self, provenance=replace(self.provenance, parameters=parameters))

    def cleaned(self, side: int) -> Cube:
        cube = self.found.sides[side].cleaned(self.cubes[side], self.strength)
        return replace(cube, notes=(*cube.notes, f"Processed for show-through. {self.finding}"))

    def is_scan(self, side: int) -> bool:
        return self.cleaned(side).source.dtype.kind == "u"

    def removed(self, side: int) -> Bytes:
        """Return what was taken away, as it would look on white paper."""
        found = self.found.sides[side]
        light = cv2.convertScaleAbs(cv2.exp(-self.strength * found.removed.mean(axis=0)), alpha=255)
        return found.on_page(light, self.cubes[side].page_shape).astype(np.uint8, copy=False)

    def flags(self, side: int) -> Overlay:
        """Return where a stroke may have been weakened, and where nothing was changed."""
        found, shape = self.found.sides[side], self.cubes[side].page_shape
        labels = np.where(
            found.on_page(found.overlap, shape), found.on_page(found.crossings, shape), np.uint8(2)
        )
        return Overlay.of_labels(labels, _FLAGS)

    def to_record(self) -> dict[str, Any]:
        """Return the result ready for JSON."""
        fit = self.found.fit
        return {
            "outcome": self.found.outcome.value,
            "finding": self.finding,
            "registration_error_px": fit.error_px if fit and fit.confirmed else None,
            "overlap": [float(side.overlap.mean()) for side in self.found.sides],
            "mean_density_removed": [self.strength * float(side.removed.mean()) for side in self.found.sides],
            "simulated": self.provenance.simulated,
            "provenance": self.provenance.to_record(),
        }


def separate_sides(
    cubes: Sequence[Cube],
    method: str = "leak",
    points: Sequence[Sequence[float]] = (),
    ghost: Region | None = None,
    progress: Progress = SILENT,
) -> SheetSeparation:
    """Separate a front and a back, as scanned; or suppress show-through in one cube, by its spectrum.

    Parameters
    ----------
    points
        Control points, each as x and y on the front, then on the back.
    ghost
        For one cube, a region of nothing but show-through.
    """
    if (len(cubes) == 1 and (points or method != "leak")) or (len(cubes) == 2 and ghost):
        raise InputError("Control points and methods are for two sides; a region of show-through is for one.")
    with Recorder("separate", cubes, progress) as recorder:
        if len(cubes) == 1:
            found = suppress_by_spectrum(
                cubes[0], ghost.mask(cubes[0].page_shape) if ghost else None, progress
            )
        else:
            pairs = [(complex(*point[:2]), complex(*point[2:])) for point in points]
            found = separate(cubes[0], cubes[1], method, pairs, progress)
        parameters = {"method": method, "points": [list(point) for point in points], "strength": 1.0}
        return SheetSeparation(tuple(cubes), found, recorder.finish(parameters, [ghost]))


def export_separation(
    result: SheetSeparation, folder: Path, *, force: bool = False, progress: Progress = SILENT
) -> None:
    """Write the result's `files` in a folder: all of them, or none. Nothing is drawn on the cleaned sides."""
    inputs = [file for cube in result.cubes for file in cube.files]
    with staged(folder, result.files, inputs, force=force) as scratch, ThreadPoolExecutor(2) as pool:
        progress.report(0, "Writing the cleaned sides")
        sides = pool.map(lambda side: _write_side(result, side, scratch, progress), range(len(result.cubes)))
        plates, simulated = [plate for pair in sides for plate in pair], result.provenance.simulated
        title = " and ".join(cube.name for cube in result.cubes)
        write_marked(
            scratch / "figure.png", draw_figure(title, result.finding, plates, simulated=simulated), simulated
        )
        write_json(scratch / "result.json", result.to_record())


def picture_of(cube: Cube, progress: Progress = SILENT) -> Array:
    """Return a scan's own pixels, or a cube as it would look."""
    if cube.source.dtype.kind == "u" and cube.bands in (1, 3) and not cube.wavelengths_nm:
        return cv2.merge([np.ascontiguousarray(plane, f"u{plane.itemsize}") for plane in cube.stored()])
    return page_of(cube, progress)


def _write_side(result: SheetSeparation, side: int, folder: Path, progress: Progress) -> list[Plate]:
    name, cube, found = SIDES[side], result.cleaned(side), result.found.sides[side]
    text = {"Provenance": json.dumps(result.provenance.to_record())}
    text |= {"Comment": SIMULATED_NOTICE} if cube.simulated else {}
    before, after = picture_of(result.cubes[side], progress), picture_of(cube, progress)
    write_png(folder / f"{name}.png", after, cube.pixel_size_mm, text)
    progress.check()
    write_marked(folder / f"{name}-removed.png", result.removed(side), cube.simulated)
    for part, mask in (("crossings", found.crossings), ("no-overlap", ~found.overlap)):
        write_marked(folder / f"{name}-{part}.png", found.on_page(mask, cube.page_shape), cube.simulated)
    if not result.is_scan(side):
        from inkprism.core.formats.writing import write_cube

        write_cube(cube, folder / f"{name}.h5", progress=progress)
    pictures = {f"{name.capitalize()}, as captured": before, f"{name.capitalize()}, cleaned": after}
    return [Plate(caption, as_bytes(pixels), cube.pixel_size_mm) for caption, pixels in pictures.items()]


def as_bytes(pixels: Array) -> Bytes:
    """Return 8-bit pixels of an 8- or 16-bit picture."""
    return pixels if pixels.itemsize == 1 else (pixels >> 8).astype(np.uint8)
