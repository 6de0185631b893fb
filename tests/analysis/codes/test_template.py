import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkprism.analysis.codes.template import draw_template, read_template
from inkprism.core.errors import InputError


@given(st.integers(0, 999), st.integers(16, 50), st.integers(1, 5))
def test_a_drawn_template_reads_back(seed, dots, dot_px):
    template = np.random.default_rng(seed).random((dots, 24)) < 0.5
    assert np.array_equal(read_template(draw_template(template, dot_px)), template)


def test_a_few_grey_pixels_are_forgiven_but_not_many():
    random = np.random.default_rng(0)
    template = random.random((32, 32)) < 0.5
    drawn, draws = np.kron(template, np.ones((4, 4))), random.random((128, 128))
    greyed = 0.3 + 0.4 * drawn
    assert np.array_equal(read_template(np.where(draws < 0.006, greyed, drawn)), template)
    with pytest.raises(InputError, match="shades of grey"):
        read_template(np.where(draws < 0.017, greyed, drawn))


@pytest.mark.parametrize("is_inverted", [False, True])
def test_a_template_needs_enough_dots_of_each_colour(is_inverted):
    draws = np.random.default_rng(0).random((96, 96))
    assert read_template(1.0 * ((draws < 0.2) ^ is_inverted)).shape == (96, 96)
    with pytest.raises(InputError, match="half its dots"):
        read_template(1.0 * ((draws < 0.11) ^ is_inverted))
