"""Keeping the window's documents and an open case in step."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QObject

from inkprism.app.casework.case import Case
from inkprism.app.gui.document import Document
from inkprism.app.gui.jobs import Worker
from inkprism.app.gui.workspace import Workspace
from inkprism.app.workflows import cases
from inkprism.core.cube import Cube
from inkprism.core.regions import Region


class CaseKeeper(QObject):
    """Saves regions as they change, one change after the other."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace, self._worker = workspace, Worker(self)
        self._seen: dict[Document, Sequence[Region]] = {}
        self._waiting: dict[tuple[Case, Cube], Sequence[Region]] = {}
        workspace.regions_changed.connect(self._notice)
        workspace.closed.connect(lambda document: self._seen.pop(document, None))
        workspace.closing.connect(self._finish)

    def enter(self, case: Case, exhibits: Mapping[Cube, Sequence[Region]]) -> None:
        """Work in a case from now on, and show its exhibits."""
        workspace = self._workspace
        workspace.case = case
        for cube, regions in exhibits.items():
            document = workspace.add(cube)
            self._seen[document] = document.regions = tuple(regions)
            document.select(None)
        workspace.case_changed.emit()

    def _notice(self) -> None:
        case, document = self._workspace.case, self._workspace.current
        if document and self._seen.get(document, ()) != document.regions:
            self._seen[document] = document.regions
            if case and document.cube.files:
                self._waiting[case, document.cube] = document.regions
                self._save_next()

    def _save_next(self) -> None:
        if self._waiting and not self._worker.busy:
            change = self._next_change()

            def failed(error: Exception) -> None:
                self._workspace.report(error)
                self._save_next()

            self._worker.start(lambda _: cases.keep_regions(*change), lambda _: self._save_next(), failed)

    def _finish(self) -> None:
        while self._waiting:
            cases.keep_regions(*self._next_change())

    def _next_change(self) -> tuple[Case, Cube, Sequence[Region]]:
        (case, cube), regions = self._waiting.popitem()
        return case, cube, regions
