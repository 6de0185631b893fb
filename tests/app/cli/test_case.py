import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from inkprism.app.casework.case import Case
from inkprism.app.casework.verify import verify_case
from inkprism.app.engine.exhibits import keep_regions, open_exhibits
from inkprism.core.formats import ReadOptions, open_cube
from inkprism.core.regions import Region
from inkprism.drivers.simulated.two_sided import scan_both_sides
from inkprism.drivers.simulated.writers import written_page

NAME = "Zoë Παπαδοπούλου-Иванова <b>&amp; 中"


@pytest.fixture
def case(inkprism, tmp_path):
    inkprism("case", "new", tmp_path / "case", "--title", "=Cheque 417", "--examiner", NAME)
    return tmp_path / "case"


@pytest.fixture
def small(inkprism, case, tmp_path):
    np.save(tmp_path / "page.npy", np.random.default_rng(0).random((4, 60, 80)))
    inkprism("mask", tmp_path / "page.npy", "--case", case)
    return case


def test_verify_finds_any_changed_byte(small):
    rng = np.random.default_rng(0)
    for path in (path for path in small.rglob("*") if path.is_file() and path.stat().st_size):
        before = path.read_bytes()
        for place in (
            0,
            len(before) - 1,
            *rng.integers(len(before), size=150 if path.suffix == ".jsonl" else 1),
        ):
            path.write_bytes(before[:place] + bytes([before[place] ^ 1]) + before[place + 1 :])
            assert path.name in verify_case(small).finding
        path.write_bytes(before)
    assert not verify_case(small).problems


def test_verify_finds_missing_and_unlisted_files_and_a_cut_trail(inkprism, small):
    inkprism("case", "note", small, "Seen")
    last = inkprism("case", "verify", small, "--json").json["last_hash"]
    trail = small / "audit.jsonl"
    trail.write_bytes(b"".join(trail.read_bytes().splitlines(keepends=True)[:-1]))
    (small / "Thumbs.db").write_bytes(b"0")
    assert [inkprism("case", "verify", small, *hash).status for hash in ([], ["--hash", last])] == [0, 1]
    (small / "results/R1/mask.png").rename(small / "mask.png")
    assert verify_case(small).problems == ["Missing: results/R1/mask.png", "Unlisted: mask.png"]


def test_failures_are_recorded_and_inputs_matched_by_hash(inkprism, small, tmp_path):
    assert inkprism("inks", tmp_path / "absent.h5", "--case", small).status == 2
    inkprism("mask", shutil.copy(tmp_path / "page.npy", tmp_path / "renamed.npy"), "--case", small)
    actions = [entry["action"] for entry in Case.open(small).entries()]
    assert actions == ["details", "exhibit", "result", "failure", "result"]


def test_adding_an_exhibit_again_amends_its_description(inkprism, small, tmp_path, report_text):
    page = shutil.copy(tmp_path / "page.npy", tmp_path / "renamed.npy")
    assert "amended" in inkprism("case", "add", small, page, "--condition", "Torn", "--side", "back").out
    inkprism("case", "add", small, page, "--condition", "Torn and stained")
    assert "nothing is changed" in inkprism("case", "add", small, page, "--side", "back").out
    assert "Side back Condition Torn and stained" in report_text(small)
    assert [len(Case.open(small).entries(action)) for action in ("exhibit", "description")] == [1, 2]


def test_adding_an_exhibit_again_corrects_its_wavelengths(inkprism, small, tmp_path, report_text):
    command = ("case", "add", small, tmp_path / "page.npy", "--wavelengths", "500:800:100")
    assert "amended" in inkprism(*command).out
    assert "nothing is changed" in inkprism(*command).out
    inkprism("case", "add", small, tmp_path / "page.npy", "--side", "back")
    assert [cube.wavelengths_nm for cube in open_exhibits(Case.open(small))] == [(500, 600, 700, 800)]
    assert "500–800 nm in 4 bands" in report_text(small)


def test_no_output_goes_into_a_case_that_was_not_named(inkprism, small, tmp_path):
    page = tmp_path / "page.npy"
    for command in (
        ["mask", page, "--out", small / "results/R1/mask.png"],
        ["map", page, "pca", "--out", small / "results/R1"],
        ["convert", page, small / "exhibits/E1/page.npy"],
        ["batch", "mask", page, "--out", small / "more", "--jobs", 1],
    ):
        assert "inside a case" in inkprism(*command, "--force").err
    assert not verify_case(small).problems


def test_two_regions_are_never_called_alike(inkprism, captured, case, tmp_path):
    findings = []
    for top in (30, 270, 30):
        path = tmp_path / "region.json"
        path.write_text(json.dumps(Region.rectangle(30, top, 620, 120, "Region A").to_record()))
        findings.append(
            inkprism("inks", captured("control-card"), "--region", path, "--case", case, "--json").json[
                "finding"
            ]
        )
    assert [finding.partition(":")[0] for finding in findings] == [
        "Within “Region A”",
        "Within “Region A (2)”",
        "Within “Region A”",
    ]


