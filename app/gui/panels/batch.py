"""The Batch task: one analysis over many files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QListWidgetItem

from inkprism.analysis.inks import InkParameters
from inkprism.app.gui import dialogs
from inkprism.app.gui.choices import INK_METHODS, RegionChoice
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.widgets import Choice, Fold, Text, button, form, plain_tip, row
from inkprism.app.workflows.batch import ANALYSES, BatchResult, BatchSettings, run_batch
from inkprism.app.workflows.cases import export_from
from inkprism.core.formats import ReadOptions
from inkprism.core.formats.finding import find_documents
from inkprism.core.progress import Progress
from inkprism.core.wavelengths import parse_wavelengths

_EMPTY = "Add files or a folder, or drop them on the window."
_READY = "Choose the same results folder again to resume a batch. Double-click a document to open it."


class BatchPanel(Panel):
    """Lists documents, and after a run how each fared."""

    title = "Batch"
    order = 75

    def build(self) -> None:
        self.paths: list[Path] = []
        self.last_run: BatchResult | None = None
        self.hint, self.failures = Text(role="hint"), Text(role="warning")
        self.documents = QListWidget()
        self.documents.setMinimumHeight(200)
        self.documents.activated.connect(lambda index: self.workspace.open(self.paths[index.row()]))
        self.analysis = Choice((name, key) for key, name in ANALYSES.items())
        self.run_button = button("Run…", self.start, primary=True)
        self.within = RegionChoice(self.workspace)
        self.method = Choice(INK_METHODS)
        self.wavelengths = QLineEdit(placeholderText="For files that lack them")
        self.scheduler = QLineEdit(placeholderText="This computer")
        self.again = QCheckBox("Replace earlier results")
        expert = Fold()
        expert.form.addRow("Examine", self.within)
        expert.form.addRow("Ink method", self.method)
        expert.form.addRow("Wavelengths", self.wavelengths)
        expert.form.addRow("Dask scheduler", self.scheduler)
        expert.form.addRow(self.again)
        adding = row(
            button("Add files…", lambda: self.take(dialogs.ask_files(self, "Add documents"))),
            button("Add a folder…", self._add_folder),
            button("Clear", partial(self._list, [])),
        )
        for widget in (self.failures, self.hint, self.documents):
            self.body.addWidget(widget)
        self.body.addLayout(adding)
        self.body.addLayout(form(("Analysis", self.analysis)))
        self.body.addWidget(self.run_button)
        self.body.addWidget(expert)
        self.workspace.collection_dropped.connect(self._take_over)

    def refresh(self) -> None:
        result = self.last_run
        self.finding.setText(f"{result.finding} Results are in “{result.folder.name}”." if result else "")
        self.failures.setText("\n".join(failure.finding for failure in result.failed[:5]) if result else "")
        self.hint.setText(_READY if self.paths else _EMPTY)
        self.run_button.setEnabled(bool(self.paths) and not self.busy)

    def take(self, paths: Sequence[Path]) -> bool:
        """Add the documents among some files and folders."""
        if paths and not self.busy:
            wanted = [*self.paths, *paths]
            self.run("Looking for documents", lambda _: find_documents(wanted), self._list)
        return True

    def start(self) -> None:
        """Ask for a results folder, and run."""
        analysis, paths, force = self.analysis.currentData(), list(self.paths), self.again.isChecked()
        inks, region = InkParameters(self.method.currentData()), self.within.region
        wavelengths, scheduler = self.wavelengths.text().strip(), self.scheduler.text().strip() or None
        folder = dialogs.ask_results_folder(self, f"Batch {analysis}")
        case = self.workspace.case
        if folder is None:
            return

        def work(progress: Progress) -> BatchResult:
            how_to_read = ReadOptions(parse_wavelengths(wavelengths) if wavelengths else None)
            settings = BatchSettings(analysis, inks, region, how_to_read)
            run = partial(
                run_batch, paths, folder, settings, scheduler=scheduler, force=force, progress=progress
            )
            return export_from(case, [folder], run)

        self.run("Starting the batch", work, self._show)

    def _take_over(self, folder: Path) -> None:
        self.workspace.task_wanted.emit(self.title)
        self.take([folder])

    def _add_folder(self) -> None:
        if folder := dialogs.ask_folder(self, "Add a folder of documents"):
            self.take([folder])

    def _list(self, paths: list[Path]) -> None:
        self.paths, self.last_run = paths, None
        self.documents.clear()
        self.documents.addItems([path.name for path in paths])
        self.refresh()

    def _show(self, result: BatchResult) -> None:
        self.paths, self.last_run = [Path(entry.file) for entry in result.rows], result
        self.documents.clear()
        for path, entry in zip(self.paths, result.rows, strict=True):
            item = QListWidgetItem(f"{path.name} · {entry.outcome.replace('_', ' ')}", self.documents)
            item.setToolTip(plain_tip(entry.finding))


PANEL = BatchPanel
