"""A small network that learns how the dots of known copies differ from genuine ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkprism.analysis.codes.thresholds import THRESHOLDS
from inkprism.core.arrays import Floats
from inkprism.core.progress import Progress

_DOTS_PER_STEP = 20_000  # between chances to cancel
_MOST_TRAINING_DOTS = 100_000  # of each kind


@dataclass(frozen=True, eq=False)
class DotNetwork:
    """A perceptron that tells a genuine dot, in its neighbourhood, from those of the known copies.

    ``log odds = max(x hidden + bias, 0) · output[:-1] + output[-1]``, for a row x of `dot_features`.
    """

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
        order = np.concatenate([rng.permutation(len(dots)) for _ in range(THRESHOLDS.network_epochs)])
        network = MLPClassifier(
            (THRESHOLDS.network_hidden_units,),
            batch_size=512,
            learning_rate_init=THRESHOLDS.network_learning_rate,
            shuffle=False,
            random_state=0,
        )
        steps = np.array_split(order, len(order) // _DOTS_PER_STEP)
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
        """Return each dot's log odds of being from a genuine print."""
        return np.maximum(features @ self.hidden + self.bias, 0) @ self.output[:-1] + self.output[-1]
