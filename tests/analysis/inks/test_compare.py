import numpy as np
import pytest

from inkprism.analysis.inks import Outcome, compare_entries
from inkprism.core.cube import Cube, Kind
from inkprism.core.formats import ReadOptions, open_cube

DIFFERENT, ALIKE, UNSURE = Outcome.DISTINGUISHED, Outcome.NOT_DISTINGUISHED, Outcome.INCONCLUSIVE


def compare_lines(page):
    cube = page.cube()
    return compare_entries(cube, page.line(0), cube, page.line(1))


def compare_captures(first, second, first_ink=None, second_ink=None, **options):
    first.write(0, first_ink)
    second.write(0, second_ink)
    return compare_entries(first.cube(), first.line(0), second.cube(**options), second.line(0))


@pytest.fixture
def pages(new_page):
    return new_page(1), new_page(1, seed=1)


@pytest.mark.parametrize(("degrees", "outcome"), [(0, ALIKE), (0.8, ALIKE), (1.4, DIFFERENT)])
def test_two_entries_on_one_page(page, degrees, outcome):
    page.write(0)
    page.write(1, page.ink(degrees))
    result = compare_lines(page)
    assert result.outcome is outcome
    assert (result.strength > result.threshold) == (outcome is DIFFERENT)


@pytest.mark.parametrize("thickness", [0.7, 1.4])
def test_pen_pressure_does_not_distinguish_entries(page, thickness):
    page.write(0)
    page.write(1, thickness * page.ink())
    assert compare_lines(page).outcome is ALIKE


@pytest.mark.parametrize(("degrees", "outcome"), [(0.7, ALIKE), (1.35, DIFFERENT)])
def test_two_entries_in_two_captures(pages, degrees, outcome):
    assert compare_captures(*pages, second_ink=pages[0].ink(degrees)).outcome is outcome


@pytest.mark.parametrize(("degrees", "outcome"), [(2.2, ALIKE), (3.8, DIFFERENT)])
def test_a_difference_in_the_papers_own_colour_counts_for_less(pages, degrees, outcome):
    paper = 0.8 * np.exp(-0.05 * np.sin(2 * np.pi * pages[0].nm / 110))
    assert compare_captures(*pages, second_ink=pages[0].ink(degrees), paper=paper).outcome is outcome


@pytest.mark.parametrize(("relief", "outcome"), [(0.78, ALIKE), (0.62, DIFFERENT)])
def test_flare_may_flatten_a_spectrum_only_so_far(pages, relief, outcome):
    ink = pages[0].ink()
    assert compare_captures(*pages, second_ink=ink.mean() + relief * (ink - ink.mean())).outcome is outcome


@pytest.mark.parametrize(("rounding", "outcome"), [(0.9, ALIKE), (1.22, DIFFERENT)])
def test_a_wider_passband_may_round_the_peaks_only_so_far(pages, rounding, outcome):
    ink = pages[0].ink()
    rounded = ink + rounding * np.gradient(np.gradient(ink))
    assert compare_captures(*pages, second_ink=rounded).outcome is outcome


@pytest.mark.parametrize(("segments", "outcome"), [(2, UNSURE), (4, DIFFERENT)])
def test_an_entry_needs_a_few_segments(page, segments, outcome):
    page.write(0)
    page.paint(np.s_[86:89, 40 : 40 + 8 * segments], page.ink(20))
    assert compare_lines(page).outcome is outcome


@pytest.mark.parametrize(
    ("length_px", "missing_px", "outcome"),
    [(18, 0, UNSURE), (20, 0, DIFFERENT), (24, 2, DIFFERENT), (24, 4, UNSURE)],
)
def test_a_stub_or_a_segment_with_holes_does_not_count(page, length_px, missing_px, outcome):
    page.write(0)
    page.paint(np.s_[86:89, 40 : 40 + length_px], page.ink(20))  # two whole segments, and the one in question
    values = page.values()
    values[2, 87, 57 : 57 + missing_px] = np.nan
    cube = page.cube(values)
    assert compare_entries(cube, page.line(0), cube, page.line(1)).outcome is outcome


@pytest.mark.parametrize(("start", "outcome"), [(356, ALIKE), (326, UNSURE)])
def test_a_stray_mark_is_ignored_but_a_second_material_is_not(page, start, outcome):
    page.write(0)
    page.write(1, stop=start - 10)
    page.write(1, page.ink(15), start=start)
    result = compare_lines(page)
    assert result.outcome is outcome
    assert result.reason.startswith("the second entry holds more") == (outcome is UNSURE)


def test_the_rule_under_an_entry_is_ignored(page):
    page.write(0)
    page.write(1)
    page.paint(np.s_[96:99, 10:390], np.full(len(page.nm), 1.5))
    assert compare_lines(page).outcome is ALIKE


@pytest.mark.parametrize(("step_nm", "outcome"), [(20, DIFFERENT), (30, UNSURE)])
def test_only_close_bands_are_interpolated(new_page, step_nm, outcome):
    first, second = (new_page(1, wavelengths_nm=range(start, 701, step_nm)) for start in (420, 430))
    assert compare_captures(first, second, second_ink=second.ink(10)).outcome is outcome


@pytest.mark.parametrize(("shift_nm", "outcome"), [(0.7, ALIKE), (1.6, UNSURE)])
def test_sparse_bands_must_nearly_coincide(new_page, shift_nm, outcome):
    first, second = (new_page(1, wavelengths_nm=np.arange(420, 701, 40) + nm) for nm in (0, shift_nm))
    assert compare_captures(first, second).outcome is outcome


def test_entries_that_cannot_be_compared_say_why(page):
    stroke = page.write(0)
    cube, line = page.cube(), page.line(0)
    for other, mask, reason in (
        (cube, page.line(2), "no writing was found in the second entry"),
        (Cube(page.values()[:3], Kind.PICTURE), line, "an ordinary picture cannot"),
        (Cube(page.values()[:9], Kind.COUNTS), line, "without their wavelengths"),
        (page.cube(page.values() * stroke), line, "the paper is masked out around one"),
    ):
        result = compare_entries(cube, line, other, mask)
        assert result.outcome is UNSURE
        assert reason in result.reason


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
