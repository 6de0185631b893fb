"""Each check of the two-ink test, with a case on either side. Verdicts are the majority of several seeds."""

import numpy as np
import pytest

from inkprism.analysis.inks.discriminant import fit_discriminant

QUIET = 0.001  # noise so low that only the angle limits the test


def offset_for(degrees):
    return np.radians(degrees) * 2.88 / QUIET  # 2.88 is the length of the plain spectrum


@pytest.fixture
def is_two_inks(make_segments):
    def decide(offsets, in_second=None, **options):
        in_second = offsets > 0 if in_second is None else in_second
        tests = [fit_discriminant(make_segments(offsets, seed=n, **options), in_second) for n in range(9)]
        return np.median([test.decision_margin for test in tests]) >= 1

    return decide


@pytest.mark.parametrize(
    ("sizes", "too_close", "far_enough"), [((400, 400), 1.9, 2.9), ((400, 3), 6.2, 8.2), ((8, 8), 6.6, 8.6)]
)
def test_less_writing_needs_a_wider_gap(is_two_inks, sizes, too_close, far_enough):
    assert not is_two_inks(np.repeat([0, too_close], sizes), sd=0.04)
    assert is_two_inks(np.repeat([0, far_enough], sizes), sd=0.04)


@pytest.mark.parametrize(
    ("sizes", "too_close", "far_enough"), [((400, 400), 0.6, 0.95), ((400, 3), 1.55, 2.2), ((8, 8), 3, 4.2)]
)
def test_without_noise_a_small_angle_is_still_one_ink(is_two_inks, sizes, too_close, far_enough):
    assert not is_two_inks(np.repeat([0, offset_for(too_close)], sizes), sd=QUIET)
    assert is_two_inks(np.repeat([0, offset_for(far_enough)], sizes), sd=QUIET)


@pytest.mark.parametrize(("degrees", "expected"), [(1.05, False), (1.8, True)])
def test_masked_paper_needs_a_wider_angle(is_two_inks, degrees, expected):
    assert is_two_inks(np.repeat([0, offset_for(degrees)], 400), sd=QUIET, has_paper=False) == expected


def test_strength_and_angle_measure_the_true_gap(make_segments):
    offsets = np.repeat([0, 10], 400)
    test = fit_discriminant(make_segments(offsets, 0.02, stroke=1), offsets > 0)
    assert test.strength == pytest.approx(10, rel=0.15)
    assert test.angle_degrees == pytest.approx(np.degrees(10 * 0.02 / 2.88), rel=0.05)


def test_ink_that_fades_steadily_is_not_two_inks_wherever_it_is_cut(is_two_inks):
    offsets = np.concatenate([np.zeros(1000), np.linspace(0, 30, 600)])
    assert not is_two_inks(offsets, offsets > 15, sd=0.04)
    assert not is_two_inks(offsets, offsets > 20, sd=0.04)


def test_a_dip_between_two_inks_need_not_be_empty(is_two_inks):
    offsets = np.concatenate([np.zeros(250), np.linspace(0, 8, 600), np.full(250, 8.0)])
    assert is_two_inks(offsets, offsets > 4, sd=0.04)


@pytest.mark.parametrize(
    ("degrees", "confirmed", "expected"), [(3, 0.55, False), (3, 0.9, True), (8, 0.5, False), (17, 0.5, True)]
)
def test_a_difference_that_blur_could_make_does_not_count(is_two_inks, degrees, confirmed, expected):
    assert is_two_inks(np.repeat([0, offset_for(degrees)], 100), sd=QUIET, confirmed=confirmed) == expected


@pytest.mark.parametrize(("offset", "expected"), [(14, False), (22, True)])
def test_a_large_correction_for_focus_is_not_fully_trusted(make_segments, offset, expected):
    in_second = np.arange(800) >= 400
    margins = []
    for seed in range(9):
        segments = make_segments(offset * in_second, seed=seed)
        segments.covariates[in_second, 1] += 0.2
        segments.spectra[:] += np.outer(segments.covariates[:, 1], np.resize([1, -1], 8))
        margins.append(fit_discriminant(segments, in_second).decision_margin)
    assert (np.median(margins) >= 1) == expected


@pytest.mark.parametrize(("length", "expected"), [(1, False), (3, True)])
def test_blobs_within_a_stroke_are_not_an_ink(is_two_inks, length, expected):
    offsets = 20.0 * (np.arange(400) % 20 >= 20 - length)
    assert is_two_inks(offsets, stroke=[(n, n + 1) for n in range(399)]) == expected


@pytest.mark.parametrize(("contacts", "expected"), [(12, True), (28, False)])
def test_a_stroke_may_touch_other_writing_but_not_lie_along_it(is_two_inks, contacts, expected):
    pairs = [(n, n + 1) for n in range(409) if n != 399] + [(10 * n, 400 + n % 10) for n in range(contacts)]
    assert is_two_inks(np.repeat([0, 20], [400, 10]), stroke=pairs) == expected


@pytest.mark.parametrize(
    ("writing", "joined", "expected"), [(1100, 1, False), (1100, 2, True), (550, 0, True)]
)
def test_rare_specks_are_not_an_ink(is_two_inks, writing, joined, expected):
    pairs = [(n, n + 1) for n in (*range(writing - 1), *range(writing, writing + joined))]
    assert is_two_inks(np.repeat([0, 20], [writing, 3]), stroke=pairs) == expected
