import cv2
import numpy as np
import pytest
from PIL import Image

from inkprism.analysis.codes.channel import Channel
from inkprism.analysis.codes.theory import RatioTest
from inkprism.core.formats import open_cube

ORIGINAL, COPY = Channel(80, 35, 170, 35), Channel(84, 37, 165, 38, 0.02)


@pytest.fixture(scope="module")
def example(code_files):
    return code_files[0].parent


@pytest.fixture
def check(inkprism, example, tmp_path):
    def run(kind, change=np.asarray, template="code4", model=example / "example model.h5"):
        Image.fromarray(change(open_cube(example / "questioned" / kind / "code4_0.tif").stored()[0])).save(
            tmp_path / "a.png"
        )
        files = model, example / "templates" / f"{template}.png", tmp_path / "a.png"
        return inkprism("codes", "check", *files, "--json", "--out", tmp_path, "--force").json["results"][0][
            "outcome"
        ]

    return run


def test_a_print_is_told_from_a_skilled_copy_on_a_whole_label(check):
    def on_a_label(grey):
        return np.pad(np.rot90(grey), ((300, 200), (500, 100)), "edge")

    assert (check("originals", on_a_label), check("copies", on_a_label)) == ("consistent", "inconsistent")


def test_genuine_prints_alone_are_enough(inkprism, check, example, tmp_path):
    folders = "--templates", example / "templates", "--originals", example / "originals"
    assert "unknown" in inkprism("codes", "enrol", tmp_path / "m.h5", *folders).out
    assert [check(kind, model=tmp_path / "m.h5") for kind in ("originals", "copies")] == [
        "consistent",
        "inconsistent",
    ]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda grey: cv2.GaussianBlur(grey, (0, 0), 3),
        lambda grey: cv2.circle(grey.copy(), (len(grey) // 2,) * 2, 45, 255, cv2.FILLED),
        lambda grey: cv2.resize(grey, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA),
    ],
    ids=["blur", "glare", "few pixels"],
)
def test_a_bad_picture_is_no_evidence_of_a_copy(check, spoil):
    assert check("originals", spoil) == "unreadable"


def test_the_wrong_template_is_never_consistent(check):
    assert check("originals", template="code1") == "unreadable"


def test_corners_are_on_the_page_whatever_the_region(inkprism, code_files, tmp_path):
    grey = open_cube(code_files[2]).stored()[0]
    Image.fromarray(np.pad(grey, ((200, 50), (300, 50)), "edge")).save(label := tmp_path / "label.png")

    def corners(picture, *options):
        return inkprism("codes", "check", *code_files[:2], picture, "--json", *options).json["results"][0][
            "corners"
        ]

    within = corners(label, "--region", f"300,200,{grey.shape[1]},{grey.shape[0]}")
    np.testing.assert_allclose(within, np.add(corners(code_files[2]), (300, 200)), atol=1)


def test_a_key_gives_one_template_at_an_exact_size(inkprism, tmp_path):
    for name, key in (("a", "sésame"), ("b", "se\u0301same"), ("c", "other")):
        inkprism("codes", "generate", tmp_path / f"{name}.png", "--key", key, "--dpi", "600", "--dots", "40")
    first, same, other = (open_cube(tmp_path / f"{name}.png") for name in "abc")
    assert first.pixel_size_mm == 25.4 / 600
    assert np.array_equal(first.stored(), same.stored())
    assert not np.array_equal(first.stored(), other.stored())


def test_a_plan_meets_its_rates_with_few_dots_to_spare(inkprism):
    dots = inkprism("codes", "plan", "--json").json["dots"]
    assert (
        RatioTest(ORIGINAL, COPY, dots).log10_miss(-16)
        < -6
        < RatioTest(ORIGINAL, COPY, 0.9 * dots).log10_miss(-16)
    )
