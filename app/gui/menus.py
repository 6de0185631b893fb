"""The menu bar, which is also the list of keyboard shortcuts."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from inkprism.app.engine.document import Document
from inkprism.app.gui.viewer.controls import FALSE_COLOUR, ONE_BAND, TRUE_COLOUR

if TYPE_CHECKING:
    from inkprism.app.gui.window import MainWindow

_KEY = QKeySequence.StandardKey
_ZOOM_STEP = 1.5


def add_menus(window: "MainWindow") -> None:
    """Fill the window's menu bar."""
    workspace, files, viewer = window.workspace, window.files, window.viewer
    canvas, bands = viewer.canvas, viewer.band_bar
    need_a_document: list[QAction] = []

    def add(
        menu: QMenu, text: str, keys: str | _KEY, do: Callable[[], object], *, always: bool = False
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcuts(keys if isinstance(keys, _KEY) else [QKeySequence(key) for key in keys.split()])
        action.triggered.connect(lambda: do())
        if not always:
            need_a_document.append(action)
        return action

    def on_document(do: Callable[[Document], object]) -> Callable[[], object]:
        return lambda: workspace.current and do(workspace.current)

    def enable() -> None:
        for action in need_a_document:
            action.setEnabled(workspace.current is not None)

    def list_recent() -> None:
        recent.clear()
        for path in workspace.recent_files:
            recent.addAction(str(path).replace("&", "&&"), partial(workspace.open, path))

    menu = window.menus.addMenu("&File")
    add(menu, "&Open…", _KEY.Open, files.open_files, always=True)
    add(menu, "Open a folder of &bands…", "Ctrl+Shift+O", files.open_folder, always=True)
    recent = menu.addMenu("Open &recent")
    recent.aboutToShow.connect(list_recent)
    add(menu, "Give &wavelengths…", "", files.give_wavelengths)
    menu.addSeparator()
    add(menu, "&Export the view…", "Ctrl+E", files.export_view)
    add(menu, "&Save a copy as…", "Ctrl+Shift+S", files.convert)
    menu.addSeparator()
    add(menu, "&Close the document", "Ctrl+W", files.close_document)
    add(menu, "&Quit", "Ctrl+Q", window.close, always=True)

    menu = window.menus.addMenu("&Regions")
    add(menu, "&Undo", _KEY.Undo, on_document(Document.undo))
    add(menu, "&Redo", "Ctrl+Shift+Z Ctrl+Y", on_document(Document.redo))
    menu.addSeparator()
    menu.addActions(list(viewer.tool_bar.tools.values()))
    menu.addSeparator()
    remove = add(menu, "Re&move the selected region", "Del", window.sidebar.remove_region)
    # Elsewhere, Del belongs to whatever has the focus.
    remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    for widget in (canvas, window.sidebar.regions):
        widget.addAction(remove)
    add(menu, "&Save the selected region…", "", files.save_region)
    add(menu, "&Load regions…", "", files.load_regions)

    menu = window.menus.addMenu("&View")
    for name, key in ((ONE_BAND, "1"), (TRUE_COLOUR, "2"), (FALSE_COLOUR, "3")):
        add(menu, name, key, partial(bands.show_view, name))
    menu.addSeparator()
    add(menu, "&Previous band", "Left ,", partial(bands.slider.step, -1))
    add(menu, "&Next band", "Right .", partial(bands.slider.step, 1))
    add(menu, "Pla&y or pause", "Space", bands.toggle_playback)
    add(menu, "&Lock contrast", "L", viewer.lock.click)
    add(menu, "Show or hide the &overlay", "O", viewer.tool_bar.show_overlay.toggle)
    menu.addSeparator()
    add(menu, "Zoom &in", "+ = Ctrl++", partial(canvas.zoom_by, _ZOOM_STEP))
    add(menu, "Zoom o&ut", "- Ctrl+-", partial(canvas.zoom_by, 1 / _ZOOM_STEP))
    add(menu, "&Fit the page", "F", canvas.fit)
    add(menu, "&Actual pixels", "0", lambda: canvas.zoom_by(1 / (canvas.zoom * canvas.devicePixelRatioF())))

    menu = window.menus.addMenu("&Tasks")
    for number, title in enumerate(workspace.panels, 1):
        add(menu, title, f"Ctrl+{number}", partial(window.show_task, title), always=True)

    about = (
        f"Inkprism {version('inkprism')}\nForensic document examination with spectral imaging.\n\n"
        "It states observations; opinions are the examiner's. It is not validated for casework."
    )
    menu = window.menus.addMenu("&Help")
    add(menu, "&About Inkprism", "", lambda: QMessageBox.about(window, "Inkprism", about), always=True)
    workspace.current_changed.connect(enable)
    enable()
