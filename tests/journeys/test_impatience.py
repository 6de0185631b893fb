import gc
import weakref

import pytest

from inkprism.core.formats import open_cube


def test_cancelling_and_restarting_at_once(user, captured):
    user.open(captured("cheque"))
    inks = user.task("Inks")
    for _ in range(3):
        inks.find_inks()
        inks.cancel_button.click()
    inks.find_inks()
    user.wait()
    assert inks.finding.text().startswith("Three materials")
    assert not inks.notice.text()


def test_pressing_capture_twice_makes_one_capture(user):
    capture = user.task("Capture")
    user.click(capture.quick_button)
    capture.capture_button.click()
    capture.capture_button.click()
    user.wait()
    assert [document.cube.bands for document in user.window.workspace.documents] == [5]


def test_closing_during_a_capture_keeps_the_finished_bands(user, tmp_path):
    capture, workspace = user.task("Capture"), user.window.workspace
    user.click(capture.save_box)
    user.will_choose(tmp_path / "page.h5")
    user.click(capture.capture_button, wait=False)
    user.qtbot.waitUntil(lambda: bool(workspace.current and workspace.current.cube.bands > 1), timeout=60_000)
    user.window.close()
    (kept,) = tmp_path.glob("page*")
    assert open_cube(kept).bands > 1
    assert not open_cube(kept).complete


def _as_code_model(panel, path):
    panel.model.choose(path)
    panel.template.choose(path)
    panel.checking.run()


WRONG_USES = {
    "Capture": lambda panel, path: panel.use_profile(path),
    "Writers": lambda panel, path: panel.use_gallery(path),
    "Codes": _as_code_model,
    "Report": lambda panel, path: panel.open_case(path),
}


@pytest.mark.parametrize("task", WRONG_USES)
def test_the_wrong_kind_of_file_is_named_in_its_panel(user, captured, task):
    user.open(captured("cheque"))
    panel = user.task(task)
    WRONG_USES[task](panel, captured("cheque"))
    user.wait()
    assert "cheque.h5" in panel.notice.text()


def test_no_panel_is_cut_off_on_a_small_screen(user):
    for title in user.window.workspace.panels:
        panel = user.task(title)
        user.qtbot.wait(10)
        assert panel.scroller.widget().width() <= panel.scroller.viewport().width(), title
    assert (user.window.width(), user.window.height()) == (1366, 768)


def test_the_codes_example_finds_the_copy(user):
    codes = user.task("Codes")
    user.click(codes.example_button)
    assert "is inconsistent" in codes.finding.text()


def test_a_closed_document_is_freed_without_a_full_collection(user, captured):
    document = user.open(captured("cheque"))
    user.click(user.task("Inks").find_button)
    user.click(user.task("Inspect").show_button)
    gc.collect()  # whatever lives now is in the oldest generation
    cube = weakref.ref(document.cube)
    del document
    user.press("Ctrl+W")
    user.qtbot.waitUntil(lambda: cube() is None, timeout=10_000)
