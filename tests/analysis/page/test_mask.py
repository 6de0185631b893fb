import cv2
import numpy as np
import pytest

from inkprism.analysis.page.mask import mask_of_grey, paper_level, strokes_left_by_masking, text_mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.formats import open_cube
from inkprism.drivers.simulated import make_scene

SHAPE = 240, 400


def stroke(line, width=3, start=20, stop=380):
    x = np.arange(start, stop, 0.5)
    points = np.column_stack([x, 40 + 40 * line + 9 * np.sin(x / 7 + line)]).round().astype(np.int32)
    return cv2.polylines(np.zeros(SHAPE, np.uint8), [points], False, 1, width) > 0


def blurred(mask, sigma_px=0.7):
    return cv2.GaussianBlur(mask.astype(np.float32), (0, 0), sigma_px)


def scan(darkness, noise=0.004):
    return (0.8 * (1 - darkness) + np.random.default_rng(0).normal(0, noise, darkness.shape)).astype(
        np.float32
    )


def overlap(found, truth):
    return np.sum(found & truth) / np.sum(found | truth)


WRITING = stroke(0) | stroke(1) | stroke(2)
DARK = 0.7 * blurred(WRITING)


@pytest.mark.parametrize("width", [1, 2, 3, 6, 14])
@pytest.mark.parametrize("noise", [0.004, 0.05])
def test_strokes_keep_their_width(width, noise):
    truth = stroke(0, width) | stroke(2, width) | stroke(4, width)
    found = mask_of_grey(scan(0.7 * blurred(truth, 0.5), noise))
    assert found[truth].mean() > 0.95
    assert overlap(found, truth) > (0.8 if width > 1 else 0.35)


@pytest.mark.parametrize("noise", [0, 0.004, 0.02, 0.06])
def test_a_blank_page_is_empty(noise):
    assert not mask_of_grey(scan(np.zeros(SHAPE), noise)).any()


@pytest.mark.parametrize(
    ("darkness", "noise", "found"), [(0.05, 0.001, False), (0.11, 0.001, True), (0.19, 0.025, True)]
)
def test_faint_writing_is_found_but_a_tint_is_not(darkness, noise, found):
    mask = mask_of_grey(scan(darkness * blurred(WRITING), noise))
    assert mask[WRITING].mean() == pytest.approx(float(found), abs=0.1)


@pytest.mark.parametrize(
    ("darkness", "blur_px", "found"),
    [(0.21, 0.7, True), (0.11, 0.7, False), (0.65, 1.8, False)],
    ids=["a paler pen", "a ghost", "soft show-through"],
)
def test_what_is_kept_beside_dark_writing(darkness, blur_px, found):
    other = stroke(4)
    mask = mask_of_grey(scan(DARK + darkness * blurred(other, blur_px)))
    assert overlap(mask[:150], WRITING[:150]) > 0.8
    assert mask[other].mean() == pytest.approx(float(found), abs=0.05)


@pytest.mark.parametrize(("side", "darkness", "found"), [(5, 0.3, False), (5, 0.75, True), (16, 0.3, True)])
def test_a_pale_speck_is_dropped_but_a_full_stop_is_kept(side, darkness, found):
    mark = np.zeros(SHAPE, bool)
    mark[200:205, 200 : 200 + side] = True
    assert mask_of_grey(scan(DARK + darkness * blurred(mark)))[mark].any() == found


@pytest.mark.parametrize(
    ("noise", "darkness", "stop", "found"),
    [(0.02, 0.24, 35, True), (0.06, 0.31, 35, False), (0.06, 0.32, 52, True)],
    ids=["a short stroke on smooth paper", "a scrap on grainy paper", "a long stroke on grainy paper"],
)
def test_a_pale_mark_must_be_long_or_stand_clear_of_the_grain(noise, darkness, stop, found):
    mark = stroke(4, stop=stop)
    assert (mask_of_grey(scan(DARK + darkness * blurred(mark), noise))[mark].mean() > 0.5) == found


def test_a_ghost_no_clearer_than_the_grain_is_not_writing():
    ghost = stroke(4)
    assert mask_of_grey(scan(DARK + 0.2 * blurred(ghost), 0.06))[ghost].mean() < 0.1


def test_a_paler_pen_is_kept_on_very_grainy_paper():
    other = stroke(4)
    assert mask_of_grey(scan(DARK + 0.45 * blurred(other), 0.1))[other].mean() > 0.8


@pytest.mark.parametrize(("darkness", "found"), [(0.26, False), (0.55, True)])
def test_a_lone_dot_must_be_dark(darkness, found):
    dot = np.zeros(SHAPE, bool)
    dot[100:104, 100:104] = True
    assert mask_of_grey(scan(darkness * blurred(dot))).any() == found


def test_a_small_dot_is_kept_beside_broad_writing():
    dot = np.zeros(SHAPE, bool)
    dot[200:205, 100:105] = True
    darkness = 0.7 * blurred(stroke(0, 7) | stroke(2, 7), 0.8) + 0.9 * blurred(dot, 0.4)
    assert mask_of_grey(scan(darkness))[dot].any()


