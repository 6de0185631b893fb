from dataclasses import replace

import h5py
import numpy as np
import pytest

from inkprism.analysis.writers.gallery import Gallery
from inkprism.analysis.writers.samples import Handwriting, Sample
from inkprism.analysis.writers.search import METHODS, compare, search
from inkprism.analysis.writers.storage import load_gallery, save_gallery
from inkprism.core.errors import InputError

FEW_WORDS = np.s_[:120, :700]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Returns a gallery's anonymous copy, as read back from a file."""
    copies = {}

    def store(gallery):
        if gallery not in copies:
            path = tmp_path_factory.mktemp("anonymous") / "gallery.h5"
            save_gallery(path, gallery.anonymous())
            copies[gallery] = load_gallery(path)
        return copies[gallery]

    return store


@pytest.fixture
def replayed(stored):
    """Asks a gallery, checks that its anonymous copy answers the same, and returns the answer."""

    def ask(query, gallery, *arguments):
        found, anonymous = query(gallery, *arguments), stored(gallery)
        again = query(anonymous, *arguments, measurements=found.measurements)
        names = dict(zip(anonymous.writers, gallery.writers, strict=True))
        assert (again.outcome, again.length, bool(again.twin)) == (
            found.outcome,
            found.length,
            bool(found.twin),
        )
        assert [(names.get(c.writer, c.writer), c.score, c.log10_lr, c.passes) for c in again.candidates] == [
            (c.writer, c.score, c.log10_lr, c.passes) for c in found.candidates
        ]
        assert np.array_equal(again.support, found.support)
        assert again.measurements.keys() == found.measurements.keys()
        for key, values in found.measurements.items():
            assert key.isascii()
            assert values.dtype.kind in "fiu"
            assert not any(private in key.encode() + values.tobytes() for private in secrets_of(gallery))
        return found

    return ask


def secrets_of(gallery):
    return [b"\x89PNG", b"letter", b"\\u03a9", *(sample.label.encode() for sample in gallery.samples)]


def size_of(found):
    return sum(values.nbytes for values in found.measurements.values())


@pytest.mark.parametrize("method", METHODS)
def test_every_method_replays(replayed, three, writing, method):
    found = replayed(search, three, writing(1, 5), method)
    assert found.outcome == ("candidate" if method == "default" else "ranked")
    assert size_of(found) < 300_000
    if method in ("default", "sift-chi2", "sift-svm", "rbf", "bpn"):
        assert found.candidates[0].writer == "Ω1"


def test_boxed_characters_replay(replayed, three, writing):
    boxed = replayed(search, three, writing(1, 5), "rbf", [writing(2, 5, window=np.s_[:120, :90]).ink])
    assert boxed.candidates[0].score != search(three, writing(1, 5), "rbf").candidates[0].score


@pytest.mark.parametrize("method", ["default", "rbf"])
def test_a_blank_page_replays(replayed, three, method):
    assert replayed(search, three, Handwriting.on(np.zeros((50, 50), bool)), method).candidates == ()


def test_ratios_short_text_and_rescans_replay_from_a_few_numbers(replayed, large, writing):
    named, short, rescan = (
        replayed(search, large, one)
        for one in (writing(7, 5), writing(7, 5, window=FEW_WORDS), writing(3, 0, zoom=1.5))
    )
    assert named.candidates[0].log10_lr > 0
    assert (short.outcome, short.candidates[0].writer) == ("too_little_text", "Ω7")
    assert rescan.twin.label == "Ω3/letter 0"
    assert max(map(size_of, (named, short, rescan))) < 100


def test_a_comparison_replays_with_its_ratio(replayed, large, writing):
    found = replayed(compare, large, writing(40, 0), Sample.of("Ω15 or so", "note", writing(40, 1)))
    (known,) = found.candidates
    assert (known.sample.label, known.passes, known.log10_lr > 0) == ("Ω15 or so/note", True, True)
    assert size_of(found) < 100


