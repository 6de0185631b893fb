"""The Report task: the open case, its results, and its report."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QListWidget, QListWidgetItem

from inkprism.app.casework.case import Case, label_of
from inkprism.app.casework.verify import verify_case
from inkprism.app.gui import dialogs
from inkprism.app.gui.case_keeper import CaseKeeper
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.report_notes import DetailsPage, NotesPage
from inkprism.app.gui.widgets import Text, button, column, form, group, plain_tip, row
from inkprism.app.workflows import bookmarks, cases, reports
from inkprism.app.workflows.operations import OPERATIONS
from inkprism.app.workflows.pages import compare_pages
from inkprism.app.workflows.replay import Recalled, Replayed, recall, replay_case
from inkprism.core.cube import Cube
from inkprism.core.errors import InkprismError
from inkprism.core.progress import Progress
from inkprism.core.regions import Region

_LABEL = Qt.ItemDataRole.UserRole
_NO_CASE = "A case records every examination, and makes the report. The work now open is moved into it."
_RESULTS = "Tick and drag the results that the report shows in full. Double-click one to see it."


class ReportPanel(Panel):
    """Starts or opens a case; from then on every task works inside it."""

    title = "Report"
    order = 80
    operations = ("view",)

    def build(self) -> None:
        self.keeper = CaseKeeper(self.workspace)
        self._summary = ""
        self.case_title, self.examiner = QLineEdit(), QLineEdit()
        self.new_button = button("Start a case…", self._start, primary=True)
        self.open_button = button("Open a case…", self._ask)
        names = form(("Title", self.case_title), ("Examiner", self.examiner))
        self._without_case = group(column(Text(_NO_CASE, "hint"), names, self.new_button, self.open_button))

        self.pages = self.add_pages("Results", "Details", "Notes")
        self.results = QListWidget()
        self.results.setMinimumHeight(170)
        self.results.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.results.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.results.activated.connect(self._show_result)
        self.exhibit_button = button("Add exhibits…", self._add)
        self.bookmark_button = button("Bookmark the view", self._bookmark)
        self.matrix_button = button("Compare pages", self._compare)
        self.verify_button = button("Verify", self._verify)
        self.replay_button = button("Replay", self._replay)
        self.preview_button = button("Preview", self._preview)
        self.issue_button = button("Issue the report…", self._issue, primary=True)
        self.close_button = button("Close the case", self._close)
        actions = (
            row(self.exhibit_button, self.bookmark_button),
            row(self.matrix_button, self.verify_button, self.replay_button),
            row(self.preview_button, self.issue_button),
        )
        self.details, self.notes = DetailsPage(self), NotesPage(self)
        self._pages = (
            group(column(self.results, Text(_RESULTS, "hint"), *actions, self.close_button)),
            self.details,
            self.notes,
        )
        for widget in (self._without_case, *self._pages):
            self.body.addWidget(widget)
        self.workspace.case_changed.connect(self._follow_case)
        self.workspace.case_dropped.connect(self.open_case)

    def refresh(self) -> None:
        has_case = self.workspace.case is not None
        self.finding.setText(self._summary)
        self.pages.setVisible(has_case)
        self._without_case.setVisible(not has_case)
        for index, page in enumerate(self._pages):
            page.setVisible(has_case and index == self.pages.currentIndex())
        for part in (self._without_case, *self._pages):
            part.setEnabled(not self.busy)
        self.bookmark_button.setEnabled(self.document is not None)

    def open_case(self, folder: Path) -> None:
        """Open a case, with its exhibits and their regions."""
        self.workspace.task_wanted.emit(self.title)
        self._close()

        def work(progress: Progress) -> tuple[Case, dict[Cube, list[Region]]]:
            case = Case.open(folder)
            return case, cases.open_exhibits(case)

        self.run("Opening the case", work, lambda read: self.keeper.enter(*read))

    def show_result(self, result: bookmarks.Bookmark, aids: None) -> None:
        if document := self.workspace.document_of(result.cube):
            document.show(result.view)
            document.lock_levels(result.levels)

    def _ask(self) -> None:
        if folder := dialogs.ask_folder(self, "Open a case"):
            self.open_case(folder)

    def _close(self) -> None:
        self.workspace.case = None
        self.workspace.case_changed.emit()

    def _start(self) -> None:
        details = {"title": self.case_title.text(), "examiner": self.examiner.text()}
        folder = dialogs.ask_results_folder(self, details["title"].strip() or "Case")
        documents = [document for document in self.workspace.documents if document.cube.files]
        marked = [(document.cube, document.regions) for document in documents]
        # Two sides of a sheet hold one result.
        results = {id(result): result for document in documents for result in document.results.values()}
        if folder:
            work = partial(cases.start_case, folder, details, marked, list(results.values()))
            self.run("Starting the case", work, lambda case: self.keeper.enter(case, {}))

    def _follow_case(self) -> None:
        case = self.workspace.case
        try:
            entries, details = (case.entries(), case.details()) if case else ([], {})
        except (InkprismError, OSError) as error:
            self.fail(error)
            return
        results = {
            label_of(entry): entry["details"]["record"] for entry in entries if entry["action"] == "result"
        }
        exhibits = sum(entry["action"] == "exhibit" for entry in entries)
        self._summary = f"{details['title']}. Exhibits: {exhibits}. Results: {len(results)}." if case else ""
        self.details.show_case(case, details)
        self.notes.earlier.setText(
            "\n\n".join(e["details"]["text"] for e in entries if e["action"] == "note")
        )
        if not case:
            self.results.clear()
        listed = [self.results.item(index).data(_LABEL) for index in range(self.results.count())]
        chosen = details.get("figures", results) if not listed else results
        for label in [label for label in dict.fromkeys([*chosen, *results]) if label not in listed]:
            provenance = results[label]["provenance"]
            title, first = OPERATIONS[provenance["operation"]].method.title, provenance["inputs"][0]["name"]
            item = QListWidgetItem(f"{label}  {title} · {first}", self.results)
            item.setData(_LABEL, label)
            item.setToolTip(plain_tip(results[label]["finding"]))
            item.setCheckState(Qt.CheckState.Checked if label in chosen else Qt.CheckState.Unchecked)
        self.refresh()

    def _in_case(
        self, activity: str, work: Callable[[Case, Progress], Any], done: Callable[[Any], object]
    ) -> None:
        if self.workspace.case:
            self.run(activity, partial(work, self.workspace.case), done)

    def _add(self) -> None:
        def show(paths: list[Path]) -> None:
            for path in paths:
                self.workspace.open(path)

        files = dialogs.ask_files(self, "Add exhibits")
        self._in_case(
            "Adding exhibits", lambda case, _: [case.path_of(cases.add_exhibit(case, f)) for f in files], show
        )

    def _bookmark(self) -> None:
        if seen := self.document:
            self.run(
                "Bookmarking",
                self.filed(partial(bookmarks.bookmark, seen.cube, seen.view, seen.locked_levels)),
            )

    def _compare(self) -> None:
        if case := self.workspace.case:
            work = self.filed(lambda progress: compare_pages(list(cases.open_exhibits(case)), progress))
            self.run("Comparing pages", work, lambda matrix: self.notice.say(matrix.finding, "hint"))

    def _verify(self) -> None:
        self._in_case(
            "Verifying",
            lambda case, progress: verify_case(case.folder, progress=progress),
            lambda found: self.notice.say(found.finding, "error" if found.problems else "hint"),
        )

    def _replay(self) -> None:
        def say(results: list[Replayed]) -> None:
            differing = [result.finding for result in results if result.differences]
            summary = f"{len(results) - len(differing)} of {len(results)} results were reproduced."
            self.notice.say("\n".join([summary, *differing[:5]]), "error" if differing else "hint")

        self._in_case("Replaying", replay_case, say)

    def _show_result(self, index: QModelIndex) -> None:
        case = self.workspace.case
        if case is None:
            return
        (entry,) = (entry for entry in case.entries("result") if label_of(entry) == index.data(_LABEL))
        operation = entry["details"]["record"]["provenance"]["operation"]
        panels = (panel for panel in self.workspace.panels.values() if isinstance(panel, Panel))
        panel = next((panel for panel in panels if operation in panel.operations), None)
        if panel is None:
            self.workspace.open(case.path_of(f"{entry['folder']}/figure.png"))
            return
        at_hand = [document.cube for document in self.workspace.documents]

        def work(progress: Progress) -> tuple[Recalled, Any]:
            recalled = recall(case, entry, at_hand, progress.part(0, 0.9))
            return recalled, panel.prepare(recalled.result, progress.part(0.9, 1))

        def show(found: tuple[Recalled, Any]) -> None:
            for cube in reversed(found[0].cubes):
                self.workspace.add(cube)
            self.workspace.task_wanted.emit(panel.title)
            panel.show_result(found[0].result, found[1])
            panel.refresh()

        self.run(f"Showing {label_of(entry)} again", work, show)

    def _report(self, write: Callable[[Case, Progress], Any], done: Callable[[Any], object]) -> None:
        self.details.save()
        items = map(self.results.item, range(self.results.count()))
        figures = [item.data(_LABEL) for item in items if item.checkState() is Qt.CheckState.Checked]

        def work(case: Case, progress: Progress) -> Any:
            if figures != case.details().get("figures"):
                reports.choose_figures(case, figures)
            return write(case, progress)

        self._in_case("Writing the report", work, done)

    def _preview(self) -> None:
        path = self.workspace.new_scratch()
        self._report(lambda case, progress: reports.preview_report(case, path, progress), self.workspace.add)

    def _issue(self) -> None:
        if path := self.ask_output("Issue the report", "Report.pdf", "Reports (*.pdf)"):
            self._report(
                lambda case, progress: reports.issue_report(case, path, force=True, progress=progress),
                lambda _: self.notice.say(f"Saved as {path}", "hint"),
            )


PANEL = ReportPanel
