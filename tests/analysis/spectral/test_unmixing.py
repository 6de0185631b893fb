import numpy as np
import pytest

from inkprism.analysis.spectral.unmixing import NotUnmixed, Unmixed, unmix
from inkprism.core.cube import Cube, Kind

ROWS, COLUMNS = np.mgrid[:90, :200]
STROKES = (COLUMNS % 16 < 3) & (abs(ROWS - 45) < 10)
COVER = (abs(COLUMNS - 60) < 40) & (abs(ROWS - 45) < 15)
UNCOVERED = COLUMNS > 120
GREY, RAMP = np.ones(8), np.linspace(1, 0, 8)


def obliterated(cover, writing=GREY):
    density = np.multiply.outer(cover, COVER) + np.multiply.outer(writing, STROKES)
    values = 0.8 * np.exp(-density) + np.random.default_rng(0).normal(0, 0.0005, density.shape)
    return Cube(values.astype(np.float32), Kind.REFLECTANCE)


def test_each_ink_is_recovered_without_the_other():
    result = unmix(obliterated(0.2 + 3.8 * RAMP, 0.7 * GREY), COVER, UNCOVERED)
    assert result.clearest_band == 7
    assert np.array_equal(result.writing < 0.6, STROKES)
    assert np.array_equal(result.cover < 0.6, COVER)


@pytest.mark.parametrize(("variation", "kind"), [(0.2, NotUnmixed), (0.45, Unmixed)])
def test_the_cover_must_clear_in_some_band(variation, kind):
    assert isinstance(unmix(obliterated(0.1 + variation * RAMP, 0.05 * GREY), COVER), kind)


@pytest.mark.parametrize(("degrees", "kind"), [(5.5, NotUnmixed), (11, Unmixed)])
def test_the_inks_must_differ_in_spectrum(degrees, kind):
    writing = 0.3 * (1 + np.tan(np.radians(degrees)) * np.resize([1, -1], 8))
    assert isinstance(unmix(obliterated(2 * GREY, writing), COVER, UNCOVERED), kind)


@pytest.mark.parametrize(("density", "kind"), [(0.1, NotUnmixed), (0.22, Unmixed)])
def test_a_marked_region_must_hold_ink(density, kind):
    assert isinstance(unmix(obliterated(2 * RAMP, density * GREY), COVER, UNCOVERED), kind)
