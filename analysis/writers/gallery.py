"""Known writing, and all that is learnt from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from inkprism.analysis.writers.codebook import Codebook
from inkprism.analysis.writers.duplicates import find_duplicates
from inkprism.analysis.writers.encoder import OUTLINE, WHOLE, Encoder
from inkprism.analysis.writers.matcher import Matcher
from inkprism.analysis.writers.measurements import Measurements
from inkprism.analysis.writers.samples import Sample
from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.analysis.writers.trials import Trials, run_trials
from inkprism.core.arrays import Array
from inkprism.core.cores import on_all_cores
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

MOST_SAMPLES = 20_000


@dataclass(frozen=True, eq=False)
class Model:
    """What is learnt from a gallery's samples.

    Parameters
    ----------
    learnt_at
        How many samples the gallery held when the encoder's codebooks were learnt.
    vectors
        Each sample's rows from `Encoder.encode`.
    paths, outlines
        The matchers of pen paths and of ink outlines.
    """

    encoder: Encoder
    learnt_at: int
    vectors: Array = field(repr=False)
    paths: Matcher
    outlines: Matcher
    trials: Trials


@dataclass(frozen=True, eq=False)
class Gallery:
    """Samples by writer. Every change returns a new gallery.

    Parameters
    ----------
    model
        What is learnt from the samples. Only an empty gallery has none.
    is_anonymous
        Whether it came from `anonymous`, and so serves only for replay.
    """

    samples: tuple[Sample, ...] = ()
    model: Model | None = None
    is_anonymous: bool = False

    @cached_property
    def writers(self) -> list[str]:
        """In the order of the matchers' profiles."""
        return sorted({sample.writer for sample in self.samples})

    @cached_property
    def writer_numbers(self) -> Array:
        """The place in `writers` of each sample's writer."""
        places = {writer: place for place, writer in enumerate(self.writers)}
        return np.array([places[sample.writer] for sample in self.samples])

    def anonymous(self) -> "Gallery":
        """Return the numbers that replay needs, without any name, source or picture.

        Placeholders keep the writers' order and grouping. The result can be saved, and can be asked again
        with an earlier result's `measurements`, but cannot be changed.
        """
        samples = tuple(
            Sample(
                writer=f"Writer {writer + 1:05}",
                name=f"Sample {index + 1:05}",
                png=b"",
                path_png=b"",
                size_px=0.0,
                length=sample.length,
                is_reference=sample.is_reference,
                simulated=sample.simulated,
            )
            for index, (sample, writer) in enumerate(zip(self.samples, self.writer_numbers, strict=True))
        )
        return Gallery(samples, self.model, is_anonymous=True)

    def measuring(self, earlier: Mapping[str, Array] | None) -> Measurements:
        """Return the recorder for one query, which replays the `earlier` measurements if there are any."""
        if self.is_anonymous and earlier is None:
            raise InputError(
                "This gallery is anonymous: it can only replay a result, with that result's measurements. "
                "Use the original gallery."
            )
        return Measurements(earlier)

    def adding(self, new: Sequence[Sample], progress: Progress = SILENT) -> tuple["Gallery", dict[str, str]]:
        """Enrol samples, leaving out any that duplicate an earlier one.

        Parameters
        ----------
        new
            The samples. One whose label is taken gets a "+" after its name.
        progress
            For reports and cancellation.

        Returns
        -------
        gallery : Gallery
            The larger gallery.
        duplicates : dict
            The label of each duplicate's original, by the duplicate's label.
        """
        self._check_changeable()
        samples, duplicates = list(self.samples), {}
        by_ink, labels = {sample.png: sample for sample in samples}, {sample.label for sample in samples}
        for sample in new:
            if sample.png in by_ink:
                duplicates[sample.label] = by_ink[sample.png].label
                continue
            while sample.label in labels:
                sample = replace(sample, name=f"{sample.name}+")
            samples.append(by_ink.setdefault(sample.png, sample))
            labels.add(sample.label)
        if len(samples) == len(self.samples):
            return self, duplicates
        measured = Measurements()
        encoder, learnt_at, vectors = encode_samples(samples, self.model, measured, progress.part(0, 0.8))
        originals = find_duplicates(samples, vectors, len(self.samples), measured)
        duplicates |= {samples[copy].label: samples[original].label for copy, original in originals.items()}
        kept = [index for index in range(len(samples)) if index not in originals]
        samples = [samples[index] for index in kept]
        return Gallery.of(samples, encoder, learnt_at, vectors[kept], progress.part(0.8, 1)), duplicates

    def without(self, label: str, progress: Progress = SILENT) -> "Gallery":
        """Remove a writer, or the sample ``WRITER/NAME``."""
        self._check_changeable()
        gone = self._named(label)
        return self._changed({i: s for i, s in enumerate(self.samples) if i not in gone}, progress)

    def renamed(self, label: str, name: str, progress: Progress = SILENT) -> "Gallery":
        """Rename a writer, which may merge two; or rename a sample, or move it as ``WRITER/NAME``."""
        self._check_changeable()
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

    def _check_changeable(self) -> None:
        if self.is_anonymous:
            raise InputError("This gallery is anonymous, so it cannot be changed. Use the original gallery.")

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


def encode_samples(
    samples: Sequence[Sample], model: Model | None, measured: Measurements, progress: Progress
) -> tuple[Encoder, int, Array]:
    """Encode a gallery's new samples, or all of them with new codebooks if it has grown enough.

    Parameters
    ----------
    samples
        The enrolled samples, then the new ones.
    model
        What was learnt from the enrolled ones.
    measured
        Records or replays the new codebooks, and the enrolled samples' new vectors.
    progress
        For reports and cancellation.

    Returns
    -------
    encoder, learnt_at, vectors
        As in `Model`, for all the samples.
    """
    if len(samples) > MOST_SAMPLES:
        raise InputError(f"A gallery holds at most {MOST_SAMPLES:,} samples.")

    def encode(some: Sequence[Sample], step: Progress) -> list[Array]:
        return on_all_cores(lambda sample: encoder.encode(sample.handwriting()), some, step, "Encoding")

    enrolled, begun = len(model.vectors) if model else 0, 0.0
    if model and len(samples) < THRESHOLDS.relearn_growth * model.learnt_at:
        encoder, learnt_at, vectors = model.encoder, model.learnt_at, model.vectors
    else:
        learnt = cache(lambda: Encoder.learn(samples, progress.part(0, 0.125)))
        encoder = Encoder(
            measured.arrays_of("path_codebook", Codebook, lambda: learnt().paths),
            measured.arrays_of("outline_codebook", Codebook, lambda: learnt().outlines),
            measured.number("usual_size_px", lambda: learnt().usual_size_px),
        )
        learnt_at, begun = len(samples), 0.125 + 0.875 * enrolled / len(samples)
        step = progress.part(0.125, begun)
        vectors = measured.array("vectors", lambda: np.array(encode(samples[:enrolled], step)))
    return encoder, learnt_at, np.array([*vectors, *encode(samples[enrolled:], progress.part(begun, 1))])
