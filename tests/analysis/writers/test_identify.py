from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from inkprism.analysis.writers.identify import identify
from inkprism.analysis.writers.rules import without_rules
from inkprism.analysis.writers.samples import Handwriting, Sample
from inkprism.analysis.writers.search import compare, search
from inkprism.core.errors import InputError
from inkprism.drivers.simulated.writers import written_page


def shared_page(writer, share):
    """A page whose left part is by a writer and the rest by a stranger, so its similarity can be graded."""
    page, columns = written_page(30, 5, 4), int(40 + 1200 * share)
    page[:, :columns] = written_page(writer, 5, 4)[:, :columns]
    return Handwriting.on(page < 150)


@pytest.mark.parametrize(
    ("gallery", "writer", "share", "outcome"),
    [
        ("three", 2, 0.5, "none"),
        ("three", 2, 0.7, "candidate"),
        ("large", 6, 0.4, "none"),
        ("large", 6, 0.6, "candidate"),
    ],
)
def test_a_near_match_is_named_and_a_weaker_one_only_ranked(request, gallery, writer, share, outcome):
    found = identify(request.getfixturevalue(gallery), shared_page(writer, share))
    assert (found.outcome, found.candidates[0].writer) == (outcome, f"Ω{writer}")


def test_two_lines_name_nearly_every_writer_and_no_stranger(large, writing):
    found = {
        writer: identify(large, writing(writer, 5, lines=2)) for writer in (0, 3, 6, 9, 12, 15, 32, 35, 42)
    }
    named = {writer: one.candidates[0].writer for writer, one in found.items() if one.outcome == "candidate"}
    assert named == {writer: f"Ω{writer}" for writer in (0, 3, 6, 9, 12, 15)}
    assert not any(one.twin for one in found.values())


@pytest.mark.parametrize(("columns", "outcome"), [(650, "too_little_text"), (950, "candidate")])
def test_a_writer_is_named_from_enough_words_and_ranked_from_fewer(large, writing, columns, outcome):
    found = identify(large, writing(3, 5, lines=2, window=np.s_[:, :columns]))
    assert (found.outcome, found.candidates[0].writer) == (outcome, "Ω3")
    assert (found.candidates[0].log10_lr is None) == (outcome == "too_little_text")


@pytest.mark.parametrize(("columns", "passes"), [(650, False), (950, True)])
def test_the_known_writing_needs_enough_words_too(three, writing, columns, passes):
    known = Sample.of("Ann", "note", writing(3, 5, lines=2, window=np.s_[:, :columns]))
    assert compare(three, writing(3, 0), known).candidates[0].passes == passes


def test_one_word_ranks_its_writer_first(large, writing):
    firsts = [
        identify(large, writing(w, 5, lines=1, window=np.s_[:, :220])).candidates[0].writer for w in range(5)
    ]
    assert firsts == [f"Ω{writer}" for writer in range(5)]


@pytest.mark.parametrize(("length_px", "is_blank"), [(7, True), (14, False)])
def test_a_speck_is_a_blank_page(three, length_px, is_blank):
    page = np.pad(np.eye(length_px, dtype=bool), 20)
    assert (identify(three, Handwriting.on(page)).candidates == ()) == is_blank


@pytest.mark.parametrize("method", ["default", "rbf"])
def test_two_writers_are_too_few(three, writing, method):
    with pytest.raises(InputError, match="writers or more"):
        search(three.without("Ω2"), writing(1, 5), method)


@pytest.mark.parametrize(
    "change",
    [{}, {"zoom": 0.6}, {"window": np.s_[:215]}, {"window": np.s_[:, :900]}],
    ids=["the same picture", "a coarse rescan", "its top", "its left"],
)
def test_enrolled_ink_is_recognised(three, writing, change):
    again = writing(1, 0, **change)
    assert identify(three, again).twin.label == "Ω1/letter 0"
    assert three.adding([Sample.of("Eve", "copy", again)])[1] == {"Eve/copy": "Ω1/letter 0"}


def test_a_short_sample_is_recognised_only_when_it_is_the_same(three, writing):
    words = writing(40, 0, lines=1)
    gallery = three.adding([Sample.of("Eve", "note", words)])[0]
    assert identify(gallery, words).twin.label == "Eve/note"
    assert identify(gallery, writing(40, 1, lines=1)).twin is None


def test_a_reference_writer_is_never_named(three, writing):
    samples = tuple(replace(one, is_reference=one.writer == "Ω1") for one in three.samples)
    found = identify(replace(three, samples=samples), writing(1, 5))
    assert (found.outcome, {one.writer for one in found.candidates}) == ("none", {"Ω0", "Ω2"})


@pytest.mark.parametrize("degrees", [-10, 4])
def test_sloping_lines_are_levelled(degrees):
    page = Image.fromarray(written_page(1, 5, 3)).rotate(degrees, Image.BILINEAR, True, fillcolor=245)
    assert Handwriting.on(np.array(page) < 150).trace.skew_degrees == pytest.approx(-degrees, abs=0.6)


@pytest.mark.parametrize(
    ("size_px", "length_px", "is_erased"), [(10, 140, False), (10, 240, True), (2, 48, False), (2, 80, True)]
)
def test_a_ruled_line_is_erased_but_a_long_stroke_is_not(size_px, length_px, is_erased):
    page = np.zeros((60, 300), bool)
    page[30:32, 20 : 20 + length_px] = page[10:50, 40:43] = True
    cleaned = without_rules(page, size_px)
    assert cleaned[10:50, 40:43].all()
    assert cleaned[30, 50 : 20 + length_px].mean() == (0 if is_erased else 1)


def test_a_few_rising_words_are_not_taken_for_a_sloping_line():
    words = Image.fromarray(written_page(1, 5, 1)[:, :500]).rotate(8, Image.BILINEAR, True, fillcolor=245)
    assert Handwriting.on(np.array(words) < 150).trace.skew_degrees == 0
