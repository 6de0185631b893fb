"""The method of Sreeraj and Idicula: SIFT in zones, a self-organising map, and several classifiers.

Each zone of a page becomes a histogram of its descriptors' winning neurons. "chi2" and "euclidean" compare
the mean histograms p and q of the query and a writer, by ``-Σ (p - q)² / (p + q)`` and ``-|p - q|``. The
other classifiers are trained on the square roots of the zones' histograms, and average the query's zones.

References
----------
Sreeraj and Idicula, "The effect of SIFT features as content descriptors in the context of automatic writer
identification in Malayalam language".
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cores import on_all_cores
from inkprism.core.progress import SILENT, Progress

CLASSIFIERS = ("chi2", "euclidean", "bayes", "knn", "svm", "adaboost")


@dataclass(frozen=True, eq=False)
class SiftModel:
    """The map's neurons, their (zone, neuron) `counts` in the known samples, and each zone's writer."""

    neurons: Floats
    counts: Array
    writers: Array
    _fitted: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def learn(cls, inks: Sequence[Mask], writers: Array, progress: Progress = SILENT) -> "SiftModel":
        """Learn from text masks and their writers, numbered from 0."""
        from minisom import MiniSom

        pages = on_all_cores(zone_descriptors, inks, progress, "Finding SIFT features in")
        rng, side, steps = np.random.default_rng(0), THRESHOLDS.som_side, THRESHOLDS.som_steps
        everything = np.vstack([zone for page in pages for zone in page])
        training = everything[rng.choice(len(everything), steps)] / 512
        som = MiniSom(side, side, 128, sigma=1.5, learning_rate=0.3, random_seed=0)
        som.random_weights_init(training)
        som.train(training, steps)
        neurons = 512 * som.get_weights().reshape(-1, 128).astype(np.float32)
        counts = np.vstack([_winner_counts(page, neurons) for page in pages])
        compact = counts.astype(np.min_scalar_type(counts.max()))
        return cls(neurons, compact, np.repeat(writers, [len(page) for page in pages]))

    @cached_property
    def zones(self) -> Floats:
        """The known zones' histograms, each summing to 1."""
        return self.counts / self.counts.sum(axis=1, keepdims=True)

    def scores(self, ink: Mask, classifier: str = "chi2") -> Floats:
        """Return a score for each writer; higher is more alike."""
        counts = _winner_counts(zone_descriptors(ink), self.neurons)
        zones = counts / counts.sum(axis=1, keepdims=True)
        if classifier in ("chi2", "euclidean"):
            known = np.array([self.zones[self.writers == w].mean(axis=0) for w in np.unique(self.writers)])
            squares, totals = np.square(known - zones.mean(axis=0)), known + zones.mean(axis=0) + 1e-12
            return -(squares / totals).sum(axis=1) if classifier == "chi2" else -np.sqrt(squares.sum(axis=1))
        if classifier not in self._fitted:
            self._fitted[classifier] = _classifier(classifier).fit(np.sqrt(self.zones), self.writers)
        fitted = self._fitted[classifier]
        vote = fitted.decision_function if classifier == "svm" else fitted.predict_proba
        return vote(np.sqrt(zones)).mean(axis=0)


def zone_descriptors(ink: Mask) -> list[Array]:
    """Return the SIFT descriptors in each of six zones, or of four if the text is nearly square."""
    rows, columns = ink.shape
    if columns > 4 * rows:
        down, across = 1, 6
    elif columns > 1.25 * rows:
        down, across = 2, 3
    elif rows < 1.25 * columns:
        down, across = 2, 2
    else:
        down, across = 3, 2
    points, found = cv2.SIFT_create().detectAndCompute((~ink).view(np.uint8) * np.uint8(255), None)
    if found is None:
        return [np.zeros((1, 128), np.uint8)]
    zone = np.array([int(p.pt[1] * down / rows) * across + int(p.pt[0] * across / columns) for p in points])
    return [found[zone == number].astype(np.uint8) for number in np.unique(zone)]


def measures(truth: Array, answers: Array) -> dict[str, float]:
    """Compute the paper's measures of accuracy.

    Parameters
    ----------
    truth, answers
        Each query's true writer, and the one ranked first.

    Returns
    -------
    dict
        Sensitivity, specificity, precision and F-measure, each averaged over the queries' writers.
    """
    is_true, is_predicted = (labels == np.unique(truth)[:, None] for labels in (truth, answers))
    hits = (is_true & is_predicted).sum(axis=1)
    per_writer = {
        "sensitivity": hits / is_true.sum(axis=1),
        "specificity": (~is_true & ~is_predicted).sum(axis=1) / (~is_true).sum(axis=1),
        "precision": hits / np.maximum(is_predicted.sum(axis=1), 1),
        "f_measure": 2 * hits / (is_true.sum(axis=1) + is_predicted.sum(axis=1)),
    }
    return {name: float(values.mean()) for name, values in per_writer.items()}


def _winner_counts(zones: Sequence[Array], neurons: Floats) -> Array:
    winners = [(zone @ neurons.T - 0.5 * np.square(neurons).sum(axis=1)).argmax(axis=1) for zone in zones]
    return np.array([np.bincount(won, minlength=len(neurons)) for won in winners])


def _classifier(name: str) -> Any:
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import LinearSVC
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(min_samples_leaf=3, max_features="sqrt")
    return {
        "bayes": GaussianNB(var_smoothing=0.3),
        "knn": KNeighborsClassifier(3, weights="distance"),
        "svm": LinearSVC(random_state=0),
        "adaboost": AdaBoostClassifier(tree, n_estimators=100, random_state=0),
    }[name]
