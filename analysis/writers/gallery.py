"""Known writing, and all that is learnt from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from inkprism.analysis.writers.codebook import Codebook, unit
from inkprism.analysis.writers.descriptors import Descriptors, describe_outline, describe_path
from inkprism.analysis.writers.matcher import Matcher, likeness
from inkprism.analysis.writers.samples import ENOUGH_TEXT, HALVES, OUTLINE, WHOLE, Encoder, Sample
from inkprism.analysis.writers.trace import Trace, same_layout
from inkprism.analysis.writers.trials import Trials, run_trials
from inkprism.core.arrays import Array, Floats
from inkprism.core.cores import on_all_cores
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

MOST_SAMPLES = 20_000
FEWEST_WRITERS = 3
_COPY_LIKENESS = 1.5  # more alike than a hand is to itself
_SUSPECT_SIMILARITY = 0.5
_CODEBOOK_TEXT = 10_000
_RELEARN_GROWTH = 1.5


@dataclass(frozen=True, eq=False)
class Model:
    """What is learnt. The codebooks were learnt when the gallery held `learnt_at` samples."""

    encoder: Encoder
    learnt_at: int
    vectors: Array = field(repr=False)
    paths: Matcher
    outlines: Matcher
    trials: Trials


@dataclass(frozen=True, eq=False)
class Gallery:
    """Samples by writer. Every change returns a new gallery, and only an empty one has no `model`."""

    samples: tuple[Sample, ...] = ()
    model: Model | None = None

    @cached_property
    def writers(self) -> list[str]:
        """In the order of the matchers' profiles."""
        return sorted({sample.writer for sample in self.samples})

    @cached_property
    def writer_numbers(self) -> Array:
        """The place in `writers` of each sample's writer."""
        places = {writer: place for place, writer in enumerate(self.writers)}
        return np.array([places[sample.writer] for sample in self.samples])

    def adding(self, new: Sequence[Sample], progress: Progress = SILENT) -> tuple["Gallery", dict[str, str]]:
        """Return the gallery with more samples, and the label of the twin of each that was left out."""
        samples, twins = list(self.samples), {}
        by_ink, labels = {sample.png: sample for sample in samples}, {sample.label for sample in samples}
        for sample in new:
            if sample.png in by_ink:
                twins[sample.label] = by_ink[sample.png].label
                continue
            while sample.label in labels:
                sample = replace(sample, name=f"{sample.name}+")
            samples.append(by_ink.setdefault(sample.png, sample))
            labels.add(sample.label)
        if len(samples) > MOST_SAMPLES:
            raise InputError(f"A gallery holds at most {MOST_SAMPLES:,} samples.")
        if len(samples) == len(self.samples):
            return self, twins
        if self.model and len(samples) < _RELEARN_GROWTH * self.model.learnt_at:
            encoder, learnt_at, done = self.model.encoder, self.model.learnt_at, list(self.model.vectors)
        else:
            encoder, learnt_at, done = _learn_encoder(samples, progress.part(0, 0.1)), len(samples), []
        waiting, step = samples[len(done) :], progress.part(0.1, 0.8)
        vectors = np.array(
            done + on_all_cores(lambda s: encoder.encode(s.handwriting()), waiting, step, "Encoding")
        )
        copies = _twins(samples, vectors, len(self.samples))
        twins |= {samples[copy].label: samples[original].label for copy, original in copies.items()}
        kept = [index for index in range(len(samples)) if index not in copies]
        samples = [samples[index] for index in kept]
        return Gallery.of(samples, encoder, learnt_at, vectors[kept], progress.part(0.8, 1)), twins

    def without(self, label: str, progress: Progress = SILENT) -> "Gallery":
        """Remove a writer, or the sample ``WRITER/NAME``."""
        gone = self._named(label)
        return self._changed({i: s for i, s in enumerate(self.samples) if i not in gone}, progress)

    def renamed(self, label: str, name: str, progress: Progress = SILENT) -> "Gallery":
        """Rename a writer, which may merge two; or rename a sample, or move it as ``WRITER/NAME``."""
        samples = dict(enumerate(self.samples))
        for index in self._named(label):
            old = samples[index]
            if label == old.writer:
                writer, own_name = name, old.name
            else:
                writer, own_name = name.split("/", 1) if "/" in name else (old.writer, name)
            samples[index] = replace(old, writer=checked_name(writer), name=checked_name(own_name))
        if len({sample.label for sample in samples.values()}) < len(samples):
            raise InputError(f"“{name}” would hold two samples of one name. Rename one of them first.")
        return self._changed(samples, progress)

    @classmethod
    def of(
        cls, samples: Sequence[Sample], encoder: Encoder, learnt_at: int, vectors: Array, progress: Progress
    ) -> "Gallery":
        """Learn the matchers and run the trials, given the samples' vectors."""
        gallery = cls(tuple(samples))
        if not samples:
            return gallery
        writers, lengths = gallery.writer_numbers, np.array([sample.length for sample in samples])
        progress.report(0, "Learning the gallery")
        paths, outlines = (Matcher.learn(vectors[:, row], writers) for row in (WHOLE, OUTLINE))
        trials = run_trials(vectors, writers, lengths, progress)
        return replace(gallery, model=Model(encoder, learnt_at, vectors, paths, outlines, trials))

    def _named(self, label: str) -> set[int]:
        found = {index for index, sample in enumerate(self.samples) if label in (sample.writer, sample.label)}
        if not found:
            raise InputError(f"The gallery has no writer or sample called “{label}”.")
        return found

    def _changed(self, samples: Mapping[int, Sample], progress: Progress) -> "Gallery":
        assert self.model
        model = self.model
        return Gallery.of(
            [*samples.values()], model.encoder, model.learnt_at, model.vectors[[*samples]], progress
        )


