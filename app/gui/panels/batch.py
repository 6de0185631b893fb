"""The Batch task: one examination over many files."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QListWidgetItem

from inkprism.app.engine.batch import Batch, run_batch
from inkprism.app.engine.batch_jobs import TABLE_SUFFIXES, needs_table, table_help
from inkprism.app.engine.batch_summary import BatchResult, Row
from inkprism.app.engine.filing import export_from
from inkprism.app.engine.request import Role
from inkprism.app.gui import dialogs
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.request_form import RequestForm
from inkprism.app.gui.widgets import Choice, Fold, Text, button, column, form, plain_tip, row
from inkprism.core.errors import InputError
from inkprism.core.formats import FILE_PATTERNS, ReadOptions
from inkprism.core.formats.finding import find_documents
from inkprism.core.progress import Progress
from inkprism.core.wavelengths import parse_wavelengths

_EMPTY = "Add files or a folder, or drop them on the window."
_READY = "Run the same batch again to resume it. Double-click a document to open it."
_IN_A_CASE = "Each document becomes an exhibit of the open case, and each result is filed."
_INPUTS = (
    f"Documents and tables ({' '.join([*FILE_PATTERNS, *(f'*{s}' for s in TABLE_SUFFIXES)])});;All files (*)"
)


class BatchPanel(Panel):
    """Lists documents, and after a run how each fared."""

    title = "Batch"
    order = 75

    def build(self) -> None:
        self.paths: list[Path] = []
        self.last_run: BatchResult | None = None
        self._listed: list[Path] = []
        self._forms: dict[str, RequestForm] = {}
        self.hint, self.failures = Text(role="hint"), Text(role="warning")
        self.documents = QListWidget()
        self.documents.setMinimumHeight(150)
        self.documents.activated.connect(lambda index: self.workspace.open(self._listed[index.row()]))
        catalogue = self.session.catalogue
        self.examination = Choice((catalogue.examination(name).title, name) for name in catalogue)
        self.examination.currentIndexChanged.connect(self.refresh)
        self.also_export = QCheckBox("Also export the results to a folder")
        self.run_button = button("Run…", self.start, primary=True)
        self.wavelengths = QLineEdit(placeholderText="For files that lack them")
        self.scheduler = QLineEdit(placeholderText="This computer")
        self.again = QCheckBox("Replace earlier results")
        running = Fold("Reading and running")
        running.form.addRow("Wavelengths", self.wavelengths)
        running.form.addRow("Dask scheduler", self.scheduler)
        running.form.addRow(self.again)
        adding = row(
            button(
                "Add files…", lambda: self.take(dialogs.ask_files(self, "Add documents or a table", _INPUTS))
            ),
            button("Add a folder…", self._add_folder),
            button("Clear", partial(self._list, [], [])),
        )
        self._usual, self._expert = column(spacing=0), column(spacing=0)
        settings = column(form(("Examination", self.examination)), self._usual, self.also_export)
        self.body.addLayout(
            column(
                self.failures,
                self.hint,
                self.documents,
                adding,
                settings,
                self.run_button,
                self._expert,
                running,
            )
        )
        self.workspace.collection_dropped.connect(self._take_over)
        self.workspace.cleared.connect(partial(self._list, [], []))

    @property
    def form(self) -> RequestForm:
        """The chosen examination's settings. They are built when first wanted."""
        name = self.examination.currentData()
        if name not in self._forms:
            examination = self.session.catalogue.examination(name)
            parameters = examination.request_type.parameters(Role.DOCUMENT, Role.REGION)
            from_table = [one.name for one in parameters if one.role is Role.DOCUMENT or one.option.on]
            self._forms[name] = made = RequestForm(self.workspace, examination, from_table)
            self._usual.addWidget(made.usual)
            self._expert.addWidget(made.expert)
        return self._forms[name]

    def refresh(self) -> None:
        result, is_in_case = self.last_run, self.session.case is not None
        where = (
            f"Results are in “{result.folder.name}”."
            if result and result.folder
            else "They are filed in the case."
        )
        self.finding.setText(f"{result.finding} {where}" if result else "")
        self.failures.setText("\n".join(failure.finding for failure in result.failed[:5]) if result else "")
        examination = self.session.catalogue.examination(self.examination.currentData())
        advice = _READY if self.paths else _EMPTY
        if needs_table(examination):
            advice = f"Add a CSV table with a row for each examination. {table_help(examination)}"
        self.hint.setText(f"{advice} {_IN_A_CASE}" if is_in_case else advice)
        self.also_export.setVisible(is_in_case)
        self.run_button.setEnabled(bool(self.paths) and not self.busy)
        chosen = self.form if self.isVisible() else None
        for one in self._forms.values():
            one.usual.setVisible(one is chosen)
            one.expert.setVisible(one is chosen and one.expert.form.rowCount() > 0)

    def take(self, paths: Sequence[Path]) -> bool:
        """Add some files, folders and tables."""
        if paths and not self.busy:
            wanted = list(dict.fromkeys([*self.paths, *paths]))
            self.run("Looking for documents", lambda _: find_documents(wanted), partial(self._list, wanted))
        return True

    def start(self) -> None:
        """Run, asking for a results folder unless the case takes the results."""
        session, name, paths = self.session, self.examination.currentData(), list(self.paths)
        wavelengths, scheduler = self.wavelengths.text().strip(), self.scheduler.text().strip() or None
        try:
            how_to_read = ReadOptions(parse_wavelengths(wavelengths) if wavelengths else None)
            batch = Batch(
                session.catalogue,
                name,
                self.form.settings(),
                how_to_read,
                session.case,
                self.again.isChecked(),
            )
        except InputError as error:
            self.fail(error)
            return
        wants_folder = batch.case is None or self.also_export.isChecked()
        folder = dialogs.ask_results_folder(self, f"Batch {name}") if wants_folder else None
        if wants_folder and folder is None:
            return

        def in_turn(write: Callable[[], Row]) -> Row:
            return session.writes.submit(write).result()

        def work(progress: Progress) -> BatchResult:
            run = partial(
                run_batch, batch, paths, folder, scheduler=scheduler, progress=progress, in_turn=in_turn
            )
            return export_from(batch.case, [folder] if folder else [], run)

        self.run("Starting the batch", session.after_writes(work), self._show)
        session.under_way[self] = "Batch"

    def _take_over(self, folder: Path) -> None:
        self.workspace.task_wanted.emit(self.title)
        self.take([folder])

    def _add_folder(self) -> None:
        if folder := dialogs.ask_folder(self, "Add a folder of documents"):
            self.take([folder])

    def _list(self, paths: list[Path], documents: list[Path]) -> None:
        self.paths, self._listed, self.last_run = list(paths), documents, None
        self.documents.clear()
        self.documents.addItems([path.name for path in documents])
        self.refresh()

    def _show(self, result: BatchResult) -> None:
        self._listed, self.last_run = [entry.path for entry in result.rows], result
        self.documents.clear()
        for entry in result.rows:
            parts = entry.label, entry.name, entry.outcome.replace("_", " ")
            QListWidgetItem(" · ".join(filter(None, parts)), self.documents).setToolTip(
                plain_tip(entry.finding)
            )


PANEL = BatchPanel
