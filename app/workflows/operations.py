"""Every examination that a case can hold: how to write its result, and how to compute it again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from inkprism.analysis.inks import InkParameters
from inkprism.app.casework import methods
from inkprism.app.workflows import bookmarks, codes, comparison, inks, maps, mask, pages, separation, writers
from inkprism.app.workflows.galleries import Passage
from inkprism.app.workflows.provenance import Result
from inkprism.core.cube import Cube
from inkprism.core.progress import Progress
from inkprism.core.regions import Region


@dataclass(frozen=True)
class Recorded:
    """A result's provenance, with its inputs opened and its other `files` found."""

    cubes: Sequence[Cube]
    regions: Sequence[Region]
    parameters: Mapping[str, Any]
    files: Mapping[str, Path]
    progress: Progress

    @property
    def region(self) -> Region | None:
        return self.regions[0] if self.regions else None


class Operation(NamedTuple):
    """`export` takes a result, a folder and ``progress``."""

    method: methods.Method
    export: Callable[..., object]
    repeat: Callable[[Recorded], Result]


def _inks(was: Recorded) -> inks.InkExamination:
    given = was.parameters
    marks = [Region.from_record(mark) for mark in given.get("marks", ())]
    settings = None if marks else InkParameters(given["method"], given["inks"], given["seed"])
    found = inks.examine_inks(was.cubes[0], settings, was.region, marks=marks, progress=was.progress)
    return found.setting_aside(given["set_aside"])


def _entries(was: Recorded) -> comparison.EntryComparison:
    return comparison.compare_inks(
        (was.cubes[0], was.regions[0]), (was.cubes[1], was.regions[1]), was.progress
    )


def _map(was: Recorded) -> maps.MapResult:
    given, writing = was.parameters, was.regions[1] if was.regions[1:] else None
    bands = given["bands"] and tuple(given["bands"])
    request = maps.MapRequest(maps.MapKind(given["kind"]), was.region, bands, given["writing_only"], writing)
    return maps.compute_map(was.cubes[0], request, was.progress)


def _separation(was: Recorded) -> separation.SheetSeparation:
    given = was.parameters
    found = separation.separate_sides(was.cubes, given["method"], given["points"], was.region, was.progress)
    return found.with_strength(given["strength"])


def _writer(was: Recorded) -> writers.WriterExamination:
    given = was.parameters
    passage = Passage(was.cubes[0], was.region, given["ink"])
    boxes = [Region.from_record(box) for box in given["characters"]]
    return writers.examine_writer(was.files["gallery"], passage, given["method"], boxes, was.progress)


def _two_writers(was: Recorded) -> writers.WriterExamination:
    first, second = (
        Passage(cube, side["region"] and Region.from_record(side["region"]), side["ink"])
        for cube, side in zip(was.cubes, was.parameters["passages"], strict=True)
    )
    return writers.compare_writers(was.files["gallery"], first, second, was.progress)


def _code(was: Recorded) -> codes.CodeExamination:
    files = was.files["model"], was.files["template"]
    return codes.examine_code(*files, was.cubes[0], was.parameters["method"], was.region, was.progress)


def _view(was: Recorded) -> bookmarks.Bookmark:
    return bookmarks.bookmark(was.cubes[0], *bookmarks.view_of(dict(was.parameters)), was.progress)


def _mask(was: Recorded) -> mask.MaskResult:
    return mask.find_writing(was.cubes[0], was.progress)


def _pages(was: Recorded) -> pages.PageMatrix:
    return pages.compare_pages(was.cubes, was.progress)


OPERATIONS = {
    "inks": Operation(methods.INKS, inks.export_inks, _inks),
    "inks compare": Operation(methods.ENTRIES, comparison.export_comparison, _entries),
    "mask": Operation(methods.MASK, mask.export_mask_folder, _mask),
    "map": Operation(methods.MAP, maps.export_map, _map),
    "separate": Operation(methods.SHOW_THROUGH, separation.export_separation, _separation),
    "writers identify": Operation(methods.WRITER_SEARCH, writers.export_writer, _writer),
    "writers compare": Operation(methods.WRITER_PAIR, writers.export_writer, _two_writers),
    "codes check": Operation(methods.CODE, codes.export_code, _code),
    "pages": Operation(methods.PAGES, pages.export_pages, _pages),
    "view": Operation(methods.VIEW, bookmarks.export_bookmark, _view),
}
