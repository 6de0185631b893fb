"""The Report task: the open case, its results, and its report."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QLineEdit

from inkprism.app.casework.verify import verify_case
from inkprism.app.engine.case_work import OpenedCase
from inkprism.app.engine.exhibits import add_exhibit, open_exhibits
from inkprism.app.engine.pages import identify_page
from inkprism.app.engine.replay import Replayed, Status, replay_case
from inkprism.app.engine.result import Result
from inkprism.app.gui import dialogs
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.report_notes import DetailsPage, NotesPage
from inkprism.app.gui.panels.report_results import ResultList
from inkprism.app.gui.widgets import Text, button, column, form, group, row
from inkprism.app.workflows.inks.pages import PAGES
from inkprism.app.workflows.views.bookmark import VIEW, ViewRequest
from inkprism.core.cube import Cube
from inkprism.core.errors import InkprismError
from inkprism.core.progress import Progress

_NO_CASE = "A case records every examination, and makes the report. The work now open is moved into it."
_UNFILED = "These results are in no case yet. Double-click one to see it, or press Del to drop it."
_FILED = "Tick and drag the results that the report shows in full. Double-click one to see it."
_MOST_REMARKS = 5


class ReportPanel(Panel):
    """Starts or opens a case; from then on every task works inside it."""

    title = "Report"
    order = 80
    operations = (VIEW.name, PAGES.name)

    def build(self) -> None:
        self.case_title, self.examiner = QLineEdit(), QLineEdit()
        self.new_button = button("Start a case…", self._start_case, primary=True)
        self.open_button = button("Open a case…", self._ask)
        names = form(("Title", self.case_title), ("Examiner", self.examiner))
        self._without_case = group(column(Text(_NO_CASE, "hint"), names, self.new_button, self.open_button))

        self.pages = self.add_pages("Results", "Details", "Notes")
        self.results, self._about_results = ResultList(self), Text(role="hint")
        self._listing = group(column(self.results, self._about_results))
        self.exhibit_button = button("Add exhibits…", self._add)
        self.bookmark_button = button("Bookmark the view", self._bookmark)
        self.matrix_button = button("Compare pages", self._compare)
        self.verify_button = button("Verify", self._verify)
        self.replay_button = button("Replay", self.replay)
        self.secrets_button = button("Replay with the missing files…", self._ask_secrets)
        self.secrets_button.hide()
        self.preview_button = button("Preview", self._preview)
        self.issue_button = button("Issue the report…", self._issue, primary=True)
        self.close_button = button("Close the case", self._close)
        actions = (
            row(self.exhibit_button, self.bookmark_button),
            row(self.matrix_button, self.verify_button, self.replay_button),
            self.secrets_button,
            row(self.preview_button, self.issue_button),
        )
        self.details, self.notes = DetailsPage(self), NotesPage(self)
        self._pages = (group(column(*actions, self.close_button)), self.details, self.notes)
        for widget in (self._without_case, self._listing, *self._pages):
            self.body.addWidget(widget)
        self.workspace.written.connect(self.refresh_if_seen)
        self.workspace.case_switched.connect(self.secrets_button.hide)
        self.workspace.case_dropped.connect(self.open_case)

    def refresh(self) -> None:
        has_case, shown = self.session.case is not None, self.pages.currentIndex()
        if self.isVisible():
            self._read_case()
        self.pages.setVisible(has_case)
        self._without_case.setVisible(not has_case)
        self._listing.setVisible(shown == 0 if has_case else bool(self.session.results))
        self._about_results.setText(_FILED if has_case else _UNFILED)
        for index, page in enumerate(self._pages):
            page.setVisible(has_case and index == shown)
        for part in (self._without_case, self._pages[0]):
            part.setEnabled(not self.busy)
        self.bookmark_button.setEnabled(self.document is not None)

    def open_case(self, folder: Path) -> None:
        """Open a case with its exhibits and their regions, in place of all that is open."""
        self.workspace.task_wanted.emit(self.title)

        def enter(opened: OpenedCase) -> None:
            if self.workspace.finish_writing():
                self.workspace.unless_kept(partial(self.session.enter_case, opened))

        self.run("Opening the case", self.session.after_writes(lambda _: OpenedCase.read(folder)), enter)

    def replay(self, secrets: Sequence[Path] = ()) -> None:
        """Compute every result again. Secret files that open results used are given without asking."""
        case, catalogue = self.session.case, self.session.catalogue
        assert case
        used = (result.request for document in self.session.documents for result in document.results.values())
        known = [
            path for request in used for path in request.secret_files if path.is_absolute() and path.is_file()
        ]
        work = self.session.after_writes(partial(replay_case, case, catalogue, [*known, *secrets]))
        self.run("Replaying", work, self._say_replayed)

    def show_result(self, result: Result[Any]) -> None:
        self.notice.say(result.finding, "hint")

    def _read_case(self) -> None:
        try:
            if self.session.case_work and self.session.case_work.catch_up():
                self.details.show_case()
                self.results.clear()
            self.results.refresh()
            entries = self.session.case.entries() if self.session.case else []
        except (InkprismError, OSError) as error:
            self.fail(error)
            return
        exhibits = sum(entry["action"] == "exhibit" for entry in entries)
        title = self.session.case_work.details["title"] if self.session.case_work else ""
        self.finding.setText(
            f"{title}. Exhibits: {exhibits}. Results: {self.results.count()}." if entries else ""
        )
        self.notes.show_notes([entry["details"] for entry in entries if entry["action"] == "note"])

    def _ask(self) -> None:
        if folder := dialogs.ask_folder(self, "Open a case"):
            self.open_case(folder)

    def _close(self) -> None:
        if self.workspace.finish_writing():
            self.workspace.unless_kept(self.session.close_all)

    def _start_case(self) -> None:
        details = {"title": self.case_title.text().strip(), "examiner": self.examiner.text().strip()}
        if not all(details.values()):
            self.notice.say("A case needs a title and an examiner.", "error")
        elif folder := dialogs.ask_results_folder(self, details["title"]):

            def start(discard: bool) -> None:
                work = self.session.starting_case(folder, details, discard=discard)
                self.write("Starting the case", work, self.session.enter_started)

            self.workspace.unless_kept(start)

    def _add(self) -> None:
        case, files = self.session.case, dialogs.ask_files(self, "Add exhibits")
        assert case

        def show(paths: list[Path]) -> None:
            for path in paths:
                self.workspace.open(path)

        self.write(
            "Adding exhibits", lambda _: [case.path_of(add_exhibit(case, file)) for file in files], show
        )

    def _bookmark(self) -> None:
        if seen := self.document:
            self.examine(VIEW, lambda: vars(ViewRequest.of(seen.cube, seen.view, seen.locked_levels)))

    def _compare(self) -> None:
        case, at_hand = self.session.case, [document.cube for document in self.session.documents]
        assert case

        def read(progress: Progress) -> list[Cube]:
            pages = [
                next((one for one in at_hand if one.is_read_like(cube)), cube) for cube in open_exhibits(case)
            ]
            for page in pages:
                identify_page(page)  # here, since it takes a moment
            return pages

        def compare(cubes: list[Cube]) -> None:
            pages = [self.session.add(cube).cube for cube in cubes]
            self.examine(PAGES, lambda: {"pages": pages})

        self.run("Opening the pages", self.session.after_writes(read), compare)

    def _verify(self) -> None:
        case = self.session.case
        assert case
        self.write(  # in the queue, so that no write is caught halfway
            "Verifying",
            lambda progress: verify_case(case.folder, progress=progress),
            lambda found: self.notice.say(found.finding, "error" if found.problems else "hint"),
        )

    def _ask_secrets(self) -> None:
        if files := dialogs.ask_files(self, "Choose the files that the case does not hold"):
            self.replay(files)

    def _say_replayed(self, results: list[Replayed]) -> None:
        others = sorted(
            (one for one in results if one.status is not Status.REPRODUCED), key=lambda one: one.status
        )
        summary = f"{len(results) - len(others)} of {len(results)} results were reproduced."
        role = (
            "error"
            if any(one.status is Status.DIFFERS for one in others)
            else "warning"
            if others
            else "hint"
        )
        self.notice.say("\n".join([summary, *(one.finding for one in others[:_MOST_REMARKS])]), role)
        self.secrets_button.setVisible(any(one.needs for one in others))

    def _preview(self) -> None:
        case, catalogue, path = self.session.case, self.session.catalogue, self.session.new_scratch()
        assert case

        def draw(progress: Progress) -> Cube:
            from inkprism.app.engine.reports import preview_report

            return preview_report(case, catalogue, path, progress)

        self.run("Writing the report", self.session.after_writes(draw), self.workspace.add)

    def _issue(self) -> None:
        if path := self.ask_output("Issue the report", "Report.pdf", "Reports (*.pdf)"):
            work = self.session.reporting(path, force=True)
            self.write("Writing the report", work, lambda _: self.notice.say(f"Saved as {path}", "hint"))


PANEL = ReportPanel
