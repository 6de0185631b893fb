from dataclasses import replace

import cv2
import numpy as np
import pytest

from inkprism.analysis.inks import (
    UNASSIGNED,
    InkParameters,
    Outcome,
    label_from_marks,
    segment_inks,
    set_aside,
)
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.formats import open_cube


def write_three_lines(page):
    return np.any([page.write(line) for line in range(3)], axis=0)


def count(page, **options):
    return len(segment_inks(page.cube(**options)).inks)


@pytest.mark.parametrize(("degrees", "inks"), [(0, 1), (0.6, 1), (1.3, 2), (20, 2)])
def test_a_line_in_a_slightly_different_ink(page, degrees, inks):
    main, added = write_three_lines(page), page.write(3, page.ink(degrees))
    result = segment_inks(page.cube())
    assert len(result.inks) == inks
    assert result.outcome is (Outcome.DISTINGUISHED if inks == 2 else Outcome.NOT_DISTINGUISHED)
    assert np.mean(result.labels[main] == 1) > 0.99
    assert np.mean(result.labels[added] == inks) > 0.99
    assert not result.labels[~(main | added)].any()


def test_a_difference_hidden_in_single_pixels_is_labelled_along_strokes(page):
    main, added = write_three_lines(page), page.write(3, page.ink(1.6))
    labels = segment_inks(page.cube(noise=0.04)).labels
    assert np.mean(labels[main] == 1) > 0.97
    assert np.mean(labels[added] == 2) > 0.97


def test_one_added_stroke_is_found_and_described(page):
    write_three_lines(page)
    ink = page.ink() + 0.4 * (page.nm == 660)
    added = page.write(3, ink, stop=40)
    result = segment_inks(page.cube())
    assert np.array_equal(result.labels == 2, added)
    assert result.inks[1].mean == pytest.approx(0.8 * np.exp(-ink), abs=0.003)
    assert result.paper == pytest.approx(0.8, abs=0.003)
    assert page.nm[result.separations[0].telling_bands[0]] == 660


@pytest.mark.parametrize("thickness", [0.3, 0.5, 0.7, 1.5, 2])
def test_pen_pressure_is_not_a_second_ink(page, thickness):
    write_three_lines(page)
    page.write(3, thickness * page.ink())
    assert count(page) == 1


@pytest.mark.parametrize(("thickness", "inks"), [(0.07, 0), (0.14, 1)])
def test_faint_writing_is_found_but_a_tint_is_not(page, thickness, inks):
    page.write(1, thickness * page.ink())
    assert count(page) == inks


@pytest.mark.parametrize(("thickness", "found"), [(0.12, False), (0.21, True)])
def test_show_through_beside_dark_writing_is_left_out(page, thickness, found):
    for line in range(3):
        page.write(line, 2 * page.ink())
    pale = page.write(3, thickness * page.ink())
    assert segment_inks(page.cube()).labels[pale].any() == found


def test_a_blurred_stroke_keeps_about_its_width(page):
    stroke = page.write(1, width=5)
    values = np.stack([cv2.GaussianBlur(band, (0, 0), 2) for band in page.values()])
    assert 1.1 < np.count_nonzero(segment_inks(page.cube(values)).labels) / stroke.sum() < 1.45


