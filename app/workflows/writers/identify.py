"""Asking who, if anyone in a gallery, wrote something."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

import cv2
import numpy as np

from inkprism.analysis.writers import ashok, characters
from inkprism.analysis.writers.identify import Outcome
from inkprism.analysis.writers.samples import Handwriting
from inkprism.analysis.writers.search import METHODS, search
from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.app.engine.arguments import DocumentLike, PathLikeText, RegionLike
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.request import Option
from inkprism.app.engine.result import Result
from inkprism.app.engine.stored import Stored
from inkprism.app.figures.overlays import LegendEntry, Overlay
from inkprism.app.figures.views import Plate
from inkprism.app.workflows.writers.galleries import open_gallery
from inkprism.app.workflows.writers.passage import InkLabels
from inkprism.app.workflows.writers.result import (
    INK_IN_A_REGION,
    WRITER_THRESHOLDS,
    WriterRequest,
    WriterResult,
    rates_of,
    released_overlay,
    support_overlay,
)
from inkprism.app.workflows.writers.wording import WRITER_LIMITS, ratio_sentence, too_little_sentence
from inkprism.core.arrays import Array, Bytes, Mask
from inkprism.core.colour import ink_colour
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

_METHODS = {name: name for name in METHODS} | {"default": "Stroke directions (default)"}
_RANKS_PRINTED = 5


@dataclass(frozen=True, kw_only=True)
class IdentifyRequest(WriterRequest):
    """A search of a gallery."""

    document: Annotated[Cube, Option("the questioned writing", metavar="IMAGE", each=True)]
    method: Annotated[str, Option("all but the default only rank", choices=_METHODS, expert=True)] = "default"
    characters: Annotated[
        tuple[Region, ...],
        Option(
            "one character, for rbf and bpn", "Each region is one character", flag="character", expert=True
        ),
    ] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.characters and self.method not in ashok.NETWORKS:
            raise InputError("Only the methods rbf and bpn take boxed characters.")


@dataclass(frozen=True)
class Ranked:
    """A writer's place in a ranking. The names are None, and `png` is empty, where they are withheld.

    Parameters
    ----------
    passes
        Whether the score passes the gallery's threshold.
    sample, png
        The name and the ink of the writer's sample that is most like the questioned writing.
    """

    writer: str | None
    score: float
    log10_lr: float | None
    passes: bool
    sample: str | None = None
    png: bytes = field(default=b"", repr=False)

    @property
    def caption(self) -> str:
        ratio = "" if self.log10_lr is None else f", log₁₀ LR {self.log10_lr:+.1f}"
        return f"{self.writer or 'Name not kept'}: score {self.score:.2f}{ratio}"

    def picture(self) -> Bytes | None:
        """Return the sample, black on white."""
        if not self.png:
            return None
        is_paper = cv2.imdecode(np.frombuffer(self.png, np.uint8), cv2.IMREAD_GRAYSCALE) > 0
        return np.pad(is_paper, 12, constant_values=True) * np.uint8(255)


@dataclass(frozen=True, eq=False, kw_only=True)
class IdentifyResult(WriterResult[IdentifyRequest]):
    """A gallery's writers, ranked. As it is stored, it names only those whom its finding names.

    Attributes
    ----------
    candidates
        The most similar first.
    writers
        How many were searched.
    is_enrolled, enrolled_as
        Whether this very writing is in the gallery, and as which ``WRITER/SAMPLE``.
    """

    verdict: Outcome
    candidates: tuple[Ranked, ...]
    writers: int
    is_enrolled: bool = False
    enrolled_as: str | None = None

    @property
    def outcome(self) -> str:
        return self.verdict.value

    @property
    def named(self) -> tuple[Ranked, ...]:
        """Those whom the finding names."""
        if self.verdict is Outcome.CANDIDATE:
            return tuple(one for one in self.candidates if one.passes)
        return self.candidates[:1] if self.verdict is Outcome.RANKED else ()

    def observation(self) -> str:
        if self.verdict is Outcome.RANKED:
            return f"“{self.candidates[0].writer}” ranks first. Someone does, even if nobody fits."
        if self.verdict is Outcome.TOO_LITTLE_TEXT:
            sentences = [too_little_sentence(self.share_of_text_needed)]
            sentences += ["The ranking is only a lead."] if self.candidates else []
        elif self.verdict is Outcome.NONE:
            sentences = [
                f"None of the {self.writers} enrolled writers is similar enough to be a candidate.",
                "That does not exclude them.",
            ]
        else:
            first, *rivals = self.named
            sentences = [f"“{first.writer}” is a candidate among {self.writers} enrolled writers."]
            sentences += [f"“{rival.writer}” also passes the threshold." for rival in rivals]
            sentences.append(ratio_sentence(first.log10_lr))
        if self.is_enrolled:
            where = f"as “{self.enrolled_as}”" if self._names_its_sample else "in the gallery"
            sentences.append(f"This very writing is enrolled {where}, so the score is no evidence.")
        return " ".join(sentences)

    @property
    def remarks(self) -> list[str]:
        return [f"{rank}. {one.caption}" for rank, one in enumerate(self.candidates[:_RANKS_PRINTED], 1)]

    def keys(self) -> dict[str, Any]:
        shown = ("writer", "score", "log10_lr", "sample")
        candidates = [{key: getattr(one, key) for key in shown} for one in self.candidates]
        return {"candidates": candidates, "enrolled_as": self.enrolled_as, **super().keys()}

    def measurements(self) -> dict[str, Any]:
        scores = [{"score": one.score, "log10 LR": one.log10_lr} for one in self.candidates]
        return {
            "writer": scores,
            "the amount of text": self.share_of_text_needed,
            "being enrolled": self.is_enrolled,
        }

    def plates(self, progress: Progress) -> list[Plate]:
        pictures = ((one.caption, one.picture()) for one in self.named[:2])
        return [*super().plates(progress), *(Plate(text, ink) for text, ink in pictures if ink is not None)]

    def without_others(self) -> Self:
        named = self.named
        kept = (
            one if one in named else replace(one, writer=None, sample=None, png=b"")
            for one in self.candidates
        )
        if self.enrolled_as and not self._names_its_sample:  # release 0.1.0 named it in the finding
            return replace(self, candidates=tuple(kept), enrolled_as=None, filed_finding="")
        return replace(self, candidates=tuple(kept))

    @property
    def _names_its_sample(self) -> bool:
        return (self.enrolled_as or "").partition("/")[0] in [one.writer for one in self.named]


def _examine(
    request: IdentifyRequest, progress: Progress, from_pictures: Mapping[str, Array] | None = None
) -> IdentifyResult:
    with ThreadPoolExecutor(1) as second_core:
        opening = second_core.submit(open_gallery, request.gallery)
        ink = request.passage.mask(progress.part(0, 0.3))
        writing, page_shape = Handwriting.on(ink), request.document.page_shape
        gallery = opening.result()
    pieces = _characters(ink, writing, request.characters) if request.method in ashok.NETWORKS else []
    masks = [piece for _, piece in pieces]
    found = search(
        gallery, writing, request.method, masks, measurements=from_pictures, progress=progress.part(0.3, 1)
    )
    return IdentifyResult(
        request,
        verdict=found.outcome,
        candidates=tuple(
            Ranked(one.writer, one.score, one.log10_lr, one.passes, one.sample.name, one.sample.png)
            for one in found.candidates
        ),
        writers=len({sample.writer for sample in gallery.samples if not sample.is_reference}),
        is_enrolled=found.twin is not None,
        enrolled_as=found.twin.label if found.twin else None,
        share_of_text_needed=found.length / THRESHOLDS.least_text_length,
        overlay=_features(pieces, page_shape) if pieces else support_overlay(writing, found, page_shape),
        gallery_rates=rates_of(gallery) if request.method == "default" else {},
        from_pictures=dict(found.measurements),
        gallery=gallery,
    )


def _characters(
    ink: Mask, writing: Handwriting, boxes: Sequence[Region]
) -> list[tuple[tuple[int, int], Mask]]:
    if not boxes:
        top, left = writing.corner
        return [((left + x, top + y), piece) for (x, y), piece in characters.character_boxes(writing.ink)]
    pieces = []
    for box in boxes:
        rows, columns = box.window(ink.shape)
        pieces.append(((columns.start, rows.start), (ink & box.mask(ink.shape))[rows, columns]))
        if not pieces[-1][1].any():
            raise InputError(f"“{box.name}” holds no character.")
    return pieces


def _features(pieces: Sequence[tuple[tuple[int, int], Mask]], page_shape: tuple[int, int]) -> Overlay:
    labels = np.zeros(page_shape, np.uint8)
    for corner, piece in pieces:
        characters.draw_features(
            labels, characters.measure_character(piece), corner, max(2, len(piece) // 14)
        )
    names = {characters.END: "End point", characters.JUNCTION: "Junction", characters.LOOP: "Loop"}
    return Overlay.of_labels(
        labels, {label: LegendEntry(name, ink_colour(label)) for label, name in names.items()}
    )


def _read_released(stored: Stored) -> IdentifyResult:
    """Release 0.1.0 kept the whole gallery in its case, and said only in words who passed the threshold."""
    record, given, path = stored.record, stored.settings, stored.references["gallery"]
    samples = {sample.label: sample for sample in open_gallery(path).samples} if path.is_absolute() else {}
    candidates = []
    for one in record["candidates"]:
        sample, mentions = (
            samples.get(f"{one['writer']}/{one['sample']}"),
            f"“{one['writer']}”" in record["finding"],
        )
        passes = mentions and record["outcome"] == Outcome.CANDIDATE
        candidates.append(
            Ranked(
                one["writer"],
                one["score"],
                one["log10_lr"],
                passes,
                one["sample"],
                sample.png if sample else b"",
            )
        )
    request = IdentifyRequest(
        gallery=path,
        document=stored.documents[0],
        region=next(iter(stored.regions), None),
        ink=given["ink"],
        method=given["method"],
        characters=tuple(map(Region.from_record, given["characters"])),
    )
    return IdentifyResult(
        request,
        verdict=Outcome(record["outcome"]),
        candidates=tuple(candidates),
        writers=len({sample.writer for sample in samples.values() if not sample.is_reference}),
        is_enrolled=record["enrolled_as"] is not None,
        enrolled_as=record["enrolled_as"],
        share_of_text_needed=record["share_of_text_needed"],
        overlay=released_overlay(stored),
        gallery_rates=record["gallery_rates"],
    )


IDENTIFY = Examination(
    name="writers identify",
    title="Search among known writers",
    request_type=IdentifyRequest,
    result_type=IdentifyResult,
    examine=_examine,
    repeat=lambda filed, progress: _examine(filed.request, progress, filed.from_pictures),
    limits=WRITER_LIMITS,
    measured_with={"method": "default"},
    thresholds=WRITER_THRESHOLDS,
    changes=[INK_IN_A_REGION],
    upgrades={0: _read_released},
)


def identify_writer(
    gallery: PathLikeText,
    document: DocumentLike,
    region: RegionLike | None = None,
    *,
    ink: int | None = None,
    labels: Result[Any] | None = None,
    method: str = "default",
    characters: Sequence[RegionLike] = (),
    progress: Progress = SILENT,
) -> IdentifyResult:
    """Rank a gallery's writers for some questioned writing, and say whether the first can be named.

    Parameters
    ----------
    gallery
        The known writing, from `enrol_writers`.
    document
        The questioned writing, as a cube or a file.
    region
        Take only the writing here.
    ink, labels
        Take only this material, as a result of `examine_inks` labels it; by default, that of the whole page.
    method
        "default"; or one of the papers', which only rank: "sift-chi2" and the like, "rbf" or "bpn".
    characters
        For "rbf" and "bpn", a region around each character; otherwise they are cut automatically.
    progress
        Reports, and cancels.

    Returns
    -------
    IdentifyResult
        With `outcome`, `finding` and `candidates`.

    See Also
    --------
    inkprism.analysis.writers.identify.identify : The default method, with its equations and sources.
    inkprism.analysis.writers.papers : The methods of Sreeraj and Idicula, and of Ashok and Rajan.
    """
    given = {
        "region": region,
        "ink": ink,
        "labels": labels and InkLabels.of(labels),
        "characters": characters,
    }
    return IDENTIFY(progress, gallery=gallery, document=document, method=method, **given)
