"""Everything that one user has open: documents, their regions and results, the case and the rig.

A session knows nothing of Qt. Its methods are called on one thread, the owner's, unless they say otherwise.
It holds three promises:

- Every open document belongs to the open case, or to none. Entering or leaving a case closes them all.
- In a case, every change is queued for writing as it is made, and the queue keeps its order.
- Nothing that is unsaved is dropped unless the caller says ``discard=True``.
"""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from uuid import uuid4

from inkprism.app.casework.case import Case
from inkprism.app.engine.arguments import RequestT
from inkprism.app.engine.case_work import CaseWork, OpenedCase, Work
from inkprism.app.engine.catalogue import Catalogue
from inkprism.app.engine.document import Document
from inkprism.app.engine.examination import Examination, ResultT
from inkprism.app.engine.filed import filed_results, fitted_to_case, load_filed
from inkprism.app.engine.filing import export_from, keep_result, record_failure
from inkprism.app.engine.pages import identify_page
from inkprism.app.engine.result import Result
from inkprism.app.engine.rig import UNSAVED_CALIBRATION, RigState
from inkprism.app.engine.signal import Signal
from inkprism.app.engine.writes import WriteQueue
from inkprism.core.cube import Cube
from inkprism.core.errors import CancelledError, InkprismError, InputError
from inkprism.core.formats import ReadOptions, open_cube
from inkprism.core.progress import SILENT, Progress
from inkprism.core.words import counted

_POLL_S = 0.05
T = TypeVar("T")
Task = Callable[[Progress], T]
"""Slow work that holds all that it needs, so that any thread can run it."""


class UnsavedWorkError(InkprismError):
    """Going on would lose something. Ask the user, and call again with ``discard=True``."""

    def __init__(self, losses: Sequence[str]) -> None:
        super().__init__(f"This would discard {'; '.join(losses)}.")
        self.losses = losses


