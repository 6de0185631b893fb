"""The method of Almeida and Almeida (2006): a bilinear model of show-through, trained by MISEP."""

import warnings
from dataclasses import dataclass

import numpy as np

from inkprism.analysis.showthrough.thresholds import THRESHOLDS
from inkprism.core.arrays import Floats
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress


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
    """Learn the bilinear mixture that makes the two sides most independent.

    Each unmixed source s_i passes through a learnt increasing function ψ_i, a weighted sum of sigmoids.
    L-BFGS maximises the entropy of the outputs, ``mean(Σ ln ψ_i'(s_i) - ln det J)``, where J is the mixture's
    Jacobian. That minimises the sources' mutual information. Independence fixes only beta and gamma.

    Parameters
    ----------
    first, second
        The registered sides, as darkness: 0 for paper.
    progress
        For cancellation.

    Returns
    -------
    Bilinear
        With alpha 1 and delta 0.

    References
    ----------
    Almeida and Almeida, "Separating nonlinear image mixtures using a physical model trained with ICA", 2006.
    """
    from scipy.optimize import minimize
    from scipy.special import softmax

    scans, units = _training_pixels(first, second), THRESHOLDS.misep_hidden_units

    def sources(mixture: Floats) -> tuple[Floats, Floats]:
        *found, determinant = Bilinear(1, *mixture).unmix(*scans)
        return np.array(found), np.log(determinant)

    def cost(parameters: Floats) -> tuple[float, Floats]:
        progress.check()
        centres, log_slopes, log_weights = parameters[2:].reshape(3, 2, 1, units)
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
        entropy = np.log(parts.sum(axis=2)).sum(axis=0) - log_determinant
        return -entropy.mean(), -np.concatenate([mixture, *curves])

    centres = np.quantile(scans, (np.arange(units) + 0.5) / units, axis=1).T
    start = np.concatenate([[0.05, 0], centres.ravel(), np.full(centres.size, 2.5), np.zeros(centres.size)])
    bounds = (
        [(0, 0.9), (-0.95, 0.5)]
        + [(-1, 2)] * centres.size
        + [(0, 6)] * centres.size
        + [(-8, 8)] * centres.size
    )
    beta, gamma = minimize(
        cost, start, jac=True, bounds=bounds, options={"maxiter": THRESHOLDS.misep_iterations}
    ).x[:2]
    return Bilinear(1, float(beta), float(gamma))


def linear_ica(first: Floats, second: Floats) -> Floats:
    """Unmix two sides linearly, by FastICA.

    Parameters
    ----------
    first, second
        The registered sides, as darkness: 0 for paper.

    Returns
    -------
    Floats
        The 2 × 2 unmixing matrix, scaled so that each side keeps its own contrast.

    References
    ----------
    Hyvärinen, "Fast and robust fixed-point algorithms for independent component analysis", IEEE Transactions
    on Neural Networks 10, 1999.
    """
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    try:
        with warnings.catch_warnings(action="error", category=ConvergenceWarning):
            mixing = (
                FastICA(random_state=0, max_iter=1000, tol=1e-3)
                .fit(_training_pixels(first, second).T)
                .mixing_
            )
    except ConvergenceWarning:
        raise InputError("Linear ICA finds no independent sides here. Use the default method.") from None
    if abs(mixing[0, 0] * mixing[1, 1]) < abs(mixing[0, 1] * mixing[1, 0]):
        mixing = mixing[:, ::-1]
    return np.linalg.inv(mixing / np.diag(mixing))


def _training_pixels(first: Floats, second: Floats) -> Floats:
    """Return random pixel pairs, dithered so that 8-bit histogram spikes do not favour the identity."""
    rng = np.random.default_rng(0)
    some = rng.integers(first.size, size=THRESHOLDS.ica_training_pixels)
    return (
        np.array([first.ravel()[some], second.ravel()[some]])
        + rng.uniform(-0.5, 0.5, (2, THRESHOLDS.ica_training_pixels)) / 255
    )
