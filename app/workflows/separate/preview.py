"""A separation's pictures, ready to be shown at any strength without computing it again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from inkprism.analysis.showthrough.results import Side
from inkprism.analysis.showthrough.warp import Warp
from inkprism.app.figures.overlays import LegendEntry, Overlay
from inkprism.app.figures.views import Drawings, page_of
from inkprism.core.arrays import Array, Bytes
from inkprism.core.colour import UNASSIGNED_COLOUR, ink_colour
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress

_FLAGS = {1: LegendEntry("Crossing", ink_colour(6)), 2: LegendEntry("Nothing behind", UNASSIGNED_COLOUR)}
_previews: WeakKeyDictionary[Side, list["Preview"]] = WeakKeyDictionary()
_scans = Drawings()


@dataclass(frozen=True, eq=False)
class Preview:
    """One side, as captured and as cleaned at the measured strength. `behind` is the other, mirrored.

    Half of what was removed lies on either side of `middle_column`.
    """

    before: Bytes
    after: Bytes
    taken: Bytes
    behind: Bytes | None
    flags: Overlay
    middle_column: int

    def cleaned(self, strength: float) -> Bytes:
        return np.asarray(cv2.addWeighted(self.before, 1 - strength, self.after, strength, 0), np.uint8)

    def removed(self, strength: float) -> Bytes:
        white = 255 * (1 - strength)
        return np.asarray(cv2.addWeighted(self.taken, strength, self.taken, 0, white), np.uint8)


def preview_sides(
    cubes: Sequence[Cube], sides: Sequence[Side], warp: Warp | None, progress: Progress = SILENT
) -> list[Preview]:
    """Return a preview of each side. They are kept for as long as the sides are."""
    if sides[0] in _previews:
        return _previews[sides[0]]
    wanted = [*cubes, *(side.cleaned(cube) for side, cube in zip(sides, cubes, strict=True))]
    pictures = [
        as_bytes(picture_of(cube, progress.part(n / len(wanted), (n + 1) / len(wanted))))
        for n, cube in enumerate(wanted)
    ]
    after, previews = pictures[len(sides) :], []
    warps = (warp, warp.inverse(sides[1].overlap.shape)) if warp else None
    for number, (side, cube) in enumerate(zip(sides, cubes, strict=True)):
        progress.check()
        shape, behind = cube.page_shape, None
        if warps:
            behind = replace(side, lookup=warps[number].lookup(side.overlap.shape)).behind(
                after[1 - number], shape
            )
        taken = removed_picture(side, shape, 1)
        so_far = np.cumsum((255 - taken[::4]).sum(axis=0))
        middle = int(np.searchsorted(so_far, so_far[-1] / 2))
        labels = np.where(side.on_page(side.overlap, shape), side.on_page(side.crossings, shape), np.uint8(2))
        flags = Overlay.of_labels(labels, _FLAGS)
        previews.append(Preview(pictures[number], after[number], taken, behind, flags, middle))
    _previews[sides[0]] = previews
    return previews


def removed_picture(side: Side, page_shape: tuple[int, int], strength: float) -> Bytes:
    """Return what is taken away, as it would look on white paper."""
    light = cv2.convertScaleAbs(cv2.exp(-strength * side.removed.mean(axis=0)), alpha=255)
    return side.on_page(light, page_shape).astype(np.uint8, copy=False)


def picture_of(cube: Cube, progress: Progress = SILENT) -> Array:
    """Return a scan's own pixels, or a cube as it would look."""
    if cube.source.dtype.kind == "u" and cube.bands in (1, 3) and not cube.wavelengths_nm:
        return _scans.get(
            cube,
            lambda: cv2.merge([np.ascontiguousarray(plane, f"u{plane.itemsize}") for plane in cube.stored()]),
        )
    return page_of(cube, progress)


def as_bytes(pixels: Array) -> Bytes:
    """Return 8-bit pixels of an 8- or 16-bit picture."""
    return pixels if pixels.itemsize == 1 else (pixels >> 8).astype(np.uint8)
