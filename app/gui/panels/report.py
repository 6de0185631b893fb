"""The Report task: the open case, its results, and its report."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QListWidget, QListWidgetItem

from inkprism.app.casework.case import Case, label_of
from inkprism.app.casework.methods import method_title
from inkprism.app.casework.verify import verify_case
from inkprism.app.gui import dialogs
from inkprism.app.gui.case_keeper import CaseKeeper, read_case
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.report_notes import DetailsPage, NotesPage
from inkprism.app.gui.widgets import Text, button, column, form, group, pages, plain_tip, row
from inkprism.app.workflows import bookmarks, cases
from inkprism.app.workflows.pages import compare_pages
from inkprism.core.errors import InkprismError
from inkprism.core.progress import Progress

_LABEL = Qt.ItemDataRole.UserRole
_NO_CASE = "A case records every examination, and makes the report. The work now open is moved into it."
_RESULTS = "Tick and drag the results that the report shows in full. Double-click one to see it."


class ReportPanel(Panel):
    """Starts or opens a case; from then on every task works inside it."""

    title = "Report"
    order = 80

    def build(self) -> None:
        self.keeper = CaseKeeper(self.workspace)
        self._summary = ""
        self.case_title, self.examiner = QLineEdit(), QLineEdit()
        self.new_button, self.open_button = (
            button("Start a case…", self._start, primary=True),
            button("Open a case…", self._ask),
        )
        names = form(("Title", self.case_title), ("Examiner", self.examiner))
        self._without_case = group(column(Text(_NO_CASE, "hint"), names, self.new_button, self.open_button))

        self.pages = pages("Results", "Details", "Notes")
        self.pages.currentChanged.connect(self.refresh)
        self.body.insertWidget(0, self.pages)
        self.results = QListWidget()
        self.results.setMinimumHeight(170)
        self.results.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.results.activated.connect(self._show_result)
        self.exhibit_button, self.bookmark_button = (
            button("Add exhibits…", self._add),
            button("Bookmark the view", self._bookmark),
        )
        self.matrix_button, self.close_button = (
            button("Compare pages", self._compare),
            button("Close the case", self._close),
        )
        self.verify_button, self.replay_button = (
            button("Verify", self._verify),
            button("Replay", self._replay),
        )
        self.preview_button, self.issue_button = (
            button("Preview", self._preview),
            button("Issue the report…", self._issue, primary=True),
        )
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
        self.run("Opening the case", partial(read_case, folder), lambda read: self.keeper.enter(*read))

    def _ask(self) -> None:
        if folder := dialogs.ask_folder(self, "Open a case"):
            self.open_case(folder)

    def _close(self) -> None:
        self.workspace.case = None
        self.workspace.case_changed.emit()

    def _start(self) -> None:
        details = {"title": self.case_title.text(), "examiner": self.examiner.text()}
        folder = dialogs.ask_results_folder(self, details["title"].strip() or "Case")
        begun = [
            (d.cube, d.regions, list(d.results.values())) for d in self.workspace.documents if d.cube.files
        ]

        def work(progress: Progress) -> Case:
            assert folder
            case = Case.create(folder, details)
            for cube, regions, _ in begun:
                cases.keep_regions(case, cube, regions)
            found = (getattr(result, "shared", [result])[0] for *_, own in begun for result in own)
            for result in {id(one): one for one in found if hasattr(one, "provenance")}.values():
                cases.keep_result(case, result, progress.part(1, 1))
            return case

        if folder:
            self.run("Starting the case", work, lambda case: self.keeper.enter(case, {}, {}))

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
            item = QListWidgetItem(f"{label}  {method_title(results[label])}", self.results)
            item.setData(_LABEL, label)
            item.setToolTip(plain_tip(results[label]["finding"]))
            item.setCheckState(Qt.CheckState.Checked if label in chosen else Qt.CheckState.Unchecked)
        self.refresh()

    def _in_case(
        self, activity: str, work: Callable[[Case, Progress], Any], done: Callable[[Any], object] = str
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
                "Bookmarking", partial(bookmarks.bookmark, seen.cube, seen.view, seen.locked_levels), str
            )

    def _compare(self) -> None:
        self._in_case(
            "Comparing pages",
            lambda case, progress: compare_pages(list(cases.open_exhibits(case).values()), progress),
            lambda matrix: self.notice.say(matrix.finding, "hint"),
        )

    def _verify(self) -> None:
        self._in_case(
            "Verifying",
            lambda case, progress: verify_case(case.folder, progress=progress),
            lambda found: self.notice.say(found.finding, "error" if found.problems else "hint"),
        )

    def _replay(self) -> None:
        from inkprism.app.workflows.replay import Replayed, replay_case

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
        provenance = entry["details"]["record"]["provenance"]
        if provenance["operation"] != "view":
            self.workspace.open(case.path_of(f"{entry['folder']}/figure.png"))
            return
        view, levels = bookmarks.view_of(provenance["parameters"])
        document = self.workspace.add(
            cases.open_named(case, entry["details"]["inputs"][0], provenance["inputs"][0]["read_options"])
        )
        document.show(view)
        document.lock_levels(levels)

    def _report(self, write: Callable[[Case, Progress], Any], done: Callable[[Any], object]) -> None:
        self.details.save()
        items = map(self.results.item, range(self.results.count()))
        figures = [item.data(_LABEL) for item in items if item.checkState() is Qt.CheckState.Checked]

        def work(case: Case, progress: Progress) -> Any:
            if figures != case.details().get("figures"):
                cases.choose_figures(case, figures)
            return write(case, progress)

        self._in_case("Writing the report", work, done)

    def _preview(self) -> None:
        path = self.workspace.scratch_folder / f"{uuid4().hex}.pdf"
        self._report(lambda case, _: cases.preview_report(case, path), self.workspace.add)

    def _issue(self) -> None:
        if path := self.ask_output("Issue the report", "Report.pdf", "Reports (*.pdf)"):
            self._report(
                lambda case, progress: cases.issue_report(case, path, force=True, progress=progress),
                lambda _: self.notice.say(f"Saved as {path}", "hint"),
            )


PANEL = ReportPanel
