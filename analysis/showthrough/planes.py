"""Small operations on single float32 pictures, shared by registration and separation."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2
import numpy as np

from inkprism.core.arrays import Array, Floats, Mask

T = TypeVar("T")
FRONT, BACK = 0, 1
_SAMPLE_PIXELS = 60_000
_WIDEST_DIRECT_BLUR_PX = 4


def both_sides(work: Callable[[int], T]) -> tuple[T, T]:
    """Do something for the front and for the back, each on its own core."""
    with ThreadPoolExecutor(1, "back") as second_core:
        back = second_core.submit(work, BACK)
        return work(FRONT), back.result()


def reduce(picture: Array, factor: float) -> Floats:
    """Shrink by exactly `factor`, so that places measured from the top left corner shrink by it too."""
    if factor == 1:
        return picture
    if min(picture.shape[:2]) < factor:
        picture = np.pad(picture, [(0, max(0, int(factor) + 1 - side)) for side in picture.shape], "edge")
    return cv2.resize(picture, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def enlarge(picture: Array, factor: float, shape: tuple[int, ...]) -> Floats:
    """Undo `reduce`, to a given shape."""
    if factor == 1:
        return picture
    padded = cv2.copyMakeBorder(picture, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    return cv2.resize(padded, None, fx=factor, fy=factor)[: shape[0], : shape[1]]


def blur(picture: Array, sigma_px: float) -> Floats:
    """A Gaussian blur, whose time does not grow with its width."""
    if sigma_px <= _WIDEST_DIRECT_BLUR_PX:
        side = 2 * int(3 * sigma_px + 0.8) + 1
        return cv2.GaussianBlur(picture, (side, side), sigma_px)
    factor = int(sigma_px / 2)
    narrower = np.sqrt((sigma_px / factor) ** 2 - 0.25)  # reducing and enlarging blur a little themselves
    return enlarge(blur(reduce(picture, factor), narrower), factor, picture.shape)


def local_ratio(
    numerator: Array,
    denominator: Array,
    prior: Array | float,
    sigma_px: float,
    prior_weight: float,
    levels: int = 1,
) -> Floats:
    """Divide two pictures locally, shrinking towards a prior where the denominator is small.

    ``ratio = (G * numerator + prior_weight prior) / (G * denominator + prior_weight)``, for a Gaussian G.

    Parameters
    ----------
    numerator, denominator
        Pictures of one shape.
    prior
        The ratio where there is no evidence.
    sigma_px
        The width of G.
    prior_weight
        The denominator at which the evidence and the prior count equally.
    levels
        With more than one, the prior is itself the ratio at four times the width, recursively.

    Returns
    -------
    Floats
        The ratio at every pixel.
    """
    factor = max(1, int(sigma_px / 1.5))
    shape, numerator, denominator = numerator.shape, reduce(numerator, factor), reduce(denominator, factor)
    sigma_px /= factor
    if isinstance(prior, np.ndarray):
        prior = reduce(prior, factor)
    if levels > 1:
        prior = local_ratio(numerator, denominator, prior, 4 * sigma_px, prior_weight / 4, levels - 1)
    ratio = (blur(numerator, sigma_px) + np.float32(prior_weight) * prior) / (
        blur(denominator, sigma_px) + np.float32(prior_weight)
    )
    return enlarge(ratio, factor, shape)


def dilate(mask: Mask, by_px: int) -> Mask:
    """Grow a mask on every side."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * by_px + 1,) * 2)
    return cv2.dilate(mask.view(np.uint8), disc).view(bool)


def ramp(values: Array, low: float, high: float) -> Floats:
    """Return 0 up to `low`, 1 from `high`, and a straight line between."""
    return np.clip((values - np.float32(low)) * np.float32(1 / (high - low)), 0, 1)


def sample(picture: Array) -> Array:
    """Return enough evenly spread pixels for a percentile."""
    step = int(np.sqrt(picture.size / _SAMPLE_PIXELS)) + 1
    return picture[::step, ::step]
