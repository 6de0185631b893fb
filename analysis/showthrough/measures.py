"""The quality measures Q1, Q2 and Q3. Each compares an `estimate` with the true `source`, of the same shape.

``Q1 = -10 log10(1 - r²)`` for their correlation r. ``Q2 = 10 log10(var(source) / mean((source - f)²))`` for
the isotonic regression f of the source on the estimate. Q3 is their mutual information.

References
----------
Almeida and Almeida, "Separating nonlinear image mixtures using a physical model trained with ICA", 2006.
"""

import numpy as np

from inkprism.core.arrays import Array

_Q3_PIXELS, _Q3_NEIGHBOURS = 5000, 3


def q1(source: Array, estimate: Array) -> float:
    """Return the signal-to-noise ratio in dB, after the best gain and offset."""
    return float(-10 * np.log10(1 - np.corrcoef(source.ravel(), estimate.ravel())[0, 1] ** 2))


def q2(source: Array, estimate: Array) -> float:
    """Return the signal-to-noise ratio in dB, after the best monotone change of intensity."""
    from sklearn.isotonic import IsotonicRegression

    truth = source.ravel().astype(float)
    fitted = IsotonicRegression(increasing="auto").fit_transform(estimate.ravel().astype(float), truth)
    return float(10 * np.log10(truth.var() / np.mean(np.square(truth - fitted))))


def q3(source: Array, estimate: Array) -> float:
    """Return the mutual information in bits, by the estimator of Kraskov, Stögbauer and Grassberger."""
    from sklearn.feature_selection import mutual_info_regression

    some = np.random.default_rng(0).permutation(source.size)[:_Q3_PIXELS]
    truth, found = (picture.ravel()[some].astype(float) for picture in (source, estimate))
    return float(
        mutual_info_regression(found[:, None], truth, n_neighbors=_Q3_NEIGHBOURS, random_state=0)[0]
        / np.log(2)
    )
