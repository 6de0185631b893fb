"""The method of Almeida and Almeida (2006): a bilinear model of show-through, trained by MISEP."""

import warnings
from dataclasses import dataclass

import numpy as np

from inkprism.core.arrays import Floats
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

_PIXELS, _HIDDEN_UNITS, _EPOCHS = 5000, 10, 400


@dataclass(frozen=True)
class Bilinear:
    """Each scan is alpha × its own side + beta × the other + gamma × their product + delta."""

    alpha: float
    beta: float
    gamma: float = 0.0
    delta: float = 0.0

    def mix(self, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        shared = self.gamma * first * second + self.delta
        return (
            self.alpha * first + self.beta * second + shared,
            self.alpha * second + self.beta * first + shared,
        )

    def unmix(self, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
        """Return both sources, and the determinant of the mixture's Jacobian."""
        difference, total = (first - second) / (self.alpha - self.beta), self.alpha + self.beta
        level = (first + second) / 2 - self.delta + self.gamma * difference**2 / 4
        root = np.sqrt(np.maximum(total**2 + 4 * self.gamma * level, 1e-4))  # noise can leave no solution
        mean = 2 * level / (total + root)
        return mean + difference / 2, mean - difference / 2, (self.alpha - self.beta) * root


def train_misep(first: Floats, second: Floats, progress: Progress = SILENT) -> Bilinear:
    """Learn the model of two registered darknesses (0 for paper) that makes the sides most independent.

    Independence fixes only beta and gamma. Each output passes through a learnt rising curve, a perceptron
    of `_HIDDEN_UNITS`, and the log-determinant of the whole is maximised.
    """
    from scipy.optimize import minimize
    from scipy.special import softmax

    scans = _some_pixels(first, second)

    def sources(mixture: Floats) -> tuple[Floats, Floats]:
        *found, determinant = Bilinear(1, *mixture).unmix(*scans)
        return np.array(found), np.log(determinant)

    def cost(parameters: Floats) -> tuple[float, Floats]:
        progress.check()
        centres, log_slopes, log_weights = parameters[2:].reshape(3, 2, 1, _HIDDEN_UNITS)
        found, log_determinant = sources(parameters[:2])
        slopes, weights = np.exp(log_slopes), softmax(log_weights, axis=2)
        inputs = slopes * (found[..., None] - centres)
        outputs = np.tanh(inputs / 2)
        parts = weights * slopes * (1 - outputs**2) / 4 + 1e-12  # they sum to the curve's derivative
        shares = parts / parts.sum(axis=2, keepdims=True)
        by_centre = shares * outputs * slopes
        mixture = []
        for step in 1e-5 * np.eye(2):
            moved, moved_determinant = sources(parameters[:2] + step)
            change = (
                (by_centre.sum(axis=2) * (found - moved)).sum(axis=0) - moved_determinant + log_determinant
            )
            mixture.append(change.mean() / 1e-5)
        curves = [
            part.mean(axis=1).ravel()
            for part in (by_centre, shares * (1 - outputs * inputs), shares - weights)
        ]
        gain = np.log(parts.sum(axis=2)).sum(axis=0) - log_determinant
        return -gain.mean(), -np.concatenate([mixture, *curves])

    centres = np.quantile(scans, (np.arange(_HIDDEN_UNITS) + 0.5) / _HIDDEN_UNITS, axis=1).T
    start = np.concatenate([[0.05, 0], centres.ravel(), np.full(centres.size, 2.5), np.zeros(centres.size)])
    bounds = (
        [(0, 0.9), (-0.95, 0.5)]
        + [(-1, 2)] * centres.size
        + [(0, 6)] * centres.size
        + [(-8, 8)] * centres.size
    )
    beta, gamma = minimize(cost, start, jac=True, bounds=bounds, options={"maxiter": _EPOCHS}).x[:2]
    return Bilinear(1, float(beta), float(gamma))


def linear_ica(first: Floats, second: Floats) -> Floats:
    """Return the 2×2 matrix that unmixes two darknesses by FastICA, keeping each side's own contrast."""
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    try:
        with warnings.catch_warnings(action="error", category=ConvergenceWarning):
            mixing = (
                FastICA(random_state=0, max_iter=1000, tol=1e-3).fit(_some_pixels(first, second).T).mixing_
            )
    except ConvergenceWarning:
        raise InputError("Linear ICA finds no independent sides here. Use the default method.") from None
    if abs(mixing[0, 0] * mixing[1, 1]) < abs(mixing[0, 1] * mixing[1, 0]):
        mixing = mixing[:, ::-1]
    return np.linalg.inv(mixing / np.diag(mixing))


def _some_pixels(first: Floats, second: Floats) -> Floats:
    """Dithered, or the spikes of 8-bit data would favour leaving them as they are."""
    rng = np.random.default_rng(0)
    some = rng.integers(first.size, size=_PIXELS)
    return np.array([first.ravel()[some], second.ravel()[some]]) + rng.uniform(-0.5, 0.5, (2, _PIXELS)) / 255
