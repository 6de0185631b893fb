"""The list of results: those of the open case, or those that a new case would take in."""

from typing import Any

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem

from inkprism.app.engine.filed import filed_results, report_order
from inkprism.app.engine.result import Result
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.widgets import plain_tip

_KEY = Qt.ItemDataRole.UserRole  # a filed result's label, or another's id


class ResultList(QListWidget):
    """In a case, each tick and each move is saved as it is made."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel, self._session = panel, panel.session
        self.setAccessibleName("Results")
        self.setMinimumHeight(230)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.activated.connect(self._call_up)
        self.itemChanged.connect(self._save_order)
        self.model().rowsMoved.connect(self._save_order)
        panel.workspace.case_switched.connect(self.clear)

    def refresh(self) -> None:
        """List what is new. The ticks and order on screen stay, since they may not be written yet."""
        session, case = self._session, self._session.case
        self.setDragDropMode(
            QAbstractItemView.DragDropMode.InternalMove if case else QAbstractItemView.DragDropMode.NoDragDrop
        )
        if case:
            ticks = report_order(case)
            rows = {
                one.label: (f"{one.label}  ", one.provenance, one.record["finding"])
                for one in filed_results(case)
            }
        else:
            ticks = dict.fromkeys(session.results, False)
            rows = {key: ("", result.provenance, result.finding) for key, result in session.results.items()}
        with QSignalBlocker(self):
            for item in [item for item in self._items() if item.data(_KEY) not in rows]:
                self.takeItem(self.row(item))
            items = {item.data(_KEY): item for item in self._items()}
            for key in (key for key in ticks if key in rows):
                prefix, provenance, finding = rows[key]
                if key not in items:
                    items[key] = QListWidgetItem(self)
                    items[key].setData(_KEY, key)
                    if case:
                        items[key].setCheckState(
                            Qt.CheckState.Checked if ticks[key] else Qt.CheckState.Unchecked
                        )
                source = provenance.inputs[0]
                heading = (
                    f"{prefix}{self._title_of(provenance.operation)} · {source.path_in_batch or source.name}"
                )
                items[key].setText(f"{heading}\n{' '.join(finding.split())}")
                items[key].setToolTip(plain_tip(f"{heading}\n{finding}"))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Delete or not self.currentItem():
            super().keyPressEvent(event)
        elif self._session.case:
            self._panel.notice.say(
                "A filed result stays in the case. Untick it to keep its figure out of the report.", "hint"
            )
        else:
            result = self._session.results[self.currentItem().data(_KEY)]
            self._panel.workspace.unless_kept(
                lambda discard: self._session.remove_result(result, discard=discard)
            )

    def _title_of(self, operation: str) -> str:
        catalogue = self._session.catalogue
        return catalogue.examination(operation).title if operation in catalogue else operation

    def _items(self) -> list[QListWidgetItem]:
        return [self.item(row) for row in range(self.count())]

    def _save_order(self) -> None:
        if case_work := self._session.case_work:
            case_work.choose_figures(
                {one.data(_KEY): one.checkState() is Qt.CheckState.Checked for one in self._items()}
            )

    def _call_up(self, index: QModelIndex) -> None:
        key = index.data(_KEY)
        if self._session.case:
            self._panel.run(f"Loading {key}", self._session.recalling(key), self._show)
        else:
            self._show(self._session.results[key])

    def _show(self, result: Result[Any]) -> None:
        """Show a result on its first document, in the task that offers its examination."""
        workspace = self._panel.workspace
        workspace.add(result.request.documents[0])
        self._session.show(result)
        for panel in workspace.panels.values():
            if isinstance(panel, Panel) and result.provenance.operation in panel.operations:
                workspace.task_wanted.emit(panel.title)
                panel.show_result(result)
                panel.refresh()
