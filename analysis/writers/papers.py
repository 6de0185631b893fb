"""Ranking a gallery's writers by either paper's method."""

from collections.abc import Callable, Sequence

import numpy as np

from inkprism.analysis.writers import ashok, sreeraj
from inkprism.analysis.writers.characters import cut_characters, measure_character
from inkprism.analysis.writers.gallery import FEWEST_WRITERS, Gallery
from inkprism.analysis.writers.identify import Candidate, Identification, Outcome
from inkprism.analysis.writers.samples import Handwriting
from inkprism.analysis.writers.trials import SHORTLIST
from inkprism.core.arrays import Floats, Mask
from inkprism.core.cores import on_all_cores
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

METHODS = (*(f"sift-{name}" for name in sreeraj.CLASSIFIERS), *ashok.NETWORKS)
MOST_SAMPLES = 2000
_MOST_CHARACTERS = 20_000

Ranker = Callable[[Handwriting, Sequence[Mask]], Identification]
"""Takes the questioned writing, and any characters that the examiner boxed in it."""


def learn_ranker(gallery: Gallery, method: str, progress: Progress = SILENT) -> Ranker:
    """Train one of `METHODS` on a gallery's samples."""
    if len(gallery.writers) < FEWEST_WRITERS or len(gallery.samples) > MOST_SAMPLES:
        raise InputError(
            f"{method} needs {FEWEST_WRITERS} writers or more, in at most {MOST_SAMPLES} samples."
        )
    inks, writers = [sample.handwriting().ink for sample in gallery.samples], gallery.writer_numbers
    if method in ashok.NETWORKS:
        most = _MOST_CHARACTERS // len(inks)
        known = on_all_cores(lambda ink: _features(cut_characters(ink)[:most]), inks, progress, "Measuring")
        network = ashok.NETWORKS[method](np.vstack(known), np.repeat(writers, [len(one) for one in known]))
    else:
        model = sreeraj.SiftModel.learn(inks, writers, progress)

    def rank(writing: Handwriting, boxed: Sequence[Mask] = ()) -> Identification:
        if writing.is_blank:
            return Identification(Outcome.TOO_LITTLE_TEXT, (), 0.0)
        if method in ashok.NETWORKS:
            scores = network(_features(boxed or cut_characters(writing.ink))).mean(axis=0)
        else:
            scores = model.scores(writing.ink, method.removeprefix("sift-"))
        samples = ((gallery.samples[int(np.argmax(writers == w))], scores[w]) for w in np.argsort(-scores))
        ranked = [
            Candidate(one.writer, float(value), None, one) for one, value in samples if not one.is_reference
        ]
        return Identification(Outcome.RANKED, tuple(ranked[:SHORTLIST]), writing.trace.length)

    return rank


def _features(characters: Sequence[Mask]) -> Floats:
    return np.array([measure_character(character).features for character in characters])
