from dataclasses import replace

import numpy as np
import pytest

from inkprism.analysis.inks import Outcome
from inkprism.analysis.inks.pages import MOST_PAGES, compare_pages
from inkprism.core.cube import Kind
from inkprism.core.errors import InputError

DIFFERENT, ALIKE, UNSURE = Outcome.DISTINGUISHED, Outcome.NOT_DISTINGUISHED, Outcome.INCONCLUSIVE


@pytest.fixture
def written(new_page):
    def write(seed, degrees=0, paper=0.8):
        page = new_page(1, seed=seed)
        page.write(0, page.ink(degrees))
        return page.cube(paper=paper)

    return write


@pytest.mark.parametrize(("yellowing", "outcome"), [(0.07, ALIKE), (0.13, DIFFERENT)])
def test_a_yellower_paper_differs_once_calibration_cannot_explain_it(written, yellowing, outcome):
    result = compare_pages([written(0), written(1, paper=0.8 * np.exp(np.linspace(-yellowing, 0, 15)))])
    assert result.paper == ((None, outcome), (outcome, None))
    assert result.ink[0][1] is ALIKE


def test_a_substituted_page_differs_in_ink_and_a_dimmer_one_does_not(written):
    result = compare_pages([written(0), written(1, paper=0.5), written(2, degrees=3)])
    assert result.ink == ((None, ALIKE, DIFFERENT), (ALIKE, None, DIFFERENT), (DIFFERENT, DIFFERENT, None))
    assert {outcome for row in result.paper for outcome in row} == {None, ALIKE}


def test_print_is_passed_over_even_where_it_is_commoner(written, page):
    page.write(0, stop=150)
    for row in (82, 102, 122):
        page.paint(np.s_[row : row + 3, 20:380], np.full(15, 1.5))
    assert compare_pages([written(1), page.cube()]).ink[0][1] is ALIKE


def test_uncalibrated_and_blank_pages_are_inconclusive(written, page):
    result = compare_pages([written(0), replace(written(1, degrees=10), kind=Kind.COUNTS), page.cube()])
    assert result.paper[0] == result.ink[0] == (None, UNSURE, UNSURE)


@pytest.mark.parametrize("count", [1, MOST_PAGES + 1])
def test_too_few_or_too_many_pages_are_refused(written, count):
    with pytest.raises(InputError, match=f"not {count}"):
        compare_pages([written(0)] * count)
