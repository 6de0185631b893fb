"""Asking a gallery who, if anyone in it, wrote something."""

from dataclasses import dataclass, field
from enum import StrEnum

import cv2
import numpy as np

from inkprism.analysis.writers.codebook import unit
from inkprism.analysis.writers.descriptors import describe_outline, describe_path
from inkprism.analysis.writers.gallery import FEWEST_WRITERS, Gallery, Model, is_copy, similarities
from inkprism.analysis.writers.matcher import likeness, score, standing
from inkprism.analysis.writers.samples import (
    ENOUGH_TEXT,
    HALVES,
    WHOLE,
    Handwriting,
    Sample,
    whole_and_halves,
)
from inkprism.analysis.writers.trials import SHORTLIST
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

LEAST_LIKENESS = 0.83  # for galleries too small to set a threshold of their own
LEAST_LIKENESS_TO_STAND_OUT = 0.75  # or the one hand of its style or script would be named for any other
_ZOOMS = (1, 0.87, 1.15)  # the writing's size is only an estimate
_OUTLINE_SHARE = 0.75
_CLOSE_LOOKS, _CLOSE_LOOK_WEIGHT = 5, 30


class Outcome(StrEnum):
    """What was observed. `RANKED` is for the papers' methods, which cannot say that nobody fits."""

    CANDIDATE = "candidate"
    NONE = "none"
    TOO_LITTLE_TEXT = "too_little_text"
    RANKED = "ranked"


