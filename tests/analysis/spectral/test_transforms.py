import numpy as np
import pytest
import spectral
from hypothesis import given
from hypothesis import strategies as st

from inkprism.analysis.spectral import transforms
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError


def noise(shape=(5, 60, 80)):
    return np.random.default_rng(0).normal(1, 0.01, shape).astype(np.float32)


@given(st.integers(0, 10**6), st.integers(3, 12))
def test_components_and_angles_agree_with_spectral_python(seed, bands):
    rng = np.random.default_rng(seed)
    values = (1 + rng.random((20, 30, bands)) @ rng.random((bands, bands))).astype(np.float32)
    cube = Cube(np.moveaxis(values, 2, 0), Kind.REFLECTANCE)
    expected = spectral.principal_components(values.astype(float)).eigenvalues
    assert transforms.fit_pca(cube).variances[:2] == pytest.approx(expected[:2], rel=0.01)
    reference = rng.random((1, bands))
    angles = np.degrees(spectral.spectral_angles(values, reference))[..., 0]
    assert transforms.spectral_angles(cube, reference)[0] == pytest.approx(angles, abs=0.02)


def test_mnf_puts_a_faint_pattern_before_strong_noise_and_pca_does_not():
    values = noise()
    values[0] = 1 + 10 * (values[0] - 1)
    values[3, 30:] += 0.06
    cube = Cube(values, Kind.REFLECTANCE)
    mnf = transforms.fit_mnf(cube)
    assert np.abs(transforms.fit_pca(cube).weights[0]).argmax() == 0
    assert np.abs(mnf.weights[0]).argmax() == 3
    assert mnf.variances == pytest.approx([10, 1, 1, 1, 1], rel=0.1)
    assert mnf.project(cube).var(axis=(1, 2)) == pytest.approx(mnf.variances[:3], rel=0.01)


def test_anomaly_is_the_root_of_the_rx_score():
    values = noise()
    values[0] = 1 + 30 * (values[0] - 1)
    cube = Cube(values, Kind.REFLECTANCE)
    expected = np.sqrt(spectral.rx(np.moveaxis(values, 0, 2).astype(float)))
    assert transforms.anomaly(cube, transforms.fit_pca(cube)) == pytest.approx(expected, rel=0.01)


def test_a_repeated_band_makes_nothing_anomalous():
    cube = Cube(noise()[[0, 1, 2, 2]], Kind.REFLECTANCE)
    assert transforms.anomaly(cube, transforms.fit_pca(cube)).max() < 6


@pytest.mark.parametrize(("missing_columns", "bands"), [(28, [0, 1, 2, 3, 4]), (52, [0, 1, 3, 4])])
def test_a_band_that_mostly_lacks_data_is_left_out(missing_columns, bands):
    values = noise()
    values[2, :, :missing_columns] = np.nan
    assert transforms.fit_pca(Cube(values, Kind.REFLECTANCE)).bands.tolist() == bands


def test_too_small_a_region_is_refused():
    within = np.zeros((60, 80), bool)
    within[5, :4] = True
    with pytest.raises(InputError, match="Mark a larger region"):
        transforms.fit_pca(Cube(noise(), Kind.REFLECTANCE), within)
