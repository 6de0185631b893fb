"""The Neyman–Pearson test between two channels, and its error probabilities if dots are independent.

Real dots are not independent, so these are properties of the model, never error rates.

Let l be a dot's log ratio, and K(s) the sum over both colours of ``ln E exp(s l)``. For N dots and a
threshold λ, the tilt s solves ``N/2 K'(s) = λ``. With ``w = sqrt(N (s K'(s) - K(s)))`` and
``u = |s| sqrt(N/2 K''(s))``, the tail beyond λ is ``Φ(-w) + φ(w) (1/u - 1/w)``, or asymptotically
``φ(w) / u``.

References
----------
Mai Hoang, Sawaya and Bas, "Image model and printed document authentication: a theoretical analysis",
ICIP 2014.

Lugannani and Rice, "Saddle point approximation for the distribution of the sum of independent random
variables", Advances in Applied Probability 12, 1980.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import erfcx, log_ndtr

from inkprism.analysis.codes.channel import PARAMETERS, Channel
from inkprism.core.arrays import Floats
from inkprism.core.errors import InputError

MOST_DOTS = 512**2
_MOST_TILT = 60


@dataclass(frozen=True)
class RatioTest:
    """Says "copy" when the log ratio of `assumed` to `original`, summed over the dots, reaches a threshold.

    Half of the dots are black. Copies really follow `copy`, which is also what is assumed by default.
    """

    original: Channel
    copy: Channel
    dots: float
    assumed: Channel | None = None

    @cached_property
    def ratio(self) -> Floats:
        """The (colour, level) log ratio."""
        return (self.assumed or self.copy).log_probabilities() - self.original.log_probabilities()

    def threshold(self, log10_alpha: float) -> float:
        """Return the threshold at which originals are rejected with that probability."""
        log_p = self.original.log_probabilities()

        def excess(tilt: float) -> float:
            return self._log_tail(log_p, tilt, False) / np.log(10) - log10_alpha

        if not excess(1e-3) > 0 > excess(_MOST_TILT):
            raise InputError(
                "With these channels and so few dots, no threshold gives that rate of false alarms."
            )
        return self.dots / 2 * self._tilted(log_p, brentq(excess, 1e-3, _MOST_TILT))[1]

    def log10_errors(self, threshold: float, *, asymptotic: bool = False) -> tuple[float, float]:
        """Return log10 of α (an original rejected) and β (a copy accepted).

        They are Lugannani and Rice's approximation, or with `asymptotic` the paper's equations 7 and 8.
        """
        errors = []
        for log_p, side in ((self.original.log_probabilities(), 1), (self.copy.log_probabilities(), -1)):
            tilt = self._tilt(log_p, threshold)
            tail = min(self._log_tail(log_p, tilt, asymptotic), -1e-9)
            errors.append(float((tail if tilt * side > 0 else np.log(-np.expm1(tail))) / np.log(10)))
        return errors[0], errors[1]

    def log10_miss(self, log10_alpha: float) -> float:
        """Return log10 β at a given α."""
        return self.log10_errors(self.threshold(log10_alpha))[1]

    def curvature(self, threshold: float) -> Floats:
        """Return B: ln β rises by dots/4 × ΔᵀBΔ when the copy's parameters are misjudged by Δ.

        This is the paper's equation 16 with the factor s₁ that it needs, for all four parameters.
        """
        log_p = self.copy.log_probabilities()
        tilt = self._tilt(log_p, threshold)
        moments = _covariance(
            np.concatenate([[self.ratio], self.copy.scores()]), self._tilted(log_p, tilt)[3]
        )
        return abs(tilt) * (moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:]) / moments[0, 0])

    def loss_weights(
        self, threshold: float, observed_dots: int, unknown: tuple[str, ...] = PARAMETERS
    ) -> Floats:
        """Return w, largest first: estimating the copy's parameters raises ln β by the sum of w × χ²₁."""
        free = np.ix_(*[[PARAMETERS.index(name) for name in unknown]] * 2)
        information = (
            observed_dots / 2 * _covariance(self.copy.scores(), np.exp(self.copy.log_probabilities()))[free]
        )
        weights = np.linalg.eigvals(
            np.linalg.solve(information, self.dots / 4 * self.curvature(threshold)[free])
        )
        return np.sort(weights.real)[::-1]

    def _tilted(self, log_p: Floats, tilt: float) -> tuple[float, float, float, Floats]:
        """The cumulant cumulant function, its first two derivatives, and the tilted distribution."""
        logs = log_p + tilt * self.ratio
        totals = np.logaddexp.reduce(logs, axis=1, keepdims=True)
        tilted = np.exp(logs - totals)
        return totals.sum(), (tilted * self.ratio).sum(), _covariance(self.ratio[None], tilted)[0, 0], tilted

    def _tilt(self, log_p: Floats, threshold: float) -> float:
        def excess(tilt: float) -> float:
            return self.dots / 2 * self._tilted(log_p, tilt)[1] - threshold

        if not excess(-_MOST_TILT) < 0 < excess(_MOST_TILT):
            raise InputError("The two channels are alike, or the threshold is beyond any code's score.")
        return brentq(excess, -_MOST_TILT, _MOST_TILT)

    def _log_tail(self, log_p: Floats, tilt: float, asymptotic: bool) -> float:
        cumulant, slope, variance, _ = self._tilted(log_p, tilt)
        exponent = self.dots / 2 * (cumulant - tilt * slope)
        w, u = np.sqrt(max(-2 * exponent, 1e-30)), abs(tilt) * np.sqrt(self.dots / 2 * variance) + 1e-30
        if asymptotic:
            return exponent - np.log(u * np.sqrt(2 * np.pi))
        if w < 1e-2:
            return log_ndtr(-w)
        return exponent + np.log(
            max(erfcx(w / np.sqrt(2)) / 2 + (1 / u - 1 / w) / np.sqrt(2 * np.pi), 1e-300)
        )


