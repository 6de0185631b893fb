"""What every task's panel has: a finding, background work with Cancel, and errors in place."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar, Protocol, TypeVar
from uuid import uuid4

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QProgressBar, QScrollArea, QWidget

from inkprism.app.gui import dialogs
from inkprism.app.gui.document import Document
from inkprism.app.gui.jobs import Worker
from inkprism.app.gui.theme import swatch
from inkprism.app.gui.widgets import Text, button, column, group, row
from inkprism.app.gui.workspace import Workspace
from inkprism.app.workflows.cases import export_from, failures_recorded, keep_result
from inkprism.core.errors import CancelledError, InputError, plain_message
from inkprism.core.progress import Progress
from inkprism.core.regions import Region

T = TypeVar("T")
_BAR_STEPS = 1000


class Exporter(Protocol):
    """A workflow that writes a result in a folder."""

    def __call__(self, folder: Path, /, *, force: bool, progress: Progress) -> object: ...


class Panel(QWidget):
    """The base of the panels on the right.

    A subclass sets `title` and `order`, adds its widgets to `body` in `build`, and makes them agree
    with the current document in `refresh`.
    """

    title: ClassVar[str]
    order: ClassVar[int]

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

    def run(
        self,
        activity: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        document: Document | None = None,
        result_of: Callable[[T], object] = lambda result: result,
    ) -> None:
        """Do `work` in the background, in place of any job still running, then call `done` and `refresh`.

        Parameters
        ----------
        work
            Must not touch widgets or documents; give it the values that it needs.
        document
            What the work is about. Closing it cancels the work.
        result_of
            Picks out the workflow's result, which an open case must record before it counts as done.
        """
        case = self.workspace.case

        def recorded(progress: Progress) -> T:
            with failures_recorded(case, activity):
                result = work(progress)
                if case and hasattr(found := result_of(result), "provenance"):
                    keep_result(case, found, progress.part(1, 1))
            return result

        def finish(result: T) -> None:
            done(result)
            if case:
                self.workspace.case_changed.emit()
            self.refresh()

        self._job_document = document
        self.notice.setText("")
        self._show_progress(0, activity)
        self.worker.start(recorded, finish, self.fail)

    def fail(self, error: Exception) -> None:
        """Show in the panel why something was not done."""
        self.notice.say(plain_message(error), "hint" if isinstance(error, CancelledError) else "error")

    def export(self, suggestion: str, names: Sequence[str], write: Exporter) -> None:
        """Ask for a folder, and have `write(folder, force=…, progress=…)` put the files `names` in it."""
        folder = dialogs.ask_results_folder(self, suggestion)
        try:
            if folder and dialogs.may_write(self, [folder / name for name in names]):
                self.write(folder, lambda progress: write(folder, force=True, progress=progress))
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

    def write(self, where: Path, work: Callable[[Progress], object]) -> None:
        """Write files in the background, and then say where they are."""
        case = self.workspace.case

        def write(progress: Progress) -> None:
            export_from(case, [where], partial(work, progress))

        self.run("Writing", write, lambda _: self.notice.say(f"Saved in {where.absolute()}", "hint"))

    def open_example(self, scene: str, then: Callable[[Document], object] | None = None) -> None:
        """Capture a simulated document without waiting on the rig, open it, and call `then` with it."""
        path = self.workspace.scratch_folder / uuid4().hex / f"{scene}.h5"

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


class DocumentChoice(QComboBox):
    """A drop-down list of the open documents but the current one, after an entry that stands for none."""

    def __init__(self, workspace: Workspace, nothing: str) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self._workspace, self._nothing = workspace, nothing
        self._others: list[Document] = []
        workspace.documents_changed.connect(self._refill)
        workspace.current_changed.connect(self._refill)
        self._refill()

    @property
    def chosen(self) -> Document | None:
        return self._others[self.currentIndex() - 1] if self.currentIndex() > 0 else None

    def choose(self, document: Document | None) -> None:
        self.setCurrentIndex(self._others.index(document) + 1 if document in self._others else 0)

    def _refill(self) -> None:
        before = self.chosen
        self._others = [other for other in self._workspace.documents if other is not self._workspace.current]
        with QSignalBlocker(self):
            self.clear()
            self.addItems([self._nothing, *(other.cube.name for other in self._others)])
            self.choose(before)


class RegionChoice(QComboBox):
    """A drop-down list of regions that keeps up with the examiner's drawing.

    Parameters
    ----------
    nothing
        The first entry, which stands for no region.
    everywhere
        Offer the regions of every open document, not only of the current one.
    """

    def __init__(
        self, workspace: Workspace, nothing: str = "Whole page", *, everywhere: bool = False
    ) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self._workspace = workspace
        self._nothing = nothing
        self._everywhere = everywhere
        self._entries: list[tuple[Document, Region]] = []
        workspace.regions_changed.connect(self._refill)
        workspace.documents_changed.connect(self._refill)
        self._refill()

    @property
    def chosen(self) -> tuple[Document, Region] | None:
        return self._entries[self.currentIndex() - 1] if self.currentIndex() > 0 else None

    @property
    def region(self) -> Region | None:
        return self.chosen[1] if self.chosen else None

    def _refill(self) -> None:
        before = self.chosen
        current = self._workspace.current
        documents = [d for d in self._workspace.documents if self._everywhere or d is current]
        self._entries = [(document, region) for document in documents for region in document.regions]
        with QSignalBlocker(self):
            self.clear()
            self.addItem(self._nothing)
            for document, region in self._entries:
                where = f" ({document.cube.name})" if len(documents) > 1 else ""
                colour = document.region_colour(document.regions.index(region))
                self.addItem(swatch(colour), region.name + where)
                # A region stays chosen when it is renamed or extended.
                if before and before[0] is document and before[1].shapes[0] is region.shapes[0]:
                    self.setCurrentIndex(self.count() - 1)
        if self.chosen != before:
            self.currentIndexChanged.emit(self.currentIndex())
