"""Turning scores into likelihood ratios, and measuring how good those are."""

import numpy as np

from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats


def log10_likelihood_ratios(trials: Array, scores: Floats) -> Floats:
    """Calibrate scores by logistic regression, ``ln LR = a score + b``.

    Same-writer and different-writer scores have equal weight. With n writers in the trials, the labels are
    smoothed by ``1 / (n + 2)``, and the ratio is limited to between 1/n and n, as n writers can show no more.

    Parameters
    ----------
    trials
        `KNOWN` records to fit on.
    scores
        The scores to calibrate.

    Returns
    -------
    Floats
        log10 of the likelihood ratio of one writer against two.

    References
    ----------
    Platt, "Probabilistic outputs for support vector machines and comparisons to regularized likelihood
    methods", 1999.
    """
    from scipy.optimize import minimize

    own, others = trials["own_score"].astype(float), trials["other_scores"].ravel().astype(float)
    writers = len(np.unique(trials["writer"]))
    label_smoothing = 1 / (writers + 2)

    def cost(line: Floats) -> float:
        same, different = np.polyval(line, own), np.polyval(line, others)
        right = np.logaddexp(0, -same).mean() + np.logaddexp(0, different).mean()
        wrong = np.logaddexp(0, same).mean() + np.logaddexp(0, -different).mean()
        return float((1 - label_smoothing) * right + label_smoothing * wrong)

    line = minimize(cost, [10.0, -9.0]).x
    return np.clip(np.polyval(line, scores) / np.log(10), -np.log10(writers), np.log10(writers))


def cllr(known: Array) -> float | None:
    """Compute the log-likelihood-ratio cost, calibrating each half of the writers on the other.

    ``Cllr = (mean log2(1 + 1 / LR_same) + mean log2(1 + LR_different)) / 2``.

    Parameters
    ----------
    known
        `KNOWN` records.

    Returns
    -------
    float or None
        0 is perfect and 1 is uninformative. None if there are too few writers.

    References
    ----------
    Brümmer and du Preez, "Application-independent evaluation of speaker detection", Computer Speech and
    Language 20, 2006.
    """
    writers = np.unique(known["writer"])
    if len(writers) < THRESHOLDS.fewest_writers_to_calibrate:
        return None
    costs, first = [], np.isin(known["writer"], writers[::2])
    for tested in (first, ~first):
        for key, sign in (("own_score", -1), ("other_scores", 1)):
            ratios = log10_likelihood_ratios(known[~tested], known[tested][key].ravel())
            costs.append(np.log2(1 + 10 ** (sign * ratios)).mean())
    return float(np.mean(costs))
