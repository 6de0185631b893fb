import numpy as np
import pytest

from inkprism.analysis.inks import Outcome, compare_entries
from inkprism.analysis.inks.bands import propose_bands
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError


def test_the_proposal_holds_the_bands_in_which_the_inks_differ(page):
    for line, nm in enumerate((0, 460, 660)):
        page.write(line, page.ink() + 0.2 * (page.nm == nm))
    cube, marks = page.cube(), [page.line(line) for line in range(3)]
    bands = list(propose_bands(cube, marks).bands)
    assert len(bands) == 5
    assert {460, 660} <= set(page.nm[bands])
    reduced = Cube(cube.window()[bands], cube.kind)
    assert compare_entries(reduced, marks[1], reduced, marks[2]).outcome is Outcome.DISTINGUISHED


def test_more_inks_may_need_more_bands(new_page):
    page = new_page(7, columns=120, wavelengths_nm=range(420, 631, 30))
    for line in range(7):
        page.write(line, 1 + 0.4 * (np.arange(8) == line))
    assert len(propose_bands(page.cube(), [page.line(line) for line in range(7)]).bands) > 5


def test_one_ink_marked_twice_gets_no_proposal(page):
    page.write(0)
    page.write(1)
    proposal = propose_bands(page.cube(), [page.line(0), page.line(1)])
    assert proposal.bands == ()
    assert "not all distinguished" in proposal.reason
    with pytest.raises(InputError, match="at least two regions"):
        propose_bands(page.cube(), [page.line(0)])
