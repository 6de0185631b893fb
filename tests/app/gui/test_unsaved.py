"""Nothing that a user made is lost without a question."""

import pytest

from inkprism.app.casework.case import Case
from inkprism.core.regions import Region


@pytest.fixture(autouse=True)
def keep_everything(questions):
    questions.discard = False


@pytest.mark.parametrize("leave", ["Ctrl+W", "Ctrl+Q", "open a case"])
def test_regions_and_results(user, captured, questions, case_folder, leave):
    document = user.open(captured("cheque"))
    document.add_region(Region.rectangle(10, 10, 50, 50))
    user.click(user.task("Inks").find_button)
    user.open_case(case_folder) if leave == "open a case" else user.press(leave)
    (question,) = questions
    assert "1 unsaved region" in question
    assert "1 unsaved result" in question
    assert (user.window.isVisible(), user.window.workspace.documents) == (True, [document])


def test_what_is_saved_is_not_asked_about(user, captured, questions, tmp_path):
    document, inks = user.open(captured("cheque")), user.task("Inks")
    document.add_region(Region.rectangle(10, 10, 50, 50))
    user.click(inks.find_button)
    user.will_choose(tmp_path, tmp_path / "region.json")
    user.click(inks.export_button, wait=False)
    user.window.files.save_region()
    assert (user.window.close(), questions) == (True, [])
    assert (tmp_path / "cheque inks/figure.png").exists()
    assert (tmp_path / "region.json").exists()


def test_a_typed_note_is_asked_about_and_typed_details_are_saved(user, questions, case_folder):
    user.open_case(case_folder)
    report = user.task("Report")
    report.details.opinion.setPlainText("Needs review")
    report.notes.text.setPlainText("Seen under the lamp")
    user.click(report.close_button)
    assert not user.window.close()
    assert ["a note" in question for question in questions] == [True, True]
    report.notes.add_button.click()
    assert user.window.close()
    case = Case.open(case_folder)
    assert (case.details()["opinion"], len(case.entries("note"))) == ("Needs review", 1)


def test_a_calibration(user, questions, tmp_path):
    panel = user.task("Calibrate")
    user.qtbot.keyClicks(panel.bands, "500,600")
    user.click(panel.connect_button)
    user.click(panel.expose_button)
    bench = panel.bench
    assert not user.window.close()
    panel.connect_button.click()
    assert (["calibration" in question for question in questions], panel.bench) == ([True, True], bench)
    user.click(panel.next_button)
    user.click(panel.darks_button)
    user.will_choose(tmp_path / "rig.h5")
    panel.save_button.click()
    assert user.window.close()
    assert (tmp_path / "rig.h5").exists()
