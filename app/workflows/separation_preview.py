"""A separation's pictures, ready to be shown at any strength without computing it again."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.app.workflows.separation import SheetSeparation, as_bytes, picture_of
from inkprism.app.workflows.views import Overlay
from inkprism.core.arrays import Bytes
from inkprism.core.progress import SILENT, Progress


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


def preview_sides(result: SheetSeparation, progress: Progress = SILENT) -> list[Preview]:
    """Return a preview of each side."""
    measured, sides = result.with_strength(1.0), range(len(result.cubes))
    cubes = [*result.cubes, *map(measured.cleaned, sides)]
    pictures = [
        as_bytes(picture_of(cube, progress.part(n / len(cubes), (n + 1) / len(cubes))))
        for n, cube in enumerate(cubes)
    ]
    after, previews = pictures[len(sides) :], []
    for side, found in enumerate(result.found.sides):
        progress.check()
        behind = found.behind(after[1 - side], cubes[side].page_shape) if found.lookup else None
        taken = measured.removed(side)
        so_far = np.cumsum((255 - taken[::4]).sum(axis=0))
        middle = int(np.searchsorted(so_far, so_far[-1] / 2))
        previews.append(Preview(pictures[side], after[side], taken, behind, result.flags(side), middle))
    return previews
