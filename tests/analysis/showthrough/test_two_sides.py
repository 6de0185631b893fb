import cv2
import numpy as np
import pytest

from inkprism.analysis.showthrough.density import find_crossings
from inkprism.analysis.showthrough.measures import q1
from inkprism.analysis.showthrough.paper import above_paper
from inkprism.analysis.showthrough.registration import Fit
from inkprism.analysis.showthrough.separate import separate
from inkprism.analysis.showthrough.warp import Warp
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.drivers.simulated.two_sided import scan_both_sides
from inkprism.drivers.simulated.writers import written_page

FRONT = written_page(1, lines=4)[:, :600]
BACK = np.roll(written_page(2, lines=4), 30, axis=0)[:, :600]
CORNERS = [(50 + 50j, 550 + 50j), (550 + 400j, 50 + 400j)]


def scan(grey):
    return Cube(grey[None], Kind.PICTURE, scale=1 / 255)


def aligned(leak, front=FRONT):
    """Noiseless scans, exactly behind each other. The leak may vary over the front."""
    own, behind = front / 245, BACK[:, ::-1] / 245
    sides = (a * cv2.GaussianBlur(b, (0, 0), 1.5) ** leak for a, b in ((own, behind), (behind, own)))
    return [scan(np.float32(240 * side[:, ::step])) for side, step in zip(sides, (1, -1), strict=True)]


def cleaned_front(cubes, found):
    return 255 * found.sides[0].cleaned(cubes[0]).band(0)


@pytest.mark.parametrize(
    ("leak", "least_q1", "most_error_px"), [(0.008, 31, 0.9), (0.1, 29.5, 0.35), (0.45, 25, 0.35)]
)
def test_ghosts_from_barely_visible_to_strong_are_registered_and_removed(leak, least_q1, most_error_px):
    scans, truths = scan_both_sides(FRONT, BACK, leak, seed=3)
    cubes = [*map(scan, scans)]
    found = separate(*cubes)
    assert (found.outcome, found.fit.error_px < most_error_px) == ("separated", True)
    assert q1(truths[0], cleaned_front(cubes, found)) > least_q1


def test_a_scrap_of_a_few_words_is_registered():
    scans, truths = scan_both_sides(FRONT[40:240, :200], BACK[40:240, :200], seed=3)
    cubes = [*map(scan, scans)]
    assert q1(truths[0], cleaned_front(cubes, separate(*cubes))) > q1(truths[0], scans[0]) + 8


@pytest.mark.parametrize("side_px", [130, 460])
def test_opaque_paper_is_not_registered_by_chance(side_px):
    scans, _ = scan_both_sides(FRONT[-side_px:, :side_px], BACK[-side_px:, :side_px], leak=0)
    found = separate(*map(scan, scans))
    assert found.outcome == "not_registered"
    assert not any(side.removed.any() for side in found.sides)


@pytest.mark.parametrize(
    ("tiles", "agreeing", "is_confirmed"), [(8, 5, False), (8, 8, True), (300, 45, False), (300, 85, True)]
)
def test_agreement_must_be_more_than_a_handful_and_more_than_a_corner(tiles, agreeing, is_confirmed):
    assert Fit(Warp(1, 0), tiles, agreeing).confirmed == is_confirmed


@pytest.mark.parametrize(("leak", "outcome"), [(0.0017, "nothing_through"), (0.004, "separated")])
def test_a_ghost_under_one_grey_level_is_nothing(leak, outcome):
    assert separate(*aligned(leak), points=CORNERS).outcome == outcome


def test_control_points_must_be_apart():
    cubes = aligned(0.3)
    assert separate(*cubes, points=[(300 + 200j, 300 + 200j), (315 + 200j, 285 + 200j)]).fit.confirmed
    with pytest.raises(InputError, match="well apart"):
        separate(*cubes, points=[(300 + 200j, 300 + 200j), (307 + 200j, 293 + 200j)])


def test_soaked_patches_are_followed_and_faint_writing_across_them_is_mostly_kept():
    front = FRONT.copy()
    front[:215] = 245 - (245 - front[:215]) // 4
    patches = cv2.GaussianBlur(np.random.default_rng(0).normal(size=FRONT.shape), (0, 0), 5)
    cubes = aligned(np.clip(0.2 + 0.04 * patches / patches.std(), 0, 1), front)
    darkness = 240 - cleaned_front(cubes, separate(*cubes, points=CORNERS))
    before, truth, behind = 240 - 255 * cubes[0].band(0), 240 - front * (240 / 245), BACK[:, ::-1] < 100
    ghost, crossing = behind & (front == 245), behind & (front < 210) & (front > 190)
    assert np.abs(darkness[ghost]).mean() < 0.06 * before[ghost].mean()
    assert darkness[crossing].mean() > 0.65 * truth[crossing].mean()


@pytest.mark.parametrize(
    ("darkest", "own", "is_flagged"),
    [(1.5, 0.6, True), (1.5, 0.3, False), (0.2, 0.14, True), (0.2, 0.08, False)],
)
def test_a_crossing_is_flagged_on_a_stroke_but_not_on_a_smudge(darkest, own, is_flagged):
    front, behind = np.zeros((2, 60, 60))
    front[:, 10:13], front[:, 40:43], behind[30:33] = darkest, own, 1
    crossings = find_crossings(front, behind)
    assert (crossings[31, 11], crossings[31, 41], crossings[10, 11]) == (True, is_flagged, False)


@pytest.mark.parametrize(("density", "expected"), [(0.25, 1), (0.4, 0.5), (0.58, 0), (-0.05, 1), (-0.12, 0)])
def test_a_stained_margin_is_paper_but_a_picture_or_a_white_backdrop_is_not(density, expected):
    page = np.zeros((600, 600), np.float32)
    page[:, :56] = density
    assert above_paper(page)[1][300, 20] == pytest.approx(expected, abs=0.15)
