"""Getting the pictures that the canvas shows, without ever making the window wait."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from inkprism.app.engine.document import Document
from inkprism.app.figures.overlays import Overlay
from inkprism.app.figures.views import BandView, View
from inkprism.app.gui.jobs import Worker, unless_cancelled
from inkprism.app.gui.viewer.pyramid import CACHE_BYTES, Pyramid, Rendering, Renderings
from inkprism.app.gui.viewer.stage import Layer
from inkprism.app.gui.workspace import Workspace
from inkprism.core.cube import Cube
from inkprism.core.progress import Progress

_MOST_BANDS_AHEAD = 64
_BYTES_A_PIXEL = 3  # 16-bit codes, and their smaller copies


class Feed(QObject):
    """Follows the workspace, and offers the layers that are ready.

    Until a new view is ready the last one of the same document stays, under its own caption.
    """

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self.renderer = Worker(self)
        self._pin_renderer = Worker(self)
        self._overlay_renderer = Worker(self)
        self._reader_ahead = Worker(self)
        self._renderings = Renderings()
        self._document: Document | None = None
        self._shown: Rendering | None = None
        self._pinned: Rendering | None = None
        self._overlay: tuple[Overlay, Pyramid] | None = None
        self._asked: dict[Worker, object] = {}
        workspace.appearance_changed.connect(self._follow)
        workspace.closed.connect(self._release)

    @property
    def layer(self) -> Layer | None:
        document, shown = self._document, self._shown
        if document is None or shown is None:
            return None
        fits = self._overlay and self._overlay[0].labels.shape == shown.cube.page_shape
        levels = document.locked_levels if type(shown.view) is type(document.view) else None
        return Layer(shown, levels, self._overlay if fits else None)

    @property
    def pinned(self) -> Layer | None:
        pin, layer = self.workspace.pin, self.layer
        if pin is None or self._pinned is None:
            return None
        both_bands = layer and all(isinstance(r.view, BandView) for r in (layer.rendering, self._pinned))
        return Layer(self._pinned, pin.document.locked_levels if both_bands else None)

    def _follow(self) -> None:
        document = self.workspace.current
        if document is not self._document:
            self._document, self._shown, self._overlay = document, None, None
            for worker in (self.renderer, self._overlay_renderer, self._reader_ahead):
                worker.abandon()
                self._asked.pop(worker, None)
        if document:
            self._follow_view(document.cube, document.view)
            self._follow_overlay(document.overlay)
        self._follow_pin()
        self.changed.emit()

    def _follow_view(self, cube: Cube, view: View) -> None:
        if ready := self._renderings.get(cube, view):
            self.renderer.abandon()
            self._asked.pop(self.renderer, None)
            self._shown = ready
            self._read_ahead(ready)
            return
        asked = self._asked.get(self.renderer)
        # One band is quick, and letting it finish keeps a live view or a dragged slider moving.
        if self.renderer.busy and isinstance(asked, tuple) and isinstance(asked[1], BandView):
            return
        if self._is_new(self.renderer, (cube, view)):
            self._reader_ahead.abandon()
            self._asked.pop(self._reader_ahead, None)
            self.renderer.start(partial(self._renderings.make, cube, view), self._show, self._fail)

    def _show(self, rendering: Rendering) -> None:
        self._shown = rendering
        self._asked.pop(self.renderer, None)
        self._release()
        self._follow()

    def _fail(self, error: Exception) -> None:
        self._shown = None
        self.workspace.report(error)
        self.changed.emit()

    def _follow_overlay(self, overlay: Overlay | None) -> None:
        def show(pyramid: Pyramid) -> None:
            self._overlay = (overlay, pyramid) if overlay else None
            self.changed.emit()

        if not self._is_new(self._overlay_renderer, overlay):
            return
        if overlay:
            self._overlay_renderer.start(lambda _: Pyramid.of_overlay(overlay), show, self.workspace.report)
        else:
            self._overlay_renderer.abandon()
            self._overlay = None

    def _follow_pin(self) -> None:
        def show(rendering: Rendering) -> None:
            self._pinned = rendering
            self.changed.emit()

        pin = self.workspace.pin
        if self._is_new(self._pin_renderer, pin):
            self._pin_renderer.abandon()
            self._pinned = self._renderings.get(pin.document.cube, pin.view) if pin else None
            if pin and not self._pinned:
                work = partial(self._renderings.make, pin.document.cube, pin.view)
                self._pin_renderer.start(work, show, self.workspace.report)

    def _read_ahead(self, shown: Rendering) -> None:
        """Prepare the nearest bands, so that the slider answers at once."""
        assert self._document is not None
        cube, band = shown.cube, self._document.band
        room = min(_MOST_BANDS_AHEAD, int(0.75 * CACHE_BYTES / (cube.rows * cube.columns * _BYTES_A_PIXEL)))
        nearest = sorted(
            range(max(0, band - room), min(cube.bands, band + room)), key=lambda b: abs(b - band)
        )

        def read(progress: Progress) -> None:
            for index in nearest[:room]:
                progress.check()
                self._renderings.make(cube, BandView(index), progress)

        # A cube without files is a live view, whose next frame is more welcome than its old bands.
        if cube.files and self._is_new(self._reader_ahead, (cube, frozenset(nearest[:room]))):
            self._reader_ahead.start(read, lambda _: None, unless_cancelled(self.workspace.report))

    def _is_new(self, worker: Worker, request: object) -> bool:
        is_new = self._asked.get(worker) != request
        self._asked[worker] = request
        return is_new

    def _release(self) -> None:
        self._renderings.keep_only([document.cube for document in self.workspace.documents])
