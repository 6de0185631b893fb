"""The main window."""

import gc
import importlib
import pkgutil
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QLabel,
    QMainWindow,
    QMenuBar,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from inkprism.app.casework.trail import TRAIL
from inkprism.app.gui import dialogs, panels
from inkprism.app.gui.file_actions import FileActions
from inkprism.app.gui.jobs import Worker
from inkprism.app.gui.menus import add_menus
from inkprism.app.gui.other_panel import OtherPanel
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.inks import InksPanel
from inkprism.app.gui.sidebar import Sidebar
from inkprism.app.gui.theme import icon
from inkprism.app.gui.viewer.viewer import Viewer
from inkprism.app.gui.widgets import Text, button, column, group, icon_button, row
from inkprism.app.gui.workspace import Workspace
from inkprism.core.formats import ReadOptions
from inkprism.core.formats.finding import holds_several_documents

_STATUS_MS = 8000
_COLLECT_MS = 100  # often, so that each time is brief
_COLLECT_AFTER = (700, 10, 10)  # new objects, then collections of each younger generation
_MOST_ERRORS_SHOWN = 4


class MainWindow(QMainWindow):
    """Documents on the left, the page in the middle, the current task on the right.

    Parameters
    ----------
    settings
        Where the layout and recent files are remembered; the user's own by default.
    """

    def __init__(self, settings: QSettings | None = None) -> None:
        super().__init__()
        self.setWindowTitle("Inkprism")
        self.setAcceptDrops(True)
        settings = settings or QSettings("Inkprism", "Inkprism")
        settings.setParent(self)
        self.workspace = workspace = Workspace(settings, self)
        self.viewer = Viewer(workspace)
        self.files = FileActions(self, workspace, self.viewer)
        self.sidebar = Sidebar(workspace, self.files)

        self.tasks = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tasks.setObjectName("tasks")
        self._panels = QStackedWidget()
        self._panels.setMinimumWidth(330)
        self.tasks.currentChanged.connect(self._panels.setCurrentIndex)

        self.error = Text(role="error")
        self._banner = group(
            row(self.error, icon_button("close", "Dismiss", self._dismiss_errors), spacing=2)
        )
        self._errors: list[str] = []
        self._centre = QStackedWidget()
        self._centre.addWidget(self._welcome())
        self._splitter = QSplitter(handleWidth=2, childrenCollapsible=False)
        self.setCentralWidget(self._splitter)
        for part in (self.sidebar, group(column(self._banner, self._centre, spacing=0)), self._panels):
            self._splitter.addWidget(part)
        self._banner.hide()
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([200, 830, 336])
        self.menus = QMenuBar()
        self.menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        header = group(row(self.menus, None, self.tasks))  # in one line, to leave the height to the page
        header.setObjectName("header")
        self.setMenuWidget(header)
        # Filled last, since Qt styles a widget anew each time that its ancestors change.
        self._centre.addWidget(self.viewer)
        for panel in _make_panels(workspace):
            workspace.panels[panel.title] = panel
            self._panels.addWidget(panel)
            self.tasks.addTab(panel.title)
        self.readout = QLabel()
        self.statusBar().addPermanentWidget(self.readout)
        self.statusBar().setSizeGripEnabled(False)
        add_menus(self)

        self.viewer.spectra.readout_changed.connect(self.readout.setText)
        self.viewer.feed.renderer.progressed.connect(self._show_rendering)
        workspace.current_changed.connect(self._follow_document)
        workspace.case_switched.connect(self._name_window)
        workspace.cleared.connect(self._dismiss_errors)
        workspace.announced.connect(self._announce)
        self.tasks.tabBarClicked.connect(self._dismiss_errors)
        workspace.task_wanted.connect(self.show_task)
        self._restore_layout()
        self._collect_garbage_here()

    def open_files(self, paths: Iterable[Path], options: ReadOptions | None = None) -> None:
        """Open documents in the background. A folder of several is offered as a batch."""
        self._dismiss_errors()
        for path in paths:
            if (path / TRAIL).is_file():
                self.workspace.case_dropped.emit(path)
            elif path.is_dir() and holds_several_documents(path):
                self.workspace.collection_dropped.emit(path)
            else:
                self.workspace.open(path, options)

    def show_task(self, title: str) -> None:
        """Bring a panel to the front."""
        if title in self.workspace.panels:
            self.tasks.setCurrentIndex(list(self.workspace.panels).index(title))

    def demonstrate(self, folder: Path, *, force: bool = False) -> None:
        """Capture the simulated altered cheque, find its inks, and write the results in a folder."""
        panel = self.workspace.panels["Inks"]
        assert isinstance(panel, InksPanel)
        self.show_task(panel.title)
        panel.demonstrate(folder, force=force)

    @property
    def busy(self) -> bool:
        """Whether any background work is running."""
        return self.workspace.is_writing or any(worker.busy for worker in self.findChildren(Worker))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        panel = self._panels.currentWidget()
        if not (isinstance(panel, Panel) and panel.take(paths)):
            self.open_files(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_quit():
            event.ignore()
            return
        settings = self.workspace.settings
        settings.setValue("geometry", self.saveGeometry())
        settings.setValue("columns", self._splitter.saveState())
        settings.setValue("task", self.tasks.tabText(self.tasks.currentIndex()))
        self.hide()
        workers = self.findChildren(Worker)
        for worker in workers:
            worker.cancel()
        for worker in workers:
            worker.stop()
        self.workspace.session.shut_down(discard=True)
        settings.setValue("rows", self.viewer.saveState())  # as it is without a document
        super().closeEvent(event)

    def _may_quit(self) -> bool:
        if not self.workspace.finish_writing():
            return False
        losses = self.workspace.session.unsaved(ending=True)
        return not losses or dialogs.confirm_discard(self, losses)

    def _welcome(self) -> QWidget:
        logo = QLabel(pixmap=icon("inkprism").pixmap(72, 72))
        hint = Text("Drop a spectral cube, a scan or a folder of bands here, or capture a document.", "hint")
        heading = Text("No document is open", "title")
        for label in (logo, heading, hint):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(
            None,
            button("Open…", self.files.open_files),
            button("Capture", lambda: self.show_task("Capture")),
            None,
        )
        return group(column(None, logo, heading, hint, buttons, None, spacing=12))

    def _restore_layout(self) -> None:
        self.resize(self.screen().availableSize().boundedTo(QSize(1500, 920)))
        settings = self.workspace.settings
        restorers = {
            "geometry": self.restoreGeometry,
            "columns": self._splitter.restoreState,
            "rows": self.viewer.restoreState,
        }
        for name, restore in restorers.items():
            if isinstance(state := settings.value(name), QByteArray):
                restore(state)
        self.show_task(str(settings.value("task", "Inks")))

    def _collect_garbage_here(self) -> None:
        """Python would otherwise collect on any thread, and Qt objects may die only on this one."""

        def collect() -> None:
            counts = gc.get_count()
            due = [generation for generation in range(3) if counts[generation] > _COLLECT_AFTER[generation]]
            # The oldest generation takes a noticeable time, so it waits until the user is elsewhere.
            if 2 in due and (self.isActiveWindow() or self.busy):
                due.remove(2)
            if due:
                gc.collect(max(due))

        gc.disable()
        timer = QTimer(self, interval=_COLLECT_MS)
        timer.timeout.connect(collect)
        timer.start()

    def _follow_document(self) -> None:
        document = self.workspace.current
        self._centre.setCurrentIndex(int(document is not None))
        self._name_window()
        if document and not self.sidebar.documents.hasFocus():
            self.viewer.canvas.setFocus()

    def _name_window(self) -> None:
        document, case_work = self.workspace.current, self.workspace.session.case_work
        parts = [document.cube.name] if document else []
        parts += [f"Case: {case_work.details['title']}"] if case_work else []
        self.setWindowTitle(
            " – ".join([*parts, "Inkprism"]).replace("[*]", "[*][*]")
        )  # Qt's mark for unsaved

    def _show_rendering(self, fraction: float, activity: str) -> None:
        self.statusBar().showMessage(f"{activity}… {fraction:.0%}", 600)

    def _announce(self, message: str, role: str) -> None:
        if role != "error":
            self.statusBar().showMessage(message, _STATUS_MS)
            return
        self._errors = list(dict.fromkeys([*self._errors, message]))[-_MOST_ERRORS_SHOWN:]
        self.error.setText("\n".join(self._errors))
        self._banner.show()

    def _dismiss_errors(self) -> None:
        self._errors.clear()
        self.error.setText("")
        self._banner.hide()


def _make_panels(workspace: Workspace) -> list[Panel]:
    names = (f"{panels.__name__}.{module.name}" for module in pkgutil.iter_modules(panels.__path__))
    modules = map(importlib.import_module, names)
    made = [module.PANEL(workspace) for module in modules if hasattr(module, "PANEL")]
    offered = {name for panel in made for name in panel.operations}
    if others := [name for name in workspace.session.catalogue if name not in offered]:
        made.append(OtherPanel(workspace, others))
    return sorted(made, key=lambda panel: panel.order)
