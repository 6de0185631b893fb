import numpy as np
import pytest
from skimage.filters import threshold_sauvola

from inkprism.analysis.inks.khan import khan_labels, khan_mask, sauvola_mask


@pytest.mark.parametrize("wavelengths_nm", [range(420, 701, 20), range(420, 561, 20), range(660, 801, 20)])
def test_two_inks_are_clustered_whether_or_not_the_cube_reaches_640_nm(new_page, wavelengths_nm):
    page = new_page(2, wavelengths_nm=wavelengths_nm)
    first, second = page.write(0), page.write(1, page.ink(8), stop=200)
    assert np.array_equal(khan_labels(page.cube()), first + 2 * second)


def test_the_mask_sees_only_what_is_dark_at_640_nm(page):
    seen = page.write(0, 1.0 * (page.nm == 640))
    page.write(1, 1.0 * (page.nm != 640))
    assert np.array_equal(khan_mask(page.cube()), seen)


@pytest.mark.parametrize(("darkness", "found"), [(0.11, False), (0.21, True)])
def test_the_mask_keeps_pale_ink_but_not_a_tint(page, darkness, found):
    page.write(0, np.full(15, darkness))
    assert khan_mask(page.cube()).any() == found


def test_sauvolas_threshold_agrees_with_scikit_image():
    grey = np.random.default_rng(0).random((80, 80), np.float32)
    assert np.mean(sauvola_mask(grey, 15, 0.3) == (grey < threshold_sauvola(grey, 15, 0.3, 0.5))) > 0.999
