import numpy as np
import pytest
import tifffile
from PIL import Image

from inkprism import compute_map
from inkprism.app.figures import views
from inkprism.core.cube import Cube, Kind
from inkprism.core.formats import open_cube
from inkprism.drivers.simulated import make_scene

FIRST_LINE, SECOND_LINE, OTHER_INK = "30,30,690,120", "30,150,690,120", "30,270,620,120"


@pytest.mark.parametrize(
    ("known", "outcome"),
    [(SECOND_LINE, "not_distinguished"), (OTHER_INK, "distinguished"), ("30,420,300,40", "inconclusive")],
)
def test_comparing_two_entries(inkprism, captured, known, outcome):
    card = captured("control-card")
    assert inkprism("inks", "compare", card, FIRST_LINE, card, known, "--json").json["outcome"] == outcome


def test_one_ink_on_two_papers_is_not_distinguished(inkprism, captured):
    entries = captured("control-card"), FIRST_LINE, captured("cheque"), "90,180,400,48"
    assert inkprism("inks", "compare", *entries, "--json").json["outcome"] == "not_distinguished"


def test_one_pen_on_a_printed_cheque_is_one_pen(inkprism, captured, tmp_path):
    command = ["inks", captured("unaltered-cheque"), "--out", tmp_path, "--force", "--json"]
    (printed,) = [one["label"] for one in inkprism(*command).json["materials"] if one["looks_printed"]]
    answer = inkprism(*command, "--set-aside", printed).json
    assert (answer["inks"], answer["outcome"]) == (1, "not_distinguished")


def test_marks_train_the_rest_of_the_page(inkprism, captured, tmp_path):
    marks = ["--mark", "30,270,250,120", "--mark", "30,30,250,120"]
    inkprism("inks", captured("control-card"), "--out", tmp_path, *marks)
    labels = np.array(Image.open(tmp_path / "labels.png"))
    assert np.sum(labels[150:270] == 2) > 50 * np.sum(labels[150:270] == 1)
    assert np.sum(labels[270:390, 300:] == 1) > 50 * np.sum(labels[270:390, 300:] == 2)


def test_proposed_bands_keep_the_inks_apart_in_a_new_capture(inkprism, captured, tmp_path):
    card = captured("control-card")
    bands = inkprism("inks", "bands", card, FIRST_LINE, OTHER_INK, "--json").json["wavelengths_nm"]
    assert len(bands) == 5
    inkprism("capture", tmp_path / "a.h5", "--simulate", "--scene", "blue-inks", "--bands", str(bands)[1:-1])
    assert inkprism("inks", tmp_path / "a.h5", "--out", tmp_path, "--json").json["inks"] == 2
    assert (
        inkprism("inks", "bands", card, FIRST_LINE, SECOND_LINE, "--json").json["outcome"] == "inconclusive"
    )


def test_unmixing_reads_the_obliterated_entry(inkprism, captured, tmp_path):
    inkprism("map", captured("obliterated"), "unmix", "--region", "230,160,270,85", "--out", tmp_path)
    scene = make_scene("obliterated")
    window = scene.boxes["entry"].window
    scene.layers.pop()  # the marker
    hidden = scene.reflectance(600)[window]
    assert (
        np.corrcoef(tifffile.imread(tmp_path / "values.tif")[0][window].ravel(), hidden.ravel())[0, 1] > 0.9
    )


def test_the_mask_finds_the_writing(inkprism, captured, tmp_path):
    truth = make_scene("single-ink").labels
    inkprism("mask", captured("single-ink"), "--out", tmp_path / "mask.png")
    mask = np.array(Image.open(tmp_path / "mask.png")) == 255
    assert mask[truth == 1].mean() > 0.9
    assert mask[truth == 0].mean() < 0.01


def test_a_large_cubes_colour_from_fewer_bands_looks_the_same(captured, monkeypatch):
    cube = open_cube(captured("chart"))
    exact = views.TrueColourView().plane(cube).to_bytes().astype(int)
    monkeypatch.setattr(views, "MANY_SAMPLES", 0)
    assert 0 < np.abs(views.TrueColourView().plane(cube).to_bytes() - exact).mean() < 1.5


@pytest.mark.parametrize("fill", [-3.4028235e38, 9.97e36, np.inf])
def test_an_undeclared_fill_value_is_not_data(captured, fill):
    values = open_cube(captured("blue-inks")).window(slice(0, 200))
    maps = []
    for missing in (fill, np.nan):
        values[:, :9] = missing
        maps.append(compute_map(Cube(values, Kind.REFLECTANCE), "pca").layers[0].pixels)
    np.testing.assert_array_equal(*maps)
