import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from inkprism.core.formats import open_cube
from inkprism.core.regions import Region
from inkprism.drivers.simulated import make_scene


@pytest.fixture
def card(user, captured):
    document = user.open(captured("control-card"))
    document.add_region(Region.rectangle(30, 30, 690, 120, "Known"))
    document.add_region(Region.rectangle(30, 270, 620, 120, "Questioned"))
    return document


def test_a_comparison_goes_when_its_region_does(user, card):
    inks = user.task("Inks")
    inks.pages.setCurrentIndex(1)
    user.click(inks.comparing.compare_button)
    assert "were distinguished" in inks.finding.text()
    user.press("Ctrl+Z")
    assert inks.finding.text() == ""


def test_proposed_bands_go_to_the_capture_panel(user, card):
    inks = user.task("Inks")
    inks.pages.setCurrentIndex(2)
    user.click(inks.choosing.propose_button)
    user.click(inks.choosing.use_button)
    assert len(user.window.workspace.panels["Capture"].bands.text().split(",")) == 5


def test_a_lasso_lights_up_one_ink(user, captured):
    document, inspect = user.open(captured("blue-inks")), user.task("Inspect")
    user.click(inspect.show_button)
    truth, plot = make_scene("blue-inks").labels, inspect.scatter_plot.plot
    x, y = (np.percentile(layer.pixels[truth == 2], (20, 80)) for layer in inspect.result.layers[:2])
    user.qtbot.wait(50)
    corners = [QPointF(x[i], y[j]) for i, j in ((0, 0), (0, 1), (1, 1), (1, 0))]
    first, *rest = (plot.mapFromScene(plot.getViewBox().mapViewToScene(corner)) for corner in corners)
    user.qtbot.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=first)
    for point in rest:
        user.qtbot.mouseMove(plot.viewport(), point)
    user.qtbot.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=rest[-1])
    lit = document.overlay.labels > 0
    assert lit[truth == 2].mean() > 0.2
    assert lit[truth == 1].mean() < 0.01


@pytest.mark.parametrize("kind", range(8))
def test_every_map_shows_or_says_why_not(user, card, kind):
    inspect = user.task("Inspect")
    inspect.kind.setCurrentIndex(kind)
    inspect.within.setCurrentIndex(1)
    user.click(inspect.show_button)
    assert inspect.finding.text()
    assert not inspect.notice.text()


def test_saving_a_copy_in_another_format(user, card, tmp_path):
    user.will_choose(tmp_path / "copy.hdr")
    user.press("Ctrl+Shift+S")
    np.testing.assert_allclose(open_cube(tmp_path / "copy.hdr").band(7), card.cube.band(7), atol=1e-5)


def test_the_writers_example_and_keeping_its_gallery(user):
    panel = user.task("Writers")
    user.click(panel.example_button)
    assert panel.finding.text().startswith("“Castillo” is a candidate")
    panel.ranking.clicked.emit(panel.ranking.model().index(0, 0))
    assert user.window.workspace.pin.document.cube.name.startswith("Castillo")
    panel.pages.setCurrentIndex(1)
    user.qtbot.keyClicks(panel.keeping.name, "Garcia")
    user.click(panel.keeping.add_button)
    assert "13 samples by 7 writers" in panel.about.text()
    user.click(panel.keeping.add_button)
    assert "duplicate" in panel.notice.text()
