"""What release 0.1.0 stored must open whole in every later release. Never make these files again."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from inkprism import load_region, load_result, open_cube
from inkprism.analysis import inks
from inkprism.app.casework.case import Case
from inkprism.app.engine import reports
from inkprism.app.engine.exhibits import open_exhibits
from inkprism.app.workflows import CATALOGUE
from inkprism.core.formats.profile import load_profile

RESULTS = [f"R{number}" for number in range(1, 15)]
CAPTURE_MEANS = 0.71102, 0.78033, 0.76910, 0.75373, 0.80809  # as that release read them
CODE_CORNER = 100 + 63.56, 70 + 63.85  # it gave the corners within a window that starts at 100, 70


def filed(released, label, name):
    return np.array(Image.open(released / "case/results" / label / name))


def test_the_capture(inkprism, released):
    assert inkprism("info", released / "capture.h5", "--verify", "--json").json["complete"]
    cube = open_cube(released / "capture.h5")
    assert (cube.shape, cube.wavelengths_nm, cube.simulated) == (
        (5, 124, 192),
        (440, 510, 580, 650, 720),
        True,
    )
    np.testing.assert_allclose(np.nanmean(cube, axis=(1, 2)), CAPTURE_MEANS, atol=1e-4)


def test_the_profile(inkprism, released):
    profile = load_profile(released / "profile.h5")
    assert [(check.name, check.passed) for check in profile.checks] == [
        ("Reference chart", True),
        ("Control card", True),
    ]
    assert inkprism("capture", released / "new.h5", "--profile", released / "profile.h5").status == 0
    np.testing.assert_allclose(
        np.nanmean(open_cube(released / "new.h5"), axis=(1, 2)), CAPTURE_MEANS, atol=0.005
    )


def test_the_region(released):
    region = load_region(released / "region.json")
    assert (region.name, [shape.tool for shape in region.shapes]) == (
        "First line",
        ["rectangle", "polygon", "brush"],
    )
    assert region.mask((124, 192)).sum() == 178 * 31


def test_the_gallery(inkprism, released):
    gallery, letter = released / "gallery.h5", released / "letter.tif"
    (answer,) = inkprism("writers", "identify", gallery, letter, "--json").json["results"]
    assert (answer["outcome"], answer["candidates"][0]["writer"]) == ("candidate", "Castillo")
    assert (
        inkprism("writers", "enrol", gallery, letter, "--writer", "Castillo", "--json").json["samples"] == 4
    )


def test_the_code_model(inkprism, released):
    files = (released / name for name in ("model.h5", "template.png", "print.tif"))
    (answer,) = inkprism("codes", "check", *files, "--json").json["results"]
    assert answer["outcome"] == "inconsistent"
    assert "1 of 12" in answer["error_rates"]


def test_an_export(released):
    result = load_result(released / "export")
    assert (result.outcome, result.request.document.shape) == ("distinguished", (5, 124, 192))
    np.testing.assert_array_equal(result.labels, Image.open(released / "export/labels.png"))
    assert [len(ink.mean) for ink in result.inks] == [5, 5]


def test_the_case_verifies_and_opens(inkprism, released):
    assert inkprism("case", "verify", released / "case", "--json").json["problems"] == []
    regions = {cube.name: regions for cube, regions in open_exhibits(Case.open(released / "case")).items()}
    assert (len(regions), regions["card.h5"]) == (10, [load_region(released / "region.json")])
    assert list(inkprism("case", "show", released / "case", "--json").json["results"]) == RESULTS


@pytest.mark.parametrize("label", RESULTS)
def test_each_result_loads_as_filed_and_exports_without_its_paths(released, tmp_path, label, monkeypatch):
    for name in CATALOGUE:
        CATALOGUE.examination(name)  # or one would import the stand-in, and keep it
    monkeypatch.setattr(inks, "segment_inks", None)  # nothing is computed
    folder = released / "case/results" / label
    record, result = json.loads((folder / "result.json").read_bytes()), load_result(folder)
    assert (result.finding, result.outcome) == (record["finding"], record.get("outcome", result.outcome))
    assert not any(b"Smith" in file.read_bytes() for file in result.export(tmp_path / "out"))
    assert load_result(tmp_path / "out").finding == record["finding"]


def test_results_keep_their_data(released):
    def load(label):
        return load_result(released / "case/results" / label)

    np.testing.assert_array_equal(load("R2").labels, filed(released, "R2", "labels.png"))
    assert [ink.label for ink in load("R2").reviewed.aside] == [2]
    assert load("R4").comparison.strength == pytest.approx(73.7, abs=0.05)
    np.testing.assert_array_equal(load("R5").mask, filed(released, "R5", "mask.png") > 0)
    assert load("R6").values.shape == (5, 124, 192)
    np.testing.assert_array_equal(load("R7").cleaned(1).stored()[0], filed(released, "R7", "back.png"))
    cleaned = open_cube(released / "case/results/R8/front.h5")
    np.testing.assert_allclose(load("R8").cleaned(0), cleaned, atol=1e-5)
    assert load("R9").candidates[0].picture().min() == 0
    assert load("R9").overlay.labels.max() > 240
    assert load("R13").corners.min(axis=0) == pytest.approx(CODE_CORNER, abs=0.1)
    assert load("R13").disagreement.any()


def test_the_case_replays(inkprism, released):
    run = inkprism("case", "replay", released / "case", "--json")
    others = {
        one["label"]: (one["status"], one["release"])
        for one in run.json["results"]
        if one["status"] != "reproduced"
    }
    assert (run.status, others) == (0, {"R11": ("earlier_method", "0.1.0")})  # it took an ink within a region


def test_the_case_replays_with_another_processors_rounding(released):
    older_kernels = {
        "OPENBLAS_CORETYPE": "Nehalem",
        "OPENCV_IPP": "disabled",
        "OPENCV_CPU_DISABLE": "AVX2,FMA3",
    }
    command = [
        sys.executable,
        "-c",
        "from inkprism.app.cli.main import main; raise SystemExit(main())",
        "case",
        "replay",
        released / "case",
    ]
    run = subprocess.run(command, env=os.environ | older_kernels, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout.count(" reproduced.")) == (0, len(RESULTS) - 1)


def test_the_case_is_reported_without_bystanders(released, report_text, monkeypatch):
    figures, write = {}, reports.write_report

    def noting_figures(contents, *rest):
        figures.update(
            {one.heading.partition(":")[0]: np.array(Image.open(one.figure)) for one in contents.sections}
        )
        write(contents, *rest)

    monkeypatch.setattr(reports, "write_report", noting_figures)
    text = report_text(released / "case")
    for label in RESULTS:
        assert " ".join(load_result(released / "case/results" / label).finding.split()) in text
    assert all(words in text for words in ("Side front Condition Folded", "[9]750.00", "Unclear"))
    assert not any(words in text for words in ("Abara", "Brandt", "Smith"))
    np.testing.assert_array_equal(figures["R2"], filed(released, "R2", "figure.png"))
    assert len(figures["R10"]) < 0.7 * len(filed(released, "R10", "figure.png"))  # its outcome is "none"


def test_work_goes_on_in_the_case(inkprism, released):
    assert (
        inkprism("mask", released / "capture.h5", "--case", released / "case", "--json")
        .json["filed"][0]
        .endswith("R15")
    )
    assert inkprism("case", "verify", released / "case").status == 0
    assert len(Case.open(released / "case").entries("exhibit")) == 10
