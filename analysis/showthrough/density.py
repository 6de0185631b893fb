"""Pages as optical density, at the working size that all the methods share."""

import cv2
import numpy as np

from inkprism.analysis.showthrough.planes import reduce, sample
from inkprism.analysis.showthrough.thresholds import THRESHOLDS
from inkprism.core.arrays import Floats, Mask
from inkprism.core.cube import Cube
from inkprism.core.progress import Progress

_WORKING_PIXELS = 2_300_000


def reduction_for(cube: Cube) -> int:
    """Return the factor to shrink a page by. Ghosts are blurred, so a large page loses nothing."""
    return max(1, round(np.sqrt(cube.rows * cube.columns / _WORKING_PIXELS) + 0.25))


def densities_of(cube: Cube, reduction: int, progress: Progress) -> Floats:
    """Convert every band to optical density, ``-ln(value / white)``.

    Parameters
    ----------
    cube
        One side. Each band's white is its 90th percentile, which also replaces unknown values.
    reduction
        The factor to shrink by.
    progress
        For cancellation.

    Returns
    -------
    Floats
        Density by (band, row, column).
    """

    def density(band: int) -> Floats:
        progress.check()
        values = cube.window(bands=slice(band, band + 1))[0]
        known = sample(values)[np.isfinite(sample(values))]
        white = max(float(np.percentile(known, 90)) if known.size else 1, 1e-6)
        cv2.patchNaNs(values, white)
        return -cv2.log(
            np.maximum(
                reduce(values, reduction) / np.float32(white), np.float32(THRESHOLDS.least_reflectance)
            )
        )

    return np.array([density(band) for band in range(cube.bands)])


def find_crossings(own: Floats, behind: Floats) -> Mask:
    """Return where there is ink behind, on or right beside a stroke of this side."""

    def is_ink(density: Floats) -> Mask:
        level = THRESHOLDS.stroke_share_of_darkest * np.percentile(sample(density), 99.5)
        return density > max(level, THRESHOLDS.least_crossing_density)

    return (cv2.dilate(is_ink(own).view(np.uint8), np.ones((3, 3), np.uint8)) > 0) & is_ink(behind)