def test_folders_that_share_pixels_are_not_one_exhibit(inkprism, case, tmp_path):
    bands = np.random.default_rng(0).integers(0, 255, (3, 40, 50), np.uint8)
    for name, wavelengths in (("all", (450, 550, 650)), ("fewer", (450, 550)), ("swapped", (650, 550, 450))):
        (tmp_path / name).mkdir()
        for band, nm in zip(bands, wavelengths, strict=False):
            Image.fromarray(band).save(tmp_path / name / f"{nm}nm.png")
        inkprism("case", "add", case, tmp_path / name)
    assert [cube.name for cube in open_exhibits(Case.open(case))] == ["all", "fewer", "swapped"]


KILLED = """
import os, sys
from pathlib import Path
from inkprism.app.casework.case import Case
steps = iter(range(int(sys.argv[2]), -1, -1))
def die(event, _):
    if event in ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir") and not next(steps):
        os._exit(9)
case = Case.open(Path(sys.argv[1]))
case.record("note", {"text": "first"})
sys.addaudithook(die)
case.record("model", {}, lambda folder: [(folder / name).write_text(name) for name in "ab"])
os._exit(0)
"""


def test_a_kill_at_any_step_leaves_a_case_that_verifies(small):
    for step in range(200):
        status = subprocess.run([sys.executable, "-c", KILLED, small, str(step)], check=False).returncode
        assert verify_case(small).problems == []
        assert len(Case.open(small).entries("note")) == step + 1
        if status == 0:
            break
    assert (status, step > 10) == (0, True)


def test_two_programs_can_write_at_once(case):
    code = "import sys, pathlib\nfrom inkprism.app.casework.case import Case\n"
    code += "for _ in range(15): Case.open(pathlib.Path(sys.argv[1])).record('note', {})"
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(subprocess.check_call, [[sys.executable, "-c", code, case]] * 2))
    assert len(Case.open(case).entries("note")) == 30


def test_the_report_shows_a_substituted_page_and_keeps_text_as_text(inkprism, captured, case, tmp_path):
    inkprism(
        "case", "add", case, *map(captured, ("single-ink", "control-card", "black-inks")), "--side", "front"
    )
    matrix = inkprism("case", "pages", case, "--json").json
    assert matrix["ink"][0] == ["", "not_distinguished", "distinguished"]
    assert matrix["paper"][0] == ["", "not_distinguished", "not_distinguished"]
    inkprism("case", "note", case, "[9]750", "--transcription", "--exhibit", "E1")
    inkprism("case", "set", case, "--opinion", "Page 3 needs <i>more</i> work.")
    last = inkprism("case", "report", case, tmp_path / "report.pdf", "--json").json["last_hash"]
    report = pypdfium2.PdfDocument(tmp_path / "report.pdf")
    pages = [page.get_textpage().get_text_range() for page in report]
    report.close()
    assert all("SIMULATED DATA" in page for page in pages)
    text = " ".join(" ".join(pages).split())
    for words in (
        NAME.replace("中", "[U+4E2D]"),
        "<i>more</i>",
        "[9]750",
        "400–720 nm",
        last,
        "End of report",
    ):
        assert words in text
    assert "“black-inks.h5” differs from every other page" in text
    assert json.loads((case / "audit.jsonl").read_bytes().splitlines()[-1])["action"] == "report"


def test_two_pages_of_one_file_keep_their_own_regions(inkprism, tmp_path):
    scans = scan_both_sides(*(written_page(writer, lines=6)[:500, :900] for writer in (1, 2)))[0]
    front, back = (Image.fromarray(scan.astype(np.uint8)) for scan in scans)
    front.save(duplex := tmp_path / "duplex.pdf", save_all=True, append_images=[back], resolution=300)
    case = Case.create(tmp_path / "case", {"title": "T", "examiner": "E"})
    pages = "--page", 1, "--second-page", 2
    assert (
        inkprism("separate", duplex, duplex, *pages, "--case", case.folder, "--json").json["outcome"]
        == "separated"
    )
    marked = Region.rectangle(10, 10, 50, 50)
    keep_regions(case, open_cube(duplex, ReadOptions(page=2)), [marked])
    reopened = {cube.name: regions for cube, regions in open_exhibits(case).items()}
    assert reopened == {"duplex (page 1).pdf": [], "duplex (page 2).pdf": [marked]}
    assert inkprism("case", "replay", case.folder).status == 0


def test_a_cleaned_side_is_never_reported_as_received(inkprism, case, tmp_path, report_text):
    sides = [tmp_path / "one.png", tmp_path / "two.png"]
    scans = scan_both_sides(*(written_page(writer, lines=6)[:500, :900] for writer in (1, 2)))[0]
    for path, scan in zip(sides, scans, strict=True):
        Image.fromarray(scan.astype(np.uint8)).save(path)
    inkprism("separate", *sides, "--strength", 0.8, "--out", tmp_path / "clean")
    inkprism("mask", tmp_path / "clean/front.png", "--case", case)
    text = report_text(case)
    assert "R1 (E1, processed)" in text
    assert "E1: front (processed).png" in text
    assert "Strength 80%." in text