def checked_name(name: str) -> str:
    """Return a writer's or a sample's name, trimmed."""
    if not name.strip() or "/" in name:
        raise InputError(f"“{name}” cannot be a name: it must have some text, and no slash.")
    return name.strip()


def is_copy(vectors: Array, known: Array, traces: Iterable[Trace]) -> bool:
    """Return whether two encoded samples share their ink, being rescans or one cut from the other."""
    if likeness(vectors[HALVES], known[None, HALVES])[0] > _COPY_LIKENESS:
        return True
    return similarities(vectors[None, WHOLE], known[None, WHOLE])[0, 0] > _SUSPECT_SIMILARITY and same_layout(
        *traces
    )


def _twins(samples: Sequence[Sample], vectors: Array, first_new: int) -> dict[int, int]:
    """Return the earlier sample that each new one copies, if any."""
    twins: dict[int, int] = {}
    for start in range(max(first_new, 1), len(samples), 500):
        similar = similarities(vectors[start : start + 500, WHOLE], vectors[: start + 500, WHOLE])
        for index, row in enumerate(similar, start):
            nearest = int(row[:index].argmax())
            traces = (samples[place].handwriting().trace for place in (index, nearest))
            if samples[index].length >= ENOUGH_TEXT and is_copy(vectors[index], vectors[nearest], traces):
                twins[index] = twins.get(nearest, nearest)
    return twins


def similarities(vectors: Array, known: Array) -> Floats:
    """Return the plain cosines of (sample, value) vectors with known ones."""
    ours = unit(vectors.astype(np.float32))
    return np.hstack(
        [ours @ unit(known[at : at + 500].astype(np.float32)).T for at in range(0, len(known), 500)]
    )


def _learn_encoder(samples: Sequence[Sample], progress: Progress) -> Encoder:
    usual_size_px = float(np.median([sample.size_px for sample in samples]))
    order = np.random.default_rng(0).permutation(len(samples))
    enough = max(200, _CODEBOOK_TEXT / len(samples))
    text = np.cumsum([min(samples[index].length, enough) for index in order])
    chosen = [samples[index] for index in order[: np.searchsorted(text, _CODEBOOK_TEXT) + 1]]

    def describe(sample: Sample) -> tuple[Descriptors, Descriptors]:
        writing = sample.handwriting().opening(enough)
        return describe_path(writing.trace), describe_outline(writing.ink, usual_size_px)

    paths, outlines = zip(*on_all_cores(describe, chosen, progress, "Learning from"), strict=True)
    return Encoder(Codebook.learn(paths, progress), Codebook.learn(outlines, progress), usual_size_px)