@pytest.mark.parametrize(("side", "found"), [(32, True), (64, False)])
def test_a_broad_patch_is_background(page, side, found):
    page.write(0)
    page.paint(np.s_[100 : 100 + side, 200 : 200 + side])
    assert segment_inks(page.cube()).labels[100 + side // 2, 200 + side // 2].any() == found


@pytest.mark.parametrize(("light", "found"), [(0.14, False), (0.3, True)])
def test_writing_is_read_in_shadow_but_not_off_the_sheet(page, light, found):
    page.write(0)
    dim = page.write(3)
    values = page.values()
    values[:, 100:] *= light
    assert segment_inks(page.cube(values)).labels[dim].any() == found


@pytest.mark.parametrize("noise", [0.01, 0.1])
def test_a_blank_page_is_inconclusive(page, noise):
    result = segment_inks(page.cube(noise=noise))
    assert (result.outcome, result.reason) == (Outcome.INCONCLUSIVE, "no writing was found")


@pytest.mark.parametrize(("segments", "outcome"), [(4, Outcome.INCONCLUSIVE), (8, Outcome.NOT_DISTINGUISHED)])
def test_too_little_writing_is_inconclusive(page, segments, outcome):
    page.paint(np.s_[42:45, 40 : 40 + 8 * segments])
    assert segment_inks(page.cube()).outcome is outcome


@pytest.mark.parametrize(("bands", "outcome"), [(2, Outcome.INCONCLUSIVE), (3, Outcome.DISTINGUISHED)])
def test_three_bands_are_enough(new_page, bands, outcome):
    page = new_page(2, wavelengths_nm=(470, 530, 580)[:bands])
    page.write(0)
    page.write(1, page.ink(15))
    assert segment_inks(page.cube()).outcome is outcome


def test_clipped_bands_are_left_out(page):
    write_three_lines(page)
    page.write(3, page.ink(5))
    values = page.values()
    values[3, :, :120] = np.nan
    result = segment_inks(page.cube(values))
    assert len(result.inks) == 2
    assert not np.any(result.labels == UNASSIGNED)
    values[2:] = np.nan
    assert segment_inks(page.cube(values)).reason == "too many bands are clipped or hold no data"


def test_a_slightly_clipped_band_still_tells_inks_apart(page):
    write_three_lines(page)
    page.write(3, page.ink() + 0.3 * (page.nm == 480))
    values = page.values()
    values[3, :, :60] = np.nan
    assert len(segment_inks(page.cube(values)).inks) == 2


@pytest.mark.parametrize(("clipped", "inks"), [(0.08, 2), (0.4, 1)])
def test_a_band_whose_paper_is_much_clipped_is_no_evidence(page, clipped, inks):
    writing = page.write(0) | page.write(1, page.ink() + 0.3 * (page.nm == 480))
    values = page.values()
    values[3, ~writing & (page.random.random(page.shape) < clipped)] = np.nan
    assert len(segment_inks(page.cube(values)).inks) == inks


def test_writing_beside_clipped_paper_stays_unassigned(page):
    writing = write_three_lines(page)
    values = page.values()
    glare = page.line(0) & ~writing & (page.random.random(page.shape) < 0.4)
    values[3, glare] = np.nan
    labels = segment_inks(page.cube(values)).labels
    assert np.mean(labels[writing & page.line(0)] == UNASSIGNED) > 0.9
    assert np.all(labels[writing & page.line(2)] == 1)


@pytest.mark.parametrize(("degrees", "inks"), [(1.2, 1), (2.6, 2)])
def test_a_cube_whose_paper_is_masked_out(page, degrees, inks):
    writing = write_three_lines(page) | page.write(3, page.ink(degrees))
    result = segment_inks(page.cube(page.values() * writing))
    assert len(result.inks) == inks
    assert result.paper is None


def test_uneven_light_on_a_masked_cube_is_not_a_second_ink(page):
    writing = write_three_lines(page) | page.write(3)
    values = page.values() * writing
    values[:, 140:] *= 0.47
    assert len(segment_inks(page.cube(values)).inks) == 1


def test_crossing_strokes_keep_their_own_inks(page):
    main = write_three_lines(page)
    bars = np.zeros(page.shape, bool)
    for column in (101, 203, 305):
        bars[20:150, column : column + 5] = True
    page.paint(bars, page.ink(15))
    labels = segment_inks(page.cube()).labels
    assert np.mean(labels[main & ~bars] == 1) > 0.98
    assert np.mean(labels[bars & ~main] == 2) > 0.95


@pytest.mark.parametrize(("share", "label"), [(0.32, 1), (0.42, UNASSIGNED), (0.68, 2)])
def test_a_blend_of_two_inks_stays_unassigned(new_page, share, label):
    page = new_page(7)
    for line in range(6):
        page.write(line, page.ink(10 if line > 3 else 0))
    blend = page.paint(np.s_[281:286, 201:207], page.ink(10 * share))
    assert np.median(segment_inks(page.cube()).labels[blend]) == label


@pytest.mark.parametrize(("degrees", "label"), [(7, 1), (15, UNASSIGNED)])
def test_a_speck_of_another_colour_stays_unassigned(new_page, degrees, label):
    page = new_page(6)
    for line in range(5):
        page.write(line)
    speck = page.paint(np.s_[241:247, 201:207], page.ink(degrees))
    assert set(segment_inks(page.cube()).labels[speck]) == {label}


@pytest.mark.parametrize(("degrees", "label"), [(13, 1), (30, UNASSIGNED)])
def test_on_a_noisy_page_a_speck_must_differ_more(new_page, degrees, label):
    page = new_page(6)
    for line in range(5):
        page.write(line)
    speck = page.paint(np.s_[241:247, 201:207], page.ink(degrees))
    assert np.median(segment_inks(page.cube(noise=0.09)).labels[speck]) == label


@pytest.mark.parametrize(("length", "printed"), [(60, False), (130, True)])
def test_only_long_straight_lines_look_printed(page, length, printed):
    page.paint(np.s_[42:45, 40 : 40 + length])
    assert segment_inks(page.cube()).inks[0].looks_printed == printed


@pytest.mark.parametrize(("length", "printed"), [(200, False), (640, True)])
def test_one_underline_does_not_make_writing_look_printed(page, length, printed):
    page.write(0)
    page.write(1, stop=200)
    for row in (122, 162):
        page.paint(np.s_[row : row + 3, 40 : 40 + length // 2 + 10])
    assert segment_inks(page.cube()).inks[0].looks_printed == printed


@pytest.mark.parametrize(("degrees", "inks"), [(4, 1), (10, 2)])
def test_rules_that_differ_little_are_one_material(page, degrees, inks):
    page.paint(np.s_[82:85, 20:380])
    page.paint(np.s_[122:125, 20:380], page.ink(degrees))
    assert count(page) == inks


@pytest.mark.parametrize(
    ("mark", "is_edge"),
    [
        (np.s_[20:23, 80:320], True),
        (np.s_[44:47, 80:320], False),
        (np.s_[20:23, 80:195], False),
        (np.s_[80:112, 8:40], True),
        (np.s_[80:95, 8:40], False),
    ],
    ids=["along the border", "further in", "short", "blot", "small blot"],
)
def test_a_sheets_edge_is_not_a_second_ink(page, mark, is_edge):
    page.write(1, start=60)
    page.write(2, start=60)
    edge = page.paint(mark, page.ink(15))
    result = segment_inks(page.cube())
    assert (result.edge_left_out, len(result.inks)) == (is_edge, 1 if is_edge else 2)
    assert np.all(result.labels[edge] == UNASSIGNED) == is_edge
    assert len(segment_inks(page.cube(), within=np.ones(page.shape, bool)).inks) == 2


@pytest.mark.parametrize(("length", "is_edge"), [(195, False), (330, True)])
def test_on_a_large_page_an_edge_must_be_longer(new_page, length, is_edge):
    page = new_page(3, columns=2400, wavelengths_nm=(470, 530, 580, 640))
    page.write(1, stop=900)
    page.paint(np.s_[10:13, 600 : 600 + length], page.ink(15))
    assert segment_inks(page.cube()).edge_left_out == is_edge


@pytest.mark.parametrize(("stop", "is_edge"), [(110, True), (260, False)])
def test_a_pen_that_also_ruled_the_margin_is_still_a_pen(page, stop, is_edge):
    page.write(1)
    page.write(2)
    page.write(3, page.ink(15), stop=stop)
    page.paint(np.s_[12:15, 80:320], page.ink(15))
    assert segment_inks(page.cube()).edge_left_out == is_edge


def test_marks_label_their_ink_and_no_other(page):
    lines = [page.write(line, page.ink(degrees)) for line, degrees in enumerate((0, 3, 3, -8))]
    result = label_from_marks(page.cube(), [page.line(1, stop=100), page.line(0, stop=100)])
    assert result.outcome is Outcome.IMPOSED
    assert [set(result.labels[line]) for line in lines] == [{2}, {1}, {1}, {UNASSIGNED}]


def test_a_mark_must_cover_enough_of_a_stroke(page):
    page.paint(np.s_[41:45, 40:360])
    half, quarter = np.zeros((2, *page.shape), bool)
    half[:43] = quarter[:42] = True
    assert len(label_from_marks(page.cube(), [half]).inks) == 1
    with pytest.raises(InputError, match="Mark 1 holds too little writing"):
        label_from_marks(page.cube(), [quarter])


def test_setting_a_material_aside_restates_the_finding(page):
    write_three_lines(page)
    added = page.write(3, page.ink(10))
    result = set_aside(segment_inks(page.cube()), [2])
    assert (result.outcome, result.separations) == (Outcome.NOT_DISTINGUISHED, ())
    assert not result.labels[added].any()
    assert set_aside(result, [1]).outcome is Outcome.INCONCLUSIVE


def test_an_imposed_count_is_not_a_finding(page):
    write_three_lines(page)
    assert segment_inks(page.cube(), InkParameters(inks=2)).outcome is Outcome.IMPOSED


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


def test_blank_paper_without_wavelengths_is_inconclusive():
    paper = np.random.default_rng(0).normal(0.8, 0.01, (9, 200, 300)).astype(np.float32)
    assert segment_inks(Cube(paper, Kind.REFLECTANCE)).outcome is Outcome.INCONCLUSIVE
