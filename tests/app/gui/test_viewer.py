import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from inkprism.app.figures.overlays import Overlay
from inkprism.app.figures.views import BandView, FalseColourView, TrueColourView
from inkprism.app.gui.workspace import Comparing
from inkprism.core.regions import Tool


@pytest.fixture
def dot(user, tmp_path):
    """A small cube with one dark pixel, at row 11 and column 23, so large on screen that pixels show."""
    values = np.full((5, 30, 40), 0.8, np.float32)
    values[:, 11, 23] = [0.1, 0.15, 0.2, 0.25, 0.3]
    np.save(tmp_path / "dot.npy", values)
    return user.open(tmp_path / "dot.npy")


def shown_at(user, x, y):
    return user.canvas.grab().toImage().pixelColor(user.at(x, y)).getRgb()[:3]


def test_pointer_region_overlay_and_export_hit_the_same_pixel(user, dot, tmp_path):
    viewer = user.window.viewer
    assert max(shown_at(user, 23.5, 11.5)) < min(shown_at(user, 24.5, 11.5))
    user.qtbot.mouseMove(user.canvas, user.at(23.2, 11.8))
    user.qtbot.waitUntil(lambda: viewer.spectra.pointer_curve.getData()[1].size == 5)
    assert viewer.spectra.pointer_curve.getData()[1] == pytest.approx([0.1, 0.15, 0.2, 0.25, 0.3])

    viewer.tool_bar.choose_tool(Tool.RECTANGLE)
    user.drag((23.1, 11.1), (23.9, 11.9))
    mask = dot.regions[0].mask(dot.cube.page_shape)
    assert np.argwhere(mask).tolist() == [[11, 23]]
    assert viewer.spectra.curves[0].mean == pytest.approx([0.1, 0.15, 0.2, 0.25, 0.3])

    user.press("Ctrl+Z")
    dot.set_overlay(Overlay.of_mask(mask, "Dot", (255, 0, 0)))
    user.wait()
    red, green, _ = shown_at(user, 23.5, 11.5)
    assert red > green + 100
    user.will_choose(tmp_path / "view.png")
    user.press("Ctrl+E")
    pixels = np.array(Image.open(tmp_path / "view.png")).astype(int)
    assert np.argwhere(pixels[..., 0] > pixels[..., 1] + 100).tolist() == [[11, 23]]


def test_polygon_and_brush_regions_with_undo(user, dot):
    tools = user.window.viewer.tool_bar
    tools.choose_tool(Tool.POLYGON)
    for corner in ((2, 2), (12, 2), (12, 12)):
        user.drag(corner)
    user.press("Return")
    triangle = dot.regions[0].mask((30, 40))
    assert triangle[3, 10]
    assert not triangle[10, 3]
    dot.select(None)
    tools.choose_tool(Tool.BRUSH)
    tools.brush_width.setValue(2)
    user.drag((20, 20.5), (30, 20.5))
    assert dot.regions[1].mask((30, 40))[20, 21:29].all()
    user.press("Ctrl+Z")
    assert len(dot.regions) == 1
    user.press("Ctrl+Y")
    assert len(dot.regions) == 2


def test_bands_by_key_wheel_and_playback(user, captured):
    document = user.open(captured("cheque"))
    assert isinstance(document.view, TrueColourView)
    user.press("1")
    user.press("Right")
    assert document.view == BandView(17)
    slider, still = user.window.viewer.band_bar.slider, Qt.KeyboardModifier.NoModifier
    place, phase = QPointF(5, 5), Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(place, place, QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, still, phase, False)
    QApplication.sendEvent(slider, wheel)
    assert abs(document.band - 17) == 1
    user.press("Space")
    user.qtbot.waitUntil(lambda: document.band > 20)
    user.press("Space")
    user.press("3")
    assert isinstance(document.view, FalseColourView)


def test_locked_contrast_carries_from_band_to_band(user, captured):
    document = user.open(captured("cheque"))
    user.press("1")
    user.press("L")
    levels = document.locked_levels
    user.press("Right")
    assert levels is not None
    assert user.window.viewer.histogram.levels == levels


def test_a_wipe_shows_the_pinned_view_beside_the_current_one(user, tmp_path):
    values = np.full((2, 30, 40), 0.5, np.float32)
    values[0, :15], values[1, 15:] = 0.1, 0.1
    np.save(tmp_path / "halves.npy", values)
    document = user.open(tmp_path / "halves.npy")
    document.show(BandView(0))
    user.window.workspace.compare(Comparing.WIPE)
    document.show(BandView(1))
    user.wait()
    assert shown_at(user, 8, 8)[0] < 60 < 200 < shown_at(user, 32, 8)[0]


def test_a_foreign_file_is_named_in_plain_text(user, tmp_path):
    path = tmp_path / "&amp; letter.mat"
    path.write_text("Dear Sir")
    assert user.open(path) is None
    assert path.name in user.window.error.text()
