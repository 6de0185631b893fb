"""The questions that the window asks."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QMessageBox,
    QProgressDialog,
    QWidget,
)

from inkprism.app.engine.outputs import OutputExistsError, check_outputs
from inkprism.app.gui.widgets import Text, column
from inkprism.core.formats import FILE_PATTERNS

DOCUMENTS = f"Documents ({' '.join(FILE_PATTERNS)});;All files (*)"
_POLL_MS = 20
_UNNOTICED_MS = 300


def ask_files(parent: QWidget, title: str, patterns: str = DOCUMENTS) -> list[Path]:
    """Ask for files to read."""
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(_last_folder(parent)), patterns)
    return [_remember(parent, Path(name)) for name in names]


def ask_file(parent: QWidget, title: str, patterns: str = DOCUMENTS) -> Path | None:
    """Ask for one file to read."""
    name, _ = QFileDialog.getOpenFileName(parent, title, str(_last_folder(parent)), patterns)
    return _remember(parent, Path(name)) if name else None


def ask_folder(parent: QWidget, title: str) -> Path | None:
    """Ask for a folder."""
    name = QFileDialog.getExistingDirectory(parent, title, str(_last_folder(parent)))
    return _remember(parent, Path(name)) if name else None


def ask_results_folder(parent: QWidget, name: str) -> Path | None:
    """Ask where to make a folder called `name`, and return that folder."""
    name = _file_name(name)
    place = QFileDialog.getExistingDirectory(parent, f"Where should “{name}” go?", str(_last_folder(parent)))
    return _remember(parent, Path(place) / name) if place else None


def ask_save(parent: QWidget, title: str, suggestion: str, patterns: str) -> Path | None:
    """Ask where to write. Follow it with `may_write`, which asks about replacing."""
    start = str(_last_folder(parent) / _file_name(suggestion))
    name, _ = QFileDialog.getSaveFileName(
        parent, title, start, patterns, options=QFileDialog.Option.DontConfirmOverwrite
    )
    if not name:
        return None
    path = Path(name)
    return _remember(parent, path if path.suffix else path.with_suffix(Path(suggestion).suffix))


def may_write(parent: QWidget, paths: Sequence[Path]) -> bool:
    """Return whether the paths are free, or the user agrees to replace them."""
    try:
        check_outputs(paths)
    except OutputExistsError as error:
        return confirm(parent, f"{error} Replace it?")
    return True


def confirm(parent: QWidget, question: str) -> bool:
    """Ask a question whose safe answer is no."""
    answers = QMessageBox.StandardButton
    box = QMessageBox(QMessageBox.Icon.Question, "Inkprism", question, answers.Yes | answers.No, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(answers.No)
    accepted = box.exec() == answers.Yes
    box.deleteLater()
    return accepted


def confirm_discard(parent: QWidget, losses: Sequence[str]) -> bool:
    """Ask whether unsaved work may be lost."""
    answers = QMessageBox.StandardButton
    text = "\n".join(["This would discard:", "", *(f"•  {loss}" for loss in losses)])
    box = QMessageBox(QMessageBox.Icon.Warning, "Inkprism", text, answers.Discard | answers.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    if any("unsaved" in loss for loss in losses):
        box.setInformativeText(
            "To keep them, start a case in the Report task; or export each result and save each region."
        )
    box.button(answers.Discard).setText("Discard")
    box.setDefaultButton(answers.Cancel)
    accepted = box.exec() == answers.Discard
    box.deleteLater()
    return accepted


def wait_while(parent: QWidget, activity: str, is_busy: Callable[[], bool]) -> bool:
    """Keep the window drawn, but take no more work, until something is done or the user stops waiting."""
    if not is_busy():
        return True
    loop, dialog = QEventLoop(), QProgressDialog(activity, "Keep working", 0, 0, parent)
    dialog.setWindowTitle("Inkprism")
    dialog.setWindowModality(Qt.WindowModality.WindowModal)
    dialog.canceled.connect(loop.quit)
    poll, briefly = QTimer(dialog, interval=_POLL_MS), QTimer(dialog, singleShot=True, interval=_UNNOTICED_MS)
    poll.timeout.connect(lambda: None if is_busy() else loop.quit())
    briefly.timeout.connect(loop.quit)
    poll.start()
    briefly.start()
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    briefly.stop()
    if is_busy():
        dialog.show()
        loop.exec()
    poll.stop()
    is_done = not dialog.wasCanceled()
    dialog.reset()
    dialog.deleteLater()
    return is_done


def ask(parent: QWidget, question: str, fields: QWidget) -> bool:
    """Show fields under a question, and return whether the user pressed OK."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Inkprism")
    dialog.setMinimumWidth(440)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    layout = column(Text(question), fields, buttons, spacing=12)
    layout.setContentsMargins(16, 16, 16, 16)
    dialog.setLayout(layout)
    accepted = bool(dialog.exec())
    dialog.deleteLater()
    return accepted


def _file_name(text: str) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", text)


def _settings(widget: QWidget) -> QSettings:
    while parent := widget.parentWidget():
        widget = parent
    return widget.findChild(QSettings) or QSettings(widget)


def _last_folder(widget: QWidget) -> Path:
    return Path(str(_settings(widget).value("folder", str(Path.cwd()))))


def _remember(widget: QWidget, path: Path) -> Path:
    _settings(widget).setValue("folder", str(path.parent))
    return path
