"""A printing process, learnt from genuine prints and from any known copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from inkprism.analysis.codes.channel import PARAMETERS, Channel, estimate
from inkprism.analysis.codes.measures import dot_features, fidelity_of, level_counts
from inkprism.analysis.codes.register import Pattern
from inkprism.core.arrays import Array, Floats
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

FEWEST_PRINTS = 5
_FOLDS = 3
_EPOCHS = 8
_DOTS_A_STEP = 20_000  # between chances to cancel
_MOST_TRAINING_DOTS = 100_000  # of each kind

Print = tuple[str, Pattern]
"""A registered picture, with the name of its code."""


@dataclass(frozen=True, eq=False)
class DotNetwork:
    """A perceptron that tells a genuine dot, in its neighbourhood, from those of the known copies."""

    hidden: Floats
    bias: Floats
    output: Floats

    @classmethod
    def learn(cls, genuine: Sequence[Floats], copies: Sequence[Floats], progress: Progress) -> "DotNetwork":
        """Learn from the `dot_features` of prints."""
        from sklearn.neural_network import MLPClassifier

        rng, kinds = np.random.default_rng(0), [np.vstack(prints) for prints in (copies, genuine)]
        count = min(max(*map(len, kinds), 30_000), _MOST_TRAINING_DOTS)
        dots, is_genuine = np.vstack([rng.choice(kind, count) for kind in kinds]), np.repeat([0, 1], count)
        order = np.concatenate([rng.permutation(len(dots)) for _ in range(_EPOCHS)])
        network = MLPClassifier(
            (48,), batch_size=512, learning_rate_init=0.004, shuffle=False, random_state=0
        )
        steps = np.array_split(order, len(order) // _DOTS_A_STEP)
        for done, step in enumerate(steps):
            progress.report(done / len(steps), "Learning from the copies")
            network.partial_fit(dots[step], is_genuine[step], classes=[0, 1])
        return cls(
            network.coefs_[0], network.intercepts_[0], np.append(network.coefs_[1], network.intercepts_[1])
        )

    @classmethod
    def mean_of(cls, networks: Sequence["DotNetwork"]) -> "DotNetwork":
        """Return the one wider network whose log odds are the mean of theirs."""
        weights, offsets = zip(*((one.output[:-1], one.output[-1]) for one in networks), strict=True)
        output = np.append(np.concatenate(weights), sum(offsets)) / len(networks)
        return cls(
            np.hstack([one.hidden for one in networks]), np.hstack([one.bias for one in networks]), output
        )

    def log_odds(self, features: Floats) -> Floats:
        """Return how much each dot speaks for a genuine print."""
        return np.maximum(features @ self.hidden + self.bias, 0) @ self.output[:-1] + self.output[-1]


@dataclass(frozen=True, eq=False)
class CodeModel:
    """The scores of the enrolled pictures, and the quality that they were taken at.

    Parameters
    ----------
    genuine, copies
        Each picture's fidelity, which nothing was trained for.
    genuine_odds, copy_odds
        Each picture's mean log odds, by a network that did not see its code. Empty without `network`.
    original_channel, copy_channel
        The paper's model of the same pictures.
    """

    genuine: Floats
    copies: Floats
    genuine_odds: Floats
    copy_odds: Floats
    network: DotNetwork | None
    least_sharpness: float
    least_pixels_per_dot: float
    fewest_dots: int
    original_channel: Channel
    copy_channel: Channel | None
    simulated: bool = False

    @property
    def threshold(self) -> float:
        """The lowest fidelity that is consistent."""
        return _lower_limit(self.genuine)

    @property
    def odds_threshold(self) -> float:
        """Midway between the known copies and the genuine prints, but never so high as to reject those."""
        lowest = _lower_limit(self.genuine_odds)
        return min(lowest, (lowest + float(self.copy_odds.max())) / 2)

    def errors(self) -> tuple[int, int]:
        """Return how many genuine prints fail a threshold set without them, and how many copies pass."""
        failed = np.array(
            [score < _lower_limit(np.delete(self.genuine, i)) for i, score in enumerate(self.genuine)]
        )
        passed = self.copies >= self.threshold
        if self.network:
            failed |= self.genuine_odds < self.odds_threshold
            passed &= self.copy_odds >= self.odds_threshold
        return int(failed.sum()), int(passed.sum())


def learn_model(
    genuine: Sequence[Print], copies: Sequence[Print] = (), progress: Progress = SILENT
) -> CodeModel:
    """Enrol a printing process. A network is added if there are enough copies to test it on."""
    if len(genuine) < FEWEST_PRINTS:
        raise InputError(
            f"{FEWEST_PRINTS} readable pictures of genuine prints are needed, not {len(genuine)}."
        )
    patterns = [pattern for _, pattern in genuine]
    network, odds = None, [np.empty(0), np.empty(0)]
    if len(copies) >= FEWEST_PRINTS:
        features = [[dot_features(pattern) for _, pattern in prints] for prints in (genuine, copies)]
        folds, odds = _folds(genuine, copies), [np.empty(len(genuine)), np.empty(len(copies))]
        networks = []
        for fold in range(_FOLDS):
            known = [[f[i] for i in np.flatnonzero(k != fold)] for f, k in zip(features, folds, strict=True)]
            network = DotNetwork.learn(
                known[0], known[1], progress.part(0, 0.8).part(fold / _FOLDS, (fold + 1) / _FOLDS)
            )
            networks.append(network)
            for own, held, scores in zip(features, folds, odds, strict=True):
                scores[held == fold] = [network.log_odds(own[i]).mean() for i in np.flatnonzero(held == fold)]
        # One trained afresh on everything would drift from the scores that set the threshold.
        network = DotNetwork.mean_of(networks)
    progress.report(0.8, "Fitting the paper's model")
    original = estimate(
        np.sum([level_counts(pattern) for pattern in patterns], axis=0), Channel(80, 35, 170, 35)
    )
    copy = None
    if copies:
        progress.report(0.9, "Fitting the paper's model")
        counts = np.sum([level_counts(pattern) for _, pattern in copies], axis=0)
        copy = estimate(counts, replace(original, flipped=0.05), (*PARAMETERS, "flipped"))
    return CodeModel(
        np.array([fidelity_of(pattern)[0] for pattern in patterns]),
        np.array([fidelity_of(pattern)[0] for _, pattern in copies]),
        odds[0],
        odds[1],
        network,
        float(np.percentile([pattern.sharpness for pattern in patterns], 8)),
        min(pattern.pixels_per_dot for pattern in patterns),
        min(pattern.template.size for pattern in patterns),
        original,
        copy,
    )


def _folds(genuine: Sequence[Print], copies: Sequence[Print]) -> list[Array]:
    """Hold out whole codes where each kind has enough of them, and single pictures otherwise."""
    copied = sorted({code for code, _ in copies})
    codes = list(dict.fromkeys([*copied, *sorted(code for code, _ in genuine)]))
    folds = [np.array([codes.index(code) % _FOLDS for code, _ in prints]) for prints in (genuine, copies)]
    return (
        folds
        if all(len(set(fold)) > 1 for fold in folds)
        else [np.arange(len(fold)) % _FOLDS for fold in folds]
    )


def _lower_limit(scores: Floats) -> float:
    """Just under the lowest score, further if there are few, but not dragged down by one bad picture."""
    middle, spread = np.median(scores), scores.std(ddof=1)
    limit = min(scores.min() - 0.1 * spread, scores.mean() - (2 + 10 / len(scores)) * spread)
    usual_spread = 1.4826 * np.median(np.abs(scores - middle))
    return float(max(limit, middle - (4 + 40 / len(scores)) * usual_spread))
