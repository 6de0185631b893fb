"""The corrections that turn a camera's counts into even, aligned signal."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from inkprism.core.arrays import Array, Floats

Window = tuple[slice, slice]
"""Rows and columns, each with a start and a stop."""

_SHADING_KNOTS = 21
_NEIGHBOURS = np.array([(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column])
_MARGIN_PX = 3  # two for cubic interpolation, and one for a hot pixel's neighbours


@dataclass(frozen=True)
class Box:
    """A rectangle of whole pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def window(self) -> Window:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def fits(self, page_shape: tuple[int, ...]) -> bool:
        """Return whether it has an area, all of it on a page of so many rows and columns."""
        right, bottom = self.x + self.width, self.y + self.height
        return 0 <= self.x < right <= page_shape[1] and 0 <= self.y < bottom <= page_shape[0]

    def cells(self, rows: int, columns: int, share: float = 1.0) -> list["Box"]:
        """Divide it evenly, in reading order, keeping the middle `share` of each cell's sides."""
        width, height, rim = self.width / columns, self.height / rows, (1 - share) / 2
        return [
            Box(
                round(self.x + (column + rim) * width),
                round(self.y + (row + rim) * height),
                max(1, round(share * width)),
                max(1, round(share * height)),
            )
            for row in range(rows)
            for column in range(columns)
        ]

    def __str__(self) -> str:
        return f"{self.x},{self.y},{self.width},{self.height}"


@dataclass(frozen=True, eq=False)
class Darks:
    """What the camera reads with no light.

    Parameters
    ----------
    exposures_s
        Two or more, ascending.
    counts
        The mean frame at each exposure.
    hot_pixels
        The (row, column) of each pixel too unruly to be mended by subtraction.
    """

    exposures_s: Floats
    counts: Floats
    hot_pixels: Array

    def at(self, exposure_s: float, window: Window) -> Floats:
        """Return a window of the dark frame, linear in exposure between the two nearest."""
        after = int(np.clip(np.searchsorted(self.exposures_s, exposure_s), 1, len(self.exposures_s) - 1))
        shorter_s, longer_s = self.exposures_s[after - 1 : after + 1]
        share = float((exposure_s - shorter_s) / (longer_s - shorter_s)) if longer_s > shorter_s else 0.5
        return cv2.addWeighted(
            self.counts[after - 1][window], 1 - share, self.counts[after][window], share, 0
        )

    def mend(self, signal: Floats, window: Window) -> None:
        """Give each hot pixel in a window of `signal` the median of its neighbours."""
        places = self.hot_pixels - (window[0].start, window[1].start)
        places = places[((places >= 0) & (places < signal.shape)).all(axis=1)]
        if len(places):
            around = np.clip(places[:, None] + _NEIGHBOURS, 0, np.subtract(signal.shape, 1))
            signal[*places.T] = np.median(signal[around[..., 0], around[..., 1]], axis=1)


@dataclass(frozen=True, eq=False)
class Flat:
    """How bright an even white sheet looks, relative to the place of the white patch.

    Parameters
    ----------
    shading
        Lamps and lens, as (band, knot, knot): linear between knots spread evenly from the first
        pixel to the last.
    response
        Each pixel's own sensitivity, dust included, which all bands share.
    """

    shading: Floats
    response: Floats

    def at(self, band: int, window: Window) -> Floats:
        """Return a window of one band's flat field."""
        field = spread_shading(self.shading[band], self.response.shape, window)
        field *= self.response[window]
        return field


def fit_shading(signal: Floats) -> Floats:
    """Return the knots of the smooth surface closest to an image."""
    down, across = (
        np.linalg.pinv(_knot_weights(length, min(_SHADING_KNOTS, length // 8 + 2))) for length in signal.shape
    )
    return down @ signal @ across.T


def spread_shading(knots: Floats, page_shape: tuple[int, ...], window: Window) -> Floats:
    """Return a window of the surface through the knots."""
    # Not a matrix product: the threads that BLAS would start for it fight those that read the bands.
    across = _between(knots.T, page_shape[1], window[1]).T
    return _between(np.ascontiguousarray(across), page_shape[0], window[0])


def whole(page_shape: tuple[int, ...]) -> Window:
    """Return the window that covers a page."""
    return slice(0, page_shape[0]), slice(0, page_shape[1])


@dataclass(frozen=True)
class Alignment:
    """Where a band images the page: pixel (x, y) of the page lands at scale × (x, y) + shift."""

    scale: float = 1.0
    shift_x_px: float = 0.0
    shift_y_px: float = 0.0

    def source_of(self, window: Window, page_shape: tuple[int, ...]) -> Window:
        """Return the window of the frame that `resample` needs for a window of the page."""

        def needed(span: slice, shift_px: float, length: int) -> slice:
            first = int(np.floor(self.scale * span.start + shift_px)) - _MARGIN_PX
            last = int(np.ceil(self.scale * (span.stop - 1) + shift_px)) + _MARGIN_PX
            return slice(min(max(first, 0), length - 1), min(max(last + 1, _MARGIN_PX), length))

        return (
            needed(window[0], self.shift_y_px, page_shape[0]),
            needed(window[1], self.shift_x_px, page_shape[1]),
        )

    def resample(self, signal: Floats, source: Window, window: Window) -> Floats:
        """Return a window of the page, given the `source` window of the frame."""
        rows, columns = window
        x = self.scale * columns.start + self.shift_x_px - source[1].start
        y = self.scale * rows.start + self.shift_y_px - source[0].start
        width, height = columns.stop - columns.start, rows.stop - rows.start
        if self == Alignment():
            return signal[int(y) : int(y) + height, int(x) : int(x) + width]
        # Linear interpolation would soften thin strokes by a different amount in each band and place,
        # which looks like a change of ink.
        return cv2.warpAffine(
            signal,
            np.array([[self.scale, 0, x], [0, self.scale, y]]),
            (width, height),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def _between(knots: Floats, length: int, part: slice) -> Floats:
    """Return some of `length` rows, linear between rows of knots that are spread evenly over them."""
    places = np.arange(*part.indices(length)) * ((len(knots) - 1) / max(length - 1, 1))
    before = np.minimum(places.astype(int), len(knots) - 2)
    rows: Floats = np.diff(knots, axis=0).take(before, axis=0)
    rows *= (places - before).astype(np.float32)[:, None]
    rows += knots.take(before, axis=0)
    return rows


@lru_cache(maxsize=8)
def _knot_weights(length: int, knots: int) -> Floats:
    places = np.linspace(0, knots - 1, length)
    return np.maximum(0, 1 - np.abs(places[:, None] - np.arange(knots))).astype(np.float32)
