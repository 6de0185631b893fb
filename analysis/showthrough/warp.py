"""Where each place on one side lies on the other.

Places are x + iy, in pixels from the picture's top left corner, so a pixel's centre is at a half.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from inkprism.analysis.showthrough.planes import enlarge
from inkprism.core.arrays import Array, Floats, Mask

CELL_PX = 16


def centres(shape: tuple[int, ...], cell_px: float) -> Array:
    """Return the centres of the square cells that cover a picture."""
    rows, columns = (np.arange(int(np.ceil(side / cell_px))) + 0.5 for side in shape)
    places: Array = cell_px * (columns + 1j * rows[:, None])
    return places


@dataclass(frozen=True, eq=False)
class Warp:
    """A mirroring with a rotation, a scale and a shift, after a smooth local displacement.

    Parameters
    ----------
    turn, shift
        A place z goes to ``turn * conj(z + bend) + shift``, so `turn` is ``scale × exp(i angle)``.
    bend
        The displacement, in pixels, at the `centres` of cells of `CELL_PX`.
    """

    turn: complex
    shift: complex
    bend: Array = field(default_factory=lambda: np.zeros((1, 1), np.complex64), repr=False)

    @classmethod
    def through(cls, places: Array, others: Array) -> "Warp":
        """Return the unbent warp that best takes two or more places to their partners."""
        (turn, shift), *_ = np.linalg.lstsq(np.column_stack([places.conj(), np.ones(len(places))]), others)
        return cls(complex(turn), complex(shift))

    def __call__(self, places: Array) -> Array:
        others: Array = self.turn * np.conj(places + self.bend_at(places)) + self.shift
        return others

    def undo_similarity(self, others: Array) -> Array:
        """Undo the mirroring, turn, scale and shift, but not the bend."""
        places: Array = np.conj((others - self.shift) / self.turn)
        return places

    def bend_at(self, places: Array) -> Array:
        cells = _as_pairs(np.atleast_2d(places) / CELL_PX - (0.5 + 0.5j))
        bends = cv2.remap(_as_pairs(self.bend), cells, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return np.asarray(bends).view(np.complex64).reshape(places.shape)

    def inverse(self, other_shape: tuple[int, ...]) -> "Warp":
        """Return the warp from the other side, which has `other_shape`, to this one."""
        turn = 1 / self.turn.conjugate()
        places = bent = self.undo_similarity(centres(other_shape, CELL_PX))
        for _ in range(5):
            places = bent - self.bend_at(places)
        return Warp(turn, -turn * self.shift.conjugate(), np.conj((places - bent) / turn))

    def lookup(self, shape: tuple[int, ...], reduction: float = 1) -> "Lookup":
        """Prepare to resample the other side onto this one, both being reduced by `reduction`."""
        step = CELL_PX / reduction
        rows, columns = (np.arange(side, dtype=np.float32) + 0.5 for side in shape)
        moved = self.turn * np.conj(self.bend_at(centres(shape, step) * reduction)) + self.shift
        moved = moved / reduction - (0.5 + 0.5j)
        x, y = (enlarge(part.astype(np.float32), step, shape) for part in (moved.real, moved.imag))
        cosine, sine = self.turn.real, self.turn.imag
        return Lookup(
            x + cosine * columns + sine * rows[:, None], y + sine * columns - cosine * rows[:, None]
        )


@dataclass(frozen=True, eq=False)
class Lookup:
    """For each pixel of one side, the column and row behind it on the other."""

    x: Floats
    y: Floats

    def __call__(self, other: Array, border: int = cv2.BORDER_REPLICATE) -> Floats:
        """Return a picture of the other side as it lies behind this one."""
        return cv2.remap(other, self.x, self.y, cv2.INTER_LINEAR, borderMode=border)

    def inside(self, other_shape: tuple[int, ...]) -> Mask:
        """Return which pixels have some of the other side's picture behind them."""
        rows, columns = other_shape
        return (self.x > -0.75) & (self.x < columns - 0.25) & (self.y > -0.75) & (self.y < rows - 0.25)


def _as_pairs(places: Array) -> Floats:
    return np.ascontiguousarray(places, np.complex64).view(np.float32).reshape(*places.shape, 2)
