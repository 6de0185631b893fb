import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from inkprism.analysis.codes.channel import Channel, estimate
from inkprism.analysis.codes.template import draw_template, read_template
from inkprism.analysis.codes.theory import RatioTest, roc
from inkprism.app.workflows.examples import code_example
from inkprism.core.formats import open_cube

ORIGINAL, COPY = Channel(80, 35, 170, 35), Channel(84, 37, 165, 38, 0.02)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("codes")
    code_example(folder)
    return folder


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


def test_a_key_gives_one_template_at_an_exact_size(inkprism, tmp_path):
    for name, key in (("a", "sésame"), ("b", "se\u0301same"), ("c", "other")):
        inkprism("codes", "generate", tmp_path / f"{name}.png", "--key", key, "--dpi", "600", "--dots", "40")
    first, same, other = (open_cube(tmp_path / f"{name}.png") for name in "abc")
    assert first.pixel_size_mm == 25.4 / 600
    assert np.array_equal(first.stored(), same.stored())
    assert not np.array_equal(first.stored(), other.stored())


@given(st.integers(0, 999), st.integers(16, 50), st.integers(1, 5))
def test_a_drawn_template_reads_back(seed, dots, dot_px):
    template = np.random.default_rng(seed).random((dots, 24)) < 0.5
    assert np.array_equal(read_template(draw_template(template, dot_px)), template)


@pytest.mark.parametrize(
    ("dots", "threshold", "asymptotic", "closer"),
    [
        (200, 0, (-1.1952, -1.1146), (-1.3077, -1.2059)),
        (2000, 20, (-12.4026, -3.2994), (-12.4118, -3.3299)),
        (10_000, 0, (-29.2537, -29.1731), (-29.2573, -29.1761)),
    ],
)
def test_reference_error_probabilities(dots, threshold, asymptotic, closer):
    test = RatioTest(ORIGINAL, COPY, dots)
    assert test.log10_errors(threshold, asymptotic=True) == pytest.approx(asymptotic, abs=2e-4)
    assert test.log10_errors(threshold) == pytest.approx(closer, abs=2e-4)


def test_reference_losses_from_estimation():
    test = RatioTest(ORIGINAL, COPY, 2000)
    assert 1e4 * test.curvature(20)[2] == pytest.approx([0.303193, 0.353336, 1.238593, 0.460902], abs=1e-4)
    assert test.loss_weights(20, 3000) == pytest.approx([0.093441, 0.091816, 0.080797, 0.023747], abs=1e-5)


def test_simulated_estimates_lose_what_the_papers_figures_3_and_4_predict():
    rng, test, unknown = np.random.default_rng(0), RatioTest(ORIGINAL, COPY, 2000), ("white_mean",)
    estimates = [estimate(COPY.draw(3000, rng), COPY, unknown) for _ in range(200)]
    misses = np.array([RatioTest(ORIGINAL, COPY, 2000, one).log10_miss(-16) for one in estimates])
    squares = np.array([(one.white_mean - 165) ** 2 / 1.09869 for one in estimates])
    slope = np.polyfit(squares, np.log(10) * misses, 1)[0]
    assert slope == pytest.approx(test.loss_weights(test.threshold(-16), 3000, unknown)[0], rel=0.35)
    known, _, mean, high = roc(test, np.array([-16]), 3000, unknown)[:, 0]
    assert known <= misses.min() + 1e-3
    assert (misses.mean() - known, np.percentile(misses, 97.5) - known) == pytest.approx(
        (mean - known, high - known), rel=0.5
    )


@pytest.mark.parametrize("family", ["gaussian", "lognormal"])
def test_em_recovers_the_opponent(family):
    truth = Channel(70, 20, 170, 25, 0.1, family)
    unknown = ("black_mean", "black_spread", "white_mean", "white_spread", "flipped")
    found = estimate(
        truth.draw(200_000, np.random.default_rng(0)), Channel(90, 30, 150, 30, 0.03, family), unknown
    )
    assert (*found.values, found.flipped) == pytest.approx((*truth.values, 0.1), rel=0.03)


def test_a_plan_meets_its_rates_with_few_dots_to_spare(inkprism):
    dots = inkprism("codes", "plan", "--json").json["dots"]
    assert (
        RatioTest(ORIGINAL, COPY, dots).log10_miss(-16)
        < -6
        < RatioTest(ORIGINAL, COPY, 0.9 * dots).log10_miss(-16)
    )
