"""The default method: asking a gallery who, if anyone in it, wrote something."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, partial

import cv2
import numpy as np

from inkprism.analysis.writers.codebook import unit
from inkprism.analysis.writers.descriptors import describe_outline, describe_path
from inkprism.analysis.writers.duplicates import is_duplicate, layout_correlation
from inkprism.analysis.writers.encoder import HALVES, WHOLE, whole_and_halves
from inkprism.analysis.writers.gallery import Gallery, Model
from inkprism.analysis.writers.matcher import (
    cohort_z_score,
    combined_score,
    corrected_correlation,
    cosine_similarities,
)
from inkprism.analysis.writers.measurements import Measurements
from inkprism.analysis.writers.samples import Handwriting, Sample
from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

SHORTLIST = 10
"""The most writers that a result lists."""

_MOST_RERANK_POINTS = 400


class Outcome(StrEnum):
    """What was observed. `RANKED` is for the papers' methods, which cannot say that nobody fits."""

    CANDIDATE = "candidate"
    NONE = "none"
    TOO_LITTLE_TEXT = "too_little_text"
    RANKED = "ranked"


@dataclass(frozen=True)
class Candidate:
    """A writer, with the sample that is most like the questioned writing.

    Parameters
    ----------
    log10_lr
        The score-based likelihood ratio of one writer against two; None if it cannot be calibrated.
    passes
        Whether this writer meets every threshold for being named.
    """

    writer: str
    score: float
    log10_lr: float | None
    sample: Sample = field(repr=False)
    passes: bool = False


@dataclass(frozen=True, eq=False)
class Identification:
    """Writers, the most similar first.

    Parameters
    ----------
    length
        How much text there was, as `Trace.length`.
    twin
        The enrolled sample that the questioned writing duplicates, if there is one.
    support
        For each pixel of the questioned ink, from 0 to 1, its contribution to the first writer's score.
    measurements
        The numbers that the query took from the gallery's pictures; often none. With them, and with
        `Gallery.anonymous`, the query can be replayed. They hold no picture, pen path or name.
    """

    outcome: Outcome
    candidates: tuple[Candidate, ...]
    length: float
    twin: Sample | None = None
    support: Floats | None = field(default=None, repr=False)
    measurements: dict[str, Array] = field(default_factory=dict, repr=False)


def identify(
    gallery: Gallery,
    writing: Handwriting,
    *,
    also: str | None = None,
    measurements: Mapping[str, Array] | None = None,
    progress: Progress = SILENT,
) -> Identification:
    """Rank a gallery's writers, and say whether the first is similar enough to be named.

    The pen path is encoded at three scales and the vectors are averaged. Each writer then has a
    `corrected_correlation` r, a `cohort_z_score` z, and ``score = r + min(z, z_score_cap) /
    z_score_divisor``. A writer passes if ``score >= Trials.threshold`` and ``r >= least_correlation``;
    in a gallery too small to have a threshold, if ``r >= least_correlation_uncalibrated``. Both the
    questioned and the known text must reach `least_text_length`. Shorter text is only ranked, by z blended
    with that of the ink's outlines. The names are fields of `Thresholds`.

    Parameters
    ----------
    gallery
        The known writing.
    writing
        The questioned writing.
    also
        A writer to list, however low. The support map is then for this writer.
    measurements
        Those of an earlier result, to replay it without the gallery's pictures.
    progress
        For reports and cancellation.

    Returns
    -------
    Identification
        Up to `SHORTLIST` writers, leaving out those of the reference collection.
    """
    model, trace, measured = gallery.model, writing.trace, gallery.measuring(measurements)
    if model is None or len(gallery.writers) < THRESHOLDS.fewest_writers:
        raise InputError(
            f"A gallery needs {THRESHOLDS.fewest_writers} writers or more. "
            "Enrol others, or a reference collection."
        )
    if writing.is_blank:
        return Identification(Outcome.TOO_LITTLE_TEXT, (), 0.0)
    progress.report(0, "Describing the writing")
    paths = [describe_path(trace, zoom) for zoom in (1, THRESHOLDS.smaller_zoom, THRESHOLDS.larger_zoom)]
    residuals = [model.encoder.paths.residuals(path) for path in paths]
    vectors = np.array([whole_and_halves(trace, *pair) for pair in zip(paths, residuals, strict=True)])
    whole, halves = vectors[:, WHOLE].mean(axis=0), vectors[:, HALVES].mean(axis=0)
    progress.report(0.4, "Searching the gallery")
    z_scores = cohort_z_score(model.paths.similarities(whole))
    is_short = trace.length < THRESHOLDS.least_text_length
    if is_short:
        z_scores = _blend_with_outlines(gallery, model, writing, z_scores, measured, progress)

    listed = np.argsort(-z_scores)[: 2 * SHORTLIST].tolist()
    listed = list(dict.fromkeys([*listed, *([gallery.writers.index(also)] if also else [])]))
    groups = [np.flatnonzero(gallery.writer_numbers == writer) for writer in listed]
    known_halves = np.array([model.vectors[group, HALVES].mean(axis=0) for group in groups])
    correlations = corrected_correlation(halves, known_halves)
    scores = z_scores[listed] if is_short else combined_score(correlations, z_scores[listed])
    known_lengths = np.array([sum(gallery.samples[index].length for index in group) for group in groups])
    has_enough_text = (known_lengths >= THRESHOLDS.least_text_length) & (not is_short)
    passes = passes_thresholds(correlations, scores, model.trials.threshold) & has_enough_text

    cosines = [cosine_similarities(vectors[:1, WHOLE], model.vectors[group, WHOLE])[0] for group in groups]
    nearest_indices = [int(group[row.argmax()]) for group, row in zip(groups, cosines, strict=True)]
    nearest = [gallery.samples[index] for index in nearest_indices]
    closest = int(np.argmax([row.max() for row in cosines]))

    def measure_layout() -> float:
        return measured.number(
            f"layout_correlation_{nearest_indices[closest]}",
            lambda: layout_correlation(trace, nearest[closest].handwriting().trace),
        )

    is_enrolled = cosines[closest].max() > THRESHOLDS.identical_cosine or (
        not is_short and is_duplicate(vectors[0], model.vectors[nearest_indices[closest]], measure_layout)
    )
    log10_lrs = None if is_short or is_enrolled else model.trials.log10_lr(scores, trace.length)

    order = np.argsort(-scores).tolist()
    candidates = tuple(
        Candidate(
            nearest[i].writer,
            float(scores[i]),
            None if log10_lrs is None else float(log10_lrs[i]),
            nearest[i],
            bool(passes[i]),
        )
        for rank, i in enumerate(order)
        if not nearest[i].is_reference and (rank < SHORTLIST or nearest[i].writer == also)
    )
    is_named = passes[order[0]] and not nearest[order[0]].is_reference
    outcome = Outcome.TOO_LITTLE_TEXT if is_short else Outcome.CANDIDATE if is_named else Outcome.NONE
    support = None
    if candidates:
        profile = model.paths.profiles[gallery.writers.index(also or candidates[0].writer)].astype(np.float32)
        contributions = residuals[0].contributions(model.paths.shrunk(profile))
        support = _support_map(writing, trace.points[paths[0].chosen].astype(int), contributions)
    duplicate = nearest[closest] if is_enrolled else None
    return Identification(outcome, candidates, trace.length, duplicate, support, measured.recorded)


