"""The bars above and below the page."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QCheckBox, QLabel, QSlider, QSpinBox, QToolButton, QWidget

from inkprism.app.figures.views import BandView, FalseColourView, PictureView, TrueColourView
from inkprism.app.gui.theme import icon
from inkprism.app.gui.viewer.band_slider import BandSlider
from inkprism.app.gui.viewer.canvas import Canvas
from inkprism.app.gui.viewer.tools import PAN, RULER
from inkprism.app.gui.widgets import Choice, group, icon_button, row
from inkprism.app.gui.workspace import Comparing, Workspace
from inkprism.core.cube import Cube
from inkprism.core.regions import Tool

ONE_BAND, TRUE_COLOUR, FALSE_COLOUR = "Single band", "True colour", "False colour"
_PLAYBACK_MS = 110
_TOOLS = (
    (PAN, "Pan", "H", "drag to pan, wheel to zoom"),
    (Tool.RECTANGLE, "Rectangle", "R", "Shift adds to the selected region"),
    (Tool.POLYGON, "Polygon", "P", "click each corner, then double-click"),
    (Tool.BRUSH, "Brush", "B", "paint over strokes; Esc starts a new region"),
    (RULER, "Ruler", "M", "drag to measure"),
)


class ToolBar(QWidget):
    """The pointer's tools, the second view, and the overlay's opacity."""

    def __init__(self, workspace: Workspace, canvas: Canvas) -> None:
        super().__init__()
        self._workspace, self._canvas = workspace, canvas
        self.tools: dict[str, QAction] = {}
        buttons = []
        exclusive = QActionGroup(self)
        for tool, name, key, tip in _TOOLS:
            action = self.tools[tool] = exclusive.addAction(icon(tool), name)
            action.setCheckable(True)
            action.setShortcut(key)
            action.setToolTip(f"{name} ({key}): {tip}")
            action.triggered.connect(lambda _=False, tool=tool: self.choose_tool(tool))
            buttons.append(QToolButton())
            buttons[-1].setDefaultAction(action)
        self.brush_width = QSpinBox(minimum=2, maximum=200, suffix=" px")
        self.brush_width.setToolTip("Brush width")
        self.brush_width.setValue(round(2 * canvas.sketch.brush_radius_px))
        self.brush_width.valueChanged.connect(self._set_brush_width)
        self.comparing = Choice((way.value, way) for way in Comparing)
        self.comparing.setFixedWidth(122)
        self.comparing.setToolTip("Pin this view, then choose another band, view or document to compare")
        self.comparing.activated.connect(lambda: workspace.compare(Comparing(self.comparing.currentText())))
        self.show_overlay = QCheckBox("Overlay")
        self.show_overlay.setChecked(True)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setMaximum(100)
        self.opacity.setValue(round(100 * canvas.opacity))
        self.opacity.setFixedWidth(100)
        self.opacity.setToolTip("Overlay opacity")
        self.opacity.valueChanged.connect(self._set_opacity)
        self.show_overlay.toggled.connect(self._set_opacity)
        self._overlay = group(row(self.show_overlay, self.opacity))
        self._zoom = QLabel()
        self._zoom.setFixedWidth(48)
        fit = icon_button("fit", "Fit the page (F)", canvas.fit)
        layout = row(
            row(*buttons, spacing=2), self.brush_width, fit, self._zoom, self.comparing, None, self._overlay
        )
        layout.setContentsMargins(6, 4, 10, 4)
        self.setLayout(layout)
        canvas.zoomed.connect(lambda: self._zoom.setText(f"{canvas.zoom * canvas.devicePixelRatioF():.0%}"))
        workspace.appearance_changed.connect(self._refresh)
        workspace.tool_wanted.connect(self.choose_tool)
        self.choose_tool(PAN)
        self._refresh()

    def choose_tool(self, tool: str) -> None:
        self.tools[tool].setChecked(True)
        self.brush_width.setVisible(tool == Tool.BRUSH)
        self._canvas.choose_tool(tool)

    def _set_brush_width(self, width_px: int) -> None:
        self._canvas.sketch.brush_radius_px = width_px / 2

    def _set_opacity(self) -> None:
        self._canvas.opacity = self.opacity.value() / 100 * self.show_overlay.isChecked()
        self._canvas.update()

    def _refresh(self) -> None:
        document = self._workspace.current
        self._overlay.setVisible(document is not None and document.overlay is not None)
        self.comparing.setCurrentText(self._workspace.comparing.value)


class BandBar(QWidget):
    """The choice of view and of band, with playback."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.views = Choice()
        self.views.setFixedWidth(200)
        self.views.activated.connect(lambda: self.show_view(self.views.currentText()))
        self.slider = BandSlider()
        self.slider.valueChanged.connect(self._show_band)
        self.play_button = icon_button("play", "Play through the bands (Space)", self.toggle_playback)
        self._band_name = QLabel()
        self._band_name.setFixedWidth(72)
        self._sweep = group(row(self.play_button, self.slider, self._band_name))
        self.channels = [Choice() for _ in "RGB"]
        parts: list[QWidget] = []
        for name, channel in zip(("Red", "Green", "Blue"), self.channels, strict=True):
            channel.activated.connect(lambda: self.show_view(FALSE_COLOUR))
            parts += [QLabel(f" {name}"), channel]
        self._mixer = group(row(*parts))
        layout = row(self.views, self._sweep, self._mixer)
        layout.setContentsMargins(8, 5, 8, 5)
        self.setLayout(layout)
        self._player = QTimer(self, interval=_PLAYBACK_MS)
        self._player.timeout.connect(self._advance)
        self._cube: Cube | None = None
        workspace.appearance_changed.connect(self._refresh)
        workspace.current_changed.connect(self._stop)
        self._refresh()

    def show_view(self, name: str) -> None:
        """Show one of the views on offer, by its name in the list."""
        document = self._workspace.current
        if document is None or self.views.findText(name) < 0:
            return
        red, green, blue = (channel.currentIndex() for channel in self.channels)
        standard = {
            ONE_BAND: BandView(document.band),
            TRUE_COLOUR: TrueColourView(),
            FALSE_COLOUR: FalseColourView((red, green, blue)),
        }
        document.show((standard | document.pictures)[name])  # type: ignore[arg-type]

    def toggle_playback(self) -> None:
        if self._player.isActive():
            self._stop()
        elif self._workspace.current:
            self.show_view(ONE_BAND)
            self._player.start()
            self.play_button.setIcon(icon("pause"))

    def _stop(self) -> None:
        if self._player.isActive():
            self._player.stop()
            self.play_button.setIcon(icon("play"))

    def _advance(self) -> None:
        self.slider.choose((self.slider.value() + 1) % (self.slider.maximum() + 1))

    def _show_band(self, band: int) -> None:
        if self._workspace.current:
            self._workspace.current.show(BandView(band))

    def _refresh(self) -> None:
        document = self._workspace.current
        cube = document.cube if document else None
        if cube and cube is not self._cube:
            for channel, share in zip(self.channels, (0.95, 0.55, 0.15), strict=True):
                channel.clear()
                channel.addItems([cube.band_name(band) for band in range(cube.bands)])
                channel.setCurrentIndex(round(share * (cube.bands - 1)))
        self._cube = cube
        view = document.view if document else None
        self._mixer.setVisible(isinstance(view, FalseColourView))
        self._sweep.setVisible(not isinstance(view, FalseColourView))
        if document is None or cube is None:
            return
        names = [ONE_BAND, *[TRUE_COLOUR] * TrueColourView.suits(cube), *[FALSE_COLOUR] * (cube.bands > 2)]
        names += document.pictures
        if names != [self.views.itemText(index) for index in range(self.views.count())]:
            self.views.clear()
            self.views.addItems(names)
        standard = {BandView: ONE_BAND, TrueColourView: TRUE_COLOUR, FalseColourView: FALSE_COLOUR}
        self.views.setCurrentText(
            view.name if isinstance(view, PictureView) else standard[type(document.view)]
        )
        if isinstance(view, FalseColourView):
            for channel, band in zip(self.channels, view.bands, strict=True):
                channel.setCurrentIndex(band)
        self.slider.showing_band = isinstance(view, BandView)
        if not self.slider.showing_band:
            self._stop()
        with QSignalBlocker(self.slider):
            self.slider.set_bands(cube.bands, cube.wavelengths_nm)
            self.slider.setValue(document.band)
        self._sweep.setEnabled(cube.bands > 1)
        self._band_name.setText(cube.band_name(document.band))
        self._band_name.setEnabled(self.slider.showing_band)
