"""How quickly the window answers: python benchmarks/speed_window.py usual|large [TASK...].

It needs a display, or QT_QPA_PLATFORM=offscreen.
"""

import gc
import itertools
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QPointF, QSettings
from PySide6.QtWidgets import QApplication
from timing import SIZES, batch_folder, captured, process, show, time_command

from inkprism.app.figures.views import BandView
from inkprism.app.gui.jobs import Worker
from inkprism.app.gui.theme import apply_theme
from inkprism.app.gui.window import MainWindow
from inkprism.core.regions import Region

_LAUNCH = """
from PySide6.QtCore import QTimer
from inkprism.app.gui.launch import run_window
run_window(lambda window: QTimer.singleShot(0, window.close))
"""


class Bench:
    """A real window, with a stopwatch on its event loop."""

    def __init__(self, size, folder):
        self.size, self.folder = size, folder
        self.app = QApplication([])
        apply_theme(self.app)
        self.window = MainWindow(QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat))
        self.window.resize(1366, 768)
        self.window.show()
        self.workspace = self.window.workspace
        self.workers = self.window.findChildren(Worker)  # once, or the stopwatch would slow the work
        self.run(lambda: None)

    def run(self, start, until=None):
        """Return the seconds until the work is done, and the longest stall meanwhile."""
        began = last = time.perf_counter()
        longest = 0.0
        start()
        while True:
            self.app.processEvents()
            longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
            if until() if until else not (self.workspace.is_writing or any(w.busy for w in self.workers)):
                return last - began, longest
            time.sleep(0.001)

    def job(self, name, start):
        """Time the front panel's job; then cancel it a tenth, two fifths and seven tenths of the way."""
        seconds, stall = self.run(start)
        if self.panel.notice.property("role") == "error" and self.panel.notice.text():
            raise RuntimeError(self.panel.notice.text())
        cancelling = 0
        for share in (0.1, 0.4, 0.7):
            due = time.perf_counter() + share * seconds
            self.run(start, lambda due=due: time.perf_counter() > due)
            cancelling = max(
                cancelling, self.run(self.panel.cancel_button.click, lambda: not self.panel.busy)[0]
            )
            self.run(lambda: None)
        show(
            f"Window: {name}",
            f"{seconds:.2f} s, longest stall {1e3 * stall:.0f} ms, Cancel {cancelling:.2f} s",
        )

    def gesture(self, name, step, until=lambda index: True):
        times = []
        for index in range(1, 33):
            times.append(self.run(lambda i=index: step(i), lambda i=index: until(i))[0])
            self.run(lambda: None)
        show(f"Window: {name}", f"median {1e3 * np.median(times):.1f} ms, worst {1e3 * max(times):.1f} ms")

    def task(self, title):
        self.run(lambda: self.window.show_task(title))
        self.panel = self.workspace.panels[title]
        return self.panel

    def open(self, scene):
        path = captured(scene, self.size)
        self.run(lambda: self.workspace.open(path))
        return self.workspace.current

    def close_all(self):
        for document in list(self.workspace.documents):
            self.workspace.close(document)


def viewing(bench):
    workspace, viewer, path = bench.workspace, bench.window.viewer, captured("cheque", bench.size)
    seconds, stall = bench.run(lambda: workspace.open(path), lambda: viewer.feed.layer is not None)
    show("Window: open a capture", f"{seconds:.2f} s, longest stall {1e3 * stall:.0f} ms")
    document = workspace.current
    bench.run(lambda: document.show(BandView(0)))
    bench.gesture(
        "band switch",
        lambda index: document.show(BandView(index)),
        lambda index: viewer.feed.layer.rendering.view == BandView(index),
    )
    bench.run(bench.task("Inks").find_inks)
    bench.run(lambda: viewer.canvas.zoom_by(2))
    bench.gesture("pan", lambda index: viewer.canvas.pan_by(QPointF(5, 3)))
    bench.gesture("overlay opacity", lambda index: viewer.tool_bar.opacity.setValue(3 * index))
    readouts = []
    viewer.spectra.readout_changed.connect(readouts.append)
    bench.gesture(
        "cursor spectrum",
        lambda index: viewer.spectra.probe((13 * index, 21 * index)),
        lambda index: readouts and readouts[-1].startswith(f"x {21 * index},"),
    )


