import json
from dataclasses import replace

import h5py
import numpy as np
import pytest
from scipy.special import ndtri

from inkprism.analysis.codes.check import check_code
from inkprism.analysis.codes.model import learn_model, lower_limit
from inkprism.analysis.codes.register import find_pattern
from inkprism.analysis.codes.simulate import Camera, Forger, Printer
from inkprism.analysis.codes.storage import load_model, save_model
from inkprism.core.errors import InputError


def template_of(seed, dots=48):
    return np.random.default_rng(seed).random((dots, dots)) < 0.5


TEMPLATE = template_of(9)
DOT_PX = Camera().pixels_per_dot


def picture(wrong=0.0, template=TEMPLATE, printer=None, **camera):
    """A sharp picture of a print with a share of its dots in the wrong colour."""
    random = np.random.default_rng(1)
    paper = (printer or Printer()).print(template ^ (random.random(template.shape) < wrong), random)
    return Camera(**{"blur_dots": 0.2} | camera).photograph(paper, random)


def with_glare(grey, dots, level):
    spot = (slice(int((len(grey) - dots * DOT_PX) / 2), int((len(grey) + dots * DOT_PX) / 2)),) * 2
    grey[spot] = np.maximum(grey[spot], level)
    return grey


def enrolled(printer, seed):
    random = np.random.default_rng(seed)
    prints = []
    for code in np.arange(12) // 3:
        grey = Camera().hand_held(random).photograph(printer.print(template_of(code), random), random)
        prints.append((str(code), find_pattern(grey, template_of(code))))
    return prints


@pytest.fixture(scope="module")
def genuine():
    return enrolled(Printer(), 0)


@pytest.fixture(scope="module")
def model(genuine):
    return learn_model(genuine)


HEAVY_PRINTER = Printer(threshold=0.36)


@pytest.fixture(scope="module")
def with_copies(genuine):
    return learn_model(genuine, enrolled(HEAVY_PRINTER, 1))


def lenient(model):
    """The model of a process so poor that fidelity rejects nothing."""
    return replace(model, genuine=model.genuine - 0.6)


@pytest.mark.parametrize(
    ("wrong", "outcome"), [(0, "consistent"), (0.02, "inconsistent"), (0.38, "inconsistent")]
)
def test_two_wrong_dots_in_a_hundred_are_noticed(model, wrong, outcome):
    assert check_code(model, TEMPLATE, picture(wrong)).outcome == outcome


def test_genuine_prints_pass_and_skilled_copies_fail(model):
    random, printer = np.random.default_rng(2), Printer()
    forger, papers = Forger(printer, random), [printer.print(TEMPLATE, random) for _ in range(10)]

    def outcomes(papers):
        pictures = (Camera(blur_dots=0.22).photograph(paper, random) for paper in papers)
        return [check_code(model, TEMPLATE, grey).outcome for grey in pictures]

    assert outcomes(papers).count("consistent") >= 9
    assert outcomes([forger.copy(paper, random) for paper in papers]).count("inconsistent") >= 9


def test_known_copies_expose_a_print_that_fidelity_passes(with_copies):
    copy = picture(printer=HEAVY_PRINTER)
    assert check_code(lenient(replace(with_copies, network=None)), TEMPLATE, copy).outcome == "consistent"
    assert "known copies" in check_code(lenient(with_copies), TEMPLATE, copy).reason
    assert check_code(with_copies, TEMPLATE, picture(blur_dots=0.25)).outcome == "consistent"
    assert with_copies.errors()[1] == 0


def test_the_papers_test_tells_the_two_channels_apart(with_copies):
    pictures = picture(blur_dots=0.24), picture(printer=HEAVY_PRINTER)
    outcomes = [check_code(with_copies, TEMPLATE, grey, "iid").outcome for grey in pictures]
    assert outcomes == ["consistent", "inconsistent"]


@pytest.mark.parametrize(
    ("camera", "reason"),
    [
        ({"blur_dots": 0.255}, "detail"),
        ({"blur_dots": 0.32}, "blurred"),
        ({"blur_dots": 0.1, "pixels_per_dot": 4.0}, "detail"),
        ({"blur_dots": 0.1, "pixels_per_dot": 3.3}, "pixels a dot"),
    ],
)
def test_a_failure_counts_only_in_a_picture_as_good_as_those_enrolled(genuine, camera, reason):
    check = check_code(learn_model(genuine), TEMPLATE, picture(0.1, **camera))
    assert reason in check.reason
    assert check.outcome == ("inconsistent" if reason == "detail" else "unreadable")


def test_one_blurred_enrolment_picture_does_not_lower_the_sharpness_needed(genuine):
    blurred = "0", replace(genuine[0][1], sharpness=0.5)
    model = learn_model([*genuine, *genuine, blurred])
    assert "blurred" in check_code(model, TEMPLATE, picture(0.1, blur_dots=0.32)).reason


