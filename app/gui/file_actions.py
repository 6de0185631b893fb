"""What the File menu does."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLineEdit, QWidget

from inkprism.app.engine.document import Document
from inkprism.app.engine.filing import export_from
from inkprism.app.gui import dialogs
from inkprism.app.gui.jobs import Writer
from inkprism.app.gui.viewer.viewer import Viewer
from inkprism.app.gui.widgets import Choice
from inkprism.app.gui.workspace import Opening, Workspace
from inkprism.app.workflows.views.export import export_view, save_region, view_files
from inkprism.core.errors import InkprismError
from inkprism.core.formats import AmbiguousFileError, ReadOptions
from inkprism.core.progress import Progress
from inkprism.core.regions import load_region
from inkprism.core.wavelengths import parse_wavelengths

_REGIONS = "Regions (*.json)"


class FileActions(QObject):
    """Opens, closes, saves and exports, asking the user for what is missing."""

    def __init__(self, window: QWidget, workspace: Workspace, viewer: Viewer) -> None:
        super().__init__(window)
        self._window, self._workspace, self._viewer = window, workspace, viewer
        self.writer = Writer(self, workspace.session, workspace.post)
        workspace.ambiguous.connect(self._ask_how_to_read)

    def open_files(self) -> None:
        for path in dialogs.ask_files(self._window, "Open documents"):
            self._workspace.open(path)

    def open_folder(self) -> None:
        if folder := dialogs.ask_folder(self._window, "Open a folder of band images"):
            self._workspace.open(folder)

    def close_document(self) -> None:
        if self._workspace.current:
            self._workspace.close(self._workspace.current)

    def give_wavelengths(self) -> None:
        """Reopen the current document with wavelengths that its file lacks, keeping its regions."""
        old = self._workspace.current
        field = QLineEdit(placeholderText="400:720:10, or 450, 550, 650")
        if old is None or not old.cube.files:
            return
        if not dialogs.ask(self._window, f"The wavelengths of the {old.cube.bands} bands, in nm:", field):
            return

        def take_over(new: Document) -> None:
            if new is not old:
                self._workspace.session.hand_over(old, new)
                self._workspace.close(old)

        try:
            options = replace(
                ReadOptions.from_record(old.cube.read_options), wavelengths_nm=parse_wavelengths(field.text())
            )
        except InkprismError as error:
            self._workspace.report(error)
        else:
            self._workspace.open(old.cube.files[0], options, take_over)

    def load_regions(self) -> None:
        document = self._workspace.current
        if document is None:
            return
        for path in dialogs.ask_files(self._window, "Load regions", _REGIONS):
            try:
                region = load_region(path)
                region.mask(document.cube.page_shape)
            except InkprismError as error:
                self._workspace.report(error)
            else:
                document.add_region(region)
                document.saved_regions.add(region)

    def save_region(self) -> None:
        document = self._workspace.current
        if not (document and (region := document.selected_region)):
            return
        if path := dialogs.ask_save(self._window, "Save the region", f"{region.name}.json", _REGIONS):
            saved = partial(document.saved_regions.add, region)
            self._write([path], lambda _: save_region(region, path, force=True), saved)

    def export_view(self) -> None:
        """Write what the viewer shows, at full resolution and as a figure."""
        document, opacity = self._workspace.current, self._viewer.canvas.opacity
        if document is None:
            return
        cube, view, levels = document.cube, document.view, document.locked_levels
        overlay, curves = document.overlay if opacity else None, self._viewer.spectra.curves
        sources = document.sources
        suggestion = f"{Path(cube.name).stem} {view.caption(cube)}.png"
        if path := dialogs.ask_save(self._window, "Export the view", suggestion, "Pictures (*.png)"):
            self._write(
                view_files(path, spectra=bool(curves)),
                lambda progress: export_view(
                    cube,
                    view,
                    path,
                    levels=levels,
                    overlay=overlay,
                    opacity=opacity,
                    curves=curves,
                    sources=sources,
                    force=True,
                    progress=progress,
                ),
            )

    def convert(self) -> None:
        """Save a copy of the current cube in another format."""
        from inkprism.app.workflows.convert import convert
        from inkprism.core.formats.writing import WRITTEN_FORMATS, written_files

        if self._workspace.current is None:
            return
        cube = self._workspace.current.cube
        patterns = ";;".join(f"{name} (*{suffix})" for suffix, name in WRITTEN_FORMATS.items())
        path = dialogs.ask_save(self._window, "Save a copy as", f"{Path(cube.name).stem} copy.h5", patterns)
        try:
            if path:
                self._write(
                    written_files(path), lambda p: convert(cube, path, force=True, progress=p).summary
                )
        except InkprismError as error:
            self._workspace.report(error)

    def _write(
        self, paths: list[Path], work: Callable[[Progress], object], then: Callable[[], object] = lambda: None
    ) -> None:
        workspace, case = self._workspace, self._workspace.session.case

        def announce(said: object) -> None:
            saved = f"Saved {', '.join(path.name for path in paths)} in {paths[0].parent}"
            workspace.announced.emit(said if isinstance(said, str) else saved, "hint")
            then()

        try:
            if dialogs.may_write(self._window, paths):
                self.writer.start(
                    lambda p: export_from(case, paths, partial(work, p)), announce, workspace.report
                )
        except InkprismError as error:
            workspace.report(error)

    def _ask_how_to_read(self, opening: Opening, doubt: AmbiguousFileError) -> None:
        answers = Choice((label, None) for label, _ in doubt.choices)
        if dialogs.ask(self._window, f"{opening.path.name}: {doubt.question}", answers):
            self._workspace.answer(opening, doubt.option, doubt.choices[answers.currentIndex()][1])
