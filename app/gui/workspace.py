"""The open documents, as panels and the viewer see them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from PySide6.QtCore import QObject, QSettings, Signal

from inkprism.app.casework.case import Case
from inkprism.app.gui.document import Document
from inkprism.app.gui.jobs import Worker
from inkprism.app.workflows.views import View
from inkprism.core.cube import Cube
from inkprism.core.errors import plain_message
from inkprism.core.formats import AmbiguousFileError, ReadOptions, open_cube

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
    """The documents of one window. Panels reach the rest of the window only through it."""

    documents_changed = Signal()
    current_changed = Signal()
    appearance_changed = Signal()  # of the current document, or of the comparison
    regions_changed = Signal()  # of the current document
    closed = Signal(Document)
    announced = Signal(str, str)  # a message, and the role of the label that shows it
    ambiguous = Signal(Opening, AmbiguousFileError)
    collection_dropped = Signal(Path)  # a folder of several documents
    closing = Signal()
    case_dropped = Signal(Path)
    case_changed = Signal()  # which case is open, or what it holds
    task_wanted = Signal(str)
    tool_wanted = Signal(str)
    wipe_wanted = Signal(float)  # at this column of the page

    def __init__(self, settings: QSettings, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = settings
        self.documents: list[Document] = []
        self.current: Document | None = None
        self.comparing = Comparing.OFF
        self.pin: Pin | None = None
        self.case: Case | None = None
        self.panels: dict[str, QObject] = {}
        self.opener = Worker(self)
        self._waiting: list[Opening] = []
        self._scratch = TemporaryDirectory(prefix="inkprism-", ignore_cleanup_errors=True)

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
        document = next((d for d in self.documents if d.cube.is_read_like(cube)), None)
        if document is None:
            self.documents.append(document := Document(cube))
            self.documents_changed.emit()
        self.activate(document)
        return document

    def document_of(self, cube: Cube) -> Document | None:
        """Return the open document that shows these very pixels."""
        return next((document for document in self.documents if document.cube is cube), None)

    def activate(self, document: Document | None) -> None:
        if document is self.current:
            return
        if self.current:
            self.current.appearance_changed.disconnect(self.appearance_changed)
            self.current.regions_changed.disconnect(self.regions_changed)
        self.current = document
        if document:
            document.appearance_changed.connect(self.appearance_changed)
            document.regions_changed.connect(self.regions_changed)
        for signal in (self.current_changed, self.appearance_changed, self.regions_changed):
            signal.emit()

    def close(self, document: Document) -> None:
        if document not in self.documents:
            return
        position = self.documents.index(document)
        self.documents.remove(document)
        if self.pin and self.pin.document is document:
            self.compare(Comparing.OFF)
        self.documents_changed.emit()
        if document is self.current:
            self.activate(self.documents[min(position, len(self.documents) - 1)] if self.documents else None)
        self.closed.emit(document)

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

    def new_scratch(self) -> Path:
        """Return an unused path for an example or a draft, which is removed when the window closes."""
        return Path(self._scratch.name, uuid4().hex)

    @property
    def recent_files(self) -> list[Path]:
        return [Path(name) for name in self.settings.value("recent", [], list)]  # type: ignore[attr-defined]

    def shut_down(self) -> None:
        self.closing.emit()
        for document in list(self.documents):
            self.close(document)
        self._scratch.cleanup()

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

        self.opener.start(lambda _: open_cube(opening.path, opening.options), opened, failed)

    def _remember(self, path: Path) -> None:
        if not path.is_relative_to(self._scratch.name):
            recent = dict.fromkeys([path.absolute(), *self.recent_files])
            self.settings.setValue("recent", [str(name) for name in recent][:_RECENT_FILES])
