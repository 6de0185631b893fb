"""The session as widgets see it: through Qt signals, with a current document and the questions to ask."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtWidgets import QWidget

from inkprism.app.engine.document import Document
from inkprism.app.engine.session import Session, UnsavedWorkError
from inkprism.app.figures.views import View
from inkprism.app.gui import dialogs
from inkprism.app.gui.jobs import Worker
from inkprism.app.workflows import CATALOGUE
from inkprism.core.cube import Cube
from inkprism.core.errors import plain_message
from inkprism.core.formats import AmbiguousFileError, ReadOptions

_RECENT_FILES = 10


class Comparing(StrEnum):
    """How a pinned view is shown with the current one."""

    OFF = "Single view"
    SIDE_BY_SIDE = "Side by side"
    WIPE = "Wipe"
    BLINK = "Blink"


@dataclass(frozen=True)
class Pin:
    """A view kept for comparison."""

    document: Document
    view: View


@dataclass(frozen=True)
class Opening:
    """A file that waits to be opened, and what to do with it then."""

    path: Path
    options: ReadOptions
    then: Callable[[Document], object] | None


class Workspace(QObject):
    """Relays one `Session`. Panels reach the rest of the window only through it."""

    documents_changed = Signal()
    current_changed = Signal()
    appearance_changed = Signal()  # of the current document, or of the comparison
    regions_changed = Signal()  # of the current document
    results_changed = Signal()
    closed = Signal(object)  # a document
    cleared = Signal()  # every document was closed, with any case
    announced = Signal(str, str)  # a message, and the role of the label that shows it
    ambiguous = Signal(Opening, AmbiguousFileError)
    collection_dropped = Signal(Path)  # a folder of several documents
    case_dropped = Signal(Path)
    case_switched = Signal()
    written = Signal()  # the case may hold more
    task_wanted = Signal(str)
    tool_wanted = Signal(str)
    wipe_wanted = Signal(float)  # at this column of the page
    _posted = Signal()

    def __init__(self, settings: QSettings, window: QWidget) -> None:
        super().__init__(window)
        self.settings, self._window = settings, window
        self.session = session = Session(CATALOGUE, self.post)
        self.current: Document | None = None
        self.comparing = Comparing.OFF
        self.pin: Pin | None = None
        self.panels: dict[str, QObject] = {}
        self.opener = Worker(self)
        self._waiting: list[Opening] = []
        self._calls: deque[Callable[[], object]] = deque()
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        session.documents_changed.connect(self.documents_changed.emit)
        session.results_changed.connect(self.results_changed.emit)
        session.case_switched.connect(self._follow_case)
        session.written.connect(self.written.emit)
        session.failed.connect(self._report_unsaved)
        session.closed.connect(self._forget)
        session.cleared.connect(self._stop_opening)

    @property
    def documents(self) -> list[Document]:
        return self.session.documents

    @property
    def is_writing(self) -> bool:
        return self.session.writes.busy or bool(self._calls)

    def post(self, call: Callable[[], object]) -> None:
        """From any thread, have the window's thread make a call."""
        self._calls.append(call)
        self._posted.emit()

    def open(
        self, path: Path, options: ReadOptions | None = None, then: Callable[[Document], object] | None = None
    ) -> None:
        """Open a file in the background, make it current, and call `then` with it."""
        self._waiting.append(Opening(path, options or ReadOptions(), then))
        self._open_next()

    def answer(self, opening: Opening, option: str, value: object) -> None:
        """Open an ambiguous file again, now that the user has said how."""
        self.open(opening.path, replace(opening.options, **{option: value}), opening.then)  # type: ignore[arg-type]

    def add(self, cube: Cube) -> Document:
        """List a cube as a document, unless the same files are open already, and make it current."""
        document = self.session.add(cube)
        self.activate(document)
        return document

    def activate(self, document: Document | None) -> None:
        if document is self.current:
            return
        if self.current:
            self.current.appearance_changed.disconnect_all()
            self.current.regions_changed.disconnect_all()
        self.current = document
        if document:
            document.appearance_changed.connect(self.appearance_changed.emit)
            document.regions_changed.connect(self.regions_changed.emit)
        for signal in (self.current_changed, self.appearance_changed, self.regions_changed):
            signal.emit()

    def close(self, document: Document) -> bool:
        """Close a document, unless the user would rather keep what is unsaved on it."""
        return self.unless_kept(partial(self.session.close, document))

    def unless_kept(self, act: Callable[..., object]) -> bool:
        """Do what takes ``discard``, asking first if it would lose work. Return whether it was done."""
        try:
            act(discard=False)
        except UnsavedWorkError as unsaved:
            if not dialogs.confirm_discard(self._window, unsaved.losses):
                return False
            act(discard=True)
        return True

    def finish_writing(self) -> bool:
        """Wait for every write, with the window alive. Return False if the user would rather not wait."""
        self.session.save_pending()
        return dialogs.wait_while(self._window, "Finishing what is being written…", lambda: self.is_writing)

    def compare(self, comparing: Comparing, pin: Pin | None = None) -> None:
        """Show a second view, linked to the first: `pin`, else the one pinned, else the current one."""
        self.comparing = comparing if self.current else Comparing.OFF
        if self.comparing is Comparing.OFF or not self.current:
            self.pin = None
        else:
            self.pin = pin or self.pin or Pin(self.current, self.current.view)
        self.appearance_changed.emit()

    def report(self, error: BaseException) -> None:
        """Show a failure that belongs to no panel."""
        self.announced.emit(plain_message(error), "error")

    @property
    def recent_files(self) -> list[Path]:
        return [Path(name) for name in self.settings.value("recent", [], list)]  # type: ignore[attr-defined]

    def _call(self) -> None:
        if self._calls:
            self._calls.popleft()()

    def _report_unsaved(self, error: Exception) -> None:
        advice = "It is tried again before the case is reported or closed."
        self.announced.emit(f"A change was not saved in the case. {plain_message(error)} {advice}", "error")

    def _forget(self, document: Document) -> None:
        if self.pin and self.pin.document is document:
            self.compare(Comparing.OFF)
        if document is self.current:
            self.activate(self.documents[-1] if self.documents else None)
        self.closed.emit(document)

    def _stop_opening(self) -> None:
        self._waiting.clear()
        self.opener.abandon()
        self.compare(Comparing.OFF)
        self.cleared.emit()

    def _follow_case(self) -> None:
        if self.current is None and self.documents:
            self.activate(self.documents[0])
        self.case_switched.emit()

    def _open_next(self) -> None:
        if self.opener.busy or not self._waiting:
            return
        opening = self._waiting.pop(0)

        def opened(cube: Cube) -> None:
            document = self.add(cube)
            self._remember(opening.path)
            self._open_next()
            if opening.then:
                opening.then(document)

        def failed(error: Exception) -> None:
            if isinstance(error, AmbiguousFileError):
                self.ambiguous.emit(opening, error)
            else:
                self.report(error)
            self._open_next()

        self.opener.start(self.session.reading(opening.path, opening.options), opened, failed)

    def _remember(self, path: Path) -> None:
        if not self.session.is_scratch(path):
            recent = dict.fromkeys([path.absolute(), *self.recent_files])
            self.settings.setValue("recent", [str(name) for name in recent][:_RECENT_FILES])
