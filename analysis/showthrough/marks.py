"""What registration compares: each side's strong ink, and the faint marks between its strokes."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.showthrough.planes import blur, both_sides, dilate, enlarge, reduce, sample
from inkprism.analysis.showthrough.thresholds import THRESHOLDS
from inkprism.core.arrays import Floats

_CELL_PX = 4
_BACKGROUND_PX = 3.5


def density_without_strokes(density: Floats) -> Floats:
    """Return the optical density of the background, at a quarter of the size."""
    side = max(9, int(np.sqrt(density.size) / 40 / _CELL_PX)) | 1
    padded = np.pad(reduce(density, _CELL_PX), side, mode="edge")
    opened = cv2.morphologyEx(padded, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    return opened[side:-side, side:-side]


@dataclass(frozen=True, eq=False)
class Marks:
    """One side, ready to be compared at any reduction.

    Parameters
    ----------
    density
        Optical density, from any white.
    bare
        1 away from this side's own strokes, and 0 on them.
    faint
        Density above the background's, times `bare`.
    """

    density: Floats
    bare: Floats
    faint: Floats

    @classmethod
    def of_both(cls, densities: tuple[Floats, Floats]) -> tuple["Marks", "Marks"]:
        """Describe two sides. They share one threshold for ink, as either may hold only ghosts."""

        def strokes(side: int) -> Floats:
            background = cv2.dilate(density_without_strokes(densities[side]), np.ones((3, 3), np.uint8))
            return np.maximum(densities[side] - enlarge(background, _CELL_PX, densities[side].shape), 0)

        darkness = both_sides(strokes)
        levels = [cv2.convertScaleAbs(1 - np.exp(-sample(side)), alpha=255) for side in darkness]
        # Otsu's threshold alone would take a strong ghost for ink.
        otsu = [
            max(
                cv2.threshold(side, 0, 255, cv2.THRESH_OTSU)[0],
                THRESHOLDS.least_ink_share_of_darkest * np.percentile(side, 99.5),
            )
            / 255
            for side in levels
        ]

        def marks(side: int) -> Marks:
            threshold = -np.log(
                1
                - np.clip(
                    max(otsu[side], THRESHOLDS.least_ink_share_of_other_side * otsu[1 - side]), 0.08, 0.9
                )
            )
            bare = (~dilate(darkness[side] > float(threshold), 2)).astype(np.float32)
            return cls(densities[side], bare, darkness[side] * bare)

        return both_sides(marks)

    def reduced(self, factor: float) -> "Marks":
        return Marks(*(reduce(plane, factor) for plane in (self.density, self.bare, self.faint)))

    def details(self) -> tuple[Floats, Floats]:
        """Return the fine detail of the ink and of the faint marks, each of about unit size."""
        ink = _standardised(blur(self.density, 0.7) - blur(self.density, _BACKGROUND_PX))
        background = blur(self.faint, _BACKGROUND_PX) / (blur(self.bare, _BACKGROUND_PX) + np.float32(1e-3))
        return ink, _standardised(blur(self.faint - self.bare * background, 0.7)) + np.float32(
            THRESHOLDS.ink_weight_in_faint
        ) * ink


def _standardised(detail: Floats) -> Floats:
    """Scale to unit size, clipping so that the edges of the sheet cannot outweigh its writing."""
    sizes = np.abs(sample(detail))
    limit = max(float(np.percentile(sizes, 98)), 0.3 * float(np.percentile(sizes, 99.8)), 1e-3)
    size = max(float(np.sqrt(np.mean(np.minimum(sizes, limit) ** 2))), 1e-4)
    return np.clip(detail, -limit, limit) / np.float32(size)