@pytest.mark.parametrize(("pixels_per_dot", "outcome"), [(1.8, "consistent"), (1.3, "unreadable")])
def test_a_pass_counts_in_a_coarse_picture_until_the_dots_alias(model, pixels_per_dot, outcome):
    assert check_code(lenient(model), TEMPLATE, picture(pixels_per_dot=pixels_per_dot)).outcome == outcome


@pytest.mark.parametrize(
    ("dots", "level", "outcome"),
    [(13.5, 0.6, "unreadable"), (16, 0.5, "inconsistent")],
)
def test_glare_explains_a_failure_but_a_dull_patch_does_not(model, dots, level, outcome):
    assert check_code(model, TEMPLATE, with_glare(picture(0.1), dots, level)).outcome == outcome


@pytest.mark.xfail(
    strict=True, reason="Glare under about 13 dots wide lowers the fidelity but is not detected."
)
def test_a_small_spot_of_glare_is_no_evidence_of_a_copy(model):
    assert check_code(model, TEMPLATE, with_glare(picture(), 9, 1)).outcome != "inconsistent"


@pytest.mark.parametrize(("columns", "is_cut_off"), [(1, False), (2, True)])
def test_a_large_code_may_lose_one_column_of_dots_but_not_two(model, columns, is_cut_off):
    template = template_of(9, 72)
    grey = picture(template=template)
    left = round(len(grey) / 2 - (36 - columns) * DOT_PX)
    assert ("outside" in check_code(model, template, grey[:, left:]).reason) == is_cut_off


@pytest.mark.parametrize("dots", [16, 24, 48])
def test_a_poor_print_is_found_but_another_code_is_not(dots):
    template = template_of(0, dots)
    assert find_pattern(picture(0.2, template), template)
    assert not any(find_pattern(picture(0, template), template_of(seed, dots)) for seed in range(100, 103))


def test_a_turned_and_tilted_print_is_found_without_a_clear_margin(model):
    surrounded = np.pad(TEMPLATE, 24, "constant")
    surrounded ^= np.pad(np.zeros_like(TEMPLATE), 24, constant_values=True) & template_of(3, 96)
    grey = picture(template=surrounded, turn_degrees=130, tilt=0.05)
    assert check_code(lenient(model), TEMPLATE, grey).score > 0.9


def test_a_template_may_be_only_a_little_smaller_than_those_enrolled(model):
    assert check_code(model, template_of(0, 45), picture(template=template_of(0, 45))).pattern
    with pytest.raises(InputError, match="fewer dots"):
        check_code(model, template_of(0, 41), picture(template=template_of(0, 41)))


def test_four_prints_are_too_few_to_enrol(genuine):
    assert len(learn_model(genuine[:6]).genuine) == 6
    with pytest.raises(InputError, match="genuine prints are needed"):
        learn_model(genuine[:4])


@pytest.mark.parametrize(
    ("prints", "rejected", "caught"), [(5, 0.03, 0.68), (10, 0.022, 0.92), (40, 0.014, 0.99)]
)
def test_the_limit_rejects_few_genuine_prints_and_catches_most_poor_ones(prints, rejected, caught):
    """Scores are standard normal, and the poor prints are five standard deviations lower."""
    random = np.random.default_rng(0)
    limits = np.array([lower_limit(scores) for scores in random.normal(size=(1500, prints))])
    fresh = random.normal(size=(500, 1))
    assert np.mean(fresh < limits) < rejected
    assert np.mean(fresh - 5 < limits) > caught


def test_the_limit_admits_a_low_enrolled_print_but_not_a_ruined_one():
    usual = ndtri(np.arange(0.5, 60) / 60)
    assert -3.75 < lower_limit(np.append(usual, -3.5)) < -3.55
    assert -5.5 < lower_limit(np.append(usual, -50)) < -4
    few = np.array([-1.3, -0.7, -0.2, 0.2, 0.7, 1.3, -50])
    assert -16 < lower_limit(few) < -10.5


def test_a_model_keeps_the_keys_of_format_1(with_copies, tmp_path):
    save_model(tmp_path / "model.h5", with_copies)
    with h5py.File(tmp_path / "model.h5") as file:
        record = json.loads(file["record"][()].tobytes())
    assert " ".join([*record, *record["network"], *record["copy_channel"]]) == (
        "genuine copies genuine_odds copy_odds network least_sharpness least_pixels_per_dot fewest_dots "
        "original_channel copy_channel simulated hidden bias output "
        "black_mean black_spread white_mean white_spread flipped family"
    )
    assert load_model(tmp_path / "model.h5").odds_threshold == with_copies.odds_threshold
