"""What is measured on a registered pattern."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inkprism.analysis.codes.register import SAMPLES_A_DOT, Pattern
from inkprism.analysis.codes.search import normalised_detail, resized
from inkprism.analysis.codes.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats, Mask


def fidelity_of(pattern: Pattern) -> tuple[float, Mask]:
    """Measure how well the template can be read back from the print.

    Each dot's bit t is regressed by least squares on the rank-transformed grey levels X of its 3 × 3
    neighbourhood: ``t̂ = X (XᵀX)⁻¹ Xᵀ t``. As the fit is to this very picture, it undoes exposure, dot gain
    and mild blur. What stays unreadable is detail that the print lacks.

    Parameters
    ----------
    pattern
        The registered print.

    Returns
    -------
    fidelity : float
        The multiple correlation coefficient, ``corr(t̂, t)``.
    misread : Mask
        The dots where t̂ is on the wrong side of 0.5.
    """
    grey = normalised_detail(_two_samples_per_dot(pattern), 10)
    ranks = grey.ravel().argsort().argsort().reshape(grey.shape) / grey.size
    design = np.pad(_neighbourhoods(ranks), ((0, 0), (0, 1)), constant_values=1)
    bits = pattern.template.ravel()
    predicted = design @ np.linalg.solve(design.T @ design + 1e-6 * np.eye(design.shape[1]), design.T @ bits)
    return float(np.corrcoef(predicted, bits)[0, 1]), ((predicted > 0.5) != bits).reshape(
        pattern.template.shape
    )


def dot_features(pattern: Pattern) -> Floats:
    """Return each dot's 3 × 3 neighbourhood in the standardised picture and the template, as a row."""
    grey = _two_samples_per_dot(pattern)
    bits = sliding_window_view(np.pad(2.0 * pattern.template - 1, 1, constant_values=1), (3, 3))
    return np.hstack(
        [_neighbourhoods((grey - grey.mean()) / grey.std()), bits.reshape(-1, 9)], dtype=np.float32
    )


def level_counts(pattern: Pattern) -> Array:
    """Return how many dots of each (colour, grey level) there are, as the paper's test needs."""
    levels = np.rint(255 * resized(pattern.grey, pattern.template.shape)).clip(0, 255).astype(int)
    return np.bincount((256 * pattern.template + levels).ravel(), minlength=512).reshape(2, 256)


def has_glare(pattern: Pattern) -> bool:
    """Return whether some area holds nothing dark, which never happens in a random pattern."""
    dark, light = np.percentile(pattern.grey, (1, 95))
    window = np.ones((THRESHOLDS.glare_window_dots * SAMPLES_A_DOT,) * 2, np.uint8)
    darkest = cv2.erode(np.ascontiguousarray(pattern.grey), window)
    is_washed_out = darkest > dark + THRESHOLDS.glare_level * (light - dark)
    return bool(is_washed_out.mean() > THRESHOLDS.most_glare_share)


def _two_samples_per_dot(pattern: Pattern) -> Floats:
    return resized(pattern.grey, tuple(2 * side for side in pattern.template.shape))


def _neighbourhoods(picture: Floats) -> Floats:
    return sliding_window_view(np.pad(picture, 2, "reflect"), (6, 6))[::2, ::2].reshape(-1, 36)
