"""Pictures at halving sizes, so that drawing costs the same however large the page is."""

import math
import threading
from collections import OrderedDict
from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.app.figures.overlays import Overlay
from inkprism.app.figures.views import View
from inkprism.core.arrays import Array
from inkprism.core.cube import Cube
from inkprism.core.display import Plane
from inkprism.core.progress import Progress

CACHE_BYTES = 768 * 2**20
_SMALLEST_SIDE_PX = 256


class Pyramid:
    """A picture, then the same at half the size, and so on."""

    def __init__(self, pixels: Array) -> None:
        self.tiers = [pixels]
        while max(pixels.shape[:2]) > _SMALLEST_SIDE_PX and min(pixels.shape[:2]) > 1:
            pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self.tiers.append(pixels)

    @classmethod
    def of_overlay(cls, overlay: Overlay) -> "Pyramid":
        """Return an overlay as premultiplied RGBA, which can be averaged."""
        palette = overlay.palette.astype(np.uint16)
        palette[:, :3] = palette[:, :3] * palette[:, 3:] // 255
        packed = palette.astype(np.uint8).view(np.uint32)
        return cls(packed.take(overlay.labels)[..., None].view(np.uint8))

    @property
    def bytes(self) -> int:
        return sum(tier.nbytes for tier in self.tiers)

    def sample(self, left: float, top: float, scale: float, size: tuple[int, int]) -> Array:
        """Return `size` (width, height) screen pixels, from a page point on, at `scale` to a page pixel.

        Magnified pixels stay square: nothing is drawn that the camera did not see.
        """
        tier = min(max(0, math.floor(-math.log2(scale))), len(self.tiers) - 1)
        step = 1 / (scale * 2**tier)
        x, y = ((edge / 2**tier + step / 2 - 0.5) for edge in (left, top))
        pixels = self.tiers[tier]
        column, row = (max(0, min(int(at), n - 1)) for at, n in zip((x, y), pixels.shape[1::-1], strict=True))
        seen = pixels[row : row + int(size[1] * step) + 3, column : column + int(size[0] * step) + 3]
        to_source = np.array([[step, 0, x - column], [0, step, y - row]])
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if scale >= 2 else cv2.INTER_LINEAR)
        return cv2.warpAffine(seen, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


@dataclass(frozen=True, eq=False)
class Rendering:
    """One view of one cube, ready to draw."""

    cube: Cube
    view: View
    plane: Plane
    pyramid: Pyramid


class Renderings:
    """The most recently used renderings, within a fixed number of bytes. Safe from any thread."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[Cube, View], Rendering] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, cube: Cube, view: View) -> Rendering | None:
        with self._lock:
            if (cube, view) in self._kept:
                self._kept.move_to_end((cube, view))
            return self._kept.get((cube, view))

    def make(self, cube: Cube, view: View, progress: Progress) -> Rendering:
        """Return a rendering, computing it unless it is kept."""
        if rendering := self.get(cube, view):
            return rendering
        plane = view.plane(cube, progress)
        _ = plane.levels, plane.sample  # computed here, so that the window's thread need not
        rendering = Rendering(cube, view, plane, Pyramid(plane.codes))
        with self._lock:
            self._kept[cube, view] = rendering
            while len(self._kept) > 1 and sum(r.pyramid.bytes for r in self._kept.values()) > CACHE_BYTES:
                self._kept.popitem(last=False)
        return rendering

    def keep_only(self, cubes: list[Cube]) -> None:
        """Let go of every other cube."""
        with self._lock:
            for key in [key for key in self._kept if key[0] not in cubes]:
                del self._kept[key]
