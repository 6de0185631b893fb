"""From two lamps, by way of the document, the filter and the lens, to the sensor."""

import cv2
import numpy as np

from inkprism.core.arrays import Array, Floats
from inkprism.core.calibration import Alignment
from inkprism.drivers.simulated.sheet import Scene

FOCUS_NM = 560
FULL_LIGHT = 40_000
"""An image's value for a perfect white under the usual light."""

_PEAK_ELECTRONS_PER_S = 1.5e6
_LAMPS = ((-0.75, -0.1, 1.0, 3050), (0.8, 0.25, 1.05, 2900))  # x, y, strength, kelvin
_SECOND_RADIATION_CONSTANT_NM_K = 1.4388e7


def electrons_per_second(wavelength_nm: float) -> float:
    """Return what a pixel gathers from a perfect white. Lamps, filter and sensor are all weak in the blue."""
    transmission = 0.22 + 0.78 / (1 + np.exp((455 - wavelength_nm) / 28))
    efficiency = np.exp(-0.5 * ((wavelength_nm - 540) / 190) ** 2)
    return float(_PEAK_ELECTRONS_PER_S * _glow(wavelength_nm, 3000) * transmission * efficiency)


def true_alignment(wavelength_nm: float, size: tuple[int, int]) -> Alignment:
    """Return where a band images the page: magnification and position both drift with wavelength."""
    away = (wavelength_nm - FOCUS_NM) / 160
    growth = 0.0016 * away + 0.0005 * away**2
    columns, rows = size
    return Alignment(1 + growth, (0.0004 * away - growth / 2) * columns, (-0.0005 * away - growth / 2) * rows)


def form_image(scene: Scene, wavelength_nm: float) -> Array:
    """Return the light on the sensor, as uint16 in which `FULL_LIGHT` stands for `electrons_per_second`."""
    image = scene.reflectance(wavelength_nm)
    size = image.shape[1], image.shape[0]
    defocus_px = 0.045 / scene.pixel_size_mm * (wavelength_nm - FOCUS_NM) / 160
    image = cv2.GaussianBlur(image, (0, 0), float(np.hypot(0.5, defocus_px)))
    at = true_alignment(wavelength_nm, size)
    lens = np.array([[at.scale, 0, at.shift_x_px], [0, at.scale, at.shift_y_px]])
    image = cv2.warpAffine(image, lens, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return cv2.multiply(image, cv2.resize(_lighting(wavelength_nm), size), scale=FULL_LIGHT, dtype=cv2.CV_16U)


def _lighting(wavelength_nm: float) -> Floats:
    """The lamps differ in place, strength and colour, and the lens darkens the corners."""
    y, x = np.meshgrid(np.linspace(-0.64, 0.64, 96), np.linspace(-1, 1, 150), indexing="ij")
    light = sum(
        strength * _glow(wavelength_nm, kelvin) / (1 + ((x - across) ** 2 + (y - down) ** 2) / 2.6) ** 1.5
        for across, down, strength, kelvin in _LAMPS
    ) * (1 - 0.03 * (x**2 + y**2))
    return (light / light.max()).astype(np.float32)


def _glow(wavelength_nm: float, kelvin: float) -> float:
    """A hot filament's photons, relative to those at `FOCUS_NM`, by Wien's law."""
    exponent = _SECOND_RADIATION_CONSTANT_NM_K / kelvin * (1 / FOCUS_NM - 1 / wavelength_nm)
    return float((FOCUS_NM / wavelength_nm) ** 4 * np.exp(exponent))
