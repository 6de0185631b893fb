"""The method of Khan, Shafait and Mian, "Hyperspectral Imaging for Ink Mismatch Detection" (ICDAR 2013).

It thresholds one band, scales each ink spectrum to unit length and clusters with k-means. It always
finds as many inks as it is asked for.
"""

import cv2
import numpy as np

from inkprism.analysis.page.mask import strokes_left_by_masking
from inkprism.core.arrays import Bytes, Floats, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

MASK_WAVELENGTH_NM = 640
MOST_INKS = 254
_STARTS = 10
_MOST_FITTED_SAMPLES = 2**19  # pixels × bands; the centres have long settled by then
_UNTIL_SETTLED = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 100, 1e-5)


def khan_labels(
    cube: Cube, inks: int = 2, *, within: Mask | None = None, seed: int = 0, progress: Progress = SILENT
) -> Bytes:
    """Label each pixel 0 for paper, or 1 to `inks`, the commonest ink first.

    Parameters
    ----------
    within
        Only these pixels are examined; the rest are labelled 0.
    """
    if not 1 <= inks <= MOST_INKS:
        raise InputError(f"The number of inks must be from 1 to {MOST_INKS}, not {inks}.")
    ink = khan_mask(cube, progress)
    if within is not None:
        ink = ink & within
    labels = np.zeros(cube.page_shape, np.uint8)
    spectra = unit_spectra(cube.spectra(ink, progress.part(0, 0.5)))
    labels[ink] = cluster(spectra, inks, seed=seed, progress=progress.part(0.5, 1))
    return labels


def khan_mask(cube: Cube, progress: Progress = SILENT) -> Mask:
    """Return the paper's ink mask: Sauvola's at 640 nm, or Otsu's on an ordinary scan.

    Without wavelengths, the band three quarters along is used, which is 640 nm in the paper's cubes.
    """
    if cube.kind is Kind.PICTURE:
        return otsu_mask(cube.window().mean(axis=0))
    strokes = strokes_left_by_masking(cube, progress)
    if strokes is not None:
        return strokes
    index = cube.nearest_band(MASK_WAVELENGTH_NM) if cube.wavelengths_nm else round(0.75 * (cube.bands - 1))
    return sauvola_mask(_white_as_one(cube.band(index))) & (cube.band(index) != 0)


def sauvola_mask(grey: Floats, window_px: int = 31, k: float = 0.15) -> Mask:
    """Return where `grey` (0 to 1) is below Sauvola's local threshold. The paper gives no settings."""
    window = (window_px, window_px)
    mean = cv2.blur(grey, window)
    deviation = np.sqrt(np.maximum(cv2.blur(grey * grey, window) - mean * mean, 0))
    return grey < mean * (1 + k * (deviation / 0.5 - 1))


def otsu_mask(grey: Floats) -> Mask:
    """Return where `grey` is at or below Otsu's global threshold."""
    levels = np.rint(255 * _white_as_one(grey)).astype(np.uint8)
    return (levels <= cv2.threshold(levels, 0, 255, cv2.THRESH_OTSU)[0]) & (levels < levels.max())


def unit_spectra(spectra: Floats) -> Floats:
    """Scale each (pixel, band) row to length 1. A missing sample takes its spectrum's highest value."""
    filled = np.where(np.isnan(spectra), np.fmax.reduce(spectra, axis=1, keepdims=True, initial=0), spectra)
    return filled / np.maximum(np.linalg.norm(filled, axis=1, keepdims=True), 1e-12)


def cluster(
    spectra: Floats, inks: int = 2, *, seed: int = 0, starts: int = _STARTS, progress: Progress = SILENT
) -> Bytes:
    """Return the k-means label of each row, from 1 for the largest cluster."""
    if len(spectra) <= inks:
        return np.arange(1, len(spectra) + 1, dtype=np.uint8)
    rng = np.random.default_rng(seed)
    count = min(len(spectra), max(_MOST_FITTED_SAMPLES // spectra.shape[1], inks + 1))
    fitted = spectra[rng.choice(len(spectra), count, replace=False)].astype(np.float32)
    fits = []
    for start in range(starts):
        progress.report(start / starts, "Clustering spectra")
        cv2.setRNGSeed(int(rng.integers(1, 2**31)))
        fits.append(cv2.kmeans(fitted, inks, np.empty(0, np.int32), _UNTIL_SETTLED, 1, cv2.KMEANS_PP_CENTERS))
    centres = min(fits, key=lambda fit: fit[0])[2]
    nearest = (spectra @ centres.T - 0.5 * np.square(centres).sum(axis=1)).argmax(axis=1)
    by_size = np.argsort(-np.bincount(nearest, minlength=inks), kind="stable")
    return (np.argsort(by_size) + 1).astype(np.uint8)[nearest]


def _white_as_one(grey: Floats) -> Floats:
    """Scale so that the brightest paper is 1, whatever the units; clipped samples count as white."""
    bright = grey[grey > 0]
    white = np.percentile(bright[:: len(bright) // 100_000 + 1], 99) if bright.size else 1
    return np.clip(np.nan_to_num(grey / white, nan=1), 0, 1).astype(np.float32)
