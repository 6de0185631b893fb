"""Comparing two writings, with a gallery to tell how similar different writers usually are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated, Any, Self

from inkprism.analysis.writers.samples import Handwriting
from inkprism.analysis.writers.search import compare
from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.app.engine.arguments import DocumentLike, PathLikeText, RegionLike
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.request import Option
from inkprism.app.engine.result import CROP_MARGIN_PX, Result
from inkprism.app.engine.stored import Stored
from inkprism.app.figures.views import Plate, page_of
from inkprism.app.workflows.writers.galleries import open_gallery
from inkprism.app.workflows.writers.passage import InkLabels, Passage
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
from inkprism.core.arrays import Array
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

_SECOND = "The second document"


class Likeness(StrEnum):
    """What was observed."""

    SIMILAR = "similar"
    NOT_SIMILAR = "not_similar"
    TOO_LITTLE_TEXT = "too_little_text"


@dataclass(frozen=True, kw_only=True)
class PairRequest(WriterRequest):
    """Questioned writing, and one known writing."""

    known: Annotated[Cube, Option("the known writing", metavar="IMAGE")]
    second_region: Annotated[
        Region | None, Option("as --region, for the second document", nothing="Whole page", on="known")
    ] = None


@dataclass(frozen=True, eq=False, kw_only=True)
class PairResult(WriterResult[PairRequest]):
    """How alike two writings are.

    Attributes
    ----------
    score, log10_lr
        None where there was no writing to score, or no likelihood ratio can be calibrated.
    sample
        What the known writing is called.
    is_known_itself
        Whether the questioned and the known writing are one, such as two scans of a sheet.
    is_enrolled, enrolled_as
        Whether the questioned writing is in the gallery, and as which ``WRITER/SAMPLE``. That is not stored.
    """

    COLUMNS = ("score",)

    verdict: Likeness
    score: float | None
    log10_lr: float | None
    sample: str | None
    is_known_itself: bool
    is_enrolled: bool
    enrolled_as: str | None

    @property
    def outcome(self) -> str:
        return self.verdict.value

    def observation(self) -> str:
        if self.share_of_text_needed < 1:
            return too_little_sentence(self.share_of_text_needed)
        if self.verdict is Likeness.TOO_LITTLE_TEXT:
            return "There is too little text in the second document to compare the writers."
        likeness = "as similar as" if self.verdict is Likeness.SIMILAR else "less similar than"
        sentences = [f"The two writings are {likeness} a candidate's must be.", ratio_sentence(self.log10_lr)]
        if self.is_known_itself or self.is_enrolled:
            where = "the second document" if self.is_known_itself else "the gallery"
            sentences.append(f"This very writing is in {where}, so the score is no evidence.")
        return " ".join(sentences)

    @property
    def remarks(self) -> list[str]:
        return [] if self.score is None else [f"Score {self.score:.2f}."]

    def keys(self) -> dict[str, Any]:
        scored = {"score": self.score, "log10_lr": self.log10_lr}
        candidates = [] if self.score is None else [{"writer": _SECOND, **scored, "sample": self.sample}]
        return {**scored, "candidates": candidates, "enrolled_as": self.enrolled_as, **super().keys()}

    def measurements(self) -> dict[str, Any]:
        return {
            "score": self.score,
            "log10 LR": self.log10_lr,
            "the amount of text": self.share_of_text_needed,
        }

    def plates(self, progress: Progress) -> list[Plate]:
        cube, region = self.request.known, self.request.second_region
        crop = region.window(cube.page_shape, CROP_MARGIN_PX) if region else ...
        return [
            *super().plates(progress),
            Plate("Known writing", page_of(cube, progress)[crop], cube.pixel_size_mm),
        ]

    def without_others(self) -> Self:
        if not (self.is_enrolled and self.enrolled_as):
            return self
        return replace(self, enrolled_as=None, filed_finding="")  # release 0.1.0 named it in the finding


def _examine(
    request: PairRequest, progress: Progress, from_pictures: Mapping[str, Array] | None = None
) -> PairResult:
    gallery = open_gallery(request.gallery)
    known = Passage(request.known, request.second_region).sample(_SECOND, progress.part(0, 0.2))
    writing = Handwriting.on(request.passage.mask(progress.part(0.2, 0.4)))
    found = compare(gallery, writing, known, measurements=from_pictures, progress=progress.part(0.4, 1))
    pair, verdict = next(iter(found.candidates), None), Likeness.TOO_LITTLE_TEXT
    if min(found.length, known.length) >= THRESHOLDS.least_text_length:
        verdict = Likeness.SIMILAR if pair and pair.passes else Likeness.NOT_SIMILAR
    return PairResult(
        request,
        verdict=verdict,
        score=pair.score if pair else None,
        log10_lr=pair.log10_lr if pair else None,
        sample=known.name,
        **_duplicate(found.twin.label if found.twin else None),
        share_of_text_needed=found.length / THRESHOLDS.least_text_length,
        overlay=support_overlay(writing, found, request.document.page_shape),
        gallery_rates=rates_of(gallery),
        from_pictures=dict(found.measurements),
        gallery=gallery,
    )


def _duplicate(label: str | None) -> dict[str, Any]:
    """Return the result's fields for the sample, if any, that the questioned writing duplicates."""
    is_known_itself = bool(label and label.startswith(f"{_SECOND}/"))
    is_enrolled = bool(label) and not is_known_itself
    return {"is_known_itself": is_known_itself, "is_enrolled": is_enrolled, "enrolled_as": label}


