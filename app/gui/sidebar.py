"""The left of the window: open documents, the current one's facts, and its regions."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QScrollArea, QWidget

from inkprism.app.figures.views import value_title
from inkprism.app.gui.file_actions import FileActions
from inkprism.app.gui.theme import swatch
from inkprism.app.gui.widgets import Fold, Text, column, group, icon_button, plain_tip, row
from inkprism.app.gui.workspace import Workspace
from inkprism.core.cube import Cube, Kind
from inkprism.core.words import counted


class Sidebar(QWidget):
    """Chooses the current document and region."""

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__()
        self._workspace = workspace
        self.documents, self.regions = QListWidget(), QListWidget()
        for listing, name in ((self.documents, "Documents"), (self.regions, "Regions")):
            listing.setAccessibleName(name)
            listing.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            listing.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.facts = Text(role="hint")
        self.details = Text(role="hint")
        self._more = Fold("More")
        self._more.form.addRow(self.details)
        facts = QScrollArea(widgetResizable=True)
        facts.setWidget(group(column(self.facts, self._more, None, spacing=2)))
        self._new = icon_button("add", "Paint a new region", self._start_region)
        self._load = icon_button("open", "Load regions…", files.load_regions)
        self._save = icon_button("save", "Save the selected region…", files.save_region)
        self._remove = icon_button("remove", "Remove the selected region (Delete)", self.remove_region)
        self._close = icon_button("close", "Close the document (Ctrl+W)", files.close_document)
        opener = icon_button("open", "Open… (Ctrl+O)", files.open_files)
        layout = column(
            row(Text("DOCUMENTS", "heading"), None, opener, self._close, spacing=0),
            self.documents,
            row(Text("REGIONS", "heading"), None, self._new, self._load, self._save, self._remove, spacing=0),
            self.regions,
            facts,
            spacing=6,
        )
        layout.setContentsMargins(8, 4, 8, 8)
        for position, stretch in ((1, 3), (3, 3), (4, 4)):
            layout.setStretch(position, stretch)
        self.setLayout(layout)
        self.setMinimumWidth(190)

        self.documents.currentRowChanged.connect(lambda index: workspace.activate(workspace.documents[index]))
        self.regions.currentRowChanged.connect(self._select_region)
        self.regions.itemChanged.connect(self._rename_region)
        workspace.documents_changed.connect(self._list_documents)
        workspace.current_changed.connect(self._show_current)
        workspace.regions_changed.connect(self._list_regions)
        self._list_regions()

    def remove_region(self) -> None:
        document = self._workspace.current
        if document and document.selected is not None:
            document.remove_region(document.selected)

    def _start_region(self) -> None:
        self._select_region(-1)
        self._workspace.tool_wanted.emit("brush")

    def _select_region(self, index: int) -> None:
        if self._workspace.current:
            self._workspace.current.select(index if index >= 0 else None)

    def _rename_region(self, item: QListWidgetItem) -> None:
        document, index = self._workspace.current, self.regions.row(item)
        if document:
            region = document.regions[index]
            document.replace_region(index, replace(region, name=item.text().strip() or region.name))

    def _list_documents(self) -> None:
        with QSignalBlocker(self.documents):
            self.documents.clear()
            for document in self._workspace.documents:
                item = QListWidgetItem(document.cube.name, self.documents)
                item.setToolTip(
                    plain_tip(str(document.cube.files[0]) if document.cube.files else item.text())
                )
        self._show_current()

    def _show_current(self) -> None:
        document, documents = self._workspace.current, self._workspace.documents
        with QSignalBlocker(self.documents):
            self.documents.setCurrentRow(documents.index(document) if document in documents else -1)

    def _list_regions(self) -> None:
        document = self._workspace.current
        regions = document.regions if document else ()
        self.facts.setText(_facts_of(document.cube) if document else "")
        details = document.cube.details if document else {}
        self.details.setText("\n\n".join(f"{name}\n{value}" for name, value in details.items()))
        self._more.setVisible(bool(details))
        with QSignalBlocker(self.regions):
            # Items are reused: this may run while one of them is being clicked or edited.
            while self.regions.count() > len(regions):
                self.regions.takeItem(self.regions.count() - 1)
            for index, region in enumerate(regions):
                assert document is not None
                item = self.regions.item(index) or QListWidgetItem(self.regions)
                item.setText(region.name)
                item.setIcon(swatch(document.region_colour(index)))
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            self.regions.setCurrentRow(
                -1 if document is None or document.selected is None else document.selected
            )
        for control in (self._new, self._load, self._close):
            control.setEnabled(document is not None)
        for control in (self._save, self._remove):
            control.setEnabled(document is not None and document.selected is not None)


def _facts_of(cube: Cube) -> str:
    lines = [f"{cube.columns} × {cube.rows} pixels"]
    if cube.kind is Kind.PICTURE:
        lines.append("Colour picture" if cube.bands == 3 else "Grey picture")
    else:
        span = cube.wavelengths_nm
        where = "–".join(dict.fromkeys(f"{nm:.0f}" for nm in (span[0], span[-1]))) + " nm" if span else ""
        lines.append(f"{counted(cube.bands, 'band')}, {where or 'no wavelengths'}")
        lines.append(value_title(cube))
    lines.append(f"{cube.pixel_size_mm:.3g} mm a pixel" if cube.pixel_size_mm else "Scale unknown")
    return "\n\n".join(["\n".join(lines), *cube.notes])