def dots_needed(
    original: Channel, copy: Channel, log10_alpha: float, log10_beta: float, observed_dots: int
) -> int | None:
    """Find the smallest code that meets two error probabilities, after the mean loss from estimation.

    Parameters
    ----------
    original, copy
        The two channels.
    log10_alpha, log10_beta
        The probabilities of rejecting an original and of accepting a copy.
    observed_dots
        How many dots the copy's channel is estimated from.

    Returns
    -------
    int or None
        An even number of dots; None if `MOST_DOTS` are too few.
    """

    def is_enough(dots: int) -> bool:
        test = RatioTest(original, copy, dots)
        try:
            threshold = test.threshold(log10_alpha)
            loss = test.loss_weights(threshold, observed_dots).sum() / np.log(10)
            return test.log10_errors(threshold)[1] + loss <= log10_beta
        except InputError:
            return False

    few, many = 0, MOST_DOTS // 2
    if not is_enough(2 * many):
        return None
    while many - few > 1:
        middle = (few + many) // 2
        few, many = (few, middle) if is_enough(2 * middle) else (middle, many)
    return 2 * many


def roc(
    test: RatioTest, log10_alphas: Floats, observed_dots: int, unknown: tuple[str, ...] = PARAMETERS
) -> Floats:
    """Compute the receiver operating characteristic, with its spread when parameters are estimated.

    Parameters
    ----------
    test
        The channels and the size of the code.
    log10_alphas
        The probabilities of rejecting an original.
    observed_dots, unknown
        How many dots the copy's channel is estimated from, and which of its `PARAMETERS`.

    Returns
    -------
    Floats
        Four rows of log10 β: with known parameters; then the 2.5% point, mean and 97.5% point with estimates.
    """
    squares, rows = np.random.default_rng(0).chisquare(1, (20_000, len(unknown))), []
    for log10_alpha in log10_alphas:
        threshold = test.threshold(log10_alpha)
        losses = squares @ test.loss_weights(threshold, observed_dots, unknown) / np.log(10)
        low, high = np.percentile(losses, (2.5, 97.5))
        rows.append(test.log10_errors(threshold)[1] + np.array([0, low, losses.mean(), high]))
    return np.minimum(np.transpose(rows), 0)


def _covariance(values: Floats, probabilities: Floats) -> Floats:
    """Return the covariance matrix of (quantity, colour, level) values, summed over the colours."""
    centred = values - (values * probabilities).sum(axis=2, keepdims=True)
    return np.einsum("acv,bcv,cv->ab", centred, centred, probabilities)