def test_a_smudge_with_one_sharp_side_is_not_writing():
    smudge = np.zeros(SHAPE)
    smudge[190:214, 150:230] = np.outer(np.linspace(0.7, 0, 24), np.sqrt(np.hanning(80)))
    assert not mask_of_grey(scan(DARK + smudge))[185:].any()


@pytest.mark.parametrize(("light", "found"), [(0.06, False), (0.14, True)])
def test_writing_is_read_in_shadow_but_not_in_a_black_surround(light, found):
    other = stroke(4)
    lighting = np.where(np.indices(SHAPE)[0] < 160, 1, light)
    assert mask_of_grey(scan(1 - (1 - DARK - 0.7 * blurred(other)) * lighting, 0.001))[other].any() == found


@pytest.mark.parametrize(("side", "found"), [(36, True), (80, False)])
def test_a_blot_is_ink_but_a_broad_patch_is_background(side, found):
    patch = np.zeros(SHAPE, bool)
    patch[145 : 145 + side, 150 : 150 + side] = True
    assert mask_of_grey(scan(DARK + 0.7 * blurred(patch)))[145 + side // 2, 150 + side // 2] == found


def test_stains_shadows_and_a_black_surround_are_not_writing():
    rows, columns = np.indices(SHAPE)
    stain = 0.5 * np.exp(-((rows - 80) ** 2 + (columns - 300) ** 2) / 40**2)
    light = np.linspace(0.4, 1, SHAPE[1]) * (1 - stain) * np.where(rows < 170, 1, 0.03)
    assert overlap(mask_of_grey(scan(1 - (1 - DARK) * light, 0.01)), WRITING) > 0.8


def test_the_paper_level_follows_the_light_and_ignores_the_writing():
    light = np.broadcast_to(np.linspace(0.5, 1, SHAPE[1]), SHAPE)
    assert np.abs(paper_level(scan(1 - (1 - DARK) * light)) - 0.8 * light).max() < 0.04


def test_a_binary_scan_is_taken_as_it_is():
    assert np.array_equal(mask_of_grey(1 - WRITING.astype(np.float32)), WRITING)


@pytest.mark.parametrize("first_band", [0, 8, 19])
def test_an_ink_that_shows_in_a_few_bands_is_kept(first_band):
    other = stroke(4)
    bands = [DARK + 0.6 * blurred(other) * (0 <= band - first_band < 5) for band in range(24)]
    assert overlap(text_mask(Cube(scan(np.stack(bands)), Kind.REFLECTANCE)), WRITING | other) > 0.8


@pytest.mark.parametrize(("darkness", "found"), [(0.032, False), (0.065, True)])
def test_a_pale_ink_is_found_where_the_main_one_fades_but_a_tint_is_not(darkness, found):
    other = stroke(4)
    cube = Cube(scan(np.stack([DARK, DARK, darkness * blurred(other)]), 0.001), Kind.REFLECTANCE)
    assert text_mask(cube)[other].mean() == pytest.approx(float(found), abs=0.1)


@pytest.mark.parametrize(("darkness", "noise", "found"), [(0.195, 0.03, False), (0.34, 0.05, True)])
def test_a_mark_in_a_noisy_band_alone_must_be_darker(darkness, noise, found):
    other = stroke(4)
    cube = Cube(np.stack([scan(DARK), scan(DARK + darkness * blurred(other), noise)]), Kind.REFLECTANCE)
    assert (text_mask(cube)[other].mean() > 0.5) == found


def test_a_noisy_band_does_not_spoil_the_others():
    cube = Cube(np.stack([scan(0.3 * DARK), scan(0.3 * DARK, 0.08)]), Kind.REFLECTANCE)
    assert overlap(text_mask(cube), WRITING) > 0.75


@pytest.mark.parametrize(
    ("kept", "is_strokes"),
    [
        (np.pad(np.ones((14, 30), bool), 40), True),
        (stroke(0, 22) | stroke(2, 22) | stroke(4, 22), True),
        (np.pad(np.ones((20, 720), bool), 40), True),
        (np.pad(np.ones((36, 36), bool), 40), False),
        (np.pad(np.ones((30, 500), bool), 40), False),
        (np.indices(SHAPE)[1] % 5 > 0, False),
    ],
    ids=["a dash", "broad strokes", "a marker line", "a small sheet", "a strip", "dead columns"],
)
def test_masked_paper_is_told_from_a_sheet_in_a_blank_surround(kept, is_strokes):
    strokes = strokes_left_by_masking(Cube(np.stack([0.5 * kept] * 3), Kind.COUNTS))
    assert np.array_equal(strokes, kept) if is_strokes else strokes is None


def test_the_mask_finds_the_writing_at_three_times_the_resolution(captured):
    truth = make_scene("single-ink").labels
    large = mask_of_grey(cv2.resize(open_cube(captured("single-ink")).band(18), None, fx=3, fy=3))
    assert large[1::3, 1::3][truth == 1].mean() > 0.9
    assert large[1::3, 1::3][truth == 0].mean() < 0.01
