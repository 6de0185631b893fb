"""A session's writes to its open case, and the work that a case is started or opened with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from inkprism.app.casework.case import Case
from inkprism.app.engine.exhibits import add_note, keep_capture, keep_document, keep_regions, open_exhibits
from inkprism.app.engine.filed import choose_figures, filed_results
from inkprism.app.engine.filing import keep_result
from inkprism.app.engine.pages import Page, identify_page
from inkprism.app.engine.result import Result
from inkprism.app.engine.writes import WriteQueue
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress
from inkprism.core.regions import Region


@dataclass(frozen=True)
class Work:
    """What a session has done outside a case, at one moment."""

    regions: Mapping[Cube, Sequence[Region]]
    captures: Mapping[Cube, Mapping[str, Any]]
    results: Sequence[Result[Any]]

    def file_in(self, case: Case, progress: Progress) -> None:
        """Put all of it in a case."""
        for done, (cube, regions) in enumerate(self.regions.items()):
            progress.report(0.3 * done / len(self.regions), f"Copying in {cube.name}")
            keep_document(case, cube, identify_page(cube).hashes)
            if cube in self.captures:
                keep_capture(case, cube, self.captures[cube])
            if regions:
                keep_regions(case, cube, regions, identify_page(cube).hashes)
        for done, result in enumerate(self.results):
            step = progress.part(0.3, 1).part(done / len(self.results), (done + 1) / len(self.results))
            keep_result(case, result, step)


@dataclass(frozen=True)
class OpenedCase:
    """A case with its exhibits opened.

    Parameters
    ----------
    regions, cited
        Each document's regions as they stand, and those that its results name.
    region_names
        Every name that a region has had in the case.
    """

    case: Case
    regions: Mapping[Cube, Sequence[Region]]
    cited: Mapping[Cube, Sequence[Region]]
    region_names: frozenset[str]

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Open a case, without writing to it."""
        case = Case.open(folder)
        regions, results = open_exhibits(case, with_derived=True), filed_results(case)
        listed = {case.folder / name: sha for entry in case.entries() for name, sha in entry["files"].items()}
        cited = {}
        for cube in regions:
            hashes = identify_page(cube, [listed.get(file, "") for file in cube.files]).hashes
            cited[cube] = [region for filed in results for region in filed.regions_on(cube, hashes)]
        names = {one["name"] for entry in case.entries("regions") for one in entry["details"]["regions"]}
        return cls(case, regions, cited, frozenset(names))


class CaseWork:
    """Queues each change to one case. Every write names that case, so none can reach another.

    Attributes
    ----------
    note
        Text that is typed, but not yet added as a note.
    regions
        Those of each page that the case holds, whether it is open or not.
    """

    def __init__(self, case: Case, writes: WriteQueue) -> None:
        self.case, self._writes = case, writes
        self.note = ""
        self.regions: dict[Page, Sequence[Region]] = {}
        self._details = case.details()
        self._typed: dict[str, str] = {}

    @property
    def details(self) -> dict[str, Any]:
        """The case's details, with whatever has been typed over them."""
        return self._details | self._typed

    def catch_up(self) -> bool:
        """Take in details and ticks that another program has changed. Return whether there were any."""
        if not self._writes.has_saved_all or (details := self.case.details()) == self._details:
            return False
        self._details = details
        return True

    def type_detail(self, key: str, text: str) -> None:
        """Hold a detail as it is being typed, until `save_details`."""
        self._typed[key] = text

    def save_details(self) -> None:
        changed = {key: text for key, text in self._typed.items() if text != self._details.get(key, "")}
        self._details, self._typed = self._details | changed, {}
        for key, text in changed.items():
            self._writes.save(
                ("detail", key), f"the {key}", partial(self.case.record, "details", {key: text})
            )

    def add_note(self, about: Cube | None, *, is_transcription: bool) -> None:
        """Add `note` to the case, about an exhibit or about none."""
        text = self.note
        if not text.strip():
            raise InputError("The note is empty.")

        def write() -> None:
            name = (
                keep_document(self.case, about, identify_page(about).hashes) if about and about.files else ""
            )
            exhibit = name.split("/")[1] if name.startswith("exhibits/") else None
            add_note(self.case, text, exhibit, is_transcription=is_transcription)

        self.note = ""
        self._writes.retry()  # a correction must not overtake the note that it corrects
        self._writes.save(object(), f"the note “{text}”", write)

    def choose_figures(self, order: Mapping[str, bool]) -> None:
        """Put the results in the report's order, by label, each with whether it is shown in full."""
        shown = [label for label, is_shown in order.items() if is_shown]
        self._details = self._details | {"figures": shown, "offered": list(order)}
        write = partial(choose_figures, self.case, shown, list(order))
        self._writes.save("figures", "the choice of figures", write, settles=True)

    def save_regions(self, cube: Cube, regions: Sequence[Region]) -> None:
        page = identify_page(cube)
        self.regions[page] = regions
        write = partial(keep_regions, self.case, cube, regions, page.hashes)
        self._writes.save(("regions", page), f"the regions of {cube.name}", write)

    def save_capture(self, cube: Cube, record: Mapping[str, Any]) -> None:
        def write() -> None:
            keep_capture(self.case, cube, record, identify_page(cube).hashes)

        self._writes.save(("capture", cube), f"the capture {cube.name}", write)

    def save_result(self, result: Result[Any], *, settles: bool = False) -> None:
        what = f"a result on {result.request.documents[0].name}"
        self._writes.save(
            result.provenance.id, what, partial(keep_result, self.case, result), settles=settles
        )

    def save_changes(self, before: Work, now: Work) -> None:
        """Save what was done since the case took in `before`."""
        for cube, record in now.captures.items():
            if cube not in before.captures:
                self.save_capture(cube, record)
        filed = {identify_page(cube): regions for cube, regions in before.regions.items() if regions}
        for cube, regions in now.regions.items():
            page = identify_page(cube)
            copies = self.regions.get(page, ())  # two copies of one file become one exhibit
            self.regions[page] = tuple(dict.fromkeys((*copies, *regions)))
        for page, cube in {identify_page(cube): cube for cube in now.regions}.items():
            if self.regions[page] != filed.get(page, ()):
                self.save_regions(cube, self.regions[page])
        for result in now.results:
            if not any(result is earlier for earlier in before.results):
                self.save_result(result)
