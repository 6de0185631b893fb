"""Small pages and bare stroke segments, whose inks differ by a chosen amount."""

import cv2
import numpy as np
import pytest

from inkprism.analysis.inks.stroke_segments import Segments
from inkprism.core.cube import Cube, Kind


class Page:
    """Wavy lines of blue ink on plain paper, by the Beer–Lambert law, at 6 to 7 segments per 40 pixels."""

    def __init__(self, lines=4, columns=400, wavelengths_nm=range(420, 701, 20), seed=0):
        self.nm = np.array(wavelengths_nm, float)
        self.shape = 40 * lines + 40, columns
        self.density = np.zeros((len(self.nm), *self.shape), np.float32)
        self.random = np.random.default_rng(seed)

    def ink(self, degrees=0.0, period_nm=110):
        """The blue's absorbance, turned through about this spectral angle by a ripple."""
        blue = 0.5 + 1.2 * np.exp(-0.5 * ((self.nm - 580) / 60) ** 2)
        return blue + np.radians(degrees) * 1.6 * np.sin(2 * np.pi * self.nm / period_nm)

    def write(self, line, ink=None, start=20, stop=None, width=3):
        """Writes on a line, counted from 0, and returns the stroke's pixels."""
        x = np.arange(start, stop or self.shape[1] - 20, 0.5)
        y = 40 + 40 * line + 9 * np.sin(x / 7 + self.random.uniform(0, 7))
        stroke = np.zeros(self.shape, np.uint8)
        cv2.polylines(stroke, [np.column_stack([x, y]).round().astype(np.int32)], False, 1, width)
        return self.paint(stroke > 0, ink)

    def paint(self, where, ink=None):
        """Lays ink on a mask or slice, and returns those pixels."""
        mask = np.zeros(self.shape, bool)
        mask[where] = True
        self.density[:, mask] += (self.ink() if ink is None else ink)[:, None]
        return mask

    def line(self, line, start=0, stop=None):
        """A box round a line, as an examiner would mark it."""
        mask = np.zeros(self.shape, bool)
        mask[20 + 40 * line : 60 + 40 * line, start:stop] = True
        return mask

    def values(self, noise=0.004, paper=0.8):
        values = np.reshape(paper, (-1, 1, 1)).astype(np.float32) * np.exp(-self.density)
        return values + noise * self.random.standard_normal(values.shape, np.float32)

    def cube(self, values=None, **options):
        values = self.values(**options) if values is None else values
        return Cube(values.astype(np.float32), Kind.REFLECTANCE, tuple(self.nm.tolist()))


@pytest.fixture
def new_page():
    return Page


@pytest.fixture
def page():
    return Page()


def _segments(offsets, sd=0.02, *, stroke=10, seed=0, density=1.0, confirmed=1.0, has_paper=True):
    """Eight-channel segments, joined in strokes, each displaced by its offset in units of the noise `sd`.

    An offset is one number, or two along perpendicular ripples. Strokes break where the offset jumps, unless
    `stroke` lists the adjacent pairs itself. Only a `confirmed` share shows in the integrated spectra.
    """
    offsets = np.reshape(offsets, (len(offsets), -1)).astype(float)
    count, random = len(offsets), np.random.default_rng(seed)
    ripples = np.array([[1, -1, 1, -1, 1, -1, 1, -1], [1, 1, -1, -1, 1, 1, -1, -1]]) / np.sqrt(8)
    shift = sd * offsets @ ripples[: offsets.shape[1]]
    plain = np.linspace(0.7, 1.3, 8) + random.normal(0, sd, (count, 8))
    covariates = random.normal(0, 0.02, (count, 5))
    covariates[:, 0] += density
    if isinstance(stroke, int):
        after = np.arange(1, count)
        after = after[(after % stroke > 0) & (np.abs(np.diff(offsets, axis=0)).max(axis=1) < 0.5)]
        stroke = np.column_stack([after - 1, after])
    return Segments(
        spectra=plain + shift,
        integrated_spectra=plain + confirmed * shift,
        covariates=covariates,
        weight=np.ones(count),
        usable=np.ones(count, bool),
        adjacent=np.transpose(stroke),
        noise_covariance=np.diag([sd**2] * 8 + [0.02**2] * 5),
        has_paper=has_paper,
    )


@pytest.fixture
def make_segments():
    return _segments
