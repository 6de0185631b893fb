"""The method of Khan, Shafait and Mian, "Hyperspectral Imaging for Ink Mismatch Detection" (ICDAR 2013).

It thresholds one band, scales each ink spectrum to unit length and clusters with k-means. It always
finds as many inks as it is asked for.
"""

import cv2
import numpy as np

from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.analysis.page.mask import strokes_left_by_masking
from inkprism.core.arrays import Bytes, Floats, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

MOST_INKS = 254  # what an 8-bit label image holds, beside paper and unassigned
_MOST_FITTED_SAMPLES = 2**19  # pixels × bands; the centres have long settled by then
_STOP_CRITERIA = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 100, 1e-5)


def khan_labels(
    cube: Cube, inks: int = 2, *, within: Mask | None = None, seed: int = 0, progress: Progress = SILENT
) -> Bytes:
    """Cluster the ink pixels by k-means on their unit spectra, ``x / |x|``.

    Parameters
    ----------
    cube
        The document.
    inks
        The number of clusters.
    within
        Only these pixels are examined; the rest are labelled 0.
    seed
        For the starts of k-means.

    Returns
    -------
    Bytes
        The page, with 0 for paper and 1 to `inks` for the clusters, the largest first.

    References
    ----------
    Z. Khan, F. Shafait and A. Mian, "Hyperspectral Imaging for Ink Mismatch Detection", ICDAR 2013.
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
    """Return the ink mask of Khan et al.: Sauvola's at 640 nm, or Otsu's on an ordinary scan.

    A cube that does not reach 640 nm uses its nearest band. One without wavelengths uses the band three
    quarters along, which is 640 nm in their cubes.
    """
    if cube.kind is Kind.PICTURE:
        return otsu_mask(cube.window().mean(axis=0))
    strokes = strokes_left_by_masking(cube, progress)
    if strokes is not None:
        return strokes
    if cube.wavelengths_nm:
        shortest_nm, longest_nm = cube.wavelengths_nm[0], cube.wavelengths_nm[-1]
        index = cube.nearest_band(min(max(THRESHOLDS.khan_mask_wavelength_nm, shortest_nm), longest_nm))
    else:
        index = round(0.75 * (cube.bands - 1))
    return sauvola_mask(_normalise_to_white(cube.band(index))) & (cube.band(index) != 0)


def sauvola_mask(
    grey: Floats, window_px: int = THRESHOLDS.khan_sauvola_window_px, k: float = THRESHOLDS.khan_sauvola_k
) -> Mask:
    """Apply Sauvola's local threshold, ``T = m (1 + k (s / 0.5 - 1))``.

    Parameters
    ----------
    grey
        From 0 (black) to 1.
    window_px
        The side of the window in which the mean ``m`` and standard deviation ``s`` are taken.
    k
        How far below the mean the threshold lies on plain paper.

    Returns
    -------
    Mask
        True below the threshold.

    References
    ----------
    J. Sauvola and M. Pietikäinen, "Adaptive document image binarization", Pattern Recognition 33, 2000.
    """
    window = (window_px, window_px)
    mean = cv2.blur(grey, window)
    deviation = np.sqrt(np.maximum(cv2.blur(grey * grey, window) - mean * mean, 0))
    return grey < mean * (1 + k * (deviation / 0.5 - 1))


def otsu_mask(grey: Floats) -> Mask:
    """Apply the global threshold that maximises the variance between dark and light pixels.

    Parameters
    ----------
    grey
        In any units.

    Returns
    -------
    Mask
        True at or below the threshold.

    References
    ----------
    N. Otsu, "A threshold selection method from gray-level histograms", IEEE Transactions on Systems, Man,
    and Cybernetics 9, 1979.
    """
    levels = np.rint(255 * _normalise_to_white(grey)).astype(np.uint8)
    return (levels <= cv2.threshold(levels, 0, 255, cv2.THRESH_OTSU)[0]) & (levels < levels.max())


def unit_spectra(spectra: Floats) -> Floats:
    """Scale each (pixel, band) row to length 1. A missing sample takes its spectrum's highest value."""
    filled = np.where(np.isnan(spectra), np.fmax.reduce(spectra, axis=1, keepdims=True, initial=0), spectra)
    return filled / np.maximum(np.linalg.norm(filled, axis=1, keepdims=True), 1e-12)


def cluster(
    spectra: Floats,
    inks: int = 2,
    *,
    seed: int = 0,
    starts: int = THRESHOLDS.khan_restarts,
    progress: Progress = SILENT,
) -> Bytes:
    """Cluster spectra by k-means, with k-means++ starts.

    Parameters
    ----------
    spectra
        (pixel, band).
    inks
        The number of clusters.
    seed, starts
        The run with the least squared error, of `starts` seeded runs, is kept.

    Returns
    -------
    Bytes
        The label of each row, from 1 for the largest cluster.
    """
    if len(spectra) <= inks:
        return np.arange(1, len(spectra) + 1, dtype=np.uint8)
    rng = np.random.default_rng(seed)
    count = min(len(spectra), max(_MOST_FITTED_SAMPLES // spectra.shape[1], inks + 1))
    fitted = spectra[rng.choice(len(spectra), count, replace=False)].astype(np.float32)
    fits = []
    for start in range(starts):
        progress.report(start / starts, "Clustering spectra")
        cv2.setRNGSeed(int(rng.integers(1, 2**31)))
        fits.append(cv2.kmeans(fitted, inks, np.empty(0, np.int32), _STOP_CRITERIA, 1, cv2.KMEANS_PP_CENTERS))
    centres = min(fits, key=lambda fit: fit[0])[2]
    nearest = (spectra @ centres.T - 0.5 * np.square(centres).sum(axis=1)).argmax(axis=1)
    by_size = np.argsort(-np.bincount(nearest, minlength=inks), kind="stable")
    return (np.argsort(by_size) + 1).astype(np.uint8)[nearest]


def _normalise_to_white(grey: Floats) -> Floats:
    """Scale so that the brightest paper is 1, whatever the units; clipped samples count as white."""
    bright = grey[grey > 0]
    white = np.percentile(bright[:: len(bright) // 100_000 + 1], 99) if bright.size else 1
    return np.clip(np.nan_to_num(grey / white, nan=1), 0, 1).astype(np.float32)
