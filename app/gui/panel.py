"""What every task's panel has: a finding, background work with Cancel, and errors in place."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QScrollArea, QTabBar, QWidget

from inkprism.app.engine.arguments import make_request
from inkprism.app.engine.document import Document
from inkprism.app.engine.examination import Examination, ResultT
from inkprism.app.engine.result import Result
from inkprism.app.engine.session import Task
from inkprism.app.gui import dialogs
from inkprism.app.gui.jobs import Worker, Writer
from inkprism.app.gui.widgets import Text, button, column, group, row
from inkprism.app.gui.workspace import Workspace
from inkprism.core.cube import Cube
from inkprism.core.errors import CancelledError, InputError, plain_message
from inkprism.core.progress import Progress

T = TypeVar("T")
_BAR_STEPS = 1000


class Panel(QWidget):
    """The base of the panels on the right.

    A subclass sets `title` and `order`, adds its widgets to `body` in `build`, and makes them agree
    with the current document in `refresh`. It lists the examinations that it offers as its
    `operations`, so that their results are shown in it.
    """

    title: ClassVar[str]
    order: ClassVar[int]
    operations: tuple[str, ...] = ()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.session = workspace, workspace.session
        self.worker, self.writer = Worker(self), Writer(self, workspace.session, workspace.post)
        self.finding = Text(role="finding")
        self.notice = Text(role="error")
        self.body = column(self.finding)
        self._job_cubes: Sequence[Cube] = ()

        content = column(self.body, None)
        content.setContentsMargins(12, 12, 12, 12)
        self.scroller = QScrollArea()
        self.scroller.setWidgetResizable(True)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.setWidget(group(content))
        self._activity = Text(role="hint")
        self._bar = QProgressBar(maximum=_BAR_STEPS, textVisible=False)
        self.cancel_button = button("Cancel", self._cancel)
        self._running = group(
            row(column(self._activity, self._bar, spacing=4), self.cancel_button, spacing=10)
        )
        self._running.hide()
        footer = column(self.notice, self._running)
        footer.setContentsMargins(12, 0, 12, 10)
        self.setLayout(column(self.scroller, footer, spacing=4))

        for jobs in (self.worker, self.writer):
            jobs.progressed.connect(self._show_progress)
            jobs.busy_changed.connect(self._show_busy)
        workspace.current_changed.connect(self._follow_document)
        workspace.closed.connect(self._drop_job_of)
        workspace.cleared.connect(self._clear)
        workspace.case_switched.connect(self.refresh)
        workspace.results_changed.connect(self.refresh_if_seen)
        self.build()
        self.refresh()

    def build(self) -> None:
        """Add the panel's widgets to `body`."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Show the current document's state. Called when it changes, and when a job starts or ends."""
        raise NotImplementedError

    def refresh_if_seen(self) -> None:
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def show_result(self, result: Any) -> None:
        """Make the panel's own controls agree with a result that was just made, or is being shown again."""

    def take(self, paths: Sequence[Path]) -> bool:
        """Use files dropped while this panel is in front, or return False to have them opened."""
        return False

    @property
    def document(self) -> Document | None:
        return self.workspace.current

    @property
    def busy(self) -> bool:
        return self.worker.busy or self.writer.busy

    @property
    def result(self) -> Any:
        """The task's latest result for the current document, or None."""
        return self.document.latest_result(self.operations) if self.document else None

    @property
    def offers_examples(self) -> bool:
        """Not in a case, which takes none in."""
        return self.session.case is None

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
        work: Task[T],
        done: Callable[[T], object] = lambda _: None,
        about: Sequence[Cube] = (),
    ) -> None:
        """Do `work` in the background, in place of any such work still running, then call `done`.

        Parameters
        ----------
        work
            Must not touch widgets or documents; give it the values that it needs.
        about
            Closing one of these cancels the work.
        """
        self.session.under_way.pop(self, None)
        self._start(self.worker, activity, work, done)
        self._job_cubes = about

    def write(self, activity: str, work: Task[T], done: Callable[[T], object] = lambda _: None) -> None:
        """Queue `work` that writes, after every earlier write, then call `done`. Only Cancel stops it."""
        self._start(self.writer, activity, work, done)

    def examine(
        self,
        examination: Examination[Any, ResultT],
        values: Callable[[], Mapping[str, Any]],
        then: Callable[[ResultT], object] = lambda _: None,
    ) -> None:
        """Run an examination on the `values` of its parameters. The session keeps and shows the result."""
        try:
            request = make_request(examination.request_type, values())
            work = self.session.examining(examination, request)
        except InputError as error:
            self.fail(error)
            return

        def accept(result: ResultT) -> None:
            if self.session.accept(result):
                self.show_result(result)
                then(result)

        self.run(examination.title, work, accept, request.documents)
        self.session.under_way[self] = examination.title

    def fail(self, error: Exception) -> None:
        """Show in the panel why something was not done."""
        self.notice.say(plain_message(error), "hint" if isinstance(error, CancelledError) else "error")

    def export(self, result: Result[Any], what: str) -> None:
        """Ask for a folder or a file, named after the document and `what`, and write a result there."""
        name = f"{Path(result.request.documents[0].name).stem} {what}"
        if single := self.session.catalogue.examination(result.provenance.operation).single_file:
            suffix = Path(single.metavar).suffix
            place = self.ask_output("Export", name + suffix, f"*{suffix}")
        else:
            folder = dialogs.ask_results_folder(self, name)
            place = (
                folder
                if folder and self.may_write([folder / file for file in result.possible_files()])
                else None
            )
        if place:
            self.export_to(result, place, force=True)

    def export_to(self, result: Result[Any], place: Path, *, force: bool) -> None:
        work = self.session.exporting(result, place, force=force)
        self.write("Exporting", work, lambda _: self.notice.say(f"Saved in {place.absolute()}", "hint"))

    def ask_output(self, title: str, suggestion: str, patterns: str) -> Path | None:
        """Ask for one file to write, and return it if it may be written."""
        path = dialogs.ask_save(self, title, suggestion, patterns)
        return path if path and self.may_write([path]) else None

    def may_write(self, paths: Sequence[Path]) -> bool:
        """Return whether files may be written, having asked about any that would be replaced."""
        try:
            return dialogs.may_write(self, paths)
        except InputError as error:
            self.fail(error)
            return False

    def open_example(self, scene: str, then: Callable[[Document], object] | None = None) -> None:
        """Capture a simulated document without waiting on the rig, open it, and call `then` with it."""
        path = self.session.new_scratch(example=True) / f"{scene}.h5"

        def capture(progress: Progress) -> object:
            from inkprism.app.workflows.capture import capture_simulated
            from inkprism.drivers.simulated import InstantClock

            return capture_simulated(path, scene, clock=InstantClock(), progress=progress)

        self.run("Capturing an example", capture, lambda _: self.open_made_example(path, then))

    def open_made_example(self, path: Path, then: Callable[[Document], object] | None) -> None:
        """Open an example, unless a case was started while it was being made."""
        if self.offers_examples:
            self.workspace.open(path, then=then)

    def _start(
        self, jobs: Worker | Writer, activity: str, work: Task[T], done: Callable[[T], object]
    ) -> None:
        def finish(answer: T) -> None:
            done(answer)
            self.refresh()

        self.notice.setText("")
        self._show_progress(0, activity)
        jobs.start(work, finish, partial(self._note_failure, activity))

    def _note_failure(self, activity: str, error: Exception) -> None:
        self.session.note_failure(activity, error)
        self.fail(error)

    def _cancel(self) -> None:
        self.worker.cancel()
        self.writer.cancel()

    def _clear(self) -> None:
        self.worker.abandon()
        self.notice.setText("")

    def _show_progress(self, fraction: float, activity: str) -> None:
        self._activity.setText(activity)
        self._bar.setValue(round(fraction * _BAR_STEPS))

    def _show_busy(self) -> None:
        self._running.setVisible(self.busy)
        if not self.worker.busy:
            self._job_cubes = ()
            self.session.under_way.pop(self, None)
        self.refresh()

    def _follow_document(self) -> None:
        if self.notice.property("role") != "error":
            self.notice.setText("")
        self.refresh()

    def _drop_job_of(self, document: Document) -> None:
        if document.cube in self._job_cubes:
            self.worker.abandon()
