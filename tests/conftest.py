import gc
import json
import os
from dataclasses import dataclass
from functools import cache

import pytest
from hypothesis import settings

from inkprism.app.cli.main import main
from inkprism.app.gui.system import check_qt
from inkprism.core.errors import InkprismError

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


def _qt_problem():
    try:
        check_qt()
    except InkprismError as error:
        if os.environ.get("CI"):
            raise
        return str(error)
    return None


QT_PROBLEM = _qt_problem()
NEED_QT = ["app/gui", "journeys", "released/test_window.py", "test_extending.py"]
collect_ignore = NEED_QT if QT_PROBLEM else []
pytest_plugins = [] if QT_PROBLEM else ["pytestqt.plugin"]


def pytest_terminal_summary(terminalreporter):
    if QT_PROBLEM:
        terminalreporter.write_line(f"The window's tests were left out. {QT_PROBLEM}", yellow=True)


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def inkprism(capsys):
    """Runs the command line in this process: ``inkprism("info", path, "--json").json``."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def captured(tmp_path_factory):
    """``captured("cheque")`` is the path of a simulated capture, made once. Do not change the file."""
    from inkprism.app.workflows.capture import capture_simulated
    from inkprism.drivers.simulated import InstantClock

    @cache
    def capture(scene):
        path = tmp_path_factory.mktemp("captures") / f"{scene}.h5"
        return capture_simulated(path, scene, clock=InstantClock()).path

    return capture


@pytest.fixture(scope="session")
def writer_files(tmp_path_factory):
    """A gallery of six simulated writers, and a letter by Castillo. Do not change the files."""
    from inkprism.app.workflows.examples.scans import writer_example

    return writer_example(tmp_path_factory.mktemp("writers"))


@pytest.fixture(scope="session")
def code_files(tmp_path_factory):
    """A code model, a template, and a picture of a copy. Do not change the files."""
    from inkprism.app.workflows.examples.scans import code_example

    return code_example(tmp_path_factory.mktemp("codes"))


@pytest.fixture
def case_folder(tmp_path):
    from inkprism.app.casework.case import Case

    return Case.create(tmp_path / "case", {"title": "T", "examiner": "E"}).folder


@pytest.fixture
def report_text(inkprism, tmp_path):
    """``report_text(case)`` issues a case's report, and returns its words."""
    import pypdfium2

    def read(case):
        assert inkprism("case", "report", case, tmp_path / "report.pdf", "--force").status == 0
        with pypdfium2.PdfDocument(tmp_path / "report.pdf") as report:
            return " ".join(word for page in report for word in page.get_textpage().get_text_range().split())

    return read


@pytest.fixture(scope="session")
def themed(qapp):
    from inkprism.app.gui.theme import apply_theme

    apply_theme(qapp)


@pytest.fixture
def questions(monkeypatch):
    """Answers each question about discarding work with ``questions.discard``, and lists what was at stake."""
    from PySide6.QtWidgets import QMessageBox

    def answer(box):
        asked.append(box.text())
        return QMessageBox.StandardButton.Discard if asked.discard else QMessageBox.StandardButton.Cancel

    asked = Questions()
    monkeypatch.setattr(QMessageBox, "exec", answer)
    return asked


class Questions(list):
    discard = True


@pytest.fixture
def window(qtbot, themed, tmp_path, questions):
    """The real window at 1366×768, with its own settings."""
    from PySide6.QtCore import QSettings

    from inkprism.app.gui.window import MainWindow

    window = MainWindow(QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat))
    window.resize(1366, 768)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield window
    questions.discard = True
    window.close()
    window.deleteLater()
    qtbot.wait(1)
    gc.collect()


@pytest.fixture
def user(window, qtbot, monkeypatch):
    return User(window, qtbot, monkeypatch)


class User:
    """Works the window by mouse and keyboard. Each action waits for the work that it starts."""

    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.qtbot, self._monkeypatch = window, qtbot, monkeypatch
        self.canvas = window.viewer.canvas

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.window.busy, timeout=120_000)

    def open(self, path):
        self.window.workspace.open(path)
        self.wait()
        return self.window.workspace.current

    def task(self, title):
        self.window.show_task(title)
        return self.window.workspace.panels[title]

    def click(self, widget, wait=True):
        from PySide6.QtCore import QPoint, Qt

        assert widget.isVisible()
        assert widget.isEnabled()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=QPoint(8, widget.height() // 2))
        if wait:
            self.wait()

    def press(self, keys):
        from PySide6.QtGui import QKeySequence

        self.canvas.setFocus()
        self.qtbot.keySequence(self.canvas, QKeySequence(keys))
        self.wait()

    def open_case(self, folder):
        self.window.open_files([folder])
        self.wait()

    def start_case(self, folder):
        report = self.task("Report")
        report.case_title.setText(folder.name)
        report.examiner.setText("A. Examiner")
        self.will_choose(folder.parent)
        self.click(report.new_button)

    def call_up(self, row):
        """Double-clicks a result in the Report task."""
        results = self.task("Report").results
        results.activated.emit(results.model().index(row, 0))
        self.wait()

    def at(self, x, y):
        """The point of the canvas that shows a point of the page."""
        return self.canvas.to_widget(x, y).toPoint()

    def drag(self, *page_points):
        from PySide6.QtCore import Qt

        first, *rest = (self.at(*point) for point in page_points)
        self.qtbot.mousePress(self.canvas, Qt.MouseButton.LeftButton, pos=first)
        for point in rest:
            self.qtbot.mouseMove(self.canvas, point)
        self.qtbot.mouseRelease(self.canvas, Qt.MouseButton.LeftButton, pos=[first, *rest][-1])
        self.wait()

    def will_choose(self, *paths):
        """Answers the next file dialogs with these paths, in order; a list where several are asked for."""
        from PySide6.QtWidgets import QFileDialog

        answers = iter(paths)
        for name, answer in {
            "getOpenFileName": lambda: (str(next(answers)), ""),
            "getSaveFileName": lambda: (str(next(answers)), ""),
            "getOpenFileNames": lambda: ([str(path) for path in next(answers)], ""),
            "getExistingDirectory": lambda: str(next(answers)),
        }.items():
            self._monkeypatch.setattr(QFileDialog, name, lambda *_, answer=answer, **__: answer())
