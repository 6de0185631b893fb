import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from inkprism.analysis.writers import identify
from inkprism.app.workflows.writers.galleries import enrol_writers, open_gallery
from inkprism.drivers.simulated.writers import written_page


def save(path, grey):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(grey).save(path)
    return path


def enrolled(folder, writers):
    for writer in range(writers):
        for page in range(2):
            save(folder / "known" / f"Ω{writer}" / f"{page}.png", written_page(writer, page, lines=4))
    enrol_writers(folder / "gallery.h5", folder / "known")
    return folder / "gallery.h5"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return enrolled(tmp_path_factory.mktemp("large"), 22)


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    return enrolled(tmp_path_factory.mktemp("three"), 3)


@pytest.fixture
def ask(inkprism, tmp_path):
    def ask(gallery, grey, *options):
        path = save(tmp_path / "questioned.png", grey)
        return inkprism("writers", "identify", gallery, path, "--json", *options).json["results"][0]

    return ask


def ruled(grey):
    for row in range(92, len(grey), 92):
        cv2.line(grey, (0, row), (grey.shape[1], row + 6), 70, 2)
    return grey


CHANGES = {
    "smaller": lambda grey: cv2.resize(grey, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA),
    "larger": lambda grey: cv2.resize(grey, None, fx=1.5, fy=1.5),
    "thicker": lambda grey: cv2.erode(grey, np.ones((3, 3))),
    "turned": lambda grey: np.array(Image.fromarray(grey).rotate(5, Image.BILINEAR, True, fillcolor=245)),
    "ruled": ruled,
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_writer_is_found_through_another_pen_or_scanner(ask, large, change):
    answer = ask(large, CHANGES[change](written_page(7, 5)))
    # The thicker pen fills these small letters, so they are less alike than real strangers can be.
    outcome = "none" if change == "thicker" else "candidate"
    assert (answer["outcome"], answer["candidates"][0]["writer"]) == (outcome, "Ω7")
    assert 0 < answer["candidates"][0]["log10_lr"] <= np.log10(22) + 1e-6


def test_absent_writers_are_not_named(ask, large, three):
    assert {ask(g, written_page(writer))["outcome"] for g in (large, three) for writer in (50, 51, 52)} == {
        "none"
    }


def test_a_hand_of_another_style_is_not_named_for_standing_out(ask, large, monkeypatch):
    monkeypatch.setattr(
        identify, "cohort_z_score", lambda similarities: 12.0 * (similarities == similarities.max())
    )
    answer = ask(large, written_page(42, 5))
    assert answer["candidates"][0]["score"] > answer["gallery_rates"]["threshold"]
    assert answer["outcome"] == "none"


def test_three_writers_give_a_candidate_but_no_ratio(ask, three):
    answer = ask(three, written_page(1, 5))
    assert (answer["outcome"], answer["candidates"][0]["log10_lr"]) == ("candidate", None)


def test_a_few_words_are_only_ranked(ask, large):
    answer = ask(large, written_page(7, 5), "--region", "0,0,700,120")
    assert (answer["outcome"], answer["candidates"][0]["writer"]) == ("too_little_text", "Ω7")
    assert ask(large, np.full((300, 300), 240, np.uint8))["outcome"] == "too_little_text"


def test_an_enrolled_page_is_noticed(ask, large):
    answer = ask(large, CHANGES["larger"](written_page(3, 0, lines=4)))
    assert (answer["enrolled_as"], answer["candidates"][0]["log10_lr"]) == ("Ω3/0", None)


def test_the_gallery_measures_itself(inkprism, large):
    report = inkprism("writers", "evaluate", large, "--json").json
    assert (report["queries"], report["top_5"]) == (44, 1)
    assert report["cllr"] < 0.5
    assert report["curves"]["absent_accepted"][0] > report["curves"]["absent_accepted"][-1]


@pytest.mark.parametrize(("other", "outcome"), [(40, "similar"), (41, "not_similar")])
def test_comparing_two_documents(inkprism, large, tmp_path, other, outcome):
    pages = save(tmp_path / "a.png", written_page(40, 0)), save(tmp_path / "b.png", written_page(other, 1))
    assert (
        inkprism("writers", "compare", large, *pages, "--out", tmp_path, "--json").json["outcome"] == outcome
    )
    assert (tmp_path / "figure.png").exists()


def test_a_comparison_says_where_a_duplicate_is(inkprism, writer_files, tmp_path):
    gallery, letter = writer_files
    enrolled = open_gallery(gallery).samples[0]
    (tmp_path / "enrolled.png").write_bytes(enrolled.png)
    itself = inkprism("writers", "compare", gallery, letter, letter, "--json").json
    assert "This very writing is in the second document" in itself["finding"]
    command = ("writers", "compare", gallery, tmp_path / "enrolled.png", letter, "--out", tmp_path / "out")
    known = inkprism(*command, "--json").json
    assert "This very writing is in the gallery" in known["finding"]
    assert known["enrolled_as"] == enrolled.label
    assert enrolled.writer not in (tmp_path / "out/result.json").read_text(encoding="utf-8")


def test_keeping_a_gallery(inkprism, ask, three, tmp_path):
    gallery = shutil.copy(three, tmp_path)
    save(tmp_path / "more" / "Eve" / "rescan.png", CHANGES["larger"](written_page(0, 0, lines=4)))
    save(tmp_path / "more" / "Eve" / "own.png", written_page(30))
    (tmp_path / "more" / "Eve" / "torn.png").write_bytes(b"\x89PNG")
    answer = inkprism("writers", "enrol", gallery, tmp_path / "more", "--reference", "--json").json
    assert (answer["added"], answer["duplicates"], len(answer["refused"])) == (1, {"Eve/rescan": "Ω0/0"}, 1)
    by_eve = ask(gallery, written_page(30, 1))
    assert (by_eve["outcome"], len(by_eve["candidates"])) == ("none", 3)
    inkprism("writers", "rename", gallery, "Ω1", "<b>Ann</b>".replace("/", ""))
    inkprism("writers", "remove", gallery, "Ω2/1")
    assert ask(gallery, written_page(1, 5))["candidates"][0]["writer"] == "<b>Ann<b>"
    assert len(inkprism("writers", "list", gallery, "--json").json["samples"]) == 6
    assert inkprism("writers", "remove", gallery, "Nobody").status == 2


def test_an_interrupted_change_loses_nothing(inkprism, three, tmp_path, monkeypatch):
    gallery = tmp_path / "gallery.h5"
    shutil.copy(three, gallery)

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    assert inkprism("writers", "remove", gallery, "Ω1").status == 1
    assert len(open_gallery(gallery).samples) == 6


def test_an_ink_keeps_its_number_within_a_region(inkprism, three, captured, tmp_path):
    card, third_line = captured("control-card"), "30,270,620,120"

    def share_of_text(*options):
        run = inkprism("writers", "identify", three, card, "--json", *options)
        return run.json["results"][0]["share_of_text_needed"] if run.status == 0 else run.err

    # On the whole card the third line is ink 2. Alone, it would be ink 1.
    assert share_of_text("--ink", 2, "--region", third_line) == pytest.approx(
        share_of_text("--ink", 2), rel=0.05
    )
    assert "None of ink 1" in share_of_text("--ink", 1, "--region", third_line)

    inkprism("inks", card, "--region", third_line, "--out", tmp_path / "line")
    assert share_of_text("--ink", 1, "--labels", tmp_path / "line") == pytest.approx(
        share_of_text("--ink", 2), rel=0.05
    )
    inkprism("inks", captured("cheque"), "--out", tmp_path / "cheque")
    assert "another document" in share_of_text("--ink", 1, "--labels", tmp_path / "cheque")


def test_in_a_case_an_ink_is_that_of_the_latest_count(inkprism, three, captured, case_folder, report_text):
    card = captured("control-card")
    inkprism("inks", card, "--region", "30,270,620,120", "--case", case_folder)
    assert "no ink 2" in inkprism("writers", "identify", three, card, "--ink", 2, "--case", case_folder).err
    assert inkprism("writers", "identify", three, card, "--ink", 1, "--case", case_folder).status == 0
    report = report_text(case_folder)
    assert "It builds on R1." in report
    assert "Only ink 1 (as counted in “620×120 at 30,270”) was examined." in report
    assert "the whole page" not in report
    assert inkprism("case", "replay", case_folder).out.count("reproduced") == 2


def test_a_capture_is_no_gallery(inkprism, captured, three):
    run = inkprism("writers", "enrol", captured("cheque"), three.parent / "known")
    assert (run.status, "cheque.h5" in run.err) == (2, True)