@pytest.mark.parametrize("name", ["Ann", "Ω1", "ω"], ids=["sorts first", "is enrolled", "sorts last"])
def test_a_comparison_is_a_search_of_the_larger_gallery(replayed, three, writing, name):
    known = Sample.of(name, "note", writing(40, 1))
    (found,) = replayed(compare, three, writing(41, 0), known).candidates
    assert found in search(three.adding([known])[0], writing(41, 0)).candidates
    assert not found.passes


@pytest.mark.parametrize("zoom", [1, 1.5], ids=["the same picture", "a rescan"])
def test_an_enrolled_second_document_does_not_compete_with_itself(replayed, three, writing, zoom):
    reference = replace(three, samples=tuple(replace(one, is_reference=True) for one in three.samples))
    found = replayed(compare, reference, writing(1, 5), Sample.of("Ann", "note", writing(1, 0, zoom=zoom)))
    assert [(one.sample.label, one.sample.png) for one in found.candidates] == [
        ("Ann/note", three.samples[2].png)
    ]


def test_comparing_short_text_or_a_page_with_itself_replays(replayed, three, writing):
    known = Sample.of("Ann", "note", writing(40, 1))
    assert replayed(compare, three, writing(40, 0, window=FEW_WORDS), known).outcome == "too_little_text"
    assert replayed(compare, three, writing(40, 1), known).twin == known


def test_a_comparison_that_learns_new_codebooks_replays(replayed, three, samples, writing):
    grown = three.adding(samples([3]))[0]
    assert grown.model.encoder is three.model.encoder
    found = replayed(compare, grown, writing(40, 0), Sample.of("Ann", "note", writing(40, 1)))
    assert (found.candidates[0].passes, len(found.measurements["vectors"])) == (True, 8)


def test_the_anonymous_file_is_repeatable_and_holds_no_name_or_picture(three, tmp_path):
    named = replace(three, samples=tuple(replace(one, source="letter.tif") for one in three.samples))
    first, second, whole = (tmp_path / name for name in ("first.h5", "second.h5", "whole.h5"))
    save_gallery(whole, named)
    save_gallery(first, named.anonymous())
    save_gallery(second, load_gallery(first).anonymous())
    assert first.read_bytes() == second.read_bytes()
    assert first.stat().st_size < whole.stat().st_size
    assert (load_gallery(first).is_anonymous, load_gallery(whole).is_anonymous) == (True, False)
    with h5py.File(first) as file:
        names = []
        file.visit(names.append)
        content = b"".join(file[n][()].tobytes() for n in names if isinstance(file[n], h5py.Dataset))
        assert file["pictures"].size == 0
    assert not any(private in content + first.read_bytes() for private in secrets_of(three))


def test_an_anonymous_gallery_only_replays(three, writing):
    anonymous, known = three.anonymous(), Sample.of("Ann", "note", writing(40, 1))
    for misuse in (
        lambda: anonymous.adding([known]),
        lambda: Gallery().anonymous().adding([known]),
        lambda: anonymous.without(anonymous.writers[0]),
        lambda: anonymous.renamed(anonymous.writers[0], "Ann"),
        lambda: anonymous.samples[0].handwriting(),
        lambda: search(anonymous, writing(1, 5)),
        lambda: search(anonymous, writing(1, 5), "rbf"),
        lambda: compare(anonymous, writing(1, 5), known),
    ):
        with pytest.raises(InputError, match="anonymous"):
            misuse()
    with pytest.raises(InputError, match="another query"):
        search(anonymous, writing(1, 5, window=FEW_WORDS), measurements={})


def test_a_gallery_keeps_the_keys_of_format_1(three, tmp_path):
    save_gallery(tmp_path / "gallery.h5", three)
    with h5py.File(tmp_path / "gallery.h5") as file:
        keys = {name: sorted(part) if isinstance(part, h5py.Group) else None for name, part in file.items()}
        assert file.attrs["format_version"] == 1
    assert keys == {
        **dict.fromkeys(["pictures", "picture_ends", "record", "vectors"]),
        **{f"{kind}_codebook": ["axes", "means", "words"] for kind in ("path", "outline")},
        **{f"{kind}_matcher": ["axes", "mean", "profiles", "shrinkage"] for kind in ("path", "outline")},
        "trials": ["absent", "known"],
    }
    assert load_gallery(tmp_path / "gallery.h5").samples == three.samples
