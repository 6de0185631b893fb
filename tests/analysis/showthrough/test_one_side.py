import cv2
import numpy as np
import pytest

from inkprism.analysis.showthrough.one_side import suppress_by_spectrum
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.drivers.simulated.writers import written_page

FRONT = written_page(1, lines=4)[:, :600]
BACK = np.roll(written_page(2, lines=4), 30, axis=0)[:, :600]


def ghost_of(density):
    blurred = cv2.GaussianBlur(np.log(245 / BACK), (0, 0), 2.5)
    return density * blurred / blurred.max()


def cube_of(ghost, degrees=15, noise=0.002, bands=8):
    """Writing, and faint marks whose spectrum is at an angle to the ink's."""
    ink, other = np.linalg.qr(np.c_[np.linspace(1.2, 0.8, bands), np.cos(np.linspace(0, 6, bands))])[0].T
    marks = np.cos(np.radians(degrees)) * ink + np.sin(np.radians(degrees)) * other
    density = np.multiply.outer(ink / ink.mean(), np.log(245 / FRONT)) + np.multiply.outer(
        marks / marks.mean(), ghost
    )
    density += np.random.default_rng(0).normal(0, noise, density.shape)
    return Cube(
        np.float32(0.9 * np.exp(-density)),
        Kind.REFLECTANCE,
        wavelengths_nm=tuple(range(420, 420 + 40 * bands, 40)),
    )


@pytest.mark.parametrize(("degrees", "outcome"), [(2.7, "same_spectrum"), (5.5, "separated")])
def test_marks_of_nearly_the_inks_spectrum_may_be_writing(degrees, outcome):
    assert suppress_by_spectrum(cube_of(ghost_of(0.1), degrees)).outcome == outcome


def test_the_ghost_goes_and_the_strokes_stay():
    ghost = ghost_of(0.1)
    removed = suppress_by_spectrum(cube_of(ghost)).sides[0].removed.mean(axis=0)
    bare = (ghost > 0.05) & (FRONT == 245)
    assert removed[bare].mean() == pytest.approx(ghost[bare].mean(), rel=0.1)
    assert not removed[FRONT < 100].any()


@pytest.mark.parametrize(
    ("density", "noise", "outcome"),
    [
        (0.006, 0.0002, "nothing_through"),
        (0.011, 0.001, "separated"),
        (0.02, 0.015, "nothing_through"),
        (0.04, 0.015, "separated"),
    ],
)
def test_a_ghost_must_stand_above_the_noise(density, noise, outcome):
    assert suppress_by_spectrum(cube_of(ghost_of(density), noise=noise)).outcome == outcome


@pytest.mark.parametrize(("density", "outcome"), [(0, "nothing_through"), (0.06, "separated")])
def test_mottled_paper_is_no_ghost(density, outcome):
    mottle = cv2.GaussianBlur(np.random.default_rng(1).normal(size=FRONT.shape), (0, 0), 2.5)
    assert suppress_by_spectrum(cube_of(ghost_of(density) + 0.01 * mottle / mottle.std())).outcome == outcome


@pytest.mark.parametrize(("density", "is_removed"), [(0.55, True), (1.2, False)])
def test_marks_nearly_as_dark_as_the_writing_are_not_wholly_removed(density, is_removed):
    ghost = ghost_of(density)
    removed = suppress_by_spectrum(cube_of(ghost)).sides[0].removed.mean(axis=0)
    darkest = (ghost > 0.6 * density) & (FRONT == 245)
    assert (removed[darkest].mean() > 0.85 * ghost[darkest].mean()) == is_removed


def smudge(side_px):
    patch = np.zeros(FRONT.shape)
    patch[415 : 415 + side_px, 300 : 300 + side_px] = 0.05
    return cv2.GaussianBlur(patch, (0, 0), 2)


@pytest.mark.parametrize(
    ("side_px", "marked", "outcome"),
    [
        (17, None, "nothing_through"),
        (28, None, "separated"),
        (17, np.s_[420:428, 304:313], "separated"),
        (17, np.s_[420:426, 304:310], "nothing_through"),
    ],
)
def test_a_small_smudge_is_dirt_unless_the_examiner_marks_enough_of_it(side_px, marked, outcome):
    region = None
    if marked:
        region = np.zeros(FRONT.shape, bool)
        region[marked] = True
    assert suppress_by_spectrum(cube_of(smudge(side_px)), region).outcome == outcome


@pytest.mark.parametrize(("blur_px", "outcome"), [(0.1, "nothing_through"), (1.8, "separated")])
def test_sharp_pale_lines_are_on_this_side(blur_px, outcome):
    lines = np.zeros(FRONT.shape)
    lines[410:450:12, 20:580] = lines[411:451:12, 20:580] = 0.06
    assert suppress_by_spectrum(cube_of(cv2.GaussianBlur(lines, (0, 0), blur_px))).outcome == outcome


def test_three_bands_are_too_few():
    assert suppress_by_spectrum(cube_of(ghost_of(0.1), bands=4)).outcome == "separated"
    with pytest.raises(InputError, match="four bands"):
        suppress_by_spectrum(cube_of(ghost_of(0.1), bands=3))
