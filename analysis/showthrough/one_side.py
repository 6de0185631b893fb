"""Suppressing show-through in a cube of one side, by its spectrum."""

import numpy as np

from inkprism.analysis.page.mask import text_mask
from inkprism.analysis.showthrough.density import densities_of, find_crossings, reduction_for
from inkprism.analysis.showthrough.paper import above_paper
from inkprism.analysis.showthrough.planes import blur, dilate, reduce, sample
from inkprism.analysis.showthrough.results import Outcome, Separation, Side
from inkprism.analysis.showthrough.thresholds import THRESHOLDS
from inkprism.core.arrays import Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress


def suppress_by_spectrum(cube: Cube, ghost: Mask | None = None, progress: Progress = SILENT) -> Separation:
    """Remove show-through from one cube by orthogonal subspace projection, in optical density.

    Let g be the median spectrum of the faint, blurred marks, and U up to three principal directions of the
    strokes' spectra. With ``p = g - U Uᵀ g``, a pixel d holds ``a = p · d / p · g`` of the ghost, and ``a g``
    is removed. Nothing is removed if g lies within `least_spectral_angle_degrees` of the first direction.

    Parameters
    ----------
    cube
        One side, in four bands or more.
    ghost
        An area that holds show-through. By default, all faint marks that are not writing.
    progress
        For reports and cancellation.

    Returns
    -------
    Separation
        With one side, and no `fit`.

    References
    ----------
    Harsanyi and Chang, "Hyperspectral image classification and dimensionality reduction: an orthogonal
    subspace projection approach", IEEE Transactions on Geoscience and Remote Sensing 32, 1994.
    """
    if cube.kind is Kind.PICTURE or cube.bands < THRESHOLDS.fewest_bands:
        raise InputError(
            f"{cube.name}: one side alone needs a cube of four bands or more. Give the back too."
        )
    reduction, unchanged = reduction_for(cube), (Side.unchanged(cube),)
    bands = densities_of(cube, reduction, progress)
    grey, is_paper = above_paper(bands.mean(axis=0))
    for done, band in enumerate(bands):
        progress.report(0.8 * done / len(bands), "Measuring the paper")
        band[:] = above_paper(band, is_paper)[0]
    written = reduce(text_mask(cube, progress.part(0.8, 0.9)).astype(np.float32), reduction) > 0.5
    strokes = written
    if written.any():
        strokes = written & (grey > THRESHOLDS.one_side_stroke_share * np.percentile(grey[written], 90))
    smooth = blur(grey, 1)
    noise = np.percentile(np.abs(sample(smooth)), 35)
    faint = smooth > THRESHOLDS.faint_noise_multiple * noise + THRESHOLDS.least_faint_density
    faint &= ~dilate(strokes, 4) & (is_paper > 0.5)
    # Paper blurs what it lets through, so a sharp mark is on this side.
    faint &= blur(np.abs(grey - smooth), 1.5) < THRESHOLDS.most_ghost_sharpness * blur(smooth, 1.5)
    if ghost is not None:
        faint &= reduce(ghost.astype(np.float32), reduction) > 0.5
    fewest: float = THRESHOLDS.fewest_spectrum_pixels
    if ghost is None:
        fewest = max(fewest, THRESHOLDS.least_ghost_area_share * faint.size)
    if faint.sum() < fewest or strokes.sum() < THRESHOLDS.fewest_spectrum_pixels:
        return Separation(Outcome.NOTHING_THROUGH, unchanged)

    spectrum = np.median(bands[:, faint] / smooth[faint], axis=1)
    own = bands[:, strokes].astype(float)
    variances, axes = np.linalg.eigh(own @ own.T)
    # The ghost lies under some strokes too, so keep only the inks' strong directions, and not the ghost's.
    strong = np.sum(variances > THRESHOLDS.least_ink_variance_share * variances[-1])
    least_sine = np.sin(np.radians(THRESHOLDS.least_spectral_angle_degrees))
    for count in range(int(np.clip(strong, 1, 3)), 0, -1):
        inks = axes[:, -count:]
        orthogonal = spectrum - inks @ (inks.T @ spectrum)
        if np.linalg.norm(orthogonal) > least_sine * np.linalg.norm(spectrum):
            break
    else:
        return Separation(Outcome.SAME_SPECTRUM, unchanged)
    abundance = np.tensordot((orthogonal / (orthogonal @ spectrum)).astype(np.float32), bands, 1)
    # A dark stroke hides the ghost, and its own spectrum is too uncertain to take anything from.
    ceiling = np.clip(smooth, 0, THRESHOLDS.most_abundance_multiple * np.percentile(smooth[faint], 99))
    abundance = np.clip(blur(abundance, 0.8), 0, ceiling) * ~dilate(strokes, 1)
    crossings = find_crossings(grey - abundance, abundance * grey[strokes].mean() / smooth[faint].mean())
    side = Side(
        spectrum[:, None, None] * abundance.astype(np.float32), np.ones_like(faint), crossings, reduction
    )
    return Separation(Outcome.SEPARATED, (side,))
