import csv
import hashlib
import json

import numpy as np
import pytest
import scipy.io
from PIL import Image

from inkprism.core.formats import open_cube
from inkprism.drivers.simulated.scenes import make_scene
from inkprism.drivers.simulated.writers import written_page


def commonest(labels, where):
    counts = np.bincount(labels[where], minlength=256)
    return counts[1:255].argmax() + 1, counts[1:255].max() / counts[1:255].sum()


@pytest.mark.parametrize("scene", ["cheque", "unaltered-cheque", "blue-inks", "black-inks", "single-ink"])
def test_each_simulated_ink_gets_a_label_of_its_own(inkprism, captured, tmp_path, scene):
    answer = inkprism("inks", captured(scene), "--out", tmp_path, "--json").json
    truth, labels = make_scene(scene), np.array(Image.open(tmp_path / "labels.png"))
    found = [commonest(labels, truth.labels == ink + 1) for ink in range(len(truth.inks))]
    assert answer["inks"] == len(truth.inks) == len({label for label, _ in found})
    assert min(purity for _, purity in found) > 0.97
    assert answer["outcome"] == ("not_distinguished" if scene == "single-ink" else "distinguished")


def test_the_exports_are_whole_and_say_where_they_came_from(inkprism, captured, tmp_path):
    path = captured("cheque")
    assert "may include print" in inkprism("inks", path, "--out", tmp_path).out
    for name in ("labels.png", "overlay.png"):
        with Image.open(tmp_path / name) as image:
            assert image.size == (752, 480)
    with (tmp_path / "spectra.csv").open(encoding="utf-8-sig") as file:
        assert [float(row[0]) for row in list(csv.reader(file))[1:]] == list(range(400, 721, 10))
    provenance = json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))["provenance"]
    assert provenance["simulated"]
    assert provenance["inputs"][0]["files"][0]["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert inkprism("inks", path, "--out", tmp_path).status == 2
    assert inkprism("inks", path, "--out", tmp_path, "--force").status == 0


def test_the_papers_method_always_splits_and_says_so(inkprism, captured, tmp_path):
    answer = inkprism("inks", captured("single-ink"), "--method", "khan", "--out", tmp_path, "--json").json
    assert (answer["inks"], answer["outcome"]) == (2, "imposed")


def test_a_region_limits_the_labels(inkprism, captured, tmp_path):
    answer = inkprism("inks", captured("cheque"), "--region", "100,110,300,55", "--out", tmp_path, "--json")
    rows, columns = np.nonzero(np.array(Image.open(tmp_path / "labels.png")))
    assert answer.status == 0
    assert 110 <= rows.min() < rows.max() < 165
    assert 100 <= columns.min() < columns.max() < 400


def test_a_matlab_cube_with_its_paper_masked_out(inkprism, captured, tmp_path):
    truth = make_scene("blue-inks").labels
    values = open_cube(captured("blue-inks")).window() * np.isin(truth, (1, 2))
    scipy.io.savemat(tmp_path / "line.mat", {"I": np.moveaxis(values, 0, 2)})
    out = tmp_path / "out"
    answer = inkprism("inks", tmp_path / "line.mat", "--wavelengths", "400:720:10", "--out", out, "--json")
    assert answer.json["inks"] == 2


@pytest.mark.parametrize("damage", ["missing", "truncated", "foreign"])
def test_an_unusable_file_gets_one_message(inkprism, captured, tmp_path, damage):
    path = tmp_path / "page.h5"
    if damage != "missing":
        path.write_bytes(
            captured("cheque").read_bytes()[:5_000_000] if damage == "truncated" else b"Dear Sir"
        )
    run = inkprism("inks", path, "--out", tmp_path / "out")
    assert run.status == 2
    assert "page.h5" in run.err
    assert len(run.err.strip().splitlines()) == 1
    assert not (tmp_path / "out").exists()


def test_the_demonstration_needs_no_display(inkprism, tmp_path):
    answer = inkprism("demo", "--out", tmp_path, "--json").json
    assert (answer["inks"], answer["outcome"]) == (3, "distinguished")
    assert (tmp_path / "overlay.png").exists()


def test_a_sheets_edge_is_not_a_second_ink(inkprism, tmp_path):
    written = written_page(1, lines=10) / 255
    ink = np.clip(1 - written / np.median(written), 0, 1)
    rows, columns = ink.shape
    density = np.pad(ink, 60)[..., None] * [1.6, 1.4, 0.7]
    brown, page = np.array([0.5, 0.9, 1.5]), tmp_path / "page.png"

    def examine(density):
        noise = np.random.default_rng(0).normal(0, 1.5, density.shape)
        Image.fromarray((230 * np.exp(-density) + noise).clip(0, 255).astype(np.uint8)).save(page)
        return inkprism("inks", page, "--out", tmp_path / "out", "--force", "--json").json

    bound = density.copy()
    bound[20 : rows + 100, columns + 85 : columns + 97] = brown
    answer = examine(bound)
    assert (answer["inks"], answer["outcome"]) == (1, "not_distinguished")
    assert "sheet's edge" in answer["finding"]

    line = np.argmax(ink.sum(axis=1))
    density[5:55, 60:-60] = ink[line - 25 : line + 25, :, None] * brown  # a note in the top margin
    assert examine(density)["inks"] == 2
