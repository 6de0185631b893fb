from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt

from inkprism.analysis import inks as analysis
from inkprism.app.casework.case import Case
from inkprism.app.engine.filed import filed_results
from inkprism.core.formats import open_cube
from inkprism.core.regions import Region, Tool


@pytest.fixture
def case(user, case_folder):
    user.open_case(case_folder)
    return Case.open(case_folder)


def draw(user, left=100):
    user.window.viewer.tool_bar.choose_tool(Tool.RECTANGLE)
    user.drag((left, 100), (left + 200, 200))


def test_results_come_back_in_their_panels(user, case, captured, tmp_path, monkeypatch):
    (bands := tmp_path / "letter").mkdir()
    cube, workspace = open_cube(captured("control-card")), user.window.workspace
    for band in range(0, 33, 3):
        grey = np.nan_to_num(cube.band(band), nan=1).clip(0, 1) * 65535
        Image.fromarray(grey.astype(np.uint16)).save(bands / f"{400 + 10 * band}nm.png")
    document, inks = user.open(bands), user.task("Inks")
    user.click(inks.find_button)
    counted, labels = inks.finding.text(), document.overlay.labels
    document.add_region(Region.rectangle(30, 30, 690, 120, "Known"))
    document.add_region(Region.rectangle(30, 270, 620, 120, "Questioned"))
    inks.pages.setCurrentIndex(1)
    user.click(inks.comparing.compare_button)
    compared = inks.finding.text()
    document.remove_region(0)
    user.wait()

    monkeypatch.setattr(analysis, "segment_inks", None)  # nothing is computed again
    monkeypatch.setattr(analysis, "compare_entries", None)
    user.open_case(case.folder)
    user.call_up(0)
    assert (inks.isVisible(), inks.finding.text()) == (True, counted)
    np.testing.assert_array_equal(workspace.current.overlay.labels, labels)
    user.call_up(1)
    assert inks.finding.text() == compared != ""
    assert [region.name for region in (*workspace.current.regions, *workspace.current.former_regions)] == [
        "Questioned",
        "Known",
    ]
    assert [document.cube.name for document in workspace.documents] == ["letter"]
    assert len(case.entries("result")) == 2


def test_an_export_is_filed_as_shown_and_names_no_other_files(user, case, captured, tmp_path):
    back = user.open(captured("thin-cheque-back"))
    user.open(captured("thin-cheque"))
    sheet = user.task("Show-through")
    assert sheet.back.chosen is back
    assert not sheet.example_button.isVisible()
    user.click(sheet.separate_button)
    sheet.strength.setValue(80)
    assert back.results["separate"].request.strength == 0.8
    (folder := tmp_path / "thin-cheque separated").mkdir()
    (folder / "private.txt").touch()
    user.will_choose(tmp_path)
    user.click(sheet.export_button)
    assert [filed.record["provenance"]["parameters"]["strength"] for filed in filed_results(case)] == [0.8]
    (export,) = case.entries("export")
    assert {Path(name).name for name in export["details"]["outputs"]} == set(sheet.result.file_names)


def test_an_interrupted_capture_becomes_an_exhibit(user, case):
    capture, workspace = user.task("Capture"), user.window.workspace
    user.click(capture.capture_button, wait=False)
    user.qtbot.waitUntil(lambda: bool(workspace.current and workspace.current.cube.bands > 1), timeout=60_000)
    user.click(capture.cancel_button)
    (exhibit,) = case.entries("exhibit")
    assert "Incomplete" in exhibit["details"]["facts"]


def test_a_strength_changed_on_screen_is_what_is_reported_and_opened(user, case, captured, report_text):
    user.open(captured("thin-cheque-back"))
    user.open(captured("thin-cheque"))
    sheet = user.task("Show-through")
    user.click(sheet.separate_button)
    for percent in range(99, 59, -1):
        sheet.strength.setValue(percent)
    user.wait()
    assert [len(case.entries(action)) for action in ("result", "revision")] == [1, 1]
    text = report_text(case.folder)
    assert "Strength 60%." in text
    assert "strength, 0.6" in text
    shown = sheet.result.cleaned(0).band(5)
    user.click(sheet.open_button)
    np.testing.assert_allclose(user.window.workspace.current.cube.band(5), shown, atol=1e-6)


