"""Reading writing that lies under another ink, by linear unmixing of optical density."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.spectral.thresholds import THRESHOLDS
from inkprism.analysis.spectral.transforms import map_pixels
from inkprism.core.arrays import Floats, Mask
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress

_MOST_SAMPLES = 2**22


@dataclass(frozen=True, eq=False)
class Unmixed:
    """The page as it would look with only one of its two inks, from 0 (black) to 1 (paper).

    Parameters
    ----------
    writing, cover
        (row, column) transmittance of each ink transmittances.
    clearest_band
        Where the cover hides least, so that the reading can be checked on unprocessed pixels.
    """

    writing: Floats
    cover: Floats
    clearest_band: int


@dataclass(frozen=True)
class NotUnmixed:
    """Why the two inks cannot be unmixed, to follow "because"."""

    reason: str


def unmix(
    cube: Cube, cover: Mask, writing: Mask | None = None, progress: Progress = SILENT
) -> Unmixed | NotUnmixed:
    """Separate writing from the ink that covers it.

    By the Beer–Lambert law, layers of ink add in optical density, ``D = -ln(pixel / paper)``. With the
    density spectra ``h`` of the hidden ink and ``c`` of the cover, each pixel's amounts ``a`` and ``b`` are
    the weighted least squares solution of::

        minimise  sum over bands of  exp(-2 c) (D - a h - b c)^2

    Negative amounts are then set to zero. Every pixel is solved alone: nothing is smoothed or filled in.

    Parameters
    ----------
    cube
        The document.
    cover
        Around the obliteration. The covering ink must be most of what is dark in it.
    writing
        Around uncovered strokes of the hidden ink. Without it, that ink is taken to be neutral grey.

    Returns
    -------
    Unmixed or NotUnmixed
        The latter if a region holds no ink, or the two spectra are too alike.
    """
    paper = _paper_near(cube, cover, progress.part(0, 0.1))
    bands = np.flatnonzero(paper > 0)
    if len(bands) < 2:
        return NotUnmixed("fewer than two bands hold data for the paper")
    covering = _ink_density(cube, cover, paper, progress.part(0.1, 0.2))
    hidden = (
        np.ones(len(bands))
        if writing is None
        else _ink_density(cube, writing, paper, progress.part(0.2, 0.3))
    )
    if covering is None or hidden is None:
        return NotUnmixed("a marked region holds no ink that is darker than the paper near it")
    if np.ptp(covering) < THRESHOLDS.min_cover_density_range and writing is None:
        return NotUnmixed("the covering ink is almost equally dark in every band")

    # Where the cover is opaque, density holds only gloss and noise. Hence the weights.
    weights = np.exp(-covering)
    endmembers = np.column_stack([hidden, covering]) * weights[:, None]
    lengths = np.linalg.norm(endmembers, axis=0)
    max_cosine = np.cos(np.radians(THRESHOLDS.min_unmixing_angle_degrees))
    if endmembers[:, 0] @ endmembers[:, 1] > max_cosine * lengths.prod():
        return NotUnmixed("the covering ink and the writing absorb too much alike in these bands")
    # Scaled to show the writing as dark as it is where the cover clears, and the cover at its darkest.
    display_densities = np.array([np.average(hidden, weights=weights**2), covering.max()])
    solver = (display_densities[:, None] * np.linalg.pinv(endmembers) * weights).astype(np.float32)

    def transmittances(values: Floats) -> Floats:
        return np.exp(-np.maximum(solver @ _density(values.T, paper[bands]).T, 0))

    layers = map_pixels(cube, bands, transmittances, 2, progress.part(0.3, 1))
    return Unmixed(layers[0], layers[1], int(bands[covering.argmin()]))


def _density(spectra: Floats, paper: Floats) -> Floats:
    return -np.log(np.maximum(spectra / paper, THRESHOLDS.min_transmittance))


def _paper_near(cube: Cube, mask: Mask, progress: Progress) -> Floats:
    """The median spectrum of the lighter pixels around a mask; 0 in bands where it is clipped."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    margin = max(min(width, height), max(cube.page_shape) // 12)
    near = np.zeros_like(mask)
    near[max(0, top - margin) : top + height + margin, max(0, left - margin) : left + width + margin] = True
    spectra = _sample_spectra(cube, near, progress)
    if not len(spectra):
        return np.zeros(cube.bands, np.float32)
    lightness = np.nan_to_num(spectra, nan=float(np.nanmax(spectra))).mean(axis=1)
    lighter = spectra[lightness >= np.percentile(lightness, THRESHOLDS.paper_percentile)]
    return np.nan_to_num(np.median(np.nan_to_num(lighter, nan=np.inf), axis=0), posinf=0)


def _ink_density(cube: Cube, mask: Mask, paper: Floats, progress: Progress) -> Floats | None:
    """The median density spectrum of the darker pixels under a mask, in the bands that have paper."""
    densities = _density(_sample_spectra(cube, mask, progress)[:, paper > 0], paper[paper > 0])
    densities = densities[np.isfinite(densities).all(axis=1)]
    if not len(densities):
        return None
    darkness = densities.mean(axis=1)
    peak = np.percentile(darkness, 99)
    ink = np.median(densities[darkness >= min(peak, THRESHOLDS.ink_core_fraction * peak)], axis=0)
    return ink if ink.max() > THRESHOLDS.min_ink_density else None


def _sample_spectra(cube: Cube, mask: Mask, progress: Progress) -> Floats:
    """An even sample of the spectra under a mask that hold any data."""
    pixels = np.flatnonzero(mask)
    sample = np.zeros(mask.shape, bool)
    sample.flat[pixels[:: len(pixels) * cube.bands // _MOST_SAMPLES + 1]] = True
    spectra = cube.spectra(sample, progress)
    return spectra[np.isfinite(spectra).any(axis=1)]
