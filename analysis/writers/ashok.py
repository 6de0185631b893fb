"""The two networks of Ashok and Rajan, from a character's features to its writer."""

import warnings
from collections.abc import Callable

import cv2
import numpy as np

from inkprism.core.arrays import Array, Floats

Network = Callable[[Floats], Floats]
"""From (character, feature) to (character, writer) outputs."""

_MOST_CENTRES = 600


def radial_basis_network(features: Floats, writers: Array) -> Network:
    """Train Gaussian units on k-means centres, with linear outputs whose target is 0.5 for the writer."""
    mean, spread = _scaling(features)
    scaled = ((features - mean) / spread).astype(np.float32)
    centres = scaled
    if len(scaled) > _MOST_CENTRES:
        cv2.setRNGSeed(1)
        rounds = (cv2.TERM_CRITERIA_MAX_ITER, 10, 0)
        centres = cv2.kmeans(scaled, _MOST_CENTRES, None, rounds, 1, cv2.KMEANS_PP_CENTERS)[2]
    width = 2 * scaled.var(axis=0).sum() + 1e-9

    def hidden(values: Floats) -> Floats:
        values = (values - mean) / spread
        squared = (
            np.square(values).sum(axis=1)[:, None] - 2 * values @ centres.T + np.square(centres).sum(axis=1)
        )
        return np.c_[np.exp(-squared / width), np.ones(len(values))]

    units, targets = hidden(features), 0.5 * np.eye(writers.max() + 1)[writers]
    weights = np.linalg.solve(units.T @ units + 0.1 * np.eye(units.shape[1]), units.T @ targets)
    return lambda values: hidden(values) @ weights


def back_propagation_network(features: Floats, writers: Array) -> Network:
    """Train a perceptron with one hidden layer."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    mean, spread = _scaling(features)
    network = MLPClassifier((100,), "tanh", alpha=0.5, max_iter=200, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((features - mean) / spread, writers)
    return lambda values: network.predict_proba((values - mean) / spread)


NETWORKS = {"rbf": radial_basis_network, "bpn": back_propagation_network}


def _scaling(features: Floats) -> tuple[Floats, Floats]:
    return features.mean(axis=0), features.std(axis=0) + 0.02
