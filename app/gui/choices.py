"""Fields in which the user picks a document, a region, a file or a method."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QPushButton, QSizePolicy

from inkprism.app.engine.document import Document
from inkprism.app.gui.dialogs import ask_file, ask_folder
from inkprism.app.gui.theme import swatch
from inkprism.app.gui.widgets import Choice, plain_tip
from inkprism.app.gui.workspace import Workspace
from inkprism.core.regions import Region


class PathChoice(QPushButton):
    """A button that asks for a file, or without `patterns` a folder, and then shows its name."""

    def __init__(self, title: str, patterns: str | None = None) -> None:
        super().__init__("Choose…")
        self.path: Path | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.clicked.connect(
            lambda: self.choose(ask_file(self, title, patterns) if patterns else ask_folder(self, title))
        )

    def choose(self, path: Path | None) -> None:
        self.path = path
        self.setText(path.name.replace("&", "&&") if path else "Choose…")
        self.setToolTip(plain_tip(str(path)) if path else "")


class DocumentChoice(Choice):
    """The open documents but the current one, after an entry that stands for none.

    Parameters
    ----------
    pairs
        Choose the other document as soon as just two are open.
    """

    def __init__(self, workspace: Workspace, nothing: str, *, pairs: bool = False) -> None:
        super().__init__()
        self._workspace, self._nothing, self._pairs = workspace, nothing, pairs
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
        others = [other for other in self._workspace.documents if other is not self._workspace.current]
        is_new_pair = self._pairs and len(others) == 1 and others != self._others
        self._others = others
        with QSignalBlocker(self):
            self.clear()
            self.addItems([self._nothing, *(other.cube.name for other in others)])
            self.choose(others[0] if is_new_pair else before)


class RegionChoice(Choice):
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
        self._workspace, self._nothing, self._everywhere = workspace, nothing, everywhere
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

    def choose(self, document: Document | None, region: Region | None) -> None:
        """Choose a document's region of these shapes, under any name; or none, if it has none such."""
        entry = (document, document.region_like(region)) if document and region else None
        self.setCurrentIndex(next((n for n, one in enumerate(self._entries, 1) if one == entry), 0))

    def _refill(self) -> None:
        before, current = self.chosen, self._workspace.current
        documents = [d for d in self._workspace.documents if self._everywhere or d is current]
        self._entries = [(document, region) for document in documents for region in document.regions]
        with QSignalBlocker(self):
            self.clear()
            self.addItem(self._nothing)
            for document, region in self._entries:
                where = f" ({document.cube.name})" if len(documents) > 1 else ""
                self.addItem(swatch(document.colour_of(region)), region.name + where)
                # A region stays chosen when it is renamed or extended.
                if before and before[0] is document and before[1].shapes[0] is region.shapes[0]:
                    self.setCurrentIndex(self.count() - 1)
        if self.chosen != before:
            self.currentIndexChanged.emit(self.currentIndex())