@dataclass(frozen=True)
class Candidate:
    """A writer, with the sample that is most like the questioned writing."""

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
        How much text there was; see `ENOUGH_TEXT`.
    twin
        The enrolled sample that is this very writing, if there is one.
    support
        For each pixel of the questioned ink, from 0 to 1, how much it drove the first writer's score.
    """

    outcome: Outcome
    candidates: tuple[Candidate, ...]
    length: float
    twin: Sample | None = None
    support: Floats | None = field(default=None, repr=False)


def identify(
    gallery: Gallery, writing: Handwriting, *, also: str | None = None, progress: Progress = SILENT
) -> Identification:
    """Rank a gallery's writers, and say whether the first stands out enough to be named.

    Parameters
    ----------
    also
        A writer to list, however low.
    """
    model, trace = gallery.model, writing.trace
    if model is None or len(gallery.writers) < FEWEST_WRITERS:
        raise InputError(
            f"A gallery needs {FEWEST_WRITERS} writers or more. Enrol others, or a reference collection."
        )
    if writing.is_blank:
        return Identification(Outcome.TOO_LITTLE_TEXT, (), 0.0)
    progress.report(0, "Describing the writing")
    paths = [describe_path(trace, zoom) for zoom in _ZOOMS]
    residuals = [model.encoder.paths.residuals(path) for path in paths]
    vectors = np.array([whole_and_halves(trace, *pair) for pair in zip(paths, residuals, strict=True)])
    whole, halves = vectors[:, WHOLE].mean(axis=0), vectors[:, HALVES].mean(axis=0)
    progress.report(0.4, "Searching the gallery")
    standings = standing(model.paths.similarities(whole))
    is_short = trace.length < ENOUGH_TEXT
    if is_short:
        standings = _with_outlines(gallery, model, writing, standings, progress)

    listed = np.argsort(-standings)[: 2 * SHORTLIST].tolist()
    listed = list(dict.fromkeys([*listed, *([gallery.writers.index(also)] if also else [])]))
    own = [np.flatnonzero(gallery.writer_numbers == writer) for writer in listed]
    alike = likeness(halves, np.array([model.vectors[samples, HALVES].mean(axis=0) for samples in own]))
    scores = standings[listed] if is_short else score(alike, standings[listed])
    is_known = np.array([sum(gallery.samples[i].length for i in samples) for samples in own]) >= ENOUGH_TEXT
    passes = _passes(alike, scores, model.trials.threshold) & is_known & (not is_short)
    nearness = [similarities(vectors[:1, WHOLE], model.vectors[samples, WHOLE])[0] for samples in own]
    nearest = [gallery.samples[samples[near.argmax()]] for samples, near in zip(own, nearness, strict=True)]
    closest = int(np.argmax([near.max() for near in nearness]))
    closest_vectors = model.vectors[own[closest][nearness[closest].argmax()]]
    traces = trace, nearest[closest].handwriting().trace
    is_twin = nearness[closest].max() > 0.99 or (
        not is_short and is_copy(vectors[0], closest_vectors, traces)
    )
    twin = nearest[closest] if is_twin else None
    ratios = None if is_short or twin else model.trials.log10_lr(scores, trace.length)

    order = np.argsort(-scores).tolist()
    candidates = [
        Candidate(
            nearest[i].writer,
            float(scores[i]),
            None if ratios is None else float(ratios[i]),
            nearest[i],
            bool(passes[i]),
        )
        for rank, i in enumerate(order)
        if not nearest[i].is_reference and (rank < SHORTLIST or nearest[i].writer == also)
    ]
    is_named = passes[order[0]] and not nearest[order[0]].is_reference
    outcome = Outcome.TOO_LITTLE_TEXT if is_short else Outcome.CANDIDATE if is_named else Outcome.NONE
    support = None
    if candidates:
        profile = model.paths.profiles[gallery.writers.index(also or candidates[0].writer)].astype(np.float32)
        pull = residuals[0].agreement(model.paths.shrunk(profile))
        support = _support_map(writing, trace.points[paths[0].chosen].astype(int), pull)
    return Identification(outcome, tuple(candidates), trace.length, twin, support)


def _passes(alike: Floats, scores: Floats, threshold: float | None) -> Mask:
    if threshold is None:
        return alike >= LEAST_LIKENESS
    return (scores >= threshold) & (alike >= LEAST_LIKENESS_TO_STAND_OUT)


def _with_outlines(
    gallery: Gallery, model: Model, writing: Handwriting, standings: Floats, progress: Progress
) -> Floats:
    """A few words show too little of a hand's habits, so rank them also by the ink as it lies."""
    codebook, size_px = model.encoder.outlines, model.encoder.usual_size_px
    outline = describe_outline(writing.ink, size_px)
    by_outline = standing(model.outlines.similarities(codebook.residuals(outline).vector()))
    blended = (1 - _OUTLINE_SHARE) * standings + _OUTLINE_SHARE * by_outline

    def shapes(ink: Array) -> Floats:
        by_window = unit(codebook.project(describe_outline(ink, size_px)))
        return np.hstack(list(by_window)) / np.float32(np.sqrt(len(by_window)))

    ours = shapes(writing.ink)
    ours = ours[:: 1 + len(ours) // 400]
    leaders, closeness = np.argsort(-blended)[:_CLOSE_LOOKS], []
    for writer in leaders:
        progress.check()
        samples = [gallery.samples[index] for index in np.flatnonzero(gallery.writer_numbers == writer)]
        enough = np.searchsorted(np.cumsum([sample.length for sample in samples]), 600) + 1
        theirs = np.vstack([shapes(sample.handwriting().ink) for sample in samples[:enough]])
        # More known writing holds a near shape by chance alone.
        closeness.append((ours @ theirs.T).max(axis=1).mean() - 0.012 * np.log(len(theirs)))
    blended[leaders] += _CLOSE_LOOK_WEIGHT * (np.array(closeness) - min(closeness))
    return blended


def _support_map(writing: Handwriting, points: Array, pull: Floats) -> Floats:
    cell_px = max(1, round(writing.trace.size_px / 3))
    totals, counts = np.zeros((2, *(side // cell_px + 1 for side in writing.ink.shape)), np.float32)
    cells = points[:, 1] // cell_px, points[:, 0] // cell_px
    np.add.at(totals, cells, pull)
    np.add.at(counts, cells, 1)
    local = cv2.GaussianBlur(totals, (0, 0), 1.2) / (cv2.GaussianBlur(counts, (0, 0), 1.2) + 1e-3)
    local = np.clip(local / max(float(np.percentile(local[cells], 97)), 1e-9), 0, 1)
    enlarged = cv2.resize(local, None, fx=cell_px, fy=cell_px)
    return enlarged[: writing.ink.shape[0], : writing.ink.shape[1]] * writing.ink
