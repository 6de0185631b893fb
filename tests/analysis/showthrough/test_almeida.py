import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkprism.analysis.showthrough.almeida import Bilinear, train_misep
from inkprism.analysis.showthrough.measures import q1, q2, q3


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 0.4), st.floats(-0.2, 0.4))
def test_the_inverse_undoes_the_mixture(first, second, beta, gamma):
    model = Bilinear(0.55, beta, gamma, 0.05)
    assert model.unmix(*model.mix(first, second))[:2] == pytest.approx((first, second), abs=1e-6)


def test_misep_learns_the_model_blind():
    model = Bilinear(0.55, 0.15, 0.25, 0.05)
    assert model.mix(0.2, 0.7) == pytest.approx((0.3, 0.5))
    scans = model.mix(*np.random.default_rng(1).random((2, 20_000)))
    learnt = train_misep(1 - scans[0], 1 - scans[1])
    assert (learnt.beta, learnt.gamma) == pytest.approx((0.5, -0.39), abs=0.04)


def test_the_quality_measures_reach_their_reference_values():
    source, noise = np.random.default_rng(0).normal(size=(2, 100_000))
    estimate = source + noise / 4
    assert (q1(source, estimate), q2(source, np.exp(estimate))) == pytest.approx((12.3, 12.3), abs=0.1)
    assert q3(source, estimate) == pytest.approx(2.04, abs=0.08)
