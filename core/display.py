"""Pictures made ready for a screen or an export."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inkprism.core.arrays import Array, Bytes, Floats

Levels = tuple[float, float]
"""The values shown as black and as white."""

_TOP_CODE = 65535
_SAMPLE_PIXELS = 200_000
# So little is cut at the dark end because a few strokes may be all the ink on a page.
_DARK_LIGHT_PERCENT = (0.02, 99.9)


@dataclass(frozen=True, eq=False)
class Plane:
    """A grey or RGB picture held as 8- or 16-bit codes: value = `offset` + code × `step`.

    Parameters
    ----------
    fixed_levels
        The levels to show it with by default, where stretching it would mislead.
    """

    codes: Array
    step: float
    offset: float = 0.0
    fixed_levels: Levels | None = None

    @classmethod
    def of(cls, pixels: Array, fixed_levels: Levels | None = None) -> "Plane":
        """Make a plane of (row, column) or (row, column, 3) pixels. NaN shows as white, like clipping."""
        if pixels.dtype == bool:
            pixels = pixels.astype(np.uint8) * np.uint8(255)
        if pixels.dtype in (np.uint8, np.uint16):
            step = 1 / int(np.iinfo(pixels.dtype).max)
            return cls(np.ascontiguousarray(pixels), step, fixed_levels=fixed_levels or (0, 1))
        low, high = _span(pixels)
        step = (high - low) / _TOP_CODE
        codes = np.subtract(pixels, low - step / 2, dtype=np.float32)
        codes /= step
        np.fmin(codes, _TOP_CODE, out=codes)
        return cls(np.maximum(codes, 0, out=codes).astype(np.uint16, order="C"), step, low, fixed_levels)

    @cached_property
    def sample(self) -> Floats:
        """The values of an even scatter of pixels, for histograms."""
        return self.offset + self.step * _scatter(self.codes).astype(np.float32)

    @cached_property
    def levels(self) -> Levels:
        """The levels that show it best."""
        if self.fixed_levels:
            return self.fixed_levels
        dark, light = (float(value) for value in np.percentile(self.sample, _DARK_LIGHT_PERCENT))
        return dark, max(light, dark + self.step)

    def to_bytes(self, levels: Levels | None = None, codes: Array | None = None) -> Bytes:
        """Return 8-bit pixels, of the whole plane or of some `codes` taken from it."""
        black, white = levels or self.levels
        codes = self.codes if codes is None else codes
        gain = 255 / max(white - black, self.step / 255)
        shown = cv2.addWeighted(
            codes, self.step * gain, codes, 0, (self.offset - black) * gain, dtype=cv2.CV_8U
        )
        return np.asarray(shown, np.uint8)


def _scatter(pixels: Array) -> Array:
    stride = max(1, round(np.sqrt(pixels.shape[0] * pixels.shape[1] / _SAMPLE_PIXELS)))
    return pixels[::stride, ::stride].ravel()


def _span(pixels: Array) -> Levels:
    """A range that holds all but wild outliers, which would otherwise use up the codes."""
    sample = _scatter(pixels)
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        return 0.0, 1.0
    low, high = (float(value) for value in np.percentile(sample, _DARK_LIGHT_PERCENT))
    margin = 2 * (high - low) + abs(high) or 1.0
    return low - margin, high + margin
