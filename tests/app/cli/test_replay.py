import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from inkprism import load_result
from inkprism.analysis import inks as analysis
from inkprism.app.engine.examination import Change
from inkprism.app.workflows.inks import count

LINES = "30,30,690,120", "30,270,620,120"


@pytest.fixture
def replay(inkprism):
    def run(case, *options):
        answer = inkprism("case", "replay", case, *options, "--json")
        return answer.status, answer.json["results"]

    return run


@pytest.fixture
def counted(inkprism, captured, case_folder):
    inkprism("inks", captured("blue-inks"), "--case", case_folder)
    return case_folder


@pytest.fixture
def change_inks(monkeypatch):
    """Makes today's method give ``change(found)``."""
    segment = analysis.segment_inks
    return lambda change: monkeypatch.setattr(
        analysis, "segment_inks", lambda *a, **k: change(segment(*a, **k))
    )


def test_every_kind_of_result_replays_after_the_case_is_moved(
    inkprism, replay, captured, writer_files, code_files, case_folder, tmp_path
):
    gallery, letter = shutil.copy(writer_files[0], tmp_path), writer_files[1]
    model, card = shutil.copy(code_files[0], tmp_path), captured("control-card")
    commands = (
        ["inks", card, "--set-aside", "none"],
        ["inks", "compare", card, LINES[0], card, LINES[1]],
        ["map", card, "angle", "--region", LINES[0]],
        ["separate", captured("thin-cheque"), captured("thin-cheque-back"), "--strength", "0.9"],
        ["inks", case_folder / "results/R4/front.h5"],
        ["writers", "identify", gallery, letter],
        ["writers", "identify", gallery, letter, "--region", "0,0,700,120"],
        ["writers", "identify", gallery, letter, "--method", "sift-chi2"],
        ["writers", "compare", gallery, letter, writer_files[0].parent / "known/Abara/letter 1.tif"],
        ["codes", "check", model, *code_files[1:]],
        ["inks", "bands", card, *LINES],
        ["view", card, "--bands", "720,560,450"],
        ["mask", card],
        ["pages", card, captured("thin-cheque")],
    )
    assert (
        inkprism("capture", "--simulate", "--quick", "--size", "188x120", "--case", case_folder).status == 0
    )
    printed = [inkprism(*command, "--case", case_folder, "--json").json for command in commands]
    for path in (gallery, model):
        tmp_path.joinpath(path).unlink()
    moved = case_folder.rename(tmp_path / "elsewhere")

    status, results = replay(moved, "--with", code_files[1])
    assert [(result["status"], result["differences"]) for result in results] == [("reproduced", [])] * len(
        commands
    )
    assert (status, inkprism("case", "verify", moved).status) == (0, 0)
    for number, answer in enumerate(printed, 1):
        loaded, record = load_result(moved / f"results/R{number}"), answer.get("results", [answer])[0]
        assert (loaded.outcome, loaded.finding, loaded.describe()) == (
            record["outcome"],
            *[record["finding"]] * 2,
        )


def test_a_secret_is_asked_for_and_known_by_its_hash(inkprism, replay, code_files, case_folder, tmp_path):
    inkprism("codes", "check", *code_files, "--case", case_folder)
    for given in ([], ["--with", code_files[1].with_name("code1.png")]):
        status, (result,) = replay(case_folder, *given)
        assert (status, result["status"], result["needs"]) == (0, "needs_file", ["code4.png"])
    renamed = shutil.copy(code_files[1], tmp_path / "secret.png")
    assert replay(case_folder, "--with", renamed)[1][0]["status"] == "reproduced"
    assert inkprism("case", "replay", case_folder, "--with", tmp_path / "absent.png").status == 2


def test_a_file_compared_with_its_own_exhibit_is_one_capture(inkprism, replay, captured, case_folder):
    card = captured("control-card")
    copy = case_folder / inkprism("case", "add", case_folder, card, "--json").json["exhibits"][0]
    itself, with_copy = (
        inkprism("inks", "compare", card, LINES[0], second, LINES[1], "--case", case_folder, "--json").json
        for second in (card, copy)
    )
    assert with_copy["strength"] == itself["strength"]
    assert [result["status"] for result in replay(case_folder)[1]] == ["reproduced"] * 2


def test_other_words_and_other_lettering_change_nothing(replay, counted, monkeypatch):
    filed = load_result(counted / "results/R1").finding
    monkeypatch.setattr(count, "ink_finding", lambda *_: "Quite other words.")
    monkeypatch.setattr(count, "material_name", lambda ink, _: f"Stuff {ink.label}")
    for name in ("figure.png", "overlay.png"):
        Image.new("RGB", (9, 9)).save(counted / "results/R1" / name)
    assert replay(counted)[1][0]["status"] == "reproduced"
    assert load_result(counted / "results/R1").finding == filed


def test_rounding_on_another_system_changes_nothing(replay, counted, change_inks):
    def rounded(found):
        labels = found.labels.copy()
        labels.ravel()[np.flatnonzero(labels)[::1000]] = 255
        return replace(found, labels=labels, inks=tuple(replace(i, mean=i.mean * 1.0002) for i in found.inks))

    change_inks(rounded)
    assert replay(counted)[1][0]["status"] == "reproduced"


def _one_band_lighter(found):
    mean = found.inks[0].mean.copy()
    mean[20] += 0.02
    return replace(found, inks=(replace(found.inks[0], mean=mean), *found.inks[1:]))


def _a_word_relabelled(found):
    labels = found.labels.copy()
    labels.ravel()[np.flatnonzero(labels == 2)[: np.count_nonzero(labels) // 50]] = 1
    return replace(found, labels=labels)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (_one_band_lighter, "material 1 spectrum changed by up to 0.02"),
        (_a_word_relabelled, "2.00% of labels changed"),
        (lambda found: analysis.set_aside(found, [2]), "inks was 2 and is 1"),
    ],
)
def test_replay_says_by_how_much_a_result_differs(replay, counted, change_inks, change, said):
    change_inks(change)
    status, (result,) = replay(counted)
    assert (status, result["status"]) == (1, "differs")
    assert said in result["differences"]


def test_a_changed_table_or_exhibit_differs(replay, counted):
    table = counted / "results/R1/spectra.csv"
    table.write_bytes(table.read_bytes().replace(b"\n550.0,0.", b"\n550.0,1."))
    assert replay(counted)[1][0]["differences"] == ["spectra.csv column 2 changed by up to 1"]
    with (counted / "exhibits/E1/blue-inks.h5").open("ab") as exhibit:
        exhibit.write(b"0")
    assert replay(counted)[1][0]["differences"] == ["its inputs have changed"]


def test_a_result_of_an_earlier_method_stays_as_it_was_filed(
    inkprism, replay, counted, change_inks, monkeypatch, report_text
):
    change_inks(lambda found: analysis.set_aside(found, [2]))
    monkeypatch.setattr(count, "INKS", replace(count.INKS, changes=[Change("It merges look-alikes.")]))
    status, (result,) = replay(counted)
    assert (status, result["status"]) == (0, "earlier_method")
    assert (result["outcome"], result["outcome_today"]) == ("distinguished", "not_distinguished")
    release = json.loads((counted / "results/R1/result.json").read_bytes())["provenance"]["versions"][
        "inkprism"
    ]
    assert f"Inkprism {release} reproduces it" in inkprism("case", "replay", counted).out
    assert len(load_result(counted / "results/R1").inks) == 2
    assert "Two materials" in report_text(counted)
