"""Every pixel of a page plotted by two of its values, and the way back from the plot to the page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkprism.analysis.spectral.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.regions import Point, Shape, Tool

BINS = 160


@dataclass(frozen=True, eq=False)
class Scatter:
    """A two-dimensional histogram that remembers each pixel's bin.

    Parameters
    ----------
    x_range, y_range
        The values at the ends of each axis.
    counts
        (y bin, x bin), from the lowest values up. Outliers are counted in the outermost bins.
    bins
        Each pixel's place in the flattened `counts`, or one past the end if it is not plotted.
    """

    x_range: tuple[float, float]
    y_range: tuple[float, float]
    counts: Array
    bins: Array

    @classmethod
    def of(cls, x: Floats, y: Floats, within: Mask | None = None) -> "Scatter":
        """Bin the pixels of two maps.

        Parameters
        ----------
        x, y
            Page-sized maps. A pixel is plotted if it holds data in both.
        within
            The pixels to plot; by default, all.

        Returns
        -------
        Scatter
        """
        plotted = np.isfinite(x) & np.isfinite(y) & (True if within is None else within)
        (x_range, columns), (y_range, rows) = _binned(x[plotted]), _binned(y[plotted])
        bins = np.full(x.shape, BINS * BINS, np.uint16)
        bins[plotted] = places = rows * BINS + columns
        return cls(x_range, y_range, np.bincount(places, minlength=BINS * BINS).reshape(BINS, BINS), bins)

    def inside(self, lasso: Sequence[Point]) -> Mask:
        """Select the pixels that are plotted inside a polygon.

        Parameters
        ----------
        lasso
            Its corners, as (x, y) values.

        Returns
        -------
        Mask
            The size of the page; empty with fewer than three corners.
        """
        chosen = np.zeros((BINS, BINS), bool)
        if len(lasso) >= 3:
            low, high = np.transpose([self.x_range, self.y_range])
            corners = (np.array(lasso) - low) / (high - low) * BINS
            Shape(Tool.POLYGON, tuple(map(tuple, corners))).paint(chosen)
        return np.append(chosen, False)[self.bins]


def _binned(values: Floats) -> tuple[tuple[float, float], Array]:
    tail = THRESHOLDS.scatter_tail_percent
    low, high = np.percentile(values, (tail, 100 - tail)) if values.size else (0, 1)
    margin = 0.03 * (high - low) or 0.5
    low, high = float(low - margin), float(high + margin)
    return (low, high), np.clip((values - low) * (BINS / (high - low)), 0, BINS - 1).astype(np.uint16)
