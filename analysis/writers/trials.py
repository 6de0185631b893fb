"""Cross-validation of a gallery on its own samples, which gives its threshold and its error rates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from inkprism.analysis.writers.calibration import cllr, log10_likelihood_ratios
from inkprism.analysis.writers.encoder import EXCERPT, EXCERPT_HALVES, EXCERPT_LENGTH, HALVES, WHOLE
from inkprism.analysis.writers.matcher import (
    BLOCK_ROWS,
    Matcher,
    cohort_z_score,
    combined_score,
    corrected_correlation,
)
from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats
from inkprism.core.progress import Progress

_MOST_PROBES = 400
_FOLDS = 5

# `precision` is the average precision of retrieving the writer's other samples.
KNOWN = np.dtype(
    [
        ("writer", "i4"),
        ("length", "f4"),
        ("is_whole", "?"),
        ("rank", "i4"),
        ("precision", "f4"),
        ("own_score", "f4"),
        ("other_scores", "f4", 20),
    ]
)


@dataclass(frozen=True, eq=False)
class Trials:
    """Queries of the gallery by its own samples, whole and cut short.

    Parameters
    ----------
    known
        `KNOWN` records of queries whose writer stayed enrolled by other samples.
    absent
        The best score of each query whose writer was taken out altogether.
    """

    known: Array
    absent: Floats

    @property
    def threshold(self) -> float | None:
        """The score that about one absent writer in a hundred reaches, if there are enough to tell."""
        if not len(self.absent):
            return None
        quantile = np.quantile(self.absent, THRESHOLDS.absent_score_quantile)
        normal_tail = self.absent.mean() + THRESHOLDS.absent_score_sigmas * self.absent.std()
        return float(max(quantile, normal_tail, THRESHOLDS.lowest_score_threshold))

    def log10_lr(self, scores: Floats, length: float) -> Floats | None:
        """Return score-based likelihood ratios, from trials on about as much text; None if they are few."""
        lengths = self.known["length"]
        if len(lengths):
            length = min(length, float(np.quantile(lengths, THRESHOLDS.calibration_length_quantile)))
        comparable = self.known[
            np.abs(np.log(lengths / length)) < np.log(THRESHOLDS.calibration_length_ratio)
        ]
        writers = len(np.unique(comparable["writer"]))
        return (
            log10_likelihood_ratios(comparable, scores)
            if writers >= THRESHOLDS.fewest_writers_to_calibrate
            else None
        )

    def report(self) -> dict[str, Any]:
        """Return top-k, mean average precision, error curves and Cllr, ready for JSON; None where unknown."""
        whole = self.known[self.known["is_whole"]]
        known = self.known[self.known["length"] >= THRESHOLDS.least_text_length]
        thresholds = np.linspace(0.4, 1.8, 57)
        accepted = (known["rank"] == 1) & (known["own_score"] >= thresholds[:, None])
        has_curves = len(known) and len(self.absent)
        return {
            "queries": len(whole),
            **{f"top_{k}": _mean(whole["rank"] <= k) for k in (1, 5, 10)},
            "mean_average_precision": _mean(whole["precision"]),
            "threshold": self.threshold,
            "absent_queries": len(self.absent),
            "absent_accepted": int(np.sum(self.absent >= (self.threshold or 0))),
            "cllr": cllr(known),
            "curves": {
                "score": thresholds.tolist(),
                "enrolled_missed": (1 - accepted.mean(axis=1)).tolist(),
                "absent_accepted": (self.absent >= thresholds[:, None]).mean(axis=1).tolist(),
            }
            if has_curves
            else None,
        }


def run_trials(vectors: Array, writers: Array, lengths: Floats, progress: Progress) -> Trials:
    """Hold out whole writers, then single samples, and query the rest with them.

    The matcher is learnt afresh for each fold. The codebooks are not, so they may have seen a query.

    Parameters
    ----------
    vectors
        Each sample's rows from `Encoder.encode`.
    writers, lengths
        Each sample's writer, numbered from 0, and its amount of text.
    progress
        For reports and cancellation.

    Returns
    -------
    Trials
        With no `absent` scores if the gallery is too small to set a threshold.
    """
    rng, count = np.random.default_rng(0), writers.max() + 1
    known, absent = [np.empty(0, KNOWN)], [np.empty(0, np.float32)]
    size = min(-(-count // _FOLDS), _MOST_PROBES // 2)
    folds = np.array_split(rng.permutation(count), -(-count // size))[: max(1, _MOST_PROBES // size // 2)]
    for done, fold in enumerate(folds if count >= THRESHOLDS.fewest_writers_to_calibrate else ()):
        progress.report(0.6 * done / len(folds), "Testing the gallery on absent writers")
        held = np.isin(writers, fold)
        probes = np.flatnonzero(held & (lengths >= THRESHOLDS.least_text_length))[:_MOST_PROBES]
        if len(probes):
            absent.append(_Fold(vectors, writers, held).scores(probes, lengths)[2].max(axis=1))
    samples = [np.flatnonzero(writers == writer) for writer in rng.permutation(count)]
    repeated = [own for own in samples if len(own) > 1][:_MOST_PROBES]
    for repeat in range(2 if repeated and count > 1 else 0):
        progress.report(0.6 + 0.2 * repeat, "Testing the gallery on held-out samples")
        probes = np.array([own[-repeat] for own in repeated])
        rest = _Fold(vectors, writers, np.isin(np.arange(len(writers)), probes))
        known.append(rest.known_trials(probes, lengths, rng))
    enough = sum(map(len, absent)) >= THRESHOLDS.fewest_writers_to_calibrate
    return Trials(np.concatenate(known), np.concatenate(absent) if enough else absent[0])


class _Fold:
    """The gallery without some samples."""

    def __init__(self, vectors: Array, writers: Array, held: Array) -> None:
        self._vectors, self._all_writers, self._kept = vectors, writers, np.flatnonzero(~held)
        self._writers = np.unique(writers[self._kept], return_inverse=True)[1]
        self._matcher = Matcher.learn(vectors[self._kept, WHOLE], self._writers)

    def scores(self, probes: Array, lengths: Floats) -> tuple[Array, Floats, Floats]:
        """Return each query's sample and length, and its (query, writer) scores. Whole samples come first."""
        long = probes[lengths[probes] > 1.3 * EXCERPT_LENGTH]
        wholes = np.vstack([self._vectors[probes, WHOLE], self._vectors[long, EXCERPT]])
        halves = np.vstack([self._vectors[probes, HALVES], self._vectors[long, EXCERPT_HALVES]])
        correlations = []
        for start in range(0, self._writers.max() + 1, BLOCK_ROWS):
            block = range(start, min(start + BLOCK_ROWS, self._writers.max() + 1))
            known = [self._vectors[self._kept[self._writers == w], HALVES].mean(0, np.float32) for w in block]
            correlations.append(corrected_correlation(halves, np.array(known)))
        scores = combined_score(np.hstack(correlations), cohort_z_score(self._matcher.similarities(wholes)))
        return np.r_[probes, long], np.r_[lengths[probes], np.full(len(long), EXCERPT_LENGTH)], scores

    def known_trials(self, probes: Array, lengths: Floats, rng: np.random.Generator) -> Array:
        samples, sizes, scores = self.scores(probes, lengths)
        trials = np.zeros(len(samples), KNOWN)
        trials["writer"], trials["length"] = self._all_writers[samples], sizes
        trials["is_whole"][: len(probes)] = True
        for trial, row in zip(trials, scores, strict=True):
            trial["own_score"] = row[trial["writer"]]
            trial["rank"] = np.count_nonzero(row >= row[trial["writer"]])
            trial["other_scores"] = rng.choice(np.delete(row, trial["writer"]), 20)
        queries = self._matcher.whitened(self._vectors[probes, WHOLE])
        blocks = np.array_split(self._kept, 1 + len(self._kept) // BLOCK_ROWS)
        similar = np.hstack([queries @ self._matcher.whitened(self._vectors[b, WHOLE]).T for b in blocks])
        for trial, row in zip(trials, similar, strict=False):
            places = np.flatnonzero(self._writers[np.argsort(-row)] == trial["writer"]) + 1
            trial["precision"] = np.mean(np.arange(1, len(places) + 1) / places)
        return trials


def _mean(values: Array) -> float | None:
    return float(values.mean()) if len(values) else None
