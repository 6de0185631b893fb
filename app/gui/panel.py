"""What every task's panel has: a finding, background work with Cancel, and errors in place."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QScrollArea, QTabBar, QWidget

from inkprism.app.gui import dialogs
from inkprism.app.gui.document import Document
from inkprism.app.gui.jobs import Worker
from inkprism.app.gui.widgets import Text, button, column, group, row
from inkprism.app.gui.workspace import Workspace
from inkprism.app.workflows.cases import export_from, failures_recorded, keep_result, keep_result_once
from inkprism.app.workflows.operations import OPERATIONS
from inkprism.app.workflows.provenance import Result
from inkprism.core.cube import Cube
from inkprism.core.errors import CancelledError, InputError, plain_message
from inkprism.core.progress import Progress

T = TypeVar("T")
R = TypeVar("R", bound=Result)
_BAR_STEPS = 1000


class Panel(QWidget):
    """The base of the panels on the right.

    A subclass sets `title` and `order`, adds its widgets to `body` in `build`, and makes them agree
    with the current document in `refresh`. If it makes results with `examine`, it lists their
    `operations`, so that a case can show them again.
    """

    title: ClassVar[str]
    order: ClassVar[int]
    operations: ClassVar[tuple[str, ...]] = ()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.worker = Worker(self)
        self.finding = Text(role="finding")
        self.notice = Text(role="error")
        self.body = column(self.finding)
        self._job_document: Document | None = None

        content = column(self.body, None)
        content.setContentsMargins(12, 12, 12, 12)
        self.scroller = QScrollArea()
        self.scroller.setWidgetResizable(True)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.setWidget(group(content))
        self._activity = Text(role="hint")
        self._bar = QProgressBar(maximum=_BAR_STEPS, textVisible=False)
        self.cancel_button = button("Cancel", self.worker.cancel)
        self._running = group(
            row(column(self._activity, self._bar, spacing=4), self.cancel_button, spacing=10)
        )
        self._running.hide()
        footer = column(self.notice, self._running)
        footer.setContentsMargins(12, 0, 12, 10)
        self.setLayout(column(self.scroller, footer, spacing=4))

        self.worker.progressed.connect(self._show_progress)
        self.worker.busy_changed.connect(self._show_busy)
        workspace.current_changed.connect(self._follow_document)
        workspace.closed.connect(self._drop_job_of)
        workspace.case_changed.connect(self.refresh)
        self.build()
        self.refresh()

    def build(self) -> None:
        """Add the panel's widgets to `body`."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Show the current document's state. Called when it changes, and when a job starts or ends."""
        raise NotImplementedError

    def take(self, paths: Sequence[Path]) -> bool:
        """Use files dropped while this panel is in front, or return False to have them opened."""
        return False

    @property
    def document(self) -> Document | None:
        return self.workspace.current

    @property
    def busy(self) -> bool:
        return self.worker.busy

    @property
    def result(self) -> Any:
        """The task's latest result for the current document, or None."""
        return self.document.results.get(self.title) if self.document else None

    @property
    def offers_examples(self) -> bool:
        """Not in a case, whose record would hold them for good."""
        return self.workspace.case is None

    def add_pages(self, *names: str) -> QTabBar:
        """Put a row of tabs at the top, for the parts of the task."""
        bar = QTabBar(drawBase=False, usesScrollButtons=False)
        bar.setObjectName("pages")
        for name in names:
            bar.addTab(name)
        bar.currentChanged.connect(self.refresh)
        self.body.insertWidget(0, bar)
        return bar

    def run(
        self,
        activity: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] = lambda _: None,
        document: Document | None = None,
    ) -> None:
        """Do `work` in the background, in place of any job still running, then call `done` and `refresh`.

        Parameters
        ----------
        work
            Must not touch widgets or documents; give it the values that it needs.
        document
            What the work is about. Closing it cancels the work.
        """
        case = self.workspace.case

        def recorded(progress: Progress) -> T:
            with failures_recorded(case, activity):
                return work(progress)

        def finish(answer: T) -> None:
            done(answer)
            if case:
                self.workspace.case_changed.emit()
            self.refresh()

        self._job_document = document
        self.notice.setText("")
        self._show_progress(0, activity)
        self.worker.start(recorded, finish, self.fail)

    def filed(self, work: Callable[[Progress], R]) -> Callable[[Progress], R]:
        """Return work whose result counts only once any open case has recorded it."""
        case = self.workspace.case
        if case is None:
            return work

        def file(progress: Progress) -> R:
            result = work(progress.part(0, 0.7))
            keep_result(case, result, progress.part(0.7, 1))
            return result

        return file

    def examine(
        self,
        activity: str,
        work: Callable[[Progress], R],
        document: Document | None = None,
        then: Callable[[R], object] = lambda _: None,
    ) -> None:
        """Run a workflow, file its result in any open case, and show it."""
        filed = self.filed(work)

        def prepared(progress: Progress) -> tuple[R, Any]:
            result = filed(progress.part(0, 0.9))
            return result, self.prepare(result, progress.part(0.9, 1))

        def show(found: tuple[R, Any]) -> None:
            self.show_result(*found)
            then(found[0])

        self.run(activity, prepared, show, document)

    def prepare(self, result: Any, progress: Progress) -> Any:
        """Return whatever is slow to derive for `show_result`. This runs in the background."""
        return None

    def show_result(self, result: Any, aids: Any) -> None:
        """Give a result to its own document, which need not be the current one, if that is still open."""
        if document := self.keep(result.cube, result, aids):
            document.set_overlay(result.overlay)

    def keep(self, cube: Cube, result: Result, aids: Any = None) -> Document | None:
        """Store a result with the document that shows `cube`, and return that document."""
        if document := self.workspace.document_of(cube):
            document.results[self.title], document.aids[self.title] = result, aids
        return document

    def fail(self, error: Exception) -> None:
        """Show in the panel why something was not done."""
        self.notice.say(plain_message(error), "hint" if isinstance(error, CancelledError) else "error")

    def export(self, result: Result, what: str, names: Sequence[str]) -> None:
        """Ask for a folder, named after the document and `what`, and write a result's files `names` in it."""
        provenance = result.provenance
        folder = dialogs.ask_results_folder(self, f"{Path(provenance.inputs[0]['name']).stem} {what}")
        write = partial(OPERATIONS[provenance.operation].export, result, folder, force=True)
        try:
            if folder and dialogs.may_write(self, [folder / name for name in names]):
                self.write(result, folder, lambda progress: write(progress=progress))
        except InputError as error:
            self.fail(error)

    def ask_output(self, title: str, suggestion: str, patterns: str) -> Path | None:
        """Ask for one file to write, and return it if it may be written."""
        path = dialogs.ask_save(self, title, suggestion, patterns)
        try:
            return path if path and dialogs.may_write(self, [path]) else None
        except InputError as error:
            self.fail(error)
            return None

    def write(self, result: Result, where: Path, work: Callable[[Progress], object]) -> None:
        """Export in the background, and say where. Nothing leaves an open case that it does not hold."""
        case = self.workspace.case

        def write(progress: Progress) -> None:
            if case:
                keep_result_once(case, result, progress.part(0, 0))
            export_from(case, [where], partial(work, progress))

        self.run("Writing", write, lambda _: self.notice.say(f"Saved in {where.absolute()}", "hint"))

    def open_example(self, scene: str, then: Callable[[Document], object] | None = None) -> None:
        """Capture a simulated document without waiting on the rig, open it, and call `then` with it."""
        path = self.workspace.new_scratch() / f"{scene}.h5"

        def capture(progress: Progress) -> object:
            from inkprism.app.workflows.capture import capture_simulated
            from inkprism.drivers.simulated import InstantClock

            return capture_simulated(path, scene, clock=InstantClock(), progress=progress)

        self.run("Capturing an example", capture, lambda _: self.workspace.open(path, then=then))

    def _show_progress(self, fraction: float, activity: str) -> None:
        self._activity.setText(activity)
        self._bar.setValue(round(fraction * _BAR_STEPS))

    def _show_busy(self, busy: bool) -> None:
        self._running.setVisible(busy)
        if not busy:
            self._job_document = None
        self.refresh()

    def _follow_document(self) -> None:
        if self.notice.property("role") != "error":
            self.notice.setText("")
        self.refresh()

    def _drop_job_of(self, document: Document) -> None:
        if document is self._job_document:
            self.worker.abandon()
