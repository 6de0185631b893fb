"""The middle of the window: the page, its controls, and the spectra below."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QSplitter

from inkprism.app.gui.viewer.canvas import Canvas
from inkprism.app.gui.viewer.controls import BandBar, ToolBar
from inkprism.app.gui.viewer.feed import Feed
from inkprism.app.gui.viewer.histogram import Histogram
from inkprism.app.gui.viewer.spectra import Spectra
from inkprism.app.gui.widgets import column, group, row
from inkprism.app.gui.workspace import Workspace
from inkprism.core.cube import Kind
from inkprism.core.display import Levels

_CONTRAST_PX = 190
_GREY_HISTOGRAM_PX = 100


class Viewer(QSplitter):
    """Shows the workspace's current document."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._workspace = workspace
        self.feed = Feed(workspace)
        self.canvas = Canvas(workspace)
        self.tool_bar = ToolBar(workspace, self.canvas)
        self.band_bar = BandBar(workspace)
        self.spectra = Spectra(workspace)
        self.histogram = Histogram()
        self.lock = QCheckBox("Lock contrast")
        self.lock.setToolTip("Keep black and white the same from band to band (L)")

        page = column(self.tool_bar, self.canvas, self.band_bar, spacing=0)
        page.setStretch(1, 1)
        contrast_layout = column(self.lock, self.histogram, spacing=4)
        contrast_layout.setContentsMargins(8, 5, 8, 8)
        contrast_layout.setStretch(1, 1)
        self._contrast = contrast = group(contrast_layout)
        contrast.setFixedWidth(_CONTRAST_PX)
        self.addWidget(group(page))
        self.addWidget(group(row(self.spectra, contrast, spacing=0)))
        self.setHandleWidth(2)
        self.setCollapsible(0, False)
        self.setStretchFactor(0, 1)
        self._spectra_px = 170
        self.setSizes([520, self._spectra_px])

        workspace.wipe_wanted.connect(self.canvas.wipe_at)
        self.feed.changed.connect(self._show_layers)
        self.canvas.hovered.connect(self.spectra.probe)
        self.canvas.wheeled.connect(self.band_bar.slider.turn)
        self.histogram.levels_dragged.connect(self._lock_levels)
        self.lock.clicked.connect(lambda locked: self._lock_levels(self.histogram.levels if locked else None))

    def _lock_levels(self, levels: Levels | None) -> None:
        if self._workspace.current:
            self._workspace.current.lock_levels(levels)

    def _show_layers(self) -> None:
        document, layer = self._workspace.current, self.feed.layer
        self.canvas.layer, self.canvas.pinned = layer, self.feed.pinned
        self.canvas.compare(self._workspace.comparing)
        if document:
            self.canvas.set_page(document.cube.page_shape)
        self._share_room(
            document is not None and document.cube.kind is Kind.PICTURE and document.cube.bands == 1
        )
        self.canvas.update()
        self.lock.setChecked(document is not None and document.locked_levels is not None)
        self.histogram.show_plane(layer.rendering.plane if layer else None, layer.levels if layer else None)

    def _share_room(self, is_grey: bool) -> None:
        """A grey scan has no spectrum, so the page and the histogram take that room."""
        if is_grey == self.spectra.isHidden():
            return
        above, below = self.sizes()
        wanted = min(below, _GREY_HISTOGRAM_PX) if is_grey else self._spectra_px
        self._spectra_px = below
        self.spectra.setHidden(is_grey)
        self._contrast.setMaximumWidth(self.maximumWidth() if is_grey else _CONTRAST_PX)
        self.setSizes([above + below - wanted, wanted])
