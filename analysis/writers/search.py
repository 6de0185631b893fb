"""Searching a gallery by any method, and comparing two writings. Both can be replayed anonymously."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from inkprism.analysis.writers import papers
from inkprism.analysis.writers.duplicates import find_duplicates
from inkprism.analysis.writers.gallery import Gallery, encode_samples
from inkprism.analysis.writers.identify import Identification, identify
from inkprism.analysis.writers.measurements import Measurements
from inkprism.analysis.writers.samples import Handwriting, Sample
from inkprism.core.arrays import Array, Mask
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

METHODS = ("default", *papers.METHODS)


def search(
    gallery: Gallery,
    writing: Handwriting,
    method: str = "default",
    characters: Sequence[Mask] = (),
    *,
    measurements: Mapping[str, Array] | None = None,
    progress: Progress = SILENT,
) -> Identification:
    """Search a gallery for the writer of some handwriting.

    Parameters
    ----------
    gallery
        The known writing.
    writing
        The questioned writing.
    method
        One of `METHODS`: "default" is `identify`, and the rest are those of `papers`.
    characters
        For "rbf" and "bpn", a mask of each character; by default, the writing's connected components.
        The other methods ignore them.
    measurements
        Those of an earlier result, to replay it without the gallery's pictures. An anonymous gallery needs
        them, even if they are empty.
    progress
        For reports and cancellation.

    Returns
    -------
    Identification
        The writers, the most similar first.
    """
    if method not in METHODS:
        raise InputError(f"There is no method called “{method}”. Choose from: {', '.join(METHODS)}.")
    if method == "default":
        return identify(gallery, writing, measurements=measurements, progress=progress)
    if measurements is not None:
        return papers.learn_ranker(gallery, method, progress, measurements=measurements)(writing, characters)
    rankers, models = _trained(gallery)
    family = method.partition("-")[0]  # the SIFT classifiers share one self-organising map
    if method not in rankers:
        rankers[method] = papers.learn_ranker(gallery, method, progress, measurements=models.get(family))
    found = rankers[method](writing, characters)
    models[family] = dict(found.measurements)
    return found


def compare(
    gallery: Gallery,
    writing: Handwriting,
    known: Sample,
    *,
    measurements: Mapping[str, Array] | None = None,
    progress: Progress = SILENT,
) -> Identification:
    """Compare questioned writing with one known sample, by adding that to a copy of the gallery.

    Parameters
    ----------
    gallery
        It shows how similar different writers usually are.
    writing
        The questioned writing.
    known
        The sample to compare with. If it is enrolled already, the enrolled copy takes its name instead.
    measurements
        Those of an earlier result, to replay it without the gallery's pictures. An anonymous gallery needs
        them.
    progress
        For reports and cancellation.

    Returns
    -------
    Identification
        Its `candidates` hold only the known sample's writer, or nobody if the writing is blank. Read that
        candidate's `passes`: the `outcome` concerns whoever ranks first in the whole gallery.
    """
    measured = gallery.measuring(measurements)
    writer = _sorting_name(gallery, known.writer, measured)
    larger = _with_known(gallery, replace(known, writer=writer), measured, progress.part(0, 0.7))
    found = identify(larger, writing, also=writer, measurements=measurements, progress=progress.part(0.7, 1))

    def named(sample: Sample) -> Sample:
        return replace(sample, writer=known.writer) if sample.writer == writer else sample

    own = (one for one in found.candidates if one.writer == writer)
    return replace(
        found,
        candidates=tuple(replace(one, writer=known.writer, sample=named(one.sample)) for one in own),
        twin=named(found.twin) if found.twin else None,
        measurements=measured.recorded | found.measurements,
    )


@lru_cache(maxsize=1)
def _trained(gallery: Gallery) -> tuple[dict[str, papers.Ranker], dict[str, dict[str, Array]]]:
    """Return caches of the papers' rankers and of their models' arrays, for the gallery in use."""
    return {}, {}


def _sorting_name(gallery: Gallery, writer: str, measured: Measurements) -> str:
    """Return a name that sorts among the gallery's writers where `writer` sorts among their real names.

    The trials draw writers by their place in that order, so the threshold depends on it.
    """
    place = int(measured.number("known_writer_place", lambda: bisect_left(gallery.writers, writer)))
    is_enrolled = measured.number("known_writer_is_enrolled", lambda: writer in gallery.writers)
    if not gallery.is_anonymous:
        return writer
    if not 0 <= place <= len(gallery.writers) - is_enrolled:
        raise InputError("The stored measurements are of another gallery.")
    if is_enrolled:
        return gallery.writers[place]
    return f"{gallery.writers[place - 1] if place else ''}+"  # "+" sorts before any placeholder


def _with_known(gallery: Gallery, known: Sample, measured: Measurements, progress: Progress) -> Gallery:
    """Return the gallery with one more sample, or with an enrolled duplicate of it moved to its writer."""
    samples, model = list(gallery.samples), gallery.model
    identical = (index for index, sample in enumerate(samples) if sample.png == known.png)
    original = int(measured.number("identical_sample", lambda: next(identical, -1)))
    if model and original >= 0:
        encoder, learnt_at, vectors = model.encoder, model.learnt_at, model.vectors
    else:
        encoder, learnt_at, vectors = encode_samples(
            [*samples, known], model, measured, progress.part(0, 0.8)
        )
        original = find_duplicates([*samples, known], vectors, len(samples), measured).get(len(samples), -1)
    if original < 0:
        samples.append(known)
    else:
        samples[original] = replace(samples[original], writer=known.writer, name=known.name)
        # The duplicate may be in the reference collection, whose writers are never listed.
        samples = [replace(sample, is_reference=False) for sample in samples]
    return Gallery.of(samples, encoder, learnt_at, vectors[: len(samples)], progress.part(0.8, 1))
