"""How quickly the window answers. Needs a display, or QT_QPA_PLATFORM=offscreen."""

import gc
import sys
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QSettings
from PySide6.QtWidgets import QApplication
from timing import SCRATCH, captured, process, show, time_command

from inkprism.app.gui.theme import apply_theme
from inkprism.app.gui.window import MainWindow
from inkprism.app.workflows.views import BandView

_LAUNCH = """
from PySide6.QtCore import QTimer
from inkprism.app.gui.launch import run_window
run_window(lambda window: QTimer.singleShot(0, window.close))
"""


class Bench:
    """A real window, with a stopwatch on its event loop."""

    def __init__(self):
        self.app = QApplication.instance() or QApplication([])
        apply_theme(self.app)
        self.window = MainWindow(QSettings(str(SCRATCH / "settings.ini"), QSettings.Format.IniFormat))
        self.window.resize(1366, 768)
        self.window.show()
        self.workspace = self.window.workspace

    def run(self, start, until=None):
        """Return the seconds until the work is done, and the longest stall meanwhile."""
        began = last = time.perf_counter()
        longest = 0.0
        start()
        while True:
            self.app.processEvents()
            longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
            if until() if until else not self.window.busy:
                return last - began, longest
            time.sleep(0.001)

    def job(self, name, start):
        seconds, stall = self.run(start)
        under_way = time.perf_counter() + seconds / 3
        self.run(start, lambda: time.perf_counter() > under_way)
        cancelling, _ = self.run(
            lambda: [panel.cancel_button.click() for panel in self.workspace.panels.values()]
        )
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
        self.window.show_task(title)
        return self.workspace.panels[title]


def resident_megabytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) / 256


def window(size, options):
    if size == "usual":
        time_command("--help", "--help", runs=5)
        seconds, megabytes = process(sys.executable, "-c", _LAUNCH)
        show("Window: launch and close", f"{seconds:.2f} s, {megabytes:.0f} MB")
    bench, path = Bench(), captured("cheque", size)
    workspace, viewer = bench.workspace, bench.window.viewer
    seconds, stall = bench.run(lambda: workspace.open(path), lambda: viewer.feed.layer is not None)
    show("Window: open a capture", f"{seconds:.2f} s, longest stall {1e3 * stall:.0f} ms")
    document = workspace.current
    bench.run(lambda: document.show(BandView(0)))
    bench.gesture(
        "band switch",
        lambda index: document.show(BandView(index)),
        lambda index: viewer.feed.layer.rendering.view == BandView(index),
    )
    bench.job("map", bench.task("Inspect").inspect)
    bench.job("inks", bench.task("Inks").find_inks)
    bench.run(lambda: viewer.canvas.zoom_by(2))
    bench.gesture("pan", lambda index: viewer.canvas.pan_by(QPointF(5, 3)))
    bench.gesture("overlay opacity", lambda index: viewer.tool_bar.opacity.setValue(3 * index))
    bench.gesture("cursor spectrum", lambda index: viewer.spectra.probe((13 * index, 21 * index)))
    if size == "usual" and sys.platform == "linux":
        held = []
        for _ in range(110):
            bench.run(lambda: workspace.close(workspace.current))
            bench.run(lambda: workspace.open(path))
            held.append(resident_megabytes())
        show("Window: memory after 10 and 110 documents", f"{held[9]:.0f} MB, {held[-1]:.0f} MB")
    other_tasks(bench, size)
    bench.window.close()


def other_tasks(bench, size):
    workspace, sheet = bench.workspace, bench.task("Show-through")
    for scene in ("thin-cheque-back", "thin-cheque"):
        back, path = workspace.current, captured(scene, size)
        bench.run(lambda path=path: workspace.open(path))
    sheet.back.choose(back)
    bench.job("separate two cubes", sheet.separate)
    bench.gesture("strength preview", lambda index: sheet.strength.setValue(4 * index))
    for title, start in {"Writers": "identify", "Codes": "check"}.items() if size == "usual" else ():
        panel = bench.task(title)
        bench.run(panel.example_button.click)
        bench.job(f"{title.lower()} {start}", getattr(panel, start))
