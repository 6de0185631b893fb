"""What is measured on a registered pattern."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inkprism.analysis.codes.register import SAMPLES_A_DOT, Pattern
from inkprism.analysis.codes.search import detail_of, resized
from inkprism.core.arrays import Array, Floats, Mask

_MOST_GLARE = 0.02


def fidelity_of(pattern: Pattern) -> tuple[float, Mask]:
    """Return how well the template can be read back from the print, as a correlation, and the misread dots.

    The reader is fitted to this very picture, from ranked grey levels around each dot. So it undoes
    exposure, dot gain and mild blur, and what stays unreadable is detail that the print lacks.
    """
    grey = detail_of(_two_samples_a_dot(pattern), 10)
    ranks = grey.ravel().argsort().argsort().reshape(grey.shape) / grey.size
    around = np.pad(_neighbourhoods(ranks), ((0, 0), (0, 1)), constant_values=1)
    bits = pattern.template.ravel()
    read = around @ np.linalg.solve(around.T @ around + 1e-6 * np.eye(around.shape[1]), around.T @ bits)
    return float(np.corrcoef(read, bits)[0, 1]), ((read > 0.5) != bits).reshape(pattern.template.shape)


def dot_features(pattern: Pattern) -> Floats:
    """Return a row a dot: its 3 × 3 neighbourhood in the standardised picture, and in the template."""
    grey = _two_samples_a_dot(pattern)
    bits = sliding_window_view(np.pad(2.0 * pattern.template - 1, 1, constant_values=1), (3, 3))
    return np.hstack(
        [_neighbourhoods((grey - grey.mean()) / grey.std()), bits.reshape(-1, 9)], dtype=np.float32
    )


def level_counts(pattern: Pattern) -> Array:
    """Return how many dots of each (colour, grey level) there are, as the paper's test needs."""
    levels = np.rint(255 * resized(pattern.grey, pattern.template.shape)).clip(0, 255).astype(int)
    return np.bincount((256 * pattern.template + levels).ravel(), minlength=512).reshape(2, 256)


def has_glare(pattern: Pattern) -> bool:
    """Return whether some part holds nothing dark, as no part of a random pattern does."""
    dark, light = np.percentile(pattern.grey, (1, 95))
    darkest = cv2.erode(np.ascontiguousarray(pattern.grey), np.ones((6 * SAMPLES_A_DOT,) * 2, np.uint8))
    return bool(np.mean(darkest > dark + 0.55 * (light - dark)) > _MOST_GLARE)


def _two_samples_a_dot(pattern: Pattern) -> Floats:
    return resized(pattern.grey, tuple(2 * side for side in pattern.template.shape))


def _neighbourhoods(picture: Floats) -> Floats:
    return sliding_window_view(np.pad(picture, 2, "reflect"), (6, 6))[::2, ::2].reshape(-1, 36)