def test_quick_ticks_all_count_and_file_no_other_result(user, case, captured, inkprism):
    user.open(captured("cheque"))
    inks = user.task("Inks")
    user.click(inks.find_button, wait=False)
    user.qtbot.waitUntil(lambda: inks.result is not None, timeout=60_000)
    for label in (2, 3):
        user.click(inks.materials.print_boxes[label], wait=False)
    assert "materials 2 and 3" in inks.finding.text()
    user.wait()
    (filed,) = filed_results(case)
    assert (filed.record["finding"], len(filed.revisions)) == (inks.finding.text(), 1)
    assert inkprism("case", "replay", case.folder).out == "R1 (inks) reproduced.\n"

    user.open_case(case.folder)
    user.call_up(0)
    user.click(inks.materials.print_boxes[3])
    assert filed_results(case)[0].record["finding"].startswith("Two inks")


@pytest.mark.parametrize("then", ["open", "close and open", "close and start"])
def test_one_cases_exhibits_never_reach_the_next(user, case, captured, tmp_path, then):
    user.open(captured("cheque"))
    draw(user)
    user.click(user.task("Inks").find_button, wait=False)
    if "close" in then:
        user.click(user.task("Report").close_button)
    if "start" in then:
        user.start_case(tmp_path / "second")
    else:
        user.open_case(Case.create(tmp_path / "second", {"title": "2", "examiner": "E"}).folder)
    assert user.window.workspace.documents == []
    user.open(captured("single-ink"))
    draw(user)
    assert [file.name for file in tmp_path.glob("second/exhibits/*/*")] == ["single-ink.h5"]
    assert [file.name for file in case.folder.glob("exhibits/*/*")] == ["cheque.h5"]


def test_a_new_case_takes_every_result_and_no_example(user, captured, tmp_path):
    inks = user.task("Inks")
    user.click(inks.example_button)
    user.open(captured("control-card"))
    user.click(inks.find_button)
    draw(user)
    inks.form.fields["region"].setCurrentIndex(1)
    user.click(inks.find_button)
    user.start_case(tmp_path / "new")
    assert [len(filed.regions) for filed in filed_results(Case.open(tmp_path / "new"))] == [0, 1]
    assert [file.name for file in tmp_path.glob("new/exhibits/*/*")] == ["control-card.h5"]
    assert [document.cube.name for document in user.window.workspace.documents] == ["control-card.h5"]


def test_the_reports_ticks_are_remembered(user, case, captured):
    user.open(captured("cheque"))
    report = user.task("Report")
    for _ in range(2):
        user.click(report.bookmark_button)
    report.results.item(0).setCheckState(Qt.CheckState.Unchecked)
    user.click(report.bookmark_button)
    user.click(report.close_button)
    user.open_case(case.folder)
    ticks = [report.results.item(row).checkState() is Qt.CheckState.Checked for row in range(3)]
    assert ticks == [False, True, True]


def test_del_on_a_result_leaves_the_regions_alone(user, case, captured):
    document, report = user.open(captured("cheque")), user.task("Report")
    user.click(report.bookmark_button)
    draw(user)
    report.results.setCurrentRow(0)
    report.results.setFocus()
    user.qtbot.keyClick(report.results, Qt.Key.Key_Delete)
    assert (len(document.regions), report.results.count()) == (1, 1)
    user.press("Del")
    assert document.regions == ()


