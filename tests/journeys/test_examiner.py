from inkprism.app.casework.case import Case
from inkprism.core.regions import Tool


def test_from_both_sides_of_a_cheque_to_a_report_that_replays(user, tmp_path, writer_files):
    workspace, capture = user.window.workspace, user.task("Capture")
    capture.scene.setCurrentIndex(capture.scene.findData("thin-cheque-back"))
    user.click(capture.capture_button)
    back, report = workspace.current, user.task("Report")
    user.qtbot.keyClicks(report.case_title, "Cheque 417")
    user.qtbot.keyClicks(report.examiner, "A. Examiner")
    user.will_choose(tmp_path)
    user.click(report.new_button)
    user.task("Capture").scene.setCurrentIndex(capture.scene.findData("thin-cheque"))
    user.click(capture.capture_button)

    sheet = user.task("Show-through")
    sheet.back.choose(back)
    user.click(sheet.separate_button)
    user.click(sheet.open_button)
    inks = user.task("Inks")
    user.click(inks.find_button)
    assert inks.finding.text().startswith("Three materials")

    user.window.viewer.tool_bar.choose_tool(Tool.RECTANGLE)
    user.drag((560, 181), (589, 224))
    user.drag((90, 183), (480, 226))
    inks.pages.setCurrentIndex(1)
    user.click(inks.comparing.compare_button)
    assert "were distinguished" in inks.finding.text()

    writers = user.task("Writers")
    writers.use_gallery(writer_files[0])
    user.wait()
    writers.ink.setValue(1)
    user.click(writers.identify_button)
    assert writers.result.outcome != "candidate"

    user.task("Report")
    user.click(report.bookmark_button)
    user.click(report.preview_button)
    user.will_choose(tmp_path / "report.pdf")
    user.click(report.issue_button)
    user.click(report.replay_button)
    assert report.notice.text() == "5 of 5 results were reproduced."
    assert (tmp_path / "report.pdf").exists()
    assert len(Case.open(tmp_path / "Cheque 417").entries("capture")) == 2


def test_reopening_a_case_restores_its_work(user, captured, tmp_path):
    workspace, report = user.window.workspace, user.task("Report")
    report.open_case(Case.create(tmp_path / "case", {"title": "T", "examiner": "E"}).folder)
    user.wait()
    document = user.open(captured("cheque"))
    user.window.viewer.tool_bar.choose_tool(Tool.RECTANGLE)
    user.drag((100, 100), (300, 200))
    report.pages.setCurrentIndex(1)
    user.qtbot.keyClicks(report.details.opinion, "Needs review")
    workspace.close(document)
    user.window.open_files([tmp_path / "case"])
    user.wait()
    assert workspace.current.regions == document.regions
    assert report.details.opinion.toPlainText() == "Needs review"