class Session:
    """The state behind one window.

    Parameters
    ----------
    post
        From any thread, has the owner's thread make a call.

    Attributes
    ----------
    results
        Those that no case holds, by id and oldest first. In a case, every result is filed instead.
    case_work
        What is typed for the open case, and the writes to it. None outside a case.
    under_way
        The examinations and batches that are running, by whoever runs them.
    """

    def __init__(self, catalogue: Catalogue, post: Callable[[Callable[[], object]], object]) -> None:
        self.documents_changed = Signal[[]]()
        self.closed = Signal[[Document]]()
        self.results_changed = Signal[[]]()
        self.case_switched = Signal[[]]()
        self.cleared = Signal[[]]()  # everything was closed, so work that is under way is no longer wanted
        self.written = Signal[[]]()  # a write has ended, so the case may hold more
        self.failed = Signal[[Exception]]()  # a change could not be saved

        self.catalogue, self._post = catalogue, post
        self.documents: list[Document] = []
        self.results: dict[str, Result[Any]] = {}
        self.case_work: CaseWork | None = None
        self.under_way: dict[object, str] = {}
        self.rig = RigState()
        self.writes = WriteQueue(lambda fault: post(partial(self._write_ended, fault)))
        self._exported: dict[str, Result[Any]] = {}
        self._region_names: set[str] = set()
        self._scratch = TemporaryDirectory(prefix="inkprism-", ignore_cleanup_errors=True)

    @property
    def case(self) -> Case | None:
        return self.case_work.case if self.case_work else None

    # Documents

    def reading(self, path: Path, options: ReadOptions) -> Task[Cube]:
        """Return the work of opening a file. In a case, a copy of an open document is that document."""
        case, alike = self.case, self._cubes if self.case else []

        def read(progress: Progress) -> Cube:
            cube = open_cube(path, options)
            if case:
                identify_page(cube)  # here, since it takes a moment
            return next((other for other in alike if other.is_read_like(cube)), cube)

        return read

    def add(self, cube: Cube) -> Document:
        """Return a cube's document, listing it first unless the same files are open already."""
        places = [file.resolve() for file in cube.files]
        for document in self.documents:
            if [file.resolve() for file in document.cube.files] == places and document.cube.is_read_like(
                cube
            ):
                return document
        document = Document(cube, self._region_names)
        self._restore_regions(document)
        document.regions_edited.connect(partial(self._save_regions, document))
        self.documents.append(document)
        self.documents_changed.emit()
        return document

    def hand_over(self, old: Document, new: Document) -> None:
        """Have a document take the place and the regions of another reading of its file."""
        for region in old.regions:
            new.add_region(region)
        old.saved_regions.update(old.regions)
        if self.case_work and identify_page(new.cube) in self.case_work.regions:
            self._save_regions(new)  # with how it is now read

    def add_capture(self, document: Document, record: Mapping[str, Any]) -> None:
        """Note how a document was captured. In a case, it becomes an exhibit."""
        document.capture = record
        if self.case_work:
            self.case_work.save_capture(document.cube, record)

    def document_of(self, cube: Cube) -> Document | None:
        """Return the open document that shows these very pixels."""
        return next((document for document in self.documents if document.cube is cube), None)

    def close(self, document: Document, *, discard: bool = False) -> None:
        """Close a document, with the results that it takes part in."""
        if document not in self.documents:
            return
        self._guard(self._unsaved_on([document]), discard)
        self.documents.remove(document)
        held = [*self.results.values(), *(one for d in self.documents for one in d.results.values())]
        for result in held:
            if document.cube in result.request.documents:
                self.remove_result(result, discard=True)
        document.regions_edited.disconnect_all()
        self.documents_changed.emit()
        self.closed.emit(document)

    def new_scratch(self, *, example: bool = False) -> Path:
        """Return an unused path for a draft or a simulated example. It is removed when the session ends."""
        return Path(self._scratch.name, f"{'example' if example else 'draft'}-{uuid4().hex}")

    def is_scratch(self, path: Path) -> bool:
        return path.resolve().is_relative_to(Path(self._scratch.name).resolve())

    def is_example(self, files: Sequence[Path]) -> bool:
        """Return whether any of some files is part of a simulated example. No case takes those in."""
        scratch = Path(self._scratch.name).resolve()
        tops = (file.resolve().relative_to(scratch).parts[0] for file in files if self.is_scratch(file))
        return any(top.startswith("example-") for top in tops)

    # Results

    def examining(self, examination: Examination[RequestT, ResultT], request: RequestT) -> Task[ResultT]:
        """Return the work of an examination of open documents. Pass its result to `accept`."""
        case, catalogue, request = self.case, self.catalogue, request.building_on(self.latest_result)
        if case and self.is_example(request.input_files):
            raise InputError("A simulated example is kept out of a case. Choose files of your own.")
        if case and (unfiled := [cube.name for cube in request.documents if not cube.files]):
            raise InputError(f"{unfiled[0]} is not a file yet, so a case cannot hold it.")
        for document in filter(None, map(self.document_of, request.documents)):
            document.cite(request.regions_on(document.cube))

        def examine(progress: Progress) -> ResultT:
            fitted = fitted_to_case(request, case, catalogue) if case else request
            result = examination.run(fitted, progress.part(0, 0.9))
            result.prepare(progress.part(0.9, 1))
            return result

        return examine

    def latest_result(self, operation: str, cube: Cube) -> Result[Any] | None:
        """Return an open document's latest result of an examination."""
        document = self.document_of(cube)
        return document.results.get(operation) if document else None

    def accept(self, result: Result[Any]) -> bool:
        """Keep a new result and show it. Return False, and drop it, if a document of it was closed."""
        if not all(map(self.document_of, result.request.documents)):
            return False
        for earlier in list(self.results.values()):
            if earlier.request == result.request and earlier.provenance.files == result.provenance.files:
                self.remove_result(earlier, discard=True)  # the same again
        self._keep(result, settles=False)
        return True

    def adjust(self, result: ResultT, **settings: Any) -> ResultT:
        """Change how a result is presented, at once. It stays one result, filed as it settles."""
        current = self.latest_result(result.provenance.operation, result.request.documents[0])
        if not (isinstance(current, type(result)) and current.provenance.id == result.provenance.id):
            raise InputError("That result is no longer open.")
        adjusted = current.adjusted(**settings)
        self._keep(adjusted, settles=True)
        return adjusted

    def recalling(self, label: str) -> Task[Result[Any]]:
        """Return the work of loading one of the case's results. Pass it to `show`."""
        case, catalogue, at_hand = self.case, self.catalogue, self._cubes
        assert case

        def recall(progress: Progress) -> Result[Any]:
            (filed,) = (one for one in filed_results(case) if one.label == label)
            result = load_filed(case, filed, catalogue, at_hand)
            for cube, source in zip(result.request.documents, result.provenance.inputs, strict=True):
                identify_page(cube, source.hashes)
            result.prepare(progress)
            return result

        return self.after_writes(recall)

    def show(self, result: Result[Any]) -> None:
        """Show a result that is kept already, opening any of its documents that are closed."""
        for cube in dict.fromkeys(result.request.documents):
            document = self.add(cube)
            document.cite(result.request.regions_on(cube))
            document.show_result(result)
        self.results_changed.emit()

    def remove_result(self, result: Result[Any], *, discard: bool = False) -> None:
        """Stop showing a result, and drop it unless a case holds it."""
        self._guard(["this result"] if self._is_unsaved(result) else [], discard)
        self.results.pop(result.provenance.id, None)
        self._exported.pop(result.provenance.id, None)
        for document in self.documents:
            document.forget_result(result)
        self.results_changed.emit()

    def exporting(self, result: Result[Any], place: Path, *, force: bool) -> Task[list[Path]]:
        """Return the work of an export, to `write`. Nothing leaves a case that the case does not hold."""
        case, examination = self.case, self.catalogue.examination(result.provenance.operation)

        def export(progress: Progress) -> list[Path]:
            if case:
                keep_result(case, result, progress.part(0, 0))
            files = export_from(
                case, [place], partial(examination.export, result, place, force=force, progress=progress)
            )
            if not case:
                self._exported[result.provenance.id] = result
            return files

        return export

    def write(self, task: Task[T], progress: Progress = SILENT) -> Future[T]:
        """Queue a write, after whatever was typed or changed before it."""
        if self.case_work:
            self.case_work.save_details()
            self.writes.retry()
        return self.writes.submit(partial(task, progress))

    def after_writes(self, task: Task[T]) -> Task[T]:
        """Return work that reads the case only once all that was changed so far is in it."""
        turn = self.write(lambda progress: None)

        def read(progress: Progress) -> T:
            while not wait([turn], _POLL_S).done:
                progress.report(0, "Waiting for the case to be saved")
            return task(progress)

        return read

    def reporting(self, path: Path, *, force: bool) -> Task[None]:
        """Return the work of issuing the case's report, to `write`."""
        assert self.case_work
        case, on_screen = self.case_work.case, self.case_work.details

        def issue(progress: Progress) -> None:
            from inkprism.app.engine.reports import issue_report

            if unsaved := self.writes.unsaved:
                raise InkprismError(f"No report is issued while {unsaved[0]} cannot be saved.")
            if any((on_screen.get(key) or None) != (value or None) for key, value in case.details().items()):
                raise InkprismError(
                    "Another program has changed the details or figures. Check them, and issue it again."
                )
            issue_report(case, self.catalogue, path, force=force, progress=progress)

        return issue

    def note_failure(self, activity: str, error: Exception) -> None:
        """Record in any open case that something failed, or was cancelled."""
        if case := self.case:
            files = [file for cube in self._cubes for file in cube.files[:1]]
            self.writes.submit(partial(record_failure, case, activity, error, files))

    # The case

    def starting_case(
        self, folder: Path, details: Mapping[str, str], *, discard: bool = False
    ) -> Task["Started"]:
        """Return the work of starting a case with all that is open but examples, to `write`.

        It makes the whole case or nothing. Pass what it returns to `enter_started`.
        """
        if self.case:
            raise InputError("Close the open case first.")
        self._guard(self._unsaved_on(self._examples), discard)
        work = self._work()
        return lambda progress: Started(
            Case.create(folder, details, partial(work.file_in, progress=progress)), work
        )

    def enter_started(self, started: "Started") -> None:
        """Work in a case that was started here. Whatever was done meanwhile is filed too."""
        for document in self._examples:
            self.close(document, discard=True)
        work, self.results = self._work(), {}
        self._exported.clear()
        self.case_work = CaseWork(started.case, self.writes)
        self.case_work.save_changes(started.work, work)
        for document in self.documents:
            self._restore_regions(document)
            for result in list(document.results.values()):
                if self.is_example(result.request.input_files):
                    document.forget_result(result)
        self.case_switched.emit()
        self.results_changed.emit()

    def enter_case(self, opened: OpenedCase, *, discard: bool = False) -> None:
        """Close everything, and work in a case, with its exhibits open."""
        self.close_all(discard=discard)
        self.case_work = CaseWork(opened.case, self.writes)
        self._region_names.update(opened.region_names)
        for cube, regions in opened.regions.items():
            self.case_work.regions[identify_page(cube)] = regions
            self.add(cube).cite(opened.cited.get(cube, ()))
        self.case_switched.emit()

    def close_all(self, *, discard: bool = False) -> None:
        """Finish writing, then close every document and any case."""
        self._guard(self.unsaved(), discard)
        self.writes.give_up()
        for activity in self.under_way.values():
            self.note_failure(activity, CancelledError())
        self.under_way.clear()
        self.writes.flush()
        for document in list(self.documents):
            self.close(document, discard=True)
        self.case_work = None
        self._region_names.clear()
        self.cleared.emit()
        self.case_switched.emit()

    def shut_down(self, *, discard: bool = False) -> None:
        """End the session."""
        self._guard(self.unsaved(ending=True), discard)
        self.close_all(discard=True)
        self._scratch.cleanup()

    def save_pending(self) -> None:
        """Queue what is typed or has failed to be written, and wait for nothing to settle."""
        if self.case_work:
            self.case_work.save_details()
        self.writes.retry()
        self.writes.hurry()

    def unsaved(self, *, ending: bool = False) -> list[str]:
        """Finish writing, and return what closing everything would lose; or `ending` the session would."""
        self.save_pending()
        self.writes.flush()
        losses = [
            *self._unsaved_on(self.documents),
            *(f"{what}, which could not be saved" for what in self.writes.unsaved),
        ]
        if self.case_work and self.case_work.note.strip():
            losses.append("a note that was typed but not added")
        losses += (f"the work under way: {activity}" for activity in self.under_way.values())
        if self.rig.is_capturing:
            losses.append("the rest of the capture under way")
        if ending and self.rig.has_unsaved_calibration:
            losses.append(UNSAVED_CALIBRATION)
        return losses

    @property
    def _cubes(self) -> list[Cube]:
        return [document.cube for document in self.documents]

    @property
    def _examples(self) -> list[Document]:
        return [document for document in self.documents if self.is_example(document.cube.files)]

    def _work(self) -> Work:
        own = [d for d in self.documents if d.cube.files and d not in self._examples]
        results = [one for one in self.results.values() if self._can_be_filed(one)]
        return Work({d.cube: d.regions for d in own}, {d.cube: d.capture for d in own if d.capture}, results)

    def _can_be_filed(self, result: Result[Any]) -> bool:
        return not self.is_example(result.request.input_files)

    def _is_unsaved(self, result: Result[Any]) -> bool:
        key = result.provenance.id
        return (
            key in self.results
            and self._exported.get(key) is not self.results[key]
            and self._can_be_filed(result)
        )

    def _unsaved_on(self, documents: Sequence[Document]) -> list[str]:
        cubes = {document.cube for document in documents}
        results = [r for r in self.results.values() if self._is_unsaved(r) and cubes & {*r.request.documents}]
        on_files = (document for document in documents if document.cube.files and not self.case)
        regions = [region for d in on_files for region in d.regions if region not in d.saved_regions]
        counts = {"region": len(regions), "result": len(results)}
        return [counted(count, f"unsaved {name}") for name, count in counts.items() if count]

    @staticmethod
    def _guard(losses: Sequence[str], discard: bool) -> None:
        if losses and not discard:
            raise UnsavedWorkError(losses)

    def _keep(self, result: Result[Any], *, settles: bool) -> None:
        if self.case_work:
            self.case_work.save_result(result, settles=settles)
            for cube, source in zip(result.request.documents, result.provenance.inputs, strict=True):
                self.case_work.regions.setdefault(identify_page(cube, source.hashes), ())
        elif all(cube.files for cube in result.request.documents):
            self.results[result.provenance.id] = result
        self.show(result)

    def _save_regions(self, document: Document) -> None:
        if self.case_work and document.cube.files:
            self.case_work.save_regions(document.cube, document.regions)
            for other in self.documents:
                self._restore_regions(other)

    def _restore_regions(self, document: Document) -> None:
        """Give a document the regions that the case has for its page."""
        if self.case_work and self.case_work.regions and document.cube.files:
            regions = tuple(self.case_work.regions.get(identify_page(document.cube), document.regions))
            if regions != document.regions:
                document.restore_regions(regions)

    def _write_ended(self, fault: Exception | None) -> None:
        if fault:
            self.failed.emit(fault)
        self.written.emit()


@dataclass(frozen=True)
class Started:
    """A new case, and the work that it was started with."""

    case: Case
    work: Work
