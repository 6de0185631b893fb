"""The parts of the Report task in which the examiner writes. The session holds what is typed."""

from functools import partial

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
        panel.workspace.case_switched.connect(self._show_case)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut and self._session.case_work:
            self._session.case_work.save_details()
        return False

    def _show_case(self) -> None:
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
        self.add_button = button("Add the note", self._add, primary=True)
        self.setLayout(column(self.text, self.is_transcription, self.add_button, self.earlier))
        panel.workspace.case_switched.connect(self.text.clear)

    def _type(self) -> None:
        if case_work := self._panel.session.case_work:
            case_work.note = self.text.toPlainText()

    def _add(self) -> None:
        case_work, document = self._panel.session.case_work, self._panel.document
        assert case_work
        try:
            case_work.add_note(
                document.cube if document else None, is_transcription=self.is_transcription.isChecked()
            )
        except InputError as error:
            self._panel.fail(error)
        self.text.clear()
