"""Make the manual's screenshots from the simulated examples: python docs/screenshots.py."""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from inkprism.app.gui.theme import apply_theme
from inkprism.app.gui.window import MainWindow

IMAGES = Path(__file__).with_name("images")


def _wait():
    quiet_since = time.monotonic()
    while time.monotonic() - quiet_since < 0.4:
        app.processEvents()
        time.sleep(0.005)
        if window.busy:
            quiet_since = time.monotonic()


def _press(*buttons):
    for button in buttons:
        button.click()
        _wait()


def _task(title):
    window.show_task(title)
    return window.workspace.panels[title]


def _save(name):
    _wait()
    window.grab().save(str(IMAGES / f"{name}.png"))


def _spectral_tasks(folder):
    _press(_task("Inks").example_button)
    _save("inks")

    inspect = _task("Inspect")
    inspect.open_example("blue-inks")
    _wait()
    _press(inspect.show_button)
    (left, _), (bottom, top) = inspect.scatter_plot.scatter.x_range, inspect.scatter_plot.scatter.y_range
    inspect.scatter_plot.lassoed.emit(
        np.array([(left, bottom), (left, top), (-5, top), (-5, bottom)]).tolist()
    )
    _save("inspect")

    batch = _task("Batch")
    batch.take([Path(shutil.copy(document.cube.files[0], folder)) for document in window.workspace.documents])
    _wait()
    with patch("inkprism.app.gui.dialogs.ask_results_folder", return_value=folder / "results"):
        _press(batch.run_button)
    _save("batch")

    calibrate = _task("Calibrate")
    _press(calibrate.connect_button, calibrate.expose_button)
    _save("calibrate")


def _other_tasks(folder):
    for document in list(window.workspace.documents):
        window.workspace.close(document)
    for title in ("Writers", "Codes", "Show-through"):
        _press(_task(title).example_button)
        _save(title.lower())
    capture = _task("Capture")
    _press(capture.capture_button, _task("Inks").find_button, _task("Inspect").show_button)
    report = _task("Report")
    report.case_title.setText("Cheque 417")
    report.examiner.setText("A. Examiner")
    with patch("inkprism.app.gui.dialogs.ask_results_folder", return_value=folder / "case"):
        _press(report.new_button)
    _save("report")


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    app = QApplication([])
    apply_theme(app)
    with TemporaryDirectory() as scratch, patch("inkprism.app.gui.dialogs.confirm_discard"):
        window = MainWindow(QSettings(f"{scratch}/settings.ini", QSettings.Format.IniFormat))
        window.resize(1366, 768)
        window.show()
        _spectral_tasks(Path(scratch))
        _other_tasks(Path(scratch))
        window.close()