def capturing(bench):
    capture = bench.task("Capture")
    capture.frame_size.setCurrentIndex(0 if bench.size == "usual" else 2)
    bench.job("capture", capture.capture)
    if bench.size == "usual":
        calibrate = bench.task("Calibrate")
        for step in ("connect", "expose", "darks", "flat", "align"):
            bench.job(f"calibrate: {step}", getattr(calibrate, f"{step}_button").click)


def inks(bench):
    document, (columns, rows) = bench.open("cheque"), SIZES[bench.size]
    inspect = bench.task("Inspect")
    bench.job("map", inspect.inspect)
    inspect.kind.setCurrentIndex(inspect.kind.count() - 1)
    bench.job("mask", inspect.inspect)
    panel = bench.task("Inks")
    bench.job("inks", panel.find_inks)
    bench.job("inks: export", panel.export_button.click)
    for left in (0, columns // 2):
        bench.run(lambda left=left: document.add_region(Region.rectangle(left, 0, columns // 2, rows)))
    panel.pages.setCurrentIndex(1)
    bench.job("inks: compare", panel.comparing.compare)


def sheets(bench):
    bench.open("thin-cheque-back")
    bench.open("thin-cheque")
    sheet = bench.task("Show-through")
    bench.job("separate two cubes", sheet.separate)
    bench.gesture("strength preview", lambda index: sheet.strength.setValue(4 * index))
    bench.job("separate: export", sheet.export_button.click)


def scans(bench):
    for title, start in {"Writers": "identify", "Codes": "check"}.items() if bench.size == "usual" else ():
        panel = bench.task(title)
        bench.job(f"{title.lower()}: make and enrol an example", panel.example_button.click)
        bench.job(f"{title.lower()}: {start}", panel.identify if start == "identify" else panel.checking.run)


def batches(bench):
    batch, folder = bench.task("Batch"), batch_folder(bench.size)
    bench.run(lambda: batch.take([folder]))
    bench.job("batch of 8 captures", batch.start)


def cases(bench):
    for scene in ("thin-cheque", "cheque"):
        bench.open(scene)
        bench.run(bench.task("Inks").find_inks)
    report = bench.task("Report")
    report.case_title.setText("Benchmark")
    report.examiner.setText("Nobody")
    bench.run(report.new_button.click)
    for step in ("verify", "replay", "matrix", "preview", "issue"):
        bench.job(f"case: {step}", getattr(report, f"{step}_button").click)
    seconds, stall = bench.run(lambda: report.results.activated.emit(report.results.model().index(1, 0)))
    show("Window: show a filed result", f"{seconds:.2f} s, longest stall {1e3 * stall:.0f} ms")
    bench.gesture(
        "tick a material as print",
        lambda index: bench.workspace.panels["Inks"].materials.print_boxes[2].click(),
        lambda index: True,
    )
    bench.run(report.close_button.click)


def memory(bench):
    if bench.size == "usual" and sys.platform == "linux":
        held = []
        for _ in range(210):
            bench.open("cheque")
            bench.run(bench.close_all)
            gc.collect()
            held.append(int(Path("/proc/self/statm").read_text().split()[1]) / 256)
        sizes = ", ".join(f"{np.median(held[n - 5 : n]):.0f}" for n in (10, 110, 210))
        show("Window: memory after 10, 110 and 210 documents", f"{sizes} MB")


TASKS = {task.__name__: task for task in (viewing, capturing, inks, sheets, scans, batches, cases, memory)}

if __name__ == "__main__":
    size, *names = sys.argv[1:]
    if size == "usual" and not names:
        time_command("--help", "--help", runs=5)
        seconds, megabytes = process(sys.executable, "-c", _LAUNCH)
        show("Window: launch and close", f"{seconds:.2f} s, {megabytes:.0f} MB")
    with TemporaryDirectory() as folder:
        places = (Path(folder, f"output {number}") for number in itertools.count())
        answers = dict.fromkeys(("ask_results_folder", "ask_save"), lambda *_: next(places))
        with patch.multiple("inkprism.app.gui.dialogs", confirm_discard=lambda *_: True, **answers):
            bench = Bench(size, Path(folder))
            for name in names or TASKS:
                TASKS[name](bench)
                bench.close_all()
            bench.window.close()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    show("Window: peak memory", f"{peak:.0f} MB")
