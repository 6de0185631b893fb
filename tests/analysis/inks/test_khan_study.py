import numpy as np
import pytest

from inkprism.analysis.inks import khan_study


def test_the_papers_accuracy_is_intersection_over_union():
    truth, labels = np.array([0, 0, 0, 1, 1], bool), np.array([2, 2, 1, 1, 1])
    assert khan_study.accuracy(truth, labels) == pytest.approx(2 / 3)


def test_band_selection_finds_where_the_inks_differ():
    rng = np.random.default_rng(0)
    noise = np.where(np.arange(6) == 4, 0.002, 0.02)
    inks = {
        name: 1 + 0.15 * i * (np.arange(6) == 4) + noise * rng.normal(size=(200, 6))
        for i, name in enumerate("abc")
    }
    pairs = list(khan_study.spliced_pairs(inks).values())
    assert all(fold.bands[0] == 4 and fold.accuracy > 0.98 for fold in khan_study.leave_one_pair_out(pairs))
    ranges = khan_study.sub_range_accuracies(pairs[0], (420, 480, 520, 580, 650, 700))
    assert max(ranges, key=ranges.get) == "high-visible"
