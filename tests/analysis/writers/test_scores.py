import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkprism.analysis.writers.identify import passes_thresholds
from inkprism.analysis.writers.matcher import cohort_z_score, combined_score, corrected_correlation
from inkprism.analysis.writers.trials import KNOWN, Trials, run_trials
from inkprism.core.progress import SILENT


@given(st.lists(st.floats(-1, 1), min_size=3, max_size=30), st.floats(-1, 1))
def test_the_z_score_ignores_what_all_writers_share(similarities, shift):
    assert cohort_z_score(np.array(similarities) + shift) == pytest.approx(
        cohort_z_score(np.array(similarities)), abs=1e-6
    )


def test_two_rivals_who_agree_by_chance_do_not_make_a_small_lead_remarkable():
    assert cohort_z_score(np.array([0.15, 0.1, 0.1]))[0] < 2
    assert cohort_z_score(np.array([0.3, 0.1, 0.1]))[0] > 5


def halves(hand, reliability, random):
    """Two noisy views of a hand, whose expected cosine is `reliability`."""
    return np.sqrt(reliability) * hand + np.sqrt(1 - reliability) * random.normal(size=(2, len(hand)))


@pytest.mark.parametrize(("reliability", "expected"), [(0.8, 1), (0.3, 1), (0.1, 0.63)])
def test_little_text_is_corrected_for_but_a_scrap_is_not(reliability, expected):
    random = np.random.default_rng(0)
    hand, other = random.normal(size=(2, 50_000))
    known = np.array([halves(hand, 0.7, random), halves(other, 0.7, random)])
    assert corrected_correlation(halves(hand, reliability, random), known) == pytest.approx(
        (expected, 0), abs=0.04
    )


@pytest.mark.parametrize(
    ("correlation", "z_score", "is_named"),
    [(0.9, 4.5, True), (0.9, 3, False), (0.79, 7, True), (0.71, 50, False)],
    ids=["similar and rare", "similar but common", "fairly similar and rare", "the only one of its style"],
)
def test_a_writer_must_be_both_similar_and_unusually_so(correlation, z_score, is_named):
    threshold = Trials(np.empty(0, KNOWN), np.linspace(0.4, 0.7, 40)).threshold
    score = combined_score(np.array(correlation), np.array(z_score))
    assert passes_thresholds(np.array(correlation), score, threshold) == is_named


def test_a_huge_z_score_does_not_outweigh_the_correlation():
    assert combined_score(0.8, 100) < combined_score(1.0, 10) < combined_score(1.0, 100)


def test_about_one_absent_writer_in_a_hundred_reaches_the_threshold():
    random = np.random.default_rng(0)
    # A long tail needs the quantile; a short one is extrapolated, as the gallery has not seen everyone.
    skewed, normal = 1.1 + random.exponential(0.1, 20_000), random.normal(1.2, 0.1, 20_000)
    rates = [np.mean(scores >= Trials(np.empty(0, KNOWN), scores).threshold) for scores in (skewed, normal)]
    assert 0.007 < rates[0] < 0.014
    assert 0.003 < rates[1] < 0.009


@pytest.mark.parametrize(("count", "is_calibrated"), [(16, False), (22, True)])
def test_a_small_gallery_does_not_calibrate_itself(count, is_calibrated):
    random, writers = np.random.default_rng(0), np.arange(2 * count) // 2
    vectors = random.normal(size=(count, 1, 300))[writers] + random.normal(size=(2 * count, 7, 300))
    trials = run_trials(vectors, writers, np.full(2 * count, 300.0), SILENT)
    given = trials.threshold, trials.log10_lr(np.ones(1), 300), trials.report()["cllr"]
    assert [value is not None for value in given] == [is_calibrated] * 3


def known_trials(length, count=200):
    """Same-writer scores around 1.2 and others around 0.8, so that ln LR is 10 (score - 1)."""
    random, trials = np.random.default_rng(0), np.zeros(count, KNOWN)
    trials["writer"], trials["length"] = np.arange(count), length
    trials["own_score"] = random.normal(1.2, 0.2, count)
    trials["other_scores"] = random.normal(0.8, 0.2, (count, 20))
    return trials


def test_likelihood_ratios_are_calibrated_and_never_exceed_the_number_of_writers():
    ratios = Trials(known_trials(500), np.empty(0)).log10_lr(np.array([0.8, 1, 1.2, -5, 5]), 500)
    assert ratios[:3] == pytest.approx([-0.87, 0, 0.87], abs=0.15)
    assert 10 ** ratios[3:] == pytest.approx([1 / 200, 200])


@pytest.mark.parametrize(("length", "has_ratio"), [(230, False), (330, True), (5000, True)])
def test_trials_on_much_more_text_do_not_calibrate_a_query(length, has_ratio):
    assert (Trials(known_trials(500), np.empty(0)).log10_lr(np.ones(1), length) is not None) == has_ratio


@pytest.mark.parametrize(("long_trials", "writers_used"), [(10, 90), (30, 30)])
def test_a_long_query_is_calibrated_on_long_trials_if_they_are_common(long_trials, writers_used):
    trials = known_trials(np.where(np.arange(100) < long_trials, 2000, 300), 100)
    assert 10 ** Trials(trials, np.empty(0)).log10_lr(np.array([9.0]), 2000) == pytest.approx([writers_used])
