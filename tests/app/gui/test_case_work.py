from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from inkprism.app.casework.case import Case
from inkprism.core.formats import open_cube
from inkprism.core.regions import Region


@pytest.fixture
def case(user, tmp_path):
    case = Case.create(tmp_path / "case", {"title": "T", "examiner": "E"})
    user.window.open_files([case.folder])
    user.wait()
    return case


def reopen(user, case):
    for document in list(user.window.workspace.documents):
        user.window.workspace.close(document)
    user.window.open_files([case.folder])
    user.wait()


def double_click_result(user, row):
    results = user.task("Report").results
    results.activated.emit(results.model().index(row, 0))
    user.wait()


def test_results_come_back_in_their_panels(user, case, captured, tmp_path):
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

    reopen(user, case)
    double_click_result(user, 0)
    assert (inks.isVisible(), inks.finding.text()) == (True, counted)
    np.testing.assert_array_equal(workspace.current.overlay.labels, labels)
    double_click_result(user, 1)
    assert inks.finding.text() == compared != ""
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
    assert back.results[sheet.title].strength == 0.8
    (folder := tmp_path / "thin-cheque separated").mkdir()
    (folder / "private.txt").touch()
    user.will_choose(tmp_path)
    user.click(sheet.export_button)
    filed = [entry["details"]["record"]["provenance"]["parameters"] for entry in case.entries("result")]
    assert [parameters["strength"] for parameters in filed] == [1, 0.8]
    (export,) = case.entries("export")
    assert {Path(name).name for name in export["details"]["outputs"]} == set(sheet.result.files)


def test_an_interrupted_capture_becomes_an_exhibit(user, case):
    capture, workspace = user.task("Capture"), user.window.workspace
    user.click(capture.capture_button, wait=False)
    user.qtbot.waitUntil(lambda: bool(workspace.current and workspace.current.cube.bands > 1), timeout=60_000)
    user.click(capture.cancel_button)
    (exhibit,) = case.entries("exhibit")
    assert "Incomplete" in exhibit["details"]["facts"]
