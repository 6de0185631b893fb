"""The parts of the Report task in which the examiner writes. The session holds what is typed."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QWidget

from inkprism.app.casework.case import FIELDS
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.widgets import Text, button, column, form
from inkprism.core.errors import InputError

_LABELS = FIELDS | {"deviations": "Deviations", "external": "Others' results"}


class DetailsPage(QWidget):
    """Each field is recorded as the examiner leaves it."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._session = panel.session
        self.fields = {key: QLineEdit() for key in FIELDS if key != "opinion"}
        self.opinion = QPlainTextEdit()
        self.opinion.setFixedHeight(110)
        for key, field in self.fields.items():
            field.textChanged.connect(partial(self._type, key))
            field.installEventFilter(self)
        self.opinion.textChanged.connect(lambda: self._type("opinion", self.opinion.toPlainText()))
        self.opinion.installEventFilter(self)
        rows = form(*((_LABELS[key], field) for key, field in self.fields.items()))
        self.setLayout(
            column(rows, Text("Your opinion, which the report keeps apart:", "hint"), self.opinion)
        )
        panel.workspace.case_switched.connect(self.show_case)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut and self._session.case_work:
            self._session.case_work.save_details()
        return False

    def show_case(self) -> None:
        details = self._session.case_work.details if self._session.case_work else {}
        for key, field in self.fields.items():
            with QSignalBlocker(field):
                field.setText(details.get(key, ""))
        with QSignalBlocker(self.opinion):
            self.opinion.setPlainText(details.get("opinion", ""))

    def _type(self, key: str, text: str) -> None:
        if self._session.case_work:
            self._session.case_work.type_detail(key, text)


class NotesPage(QWidget):
    """Notes are only ever added; a correction is another note."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self.earlier, self.text = Text(role="hint"), QPlainTextEdit()
        self.text.setFixedHeight(90)
        self.text.textChanged.connect(self._type)
        self.is_transcription = QCheckBox("A transcription; doubtful [ch]aracters")
        self.is_about_page = QCheckBox("About the page shown, as an exhibit")
        self.is_transcription.toggled.connect(self.is_about_page.setChecked)
        self.add_button = button("Add the note", self._add, primary=True)
        self.setLayout(
            column(self.text, self.is_transcription, self.is_about_page, self.add_button, self.earlier)
        )
        panel.workspace.case_switched.connect(self._clear)

    def show_notes(self, notes: Sequence[Mapping[str, Any]]) -> None:
        """List the case's notes, each after its exhibit, and then whatever could not be saved."""
        lines = [f"{note['exhibit']}: {note['text']}" if note["exhibit"] else note["text"] for note in notes]
        lines += (f"Not saved yet: {what}" for what in self._panel.session.writes.unsaved)
        self.earlier.setText("\n\n".join(lines))

    def _clear(self) -> None:
        self.text.clear()
        self.is_transcription.setChecked(False)
        self.is_about_page.setChecked(False)

    def _type(self) -> None:
        if case_work := self._panel.session.case_work:
            case_work.note = self.text.toPlainText()

    def _add(self) -> None:
        case_work, document = self._panel.session.case_work, self._panel.document
        assert case_work
        about = document.cube if document and self.is_about_page.isChecked() else None
        try:
            case_work.add_note(about, is_transcription=self.is_transcription.isChecked())
        except InputError as error:
            self._panel.fail(error)
        self._clear()
