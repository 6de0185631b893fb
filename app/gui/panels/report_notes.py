"""The parts of the Report task in which the examiner writes."""

from functools import partial

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QWidget

from inkprism.app.casework.case import FIELDS, Case
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.widgets import Text, button, column, form
from inkprism.app.workflows import cases
from inkprism.core.errors import InkprismError

_LABELS = FIELDS | {"deviations": "Deviations", "external": "Others' results"}


class DetailsPage(QWidget):
    """Each field is recorded as the examiner leaves it."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self._case: Case | None = None
        self._saved: dict[str, str] = {}
        self.fields = {key: QLineEdit() for key in FIELDS if key != "opinion"}
        self.opinion = QPlainTextEdit()
        self.opinion.setFixedHeight(110)
        for field in (*self.fields.values(), self.opinion):
            field.installEventFilter(self)
        rows = form(*((_LABELS[key], field) for key, field in self.fields.items()))
        self.setLayout(
            column(rows, Text("Your opinion, which the report keeps apart:", "hint"), self.opinion)
        )
        panel.workspace.closing.connect(self.save)

    def show_case(self, case: Case | None, details: dict[str, str]) -> None:
        if case != self._case:
            self.save()
            self._case, self._saved = case, details
            for key, field in self.fields.items():
                field.setText(details.get(key, ""))
            self.opinion.setPlainText(details.get("opinion", ""))

    def save(self) -> None:
        typed = {key: field.text() for key, field in self.fields.items()} | {
            "opinion": self.opinion.toPlainText()
        }
        changed = {key: text for key, text in typed.items() if text != self._saved.get(key, "")}
        try:
            if self._case and changed:
                self._case.record("details", changed)
                self._saved |= changed
        except (InkprismError, OSError) as error:
            self._panel.fail(error)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.save()
        return False


class NotesPage(QWidget):
    """Notes are only ever added; a correction is another note."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self.earlier, self.text = Text(role="hint"), QPlainTextEdit()
        self.text.setFixedHeight(90)
        self.is_transcription = QCheckBox("A transcription; doubtful [ch]aracters")
        self.add_button = button("Add the note", self._add, primary=True)
        self.setLayout(column(self.text, self.is_transcription, self.add_button, self.earlier))

    def _add(self) -> None:
        case, document = self._panel.workspace.case, self._panel.document
        cube, text = document.cube if document else None, self.text.toPlainText()
        add = partial(cases.add_note, is_transcription=self.is_transcription.isChecked())

        def work(_: object) -> None:
            if case:
                name = cases.keep_cube(case, cube) if cube and cube.files else ""
                add(case, text, name.split("/")[1] if name.startswith("exhibits/") else None)

        self._panel.run("Adding the note", work, lambda _: self.text.clear())
