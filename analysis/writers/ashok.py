"""The two networks of Ashok and Rajan, from a character's features to its writer.

Each is learnt from (character, feature) values and their writers, numbered from 0. Called with such values,
it returns (character, writer) outputs. Both standardise the features first.

References
----------
Ashok and Rajan, "Writer identification and recognition using radial basis function".
"""

import warnings
from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class RadialBasisNetwork:
    """Gaussian units ``exp(-|x - centre|² / width)`` on k-means centres, with linear outputs.

    The width is twice the total variance. The `weights` are fitted by ridge regression, to a target of 0.5
    for the character's writer and 0 for the others.
    """

    mean: Floats
    std: Floats
    centres: Floats
    width: Floats
    weights: Floats

    @classmethod
    def learn(cls, features: Floats, writers: Array) -> "RadialBasisNetwork":
        mean, std = _standardisation(features)
        scaled = ((features - mean) / std).astype(np.float32)
        centres, most = scaled, THRESHOLDS.rbf_most_centres
        if len(scaled) > most:
            cv2.setRNGSeed(1)
            rounds = (cv2.TERM_CRITERIA_MAX_ITER, 10, 0)
            centres = cv2.kmeans(scaled, most, None, rounds, 1, cv2.KMEANS_PP_CENTERS)[2]
        width = np.array([2 * scaled.var(axis=0).sum() + 1e-9])
        units = _gaussian_units((features - mean) / std, centres, width)
        targets = 0.5 * np.eye(writers.max() + 1)[writers]
        ridge = THRESHOLDS.rbf_ridge * np.eye(units.shape[1])
        return cls(mean, std, centres, width, np.linalg.solve(units.T @ units + ridge, units.T @ targets))

    def __call__(self, features: Floats) -> Floats:
        return _gaussian_units((features - self.mean) / self.std, self.centres, self.width) @ self.weights


@dataclass(frozen=True, eq=False)
class BackPropagationNetwork:
    """A perceptron with one hidden layer, ``softmax(tanh(x W₁ + b₁) W₂ + b₂)``, for three writers or more."""

    mean: Floats
    std: Floats
    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats

    @classmethod
    def learn(cls, features: Floats, writers: Array) -> "BackPropagationNetwork":
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        mean, std = _standardisation(features)
        network = MLPClassifier(
            (THRESHOLDS.bpn_hidden_units,),
            "tanh",
            alpha=THRESHOLDS.bpn_weight_decay,
            max_iter=200,
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit((features - mean) / std, writers)
        weights, biases = network.coefs_, network.intercepts_
        return cls(mean, std, weights[0], biases[0], weights[1], biases[1])

    def __call__(self, features: Floats) -> Floats:
        hidden = np.tanh((features - self.mean) / self.std @ self.hidden_weights + self.hidden_bias)
        logits = hidden @ self.output_weights + self.output_bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


Network = RadialBasisNetwork | BackPropagationNetwork
NETWORKS: dict[str, type[Network]] = {"rbf": RadialBasisNetwork, "bpn": BackPropagationNetwork}


def _gaussian_units(values: Floats, centres: Floats, width: Floats) -> Floats:
    """Return each unit's response, and a last column of ones for the bias."""
    squared = np.square(values).sum(axis=1)[:, None] - 2 * values @ centres.T + np.square(centres).sum(axis=1)
    return np.c_[np.exp(-squared / width), np.ones(len(values))]


def _standardisation(features: Floats) -> tuple[Floats, Floats]:
    """Return the mean, and the standard deviation raised so that a rare feature is not magnified."""
    return features.mean(axis=0), features.std(axis=0) + 0.02