def passes_thresholds(correlations: Floats, scores: Floats, threshold: float | None) -> Mask:
    """Apply the decision rule of `identify`.

    Parameters
    ----------
    correlations, scores
        Each writer's `corrected_correlation` and `combined_score`.
    threshold
        The gallery's own, if it has one.

    Returns
    -------
    Mask
        The writers who are similar enough to be named.
    """
    if threshold is None:
        return correlations >= THRESHOLDS.least_correlation_uncalibrated
    return (scores >= threshold) & (correlations >= THRESHOLDS.least_correlation)


def _blend_with_outlines(
    gallery: Gallery,
    model: Model,
    writing: Handwriting,
    z_scores: Floats,
    measured: Measurements,
    progress: Progress,
) -> Floats:
    """Add evidence from the ink's outlines, as a few words show too little of the pen path's habits.

    The leaders are then re-ranked by the mean cosine of each questioned descriptor with its nearest
    neighbour in the writer's known samples.
    """
    codebook, size_px = model.encoder.outlines, model.encoder.usual_size_px
    outline = describe_outline(writing.ink, size_px)
    outline_z_scores = cohort_z_score(model.outlines.similarities(codebook.residuals(outline).vector()))
    blended = (1 - THRESHOLDS.outline_weight) * z_scores + THRESHOLDS.outline_weight * outline_z_scores

    def point_vectors(ink: Array) -> Floats:
        by_window = unit(codebook.project(describe_outline(ink, size_px)))
        return np.hstack(list(by_window)) / np.float32(np.sqrt(len(by_window)))

    @cache
    def questioned() -> Floats:
        points = point_vectors(writing.ink)
        return points[:: 1 + len(points) // _MOST_RERANK_POINTS]

    def match(writer: int) -> float:
        progress.check()
        samples = [gallery.samples[index] for index in np.flatnonzero(gallery.writer_numbers == writer)]
        totals = np.cumsum([sample.length for sample in samples])
        used = samples[: np.searchsorted(totals, THRESHOLDS.rerank_known_length) + 1]
        known = np.vstack([point_vectors(sample.handwriting().ink) for sample in used])
        mean_cosine = (questioned() @ known.T).max(axis=1).mean()
        return mean_cosine - THRESHOLDS.rerank_size_penalty * np.log(len(known))

    leaders = np.argsort(-blended)[: THRESHOLDS.reranked_writers]
    matches = np.array([measured.number(f"outline_match_{w}", partial(match, w)) for w in leaders])
    blended[leaders] += THRESHOLDS.rerank_weight * (matches - matches.min())
    return blended


def _support_map(writing: Handwriting, points: Array, contributions: Floats) -> Floats:
    """Spread the points' contributions over the ink by normalised convolution, scaled from 0 to 1."""
    cell_px = max(1, round(writing.trace.size_px / 3))
    totals, counts = np.zeros((2, *(side // cell_px + 1 for side in writing.ink.shape)), np.float32)
    cells = points[:, 1] // cell_px, points[:, 0] // cell_px
    np.add.at(totals, cells, contributions)
    np.add.at(counts, cells, 1)
    local = cv2.GaussianBlur(totals, (0, 0), 1.2) / (cv2.GaussianBlur(counts, (0, 0), 1.2) + 1e-3)
    local = np.clip(local / max(float(np.percentile(local[cells], 97)), 1e-9), 0, 1)
    enlarged = cv2.resize(local, None, fx=cell_px, fy=cell_px)
    return enlarged[: writing.ink.shape[0], : writing.ink.shape[1]] * writing.ink
