"""A printing process, learnt from genuine prints and from any known copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from inkprism.analysis.codes.channel import PARAMETERS, Channel, estimate
from inkprism.analysis.codes.measures import dot_features, fidelity_of, level_counts
from inkprism.analysis.codes.network import DotNetwork
from inkprism.analysis.codes.register import Pattern
from inkprism.analysis.codes.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

_FOLDS = 3
_MAD_TO_STD = 1.4826

Print = tuple[str, Pattern]
"""A registered picture, with the name of its code."""


@dataclass(frozen=True, eq=False)
class CodeModel:
    """The scores of the enrolled pictures, and the quality that they were taken at.

    Parameters
    ----------
    genuine, copies
        Each picture's fidelity. It needs no training, so none is held out.
    genuine_odds, copy_odds
        Each picture's mean log odds, by a network that did not see its code. Empty without `network`.
    least_sharpness, least_pixels_per_dot, fewest_dots
        The poorest conditions that the genuine scores cover.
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
        return lower_limit(self.genuine)

    @property
    def odds_threshold(self) -> float:
        """Midway between the known copies and the genuine prints, but never so high as to reject those."""
        lowest = lower_limit(self.genuine_odds)
        return min(lowest, (lowest + float(self.copy_odds.max())) / 2)

    def errors(self) -> tuple[int, int]:
        """Return how many genuine prints fail a threshold set without them, and how many copies pass."""
        failed = np.array(
            [score < lower_limit(np.delete(self.genuine, i)) for i, score in enumerate(self.genuine)]
        )
        passed = self.copies >= self.threshold
        if self.network:
            failed |= self.genuine_odds < self.odds_threshold
            passed &= self.copy_odds >= self.odds_threshold
        return int(failed.sum()), int(passed.sum())


def learn_model(
    genuine: Sequence[Print], copies: Sequence[Print] = (), progress: Progress = SILENT
) -> CodeModel:
    """Enrol a printing process.

    Parameters
    ----------
    genuine
        Pictures of genuine prints, taken as variously as the questioned ones will be.
    copies
        Pictures of known copies. With enough, a `DotNetwork` is trained and scored by cross-validation.
    progress
        For reports and cancellation.

    Returns
    -------
    CodeModel
        The scores that set the thresholds, and the paper's channels fitted to the same pictures.
    """
    if len(genuine) < THRESHOLDS.fewest_prints:
        raise InputError(
            f"{THRESHOLDS.fewest_prints} readable pictures of genuine prints are needed, not {len(genuine)}."
        )
    patterns = [pattern for _, pattern in genuine]
    network, odds = None, [np.empty(0), np.empty(0)]
    if len(copies) >= THRESHOLDS.fewest_prints:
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
        float(np.percentile([pattern.sharpness for pattern in patterns], THRESHOLDS.sharpness_percentile)),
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


def lower_limit(scores: Floats) -> float:
    """Return the lowest score that is consistent with some genuine ones.

    With n scores of standard deviation s, and r the same estimated from their median absolute deviation::

        limit = max(
            min(lowest - below_lowest_sigmas s,
                mean - (below_mean_sigmas + below_mean_small_sample_sigmas / n) s),
            median - (outlier_sigmas + outlier_small_sample_sigmas / n) r)

    The last term keeps one bad picture from dragging the limit down.

    Parameters
    ----------
    scores
        Those of the genuine prints.

    Returns
    -------
    float
        The limit.
    """
    median, std, count = np.median(scores), scores.std(ddof=1), len(scores)
    robust_std = _MAD_TO_STD * np.median(np.abs(scores - median))
    sigmas = THRESHOLDS.below_mean_sigmas + THRESHOLDS.below_mean_small_sample_sigmas / count
    outlier_sigmas = THRESHOLDS.outlier_sigmas + THRESHOLDS.outlier_small_sample_sigmas / count
    limit = min(scores.min() - THRESHOLDS.below_lowest_sigmas * std, scores.mean() - sigmas * std)
    return float(max(limit, median - outlier_sigmas * robust_std))
