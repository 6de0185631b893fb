"""The white patch: finding it, and judging whether it can be trusted."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.core.arrays import Array, Floats
from inkprism.core.calibration import Box
from inkprism.core.errors import InputError

FEWEST_PIXELS = 9
MOST_CLIPPED = 0.01  # leaves room for hot pixels
MOST_MARKED = 0.005
DARKEST_LEVEL = 0.02
_MARK_DEPTH = 0.08
_SEARCH_WIDTH_PX = 600


@dataclass(frozen=True)
class PatchReading:
    """The white patch in one frame.

    Parameters
    ----------
    white_counts, noise_counts
        Its median above dark, and one pixel's standard deviation.
    level
        `white_counts` as a share of full scale.
    clipped, marked
        The shares of its pixels that are saturated, and that are darker than their surroundings.
    """

    white_counts: float
    noise_counts: float
    level: float
    clipped: float
    marked: float

    @property
    def fault(self) -> str | None:
        """Why the patch cannot serve as a reference, if it cannot."""
        if self.clipped > MOST_CLIPPED:
            return f"clipped in {self.clipped:.0%} of its pixels. Shorten the exposure or dim the lamps"
        if self.level < DARKEST_LEVEL:
            return "too dark. Check the lamps and the lens cap, and that nothing covers the patch"
        if self.marked > MOST_MARKED:
            return "marked or partly covered. Clean and uncover it, and keep its outline inside its edges"
        return None


def read_patch(counts: Array, dark: Floats | float, saturation_counts: int) -> PatchReading:
    """Measure the patch, given its own pixels and their dark level."""
    signal = counts.astype(np.float32) - dark
    white = float(np.median(signal))
    noise = 1.4826 * float(np.median(np.abs(np.diff(signal, axis=1)))) / np.sqrt(2)
    # Lamps are uneven, so a mark is judged against a sloping plane.
    y, x = (np.arange(length) - (length - 1) / 2 for length in signal.shape)
    plane = white + np.add.outer(y * (signal.mean(1) @ y / (y @ y)), x * (signal.mean(0) @ x / (x @ x)))
    dark_pixels = np.count_nonzero(np.abs(signal - plane) > max(_MARK_DEPTH * white, 5 * noise))
    clipped_pixels = np.count_nonzero(counts >= saturation_counts)
    # One faulty pixel must not condemn a small patch.
    clipped, marked = (max(0, int(pixels) - 1) / counts.size for pixels in (clipped_pixels, dark_pixels))
    return PatchReading(white, noise, white / saturation_counts, clipped, marked)


def check_outline(patch: Box, page_shape: tuple[int, int]) -> None:
    """Refuse an outline that is outside the frame, or too small to measure."""
    if not patch.fits(page_shape):
        raise InputError(
            f"The white patch ({patch}) is not inside the {page_shape[1]}×{page_shape[0]} frame."
        )
    if min(patch.width, patch.height) ** 2 < FEWEST_PIXELS:
        raise InputError(f"The white patch ({patch}) is too small to measure. Mark more of it.")


def find_patch(counts: Array) -> Box:
    """Return the middle of the largest bright, even area in a frame of the empty stage."""
    step = max(1, counts.shape[1] // _SEARCH_WIDTH_PX)
    small = cv2.medianBlur(np.ascontiguousarray(counts[::step, ::step]), 3)
    darkest, brightest = float(small.min()), float(small.max())
    bright = (small > (darkest + brightest) / 2).astype(np.uint8)
    _, _, areas, _ = cv2.connectedComponentsWithStats(bright)
    if len(areas) > 1 and brightest > 2 * darkest:
        *outline, area = max(areas[1:].tolist(), key=lambda row: row[-1])
        if FEWEST_PIXELS <= area < small.size / 2:
            return Box(*(step * number for number in outline)).cells(1, 1, share=0.6)[0]
    raise InputError("No white patch was found. Clear the stage of all but the patch, or mark it yourself.")
