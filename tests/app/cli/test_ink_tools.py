from dataclasses import replace

import cv2
import numpy as np
import pytest
import spectral
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from inkprism.analysis.inks import Outcome, compare_entries, khan_study, segment_inks
from inkprism.analysis.page.mask import mask_of_grey
from inkprism.analysis.spectral import transforms
from inkprism.app.workflows import views
from inkprism.app.workflows.maps import MapKind, MapRequest, compute_map
from inkprism.core.cube import Cube, Kind
from inkprism.core.formats import ReadOptions, open_cube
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


def stained(values):
    y, x = np.mgrid[:480, :752]
    spot = np.exp(-((x - 400) ** 2 + (y - 200) ** 2) / 90**2)
    return values * np.exp(-spot * np.linspace(0.6, 0.05, 33)[:, None, None])


SPOILS = {
    "stain": stained,
    "uneven light": lambda values: (
        values * np.linspace(0.4, 1, 752) ** np.linspace(0.5, 1.5, 33)[:, None, None]
    ),
    "coloured paper": lambda values: values * np.linspace(0.3, 1, 33)[:, None, None],
    "out of register": lambda values: np.stack(
        [
            cv2.warpAffine(band, np.float32([[1, 0, i / 40], [0, 1, -i / 60]]), (752, 480), borderValue=0.8)
            for i, band in enumerate(values)
        ]
    ),
}


@pytest.mark.parametrize("spoil", SPOILS)
def test_what_is_not_ink_does_not_pass_for_ink(captured, spoil):
    for scene, inks in (("single-ink", 1), ("blue-inks", 2)):
        cube = open_cube(captured(scene))
        result = segment_inks(replace(cube, source=SPOILS[spoil](cube.window()).astype(np.float32), scale=1))
        assert len(result.inks) == inks


def test_a_blank_page_is_inconclusive():
    paper = np.random.default_rng(0).normal(0.8, 0.01, (9, 200, 300)).astype(np.float32)
    assert segment_inks(Cube(paper, Kind.REFLECTANCE)).outcome is Outcome.INCONCLUSIVE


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


def test_the_mask_finds_the_writing_at_any_resolution(inkprism, captured, tmp_path):
    truth = make_scene("single-ink").labels
    inkprism("mask", captured("single-ink"), "--out", tmp_path / "mask.png")
    large = mask_of_grey(cv2.resize(open_cube(captured("single-ink")).band(18), None, fx=3, fy=3))
    for mask in (np.array(Image.open(tmp_path / "mask.png")) == 255, large[1::3, 1::3]):
        assert mask[truth == 1].mean() > 0.9
        assert mask[truth == 0].mean() < 0.01


@given(st.integers(0, 10**6), st.integers(3, 12))
def test_components_and_angles_agree_with_spectral_python(seed, bands):
    rng = np.random.default_rng(seed)
    values = (1 + rng.random((20, 30, bands)) @ rng.random((bands, bands))).astype(np.float32)
    cube = Cube(np.moveaxis(values, 2, 0), Kind.REFLECTANCE)
    expected = spectral.principal_components(values.astype(float)).eigenvalues
    assert transforms.fit_pca(cube).variances[:2] == pytest.approx(expected[:2], rel=0.01)
    reference = rng.random((1, bands))
    angles = np.degrees(spectral.spectral_angles(values, reference))[..., 0]
    assert transforms.spectral_angles(cube, reference)[0] == pytest.approx(angles, abs=0.02)


def test_the_papers_accuracy_is_intersection_over_union():
    truth, labels = np.array([0, 0, 0, 1, 1], bool), np.array([2, 2, 1, 1, 1])
    assert khan_study.accuracy(truth, labels) == pytest.approx(2 / 3)


def test_band_selection_finds_where_the_inks_differ():
    rng = np.random.default_rng(0)
    noise = np.where(np.arange(6) == 4, 0.002, 0.02)
    inks = {
        name: 1 + 0.15 * i * (np.arange(6) == 4) + noise * rng.normal(size=(200, 6))
        for i, name in enumerate("abc")
    }
    pairs = list(khan_study.spliced_pairs(inks).values())
    assert all(fold.bands[0] == 4 and fold.accuracy > 0.98 for fold in khan_study.leave_one_pair_out(pairs))
    ranges = khan_study.sub_range_accuracies(pairs[0], (420, 480, 520, 580, 650, 700))
    assert max(ranges, key=ranges.get) == "high-visible"


def test_two_pages_in_one_file_count_as_two_captures(captured, tmp_path):
    page = open_cube(captured("single-ink")).window(slice(0, 240))
    np.savez(tmp_path / "both.npz", first=page, second=page)
    np.savez(tmp_path / "other.npz", second=page)

    def strength(name, variable):
        first, second = (
            open_cube(tmp_path / file, ReadOptions(variable=array, band_axis="first"))
            for file, array in (("both.npz", "first"), (name, variable))
        )
        left = np.broadcast_to(np.arange(first.columns) < 300, first.page_shape)
        return compare_entries(first, left, second, ~left).strength

    assert strength("both.npz", "second") == strength("other.npz", "second") != strength("both.npz", "first")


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
        maps.append(compute_map(Cube(values, Kind.REFLECTANCE), MapRequest(MapKind.PCA)).layers[0].pixels)
    np.testing.assert_array_equal(*maps)
