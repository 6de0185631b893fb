"""Invented spectra, shaped like those of real papers, dyes and pigments."""

import numpy as np

from inkprism.core.arrays import Floats

GRID_NM = np.arange(360.0, 761.0)
"""The wavelengths at which every spectrum here is given."""

GLOSS = 0.03
"""What the surface reflects before any dye absorbs."""


def passband(wavelength_nm: float) -> Floats:
    """Return the filter's weights over `GRID_NM`. Its width at half height grows from 7 to 20 nm."""
    width_nm = np.interp(wavelength_nm, (400, 720), (7, 20))
    weights = _peak(wavelength_nm, width_nm / 2.355)
    return weights / weights.sum()


def grey(reflectance: float) -> Floats:
    """Return a neutral reflectance."""
    return np.full(GRID_NM.shape, reflectance)


def _peak(centre_nm: float, spread_nm: float) -> Floats:
    return np.exp(-0.5 * ((GRID_NM - centre_nm) / spread_nm) ** 2)


def _rise(centre_nm: float, spread_nm: float) -> Floats:
    return 1 / (1 + np.exp((centre_nm - GRID_NM) / spread_nm))


# Reflectances.
PATCH_REFLECTANCE = 0.95
PAPER = 0.66 + 0.18 * _rise(415, 16) + 0.02 * _rise(600, 60)
CHEQUE_PAPER = PAPER * (1 - 0.07 * _peak(640, 60) - 0.09 * _peak(430, 45))
CHART = (
    *(0.06 + 0.62 * _rise(edge_nm, 14) for edge_nm in (490, 520, 550, 580, 605, 640)),
    *(0.07 + 0.45 * _peak(centre_nm, 34) for centre_nm in (430, 460, 490, 520, 550, 580)),
    *(0.62 - 0.5 * _peak(centre_nm, 48) for centre_nm in (450, 500, 540, 580, 620, 670)),
    *(grey(level) for level in (0.88, 0.59, 0.36, 0.19, 0.09, 0.035)),
)

# Absorbances (natural logarithm) of a stroke made with ordinary pressure.
BLUE = 0.65 + 2.7 * _peak(600, 40) + 1.2 * _peak(540, 36) + 0.6 * _peak(375, 40) - 0.35 * _rise(680, 15)
OTHER_BLUE = (
    0.65 + 2.3 * _peak(595, 38) + 1.25 * _peak(539, 36) + 0.85 * _peak(362, 38) + 1.2 * _peak(695, 38)
)
BLACK = 0.45 + 2.3 * (1 - _rise(672, 17)) + 0.5 * _peak(585, 40) + 0.3 * _peak(425, 30)
OTHER_BLACK = 2.55 + 0.6 * (1 - _rise(560, 90))
MARKER = 0.12 + 4.6 * (1 - _rise(655, 12))
PRINT = grey(3.5)
SECURITY_TINT = 0.03 + 0.17 * _peak(640, 70) + 0.1 * _peak(420, 40)
