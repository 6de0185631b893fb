import json

from inkprism.core.formats import open_cube


def test_capture_find_the_added_digit_and_export(user, tmp_path):
    capture = user.task("Capture")
    user.click(capture.capture_button)
    assert "33 bands" in capture.finding.text()
    assert [document.cube.name for document in user.window.workspace.documents] == ["cheque.h5"]

    inks = user.task("Inks")
    user.click(inks.find_button)
    assert inks.finding.text().startswith("Three materials")
    user.will_choose(tmp_path)
    user.click(inks.export_button)
    assert json.loads((tmp_path / "cheque inks" / "result.json").read_text(encoding="utf-8"))["inks"] == 3


def test_bands_appear_as_they_arrive_and_cancel_keeps_them(user, tmp_path):
    capture, workspace = user.task("Capture"), user.window.workspace
    user.click(capture.save_box)
    user.will_choose(tmp_path / "page.h5")
    user.click(capture.capture_button, wait=False)
    user.qtbot.waitUntil(lambda: bool(workspace.current and workspace.current.cube.bands > 2), timeout=60_000)
    user.click(capture.cancel_button)
    (kept,) = tmp_path.glob("*page*")
    assert not open_cube(kept).complete
    assert workspace.current.cube.files == (kept,)
    assert capture.capture_button.isEnabled()


def test_a_result_stays_with_its_own_document(user, captured):
    single = user.open(captured("single-ink"))
    cheque = user.open(captured("cheque"))
    inks = user.task("Inks")
    user.click(inks.find_button, wait=False)
    user.window.workspace.activate(single)
    user.wait()
    assert (inks.finding.text(), single.overlay) == ("", None)
    user.window.workspace.activate(cheque)
    assert inks.finding.text().startswith("Three")