def _read_released(stored: Stored) -> PairResult:
    record, passages = stored.record, stored.settings["passages"]
    regions = [passage["region"] and Region.from_record(passage["region"]) for passage in passages]
    request = PairRequest(
        gallery=stored.references["gallery"],
        document=stored.documents[0],
        region=regions[0],
        ink=passages[0]["ink"],
        known=stored.documents[1],
        second_region=regions[1],
    )
    (pair,) = record["candidates"] or [{"score": None, "log10_lr": None}]
    return PairResult(
        request,
        verdict=Likeness(record["outcome"]),
        score=pair["score"],
        log10_lr=pair["log10_lr"],
        sample=pair.get("sample"),
        **_duplicate(record["enrolled_as"]),
        share_of_text_needed=record["share_of_text_needed"],
        overlay=released_overlay(stored),
        gallery_rates=record["gallery_rates"],
    )


PAIR = Examination(
    name="writers compare",
    title="Comparison of two writings",
    request_type=PairRequest,
    result_type=PairResult,
    examine=_examine,
    repeat=lambda filed, progress: _examine(filed.request, progress, filed.from_pictures),
    limits=WRITER_LIMITS,
    thresholds=WRITER_THRESHOLDS,
    changes=[INK_IN_A_REGION],
    upgrades={0: _read_released},
)


def compare_writers(
    gallery: PathLikeText,
    document: DocumentLike,
    known: DocumentLike,
    *,
    region: RegionLike | None = None,
    second_region: RegionLike | None = None,
    ink: int | None = None,
    labels: Result[Any] | None = None,
    progress: Progress = SILENT,
) -> PairResult:
    """Say whether two writings are as similar as a gallery's candidate must be.

    Parameters
    ----------
    gallery
        It tells how similar different writers usually are.
    document, known
        The questioned and the known writing, as cubes or files.
    region, second_region
        Take only the writing here, on the first and on the second.
    ink, labels
        Take only this material of the first, as for `identify_writer`.
    progress
        Reports, and cancels.

    Returns
    -------
    PairResult
        With `outcome`, `finding`, `score` and `log10_lr`.

    See Also
    --------
    inkprism.analysis.writers.search.compare : The method.
    """
    given = {
        "region": region,
        "second_region": second_region,
        "ink": ink,
        "labels": labels and InkLabels.of(labels),
    }
    return PAIR(progress, gallery=gallery, document=document, known=known, **given)
