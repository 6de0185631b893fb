"""What a separation finds, and the cleaned pages that follow from it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import cv2
import numpy as np

from inkprism.analysis.showthrough.planes import enlarge, reduce
from inkprism.analysis.showthrough.registration import Fit
from inkprism.analysis.showthrough.warp import Lookup
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import Cube, Kind


class Outcome(StrEnum):
    """Only `SEPARATED` changes anything."""

    SEPARATED = "separated"
    NOT_REGISTERED = "not_registered"
    NOTHING_THROUGH = "nothing_through"
    SAME_SPECTRUM = "same_spectrum"


@dataclass(frozen=True, eq=False)
class Side:
    """What to take from one side. All arrays are `reduction` times smaller than the page.

    Parameters
    ----------
    removed
        Optical density by (band, row, column).
    overlap
        Where the other side's picture lies behind this one.
    crossings
        Where both sides may have ink, so that a stroke may have been weakened.
    """

    removed: Floats = field(repr=False)
    overlap: Mask = field(repr=False)
    crossings: Mask = field(repr=False)
    reduction: int = 1
    lookup: Lookup | None = field(default=None, repr=False)

    @classmethod
    def unchanged(cls, cube: Cube) -> "Side":
        nothing = np.zeros((1, 1), bool)
        return cls(np.zeros((cube.bands, 1, 1), np.float32), nothing, nothing)

    def on_page(self, plane: Array, page_shape: tuple[int, int]) -> Array:
        """Return one of its arrays at the page's size."""
        if plane.size == 1:
            return np.full(page_shape, plane.item())
        if plane.dtype == bool:
            return enlarge(plane.view(np.uint8), self.reduction, page_shape) > 0
        return enlarge(plane, self.reduction, page_shape)

    def behind(self, other: Array, page_shape: tuple[int, int]) -> Array:
        """Return a picture of the other side, mirrored and registered to this one."""
        assert self.lookup
        return self.on_page(self.lookup(reduce(other, self.reduction), cv2.BORDER_CONSTANT), page_shape)

    def cleaned(self, cube: Cube, strength: float = 1) -> Cube:
        """Return the side without its ghost, computed as it is read. A picture keeps its bit depth."""
        source = _Cleaned(cube, self, strength)
        scale = cube.scale if source.dtype.kind == "u" else 1
        return replace(cube, source=source, scale=scale, saturation=None, ignore_value=None)


@dataclass(frozen=True, eq=False)
class Separation:
    """Each side's correction, front first.

    Parameters
    ----------
    scatter
        Pairs of darkness on the front and behind it, as (before or after, side, pixel).
    """

    outcome: Outcome
    sides: tuple[Side, ...]
    fit: Fit | None = None
    scatter: Floats | None = field(default=None, repr=False)


class _Cleaned:
    def __init__(self, cube: Cube, side: Side, strength: float) -> None:
        self._cube, self._side, self._strength = cube, side, strength
        self.shape = cube.source.shape
        is_scan = (
            cube.kind is Kind.PICTURE and cube.source.dtype.kind == "u" and cube.source.dtype.itemsize <= 2
        )
        self.dtype = np.dtype(f"u{cube.source.dtype.itemsize}" if is_scan else np.float32)

    def __getitem__(self, index: tuple[slice, slice, slice], /) -> Array:
        bands, rows, columns = (range(length)[part] for length, part in zip(self.shape, index, strict=True))
        stored = self._cube.stored(*index)
        pixels = stored.astype(self.dtype) if self.dtype.kind == "u" else self._cube.values(stored)
        scale = 1 / self._side.reduction
        left, top = ((span.start + 0.5) * scale - 0.5 for span in (columns, rows))
        matrix = np.array([[columns.step * scale, 0, left], [0, rows.step * scale, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        for plane, band in zip(pixels, bands if pixels.size else (), strict=False):
            removed = self._side.removed[band]
            window = cv2.warpAffine(
                removed, matrix, plane.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
            )
            cleaned = plane * cv2.exp(window * np.float32(self._strength))
            plane[:] = (
                np.minimum(cleaned + 0.5, 256**self.dtype.itemsize - 1) if self.dtype.kind == "u" else cleaned
            )
        return pixels
