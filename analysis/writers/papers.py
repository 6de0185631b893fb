"""Ranking a gallery's writers by either paper's method."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from inkprism.analysis.writers import ashok, sreeraj
from inkprism.analysis.writers.characters import cut_characters, measure_character
from inkprism.analysis.writers.gallery import Gallery
from inkprism.analysis.writers.identify import SHORTLIST, Candidate, Identification, Outcome
from inkprism.analysis.writers.samples import Handwriting
from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cores import on_all_cores
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

METHODS = (*(f"sift-{name}" for name in sreeraj.CLASSIFIERS), *ashok.NETWORKS)
MOST_SAMPLES = 2000
_MOST_CHARACTERS = 20_000

Ranker = Callable[[Handwriting, Sequence[Mask]], Identification]
"""Takes the questioned writing, and any characters that the examiner boxed in it."""


def learn_ranker(
    gallery: Gallery,
    method: str,
    progress: Progress = SILENT,
    *,
    measurements: Mapping[str, Array] | None = None,
) -> Ranker:
    """Train one of the papers' methods on a gallery's samples.

    Parameters
    ----------
    gallery
        The known writing.
    method
        One of `METHODS`; see `sreeraj` and `ashok`.
    progress
        For reports and cancellation.
    measurements
        Those of an earlier result. They hold the trained model, so the pictures are not needed.

    Returns
    -------
    Ranker
        It ranks the writers, but cannot say that none of them fits.
    """
    measured, writers = gallery.measuring(measurements), gallery.writer_numbers
    if len(gallery.writers) < THRESHOLDS.fewest_writers or len(gallery.samples) > MOST_SAMPLES:
        raise InputError(
            f"{method} needs {THRESHOLDS.fewest_writers} writers or more, in at most {MOST_SAMPLES} samples."
        )

    def inks() -> list[Mask]:
        return [sample.handwriting().ink for sample in gallery.samples]

    def train_network() -> ashok.Network:
        most = _MOST_CHARACTERS // len(writers)
        known = on_all_cores(lambda ink: _features(cut_characters(ink)[:most]), inks(), progress, "Measuring")
        return ashok.NETWORKS[method].learn(np.vstack(known), np.repeat(writers, [len(one) for one in known]))

    if method in ashok.NETWORKS:
        network = measured.arrays_of(method, ashok.NETWORKS[method], train_network)
    else:
        model = measured.arrays_of(
            "sift", sreeraj.SiftModel, lambda: sreeraj.SiftModel.learn(inks(), writers, progress)
        )

    def rank(writing: Handwriting, boxed: Sequence[Mask] = ()) -> Identification:
        recorded = dict(measured.recorded)
        if writing.is_blank:
            return Identification(Outcome.TOO_LITTLE_TEXT, (), 0.0, measurements=recorded)
        if method in ashok.NETWORKS:
            scores = network(_features(boxed or cut_characters(writing.ink))).mean(axis=0)
        else:
            scores = model.scores(writing.ink, method.removeprefix("sift-"))
        if len(scores) != len(gallery.writers):
            raise InputError("The stored measurements are of another gallery.")
        samples = ((gallery.samples[int(np.argmax(writers == w))], scores[w]) for w in np.argsort(-scores))
        ranked = tuple(
            Candidate(one.writer, float(value), None, one) for one, value in samples if not one.is_reference
        )
        return Identification(Outcome.RANKED, ranked[:SHORTLIST], writing.trace.length, measurements=recorded)

    return rank


def _features(characters: Sequence[Mask]) -> Floats:
    return np.array([measure_character(character).features for character in characters])
