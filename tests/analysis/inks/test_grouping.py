import numpy as np
import pytest

from inkprism.analysis.inks.grouping import group_segments, grow_examples
from inkprism.core.progress import SILENT


def sizes(segments, count=None):
    return [len(group) for group in group_segments(segments, count, SILENT)]


@pytest.mark.parametrize("count", [20, 100, 1000])
def test_noise_is_never_split(make_segments, count):
    assert [sizes(make_segments(np.zeros(count), 0.04, seed=seed)) for seed in range(6)] == [[count]] * 6


def test_two_close_inks_are_found_unaided(make_segments):
    for seed in range(3):
        assert sizes(make_segments(np.repeat([0, 3.3], 300), 0.04, seed=seed)) == pytest.approx(
            [300, 300], 0.05
        )


def test_one_short_stroke_is_found_among_a_thousand_segments(make_segments):
    assert sizes(make_segments(np.repeat([0, 9], [1000, 5]), 0.04)) == [1000, 5]


def test_six_inks_are_counted(make_segments):
    corners = [(0, 0), (14, 0), (28, 0), (0, 14), (14, 14), (28, 14)]
    counts = [90, 80, 70, 60, 50, 40]
    assert sizes(make_segments(np.repeat(corners, counts, axis=0))) == counts


def test_evenly_spaced_inks_are_not_taken_for_one_that_varies(make_segments):
    assert sizes(make_segments(np.repeat([0, 8, 16, 24, 32], 60))) == pytest.approx([60] * 5, abs=3)


def test_gradual_fading_is_one_ink(make_segments):
    assert sizes(make_segments(np.linspace(0, 20, 600))) == [600]


def test_an_imposed_count_is_met_whatever_the_data(make_segments):
    assert len(sizes(make_segments(np.zeros(200)), 3)) == 3
    assert sizes(make_segments(np.repeat([0, 20, 80], [50, 40, 30])), 2) == [90, 30]


@pytest.mark.parametrize(("contacts", "aside", "inks"), [(3, 0, 3), (6, 0, 2), (7, 14, 2), (7, 28, 3)])
def test_crossings_touch_two_inks_and_mix_their_spectra(make_segments, contacts, aside, inks):
    offsets = np.repeat([(0, 0), (40, 0), (20, aside)], [200, 200, 20], axis=0)
    pairs = [(n, n + 1) for n in range(419) if n % 10 < 9]
    pairs += [(200 * (n % 2) + 10 * n, 400 + 2 * n) for n in range(contacts)]
    assert len(sizes(make_segments(offsets, stroke=pairs))) == inks


def test_an_example_grows_to_the_ink_that_most_of_it_is_in(make_segments):
    segments = make_segments(np.repeat([0, 20], [100, 60]))
    grown, other = grow_examples(segments, [np.arange(87, 107)], SILENT)
    assert grown.tolist() == list(range(100))
    assert other.min() >= 100
