"""The part of the Writers task that keeps the gallery."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from inkprism.analysis.writers.gallery import Gallery
from inkprism.app.gui import dialogs
from inkprism.app.gui.widgets import Text, button, column, row
from inkprism.app.workflows.writers.galleries import Enrolment, change_gallery, enrol, enrol_writers
from inkprism.core.progress import Progress

if TYPE_CHECKING:
    from inkprism.app.gui.panels.writers import WritersPanel

_LABEL = Qt.ItemDataRole.UserRole
_MOST_REMARKS = 6


class GalleryPage(QWidget):
    """Lists writers and their samples."""

    def __init__(self, panel: "WritersPanel") -> None:
        super().__init__()
        self._panel = panel
        self._listed: Gallery | None = None
        self.tree = QTreeWidget()
        self.tree.setHeaderHidden(True)
        self.tree.setMinimumHeight(190)
        self.name = QLineEdit(placeholderText="Name")
        self.name.textChanged.connect(self.refresh)
        self.tree.currentItemChanged.connect(self.refresh)
        self.add_button = button("Enrol this writing", self._enrol_passage)
        self.rename_button = button("Rename", self._rename)
        self.remove_button = button("Remove…", self._remove)
        self.folder_button = button("Enrol a folder…", self._enrol_folder, primary=True)
        self.reference = QCheckBox("As a reference collection")
        hint = Text("The folder needs a subfolder for each writer, with their pages in it.", "hint")
        editing = row(self.add_button, self.rename_button, self.remove_button)
        self.setLayout(column(self.tree, self.name, editing, self.folder_button, self.reference, hint))

    def refresh(self) -> None:
        panel, is_named = self._panel, bool(self.name.text().strip())
        self.add_button.setEnabled(is_named and panel.document is not None)
        self.rename_button.setEnabled(is_named and bool(self.tree.currentItem()))
        self.remove_button.setEnabled(bool(self.tree.currentItem()))
        if panel.gallery is self._listed:
            return
        self._listed = panel.gallery
        self.tree.clear()
        writers: dict[str, QTreeWidgetItem] = {}
        for sample in sorted(panel.gallery.samples if panel.gallery else (), key=lambda one: one.label):
            if sample.writer not in writers:
                writers[sample.writer] = QTreeWidgetItem(
                    self.tree, [f"{sample.writer} (reference)" if sample.is_reference else sample.writer]
                )
                writers[sample.writer].setData(0, _LABEL, sample.writer)
            QTreeWidgetItem(writers[sample.writer], [sample.name]).setData(0, _LABEL, sample.label)

    def _enrol_folder(self) -> None:
        as_reference = self.reference.isChecked()
        if folder := dialogs.ask_folder(self, "Enrol a folder of writers"):
            self._enrol(
                lambda path, progress: enrol_writers(
                    path, folder, as_reference=as_reference, progress=progress
                )
            )

    def _enrol_passage(self) -> None:
        passage, writer = self._panel.passage(), self.name.text()
        self._enrol(lambda path, progress: enrol(path, [passage.sample(writer)], progress))

    def _enrol(self, work: Callable[[Path, Progress], Enrolment]) -> None:
        panel = self._panel
        path = panel.path or dialogs.ask_save(self, "Start a gallery", "Gallery.h5", "Galleries (*.h5)")

        def done(enrolment: Enrolment) -> None:
            panel.path, panel.gallery = path, enrolment.gallery
            lines = enrolment.lines
            more = [f"And {len(lines) - _MOST_REMARKS} more."] if len(lines) > _MOST_REMARKS else []
            panel.notice.say("\n".join(lines[:_MOST_REMARKS] + more), "warning" if lines[1:] else "hint")

        if path:
            panel.write("Enrolling", lambda progress: work(path, progress), done)

    def _rename(self) -> None:
        label, name = self._chosen(), self.name.text()
        self._change(lambda gallery, progress: gallery.renamed(label, name, progress))

    def _remove(self) -> None:
        label = self._chosen()
        if dialogs.confirm(self, f"Remove “{label}” from the gallery?"):
            self._change(lambda gallery, progress: gallery.without(label, progress))

    def _chosen(self) -> str:
        item = self.tree.currentItem()
        return item.data(0, _LABEL) if item else ""

    def _change(self, change: Callable[[Gallery, Progress], Gallery]) -> None:
        panel, path = self._panel, self._panel.path

        def work(progress: Progress) -> Gallery:
            assert path
            return change_gallery(path, lambda gallery: change(gallery, progress))

        panel.write("Saving", work, lambda gallery: setattr(panel, "gallery", gallery))