def test_showing_a_result_gives_a_renamed_region_no_twin(user, case, captured):
    document, inks = user.open(captured("control-card")), user.task("Inks")
    draw(user, 50)
    draw(user, 350)
    inks.pages.setCurrentIndex(1)
    user.click(inks.comparing.compare_button)
    user.window.sidebar.regions.item(0).setText("Payee")
    user.call_up(0)
    assert [region.name for region in (*document.regions, *document.former_regions)] == ["Payee", "Region B"]
    assert "“Region A”" in inks.finding.text()


def test_a_writers_ink_is_the_overlays(user, case, captured, writer_files):
    document, inks = user.open(captured("control-card")), user.task("Inks")
    document.add_region(Region.rectangle(30, 270, 620, 120, "Third line"))
    inks.form.fields["region"].setCurrentIndex(1)
    user.click(inks.find_button)
    labelled, writers = document.overlay.labels == 1, user.task("Writers")
    writers.use_gallery(writer_files[0])
    user.wait()
    writers.ink.setValue(1)
    user.click(writers.identify_button)
    assert document.overlay.labels[labelled].any()
    assert not document.overlay.labels[~labelled].any()
    assert writers.result.provenance.builds_on == (inks.result.provenance.id,)


def test_a_batch_files_its_results(user, case, captured):
    batch = user.task("Batch")
    batch.take([captured("cheque"), captured("single-ink")])
    user.wait()
    batch.examination.setCurrentIndex(batch.examination.findData("mask"))
    user.click(batch.run_button)
    assert [filed.provenance.inputs[0].name for filed in filed_results(case)] == [
        "cheque.h5",
        "single-ink.h5",
    ]


def test_replay_asks_for_a_secret(user, case, code_files, inkprism):
    inkprism("codes", "check", *code_files, "--case", case.folder)
    report = user.task("Report")
    user.click(report.replay_button)
    assert "needs code4.png" in report.notice.text()
    user.will_choose([code_files[1]])
    user.click(report.secrets_button)
    assert report.notice.text() == "1 of 1 results were reproduced."


def test_no_report_says_what_the_window_did_not(user, case, inkprism, tmp_path):
    report = user.task("Report")
    report.details.opinion.setPlainText("Not altered")
    user.click(report.verify_button)
    inkprism("case", "set", case.folder, "--opinion", "Altered")
    user.will_choose(tmp_path / "report.pdf")
    user.click(report.issue_button)
    assert "Another program has changed" in report.notice.text()
    assert (report.details.opinion.toPlainText(), case.entries("report")) == ("Altered", [])
    user.will_choose(tmp_path / "report.pdf")
    user.click(report.issue_button)
    assert len(case.entries("report")) == 1


def test_a_note_files_the_page_on_screen_only_when_told(user, case, captured):
    user.open(captured("blue-inks"))
    notes = user.task("Report").notes
    for is_about_page in (False, True):
        notes.text.setPlainText("Telephoned")
        notes.is_about_page.setChecked(is_about_page)
        notes.add_button.click()
        user.wait()
        assert len(case.entries("exhibit")) == is_about_page
    assert [note["details"]["exhibit"] for note in case.entries("note")] == [None, "E1"]


def test_a_result_comes_back_with_its_own_region(user, case, captured):
    document, inks = user.open(captured("blue-inks")), user.task("Inks")
    user.click(inks.find_button)
    draw(user)
    inks.form.fields["region"].choose(document, document.regions[0])
    user.click(inks.find_button)
    for row, region in enumerate((None, document.regions[0])):
        user.call_up(row)
        assert inks.form.fields["region"].region == region


def test_closing_a_case_asks_about_running_work_and_records_its_end(user, case, captured, questions):
    user.open(captured("cheque"))
    session = user.window.workspace.session
    user.click(user.task("Inks").find_button, wait=False)
    assert session.unsaved() == ["the work under way: " + session.catalogue.examination("inks").title]
    session.close_all(discard=True)
    user.wait()
    assert [len(case.entries(action)) for action in ("cancellation", "result")] == [1, 0]
