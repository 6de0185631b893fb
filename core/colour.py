"""Colour as a person would see it, and the colours that name things."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from inkprism.core.arrays import Bytes, Floats
from inkprism.resources import resource_path

Rgb = tuple[int, int, int]

# From Okabe and Ito's palette, which stays distinct under the common colour blindnesses.
INK_COLOURS: tuple[Rgb, ...] = (
    (0, 114, 178),
    (230, 159, 0),
    (0, 158, 115),
    (204, 121, 167),
    (86, 180, 233),
    (213, 94, 0),
    (240, 228, 66),
)
UNASSIGNED_COLOUR: Rgb = (140, 140, 140)

_XYZ_TO_LINEAR_SRGB = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
)
_WIDEST_GAP_NM = 110


def ink_colour(label: int) -> Rgb:
    """Return the colour of ink 1, 2, … in every overlay, legend and plot."""
    return INK_COLOURS[(label - 1) % len(INK_COLOURS)]


def covers_visible(wavelengths_nm: Sequence[float] | None) -> bool:
    """Return whether the bands sample blue to red well enough to speak of true colour."""
    if wavelengths_nm is None or wavelengths_nm[0] > 470 or wavelengths_nm[-1] < 620:
        return False
    return bool(np.diff(np.clip(wavelengths_nm, 420, 660)).max() <= _WIDEST_GAP_NM)


def true_colour_weights(wavelengths_nm: Sequence[float]) -> Floats:
    """Return the (3, band) matrix that turns reflectance into linear sRGB under daylight.

    It uses the CIE 1931 2° observer and illuminant D65. Reflectance is taken as linear between
    bands and constant beyond them, so a perfect white gives (1, 1, 1) with any bands.
    """
    table = _cie_table()
    shares = np.array([np.interp(table[:, 0], wavelengths_nm, band) for band in np.eye(len(wavelengths_nm))])
    weights: Floats = _XYZ_TO_LINEAR_SRGB @ (shares @ (table[:, 1:4] * table[:, 4:])).T
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def encode_srgb(linear: Floats) -> Bytes:
    """Turn linear light (0 to 1) into 8-bit sRGB."""
    linear = np.clip(linear, 0, 1)
    encoded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.rint(encoded * 255).astype(np.uint8)


def wavelength_colour(wavelength_nm: float) -> Rgb:
    """Return a hue that suggests light of one wavelength; dark grey outside what the eye sees."""
    if not 380 <= wavelength_nm <= 780:
        return 70, 70, 70
    table = _cie_table()
    xyz = [np.interp(np.clip(wavelength_nm, 410, 680), table[:, 0], table[:, axis]) for axis in (1, 2, 3)]
    linear = np.clip(_XYZ_TO_LINEAR_SRGB @ xyz, 0, None)
    brightness = np.interp(wavelength_nm, (380, 440, 650, 780), (0.1, 0.8, 0.8, 0.03))
    red, green, blue = encode_srgb(brightness * linear / linear.max()).tolist()
    return red, green, blue


@cache
def _cie_table() -> Floats:
    return np.loadtxt(resource_path("cie.csv"), delimiter=",")
