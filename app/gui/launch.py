"""Starting the window."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from inkprism.app.gui.system import check_qt

if TYPE_CHECKING:
    from inkprism.app.gui.window import MainWindow


def run_window(begin: Callable[["MainWindow"], object]) -> int:
    """Open the window, call `begin` with it, and return the exit status once it is closed."""
    check_qt()
    gc.disable()  # loading makes no garbage, and the window collects for itself from then on
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    def explain(kind: QtMsgType, _: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            print("inkprism: The window could not be opened. Is the display reachable?", file=sys.stderr)
            os._exit(1)  # Qt would abort as soon as this returns

    qInstallMessageHandler(explain)
    application = QApplication(["inkprism"])
    qInstallMessageHandler(None)

    from inkprism.app.gui.theme import apply_theme
    from inkprism.app.gui.window import MainWindow

    apply_theme(application)
    window = MainWindow()
    sys.excepthook = lambda kind, error, trace: window.workspace.report(error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    gc.freeze()  # spares every collection, and the exit, a walk through the libraries
    begin(window)
    return application.exec()
