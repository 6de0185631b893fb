import numpy as np
import pytest

from inkprism.analysis.codes.channel import Channel, estimate
from inkprism.analysis.codes.theory import RatioTest, roc

ORIGINAL, COPY = Channel(80, 35, 170, 35), Channel(84, 37, 165, 38, 0.02)


@pytest.mark.parametrize(
    ("dots", "threshold", "asymptotic", "closer"),
    [
        (200, 0, (-1.1952, -1.1146), (-1.3077, -1.2059)),
        (2000, 20, (-12.4026, -3.2994), (-12.4118, -3.3299)),
        (10_000, 0, (-29.2537, -29.1731), (-29.2573, -29.1761)),
    ],
)
def test_reference_error_probabilities(dots, threshold, asymptotic, closer):
    test = RatioTest(ORIGINAL, COPY, dots)
    assert test.log10_errors(threshold, asymptotic=True) == pytest.approx(asymptotic, abs=2e-4)
    assert test.log10_errors(threshold) == pytest.approx(closer, abs=2e-4)


def test_reference_losses_from_estimation():
    test = RatioTest(ORIGINAL, COPY, 2000)
    assert 1e4 * test.curvature(20)[2] == pytest.approx([0.303193, 0.353336, 1.238593, 0.460902], abs=1e-4)
    assert test.loss_weights(20, 3000) == pytest.approx([0.093441, 0.091816, 0.080797, 0.023747], abs=1e-5)


def test_simulated_estimates_lose_what_the_papers_figures_3_and_4_predict():
    rng, test, unknown = np.random.default_rng(0), RatioTest(ORIGINAL, COPY, 2000), ("white_mean",)
    estimates = [estimate(COPY.draw(3000, rng), COPY, unknown) for _ in range(200)]
    misses = np.array([RatioTest(ORIGINAL, COPY, 2000, one).log10_miss(-16) for one in estimates])
    squares = np.array([(one.white_mean - 165) ** 2 / 1.09869 for one in estimates])
    slope = np.polyfit(squares, np.log(10) * misses, 1)[0]
    assert slope == pytest.approx(test.loss_weights(test.threshold(-16), 3000, unknown)[0], rel=0.35)
    known, _, mean, high = roc(test, np.array([-16]), 3000, unknown)[:, 0]
    assert known <= misses.min() + 1e-3
    assert (misses.mean() - known, np.percentile(misses, 97.5) - known) == pytest.approx(
        (mean - known, high - known), rel=0.5
    )


@pytest.mark.parametrize("family", ["gaussian", "lognormal"])
def test_em_recovers_the_opponent(family):
    truth = Channel(70, 20, 170, 25, 0.1, family)
    unknown = ("black_mean", "black_spread", "white_mean", "white_spread", "flipped")
    found = estimate(
        truth.draw(200_000, np.random.default_rng(0)), Channel(90, 30, 150, 30, 0.03, family), unknown
    )
    assert (*found.values, found.flipped) == pytest.approx((*truth.values, 0.1), rel=0.03)
