"""What Inkprism writes names no folder, no bystander and no secret."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from inkprism import check_code, load_result
from inkprism.analysis.writers.storage import load_gallery
from inkprism.app.workflows.examples.scans import save_scan
from inkprism.core.errors import InputError
from inkprism.drivers.simulated.writers import written_page

WRITERS = ("Abara", "Brandt", "Castillo", "Dunne", "Eriksen", "Farouk")


def contents(*folders):
    """Every byte in some folders, with archives unpacked."""
    files = [file for folder in folders for file in Path(folder).rglob("*") if file.is_file()]
    parts = [file.read_bytes() + bytes(file.relative_to(file.parents[1])) for file in files]
    for file in filter(zipfile.is_zipfile, files):
        with zipfile.ZipFile(file) as archive:
            parts += map(archive.read, archive.namelist())
    assert parts
    return b"".join(parts)


@pytest.fixture
def client(tmp_path, captured, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := Path("Clients", "Smith v. Jones", "cheques")).mkdir(parents=True)
    shutil.copy(captured("blue-inks"), folder / "note.h5")
    (folder / "torn.h5").write_bytes(b"not a cube")
    return folder.parent


def test_records_name_files_but_not_their_folders(inkprism, client, case_folder, code_files):
    note, torn = client / "cheques/note.h5", client / "cheques/torn.h5"
    files = [shutil.copy(path, client) for path in code_files]
    for command in (
        ["inks", note, "--out", "out/inks"],
        ["mask", note.absolute(), "--out", "out/mask.png"],
        ["separate", note, "--out", "out/sides"],
        ["codes", "check", *files, "--out", client / "code"],
        ["batch", "inks", client, "--out", "out/batch", "--jobs", 1],
        ["inks", torn],
        ["inks", note, "--region", client / "absent.json"],
        ["capture", client / "new.h5", "--simulate", "--quick", "--size", "188x120"],
    ):
        inkprism(*command, "--case", case_folder)
    inkprism("case", "add", case_folder, torn)
    inkprism("case", "report", case_folder, client / "report.pdf")
    inkprism("convert", note, "out/copy.hdr")
    written = contents("out", case_folder, client / "code")
    assert [word for word in (b"Clients", b"Smith", b"Jones", bytes(Path.cwd())) if word in written] == []
    assert b"absent.json: No such file" in written
    assert "cheques/note.h5,distinguished" in Path("out/batch/summary.csv").read_text(encoding="utf-8")
    assert load_result("out/batch/note").provenance.inputs[0].files[0].name == "cheques/note.h5"


def test_standard_output_gives_each_file_as_typed(inkprism, client, code_files):
    typed = "./Clients/Smith v. Jones/cheques/note.h5"
    assert inkprism("inks", typed, "--out", "inks", "--json").json["file"] == typed
    rows = inkprism("batch", "mask", client, "--out", "masks", "--jobs", 1, "--json").json["results"]
    assert rows[0]["file"] == str(client / "cheques/note.h5")
    assert inkprism("codes", "check", *code_files, "--json").json["results"][0]["file"] == str(code_files[2])


def test_a_case_keeps_no_bystander_from_a_gallery(inkprism, writer_files, case_folder, tmp_path):
    gallery, letter = writer_files
    run = inkprism(
        "writers", "identify", gallery, letter, "--case", case_folder, "--out", tmp_path / "out", "--json"
    )
    assert {one["writer"] for one in run.json["results"][0]["candidates"]} == set(WRITERS)
    written = contents(case_folder, tmp_path / "out")
    assert [name for name in WRITERS if name.encode() in written] == ["Castillo"]
    assert not any(sample.png in written for sample in load_gallery(gallery).samples)
    assert [bool(one.png) for one in load_result(case_folder / "results/R1").candidates] == [
        True,
        *[False] * 5,
    ]


def test_a_report_of_nobody_shows_nobody(inkprism, writer_files, case_folder, tmp_path, report_text):
    stranger = save_scan(tmp_path / "stranger.tif", written_page(50))
    for page in (stranger, writer_files[1]):
        inkprism("writers", "identify", writer_files[0], page, "--case", case_folder)
        if page is stranger:
            assert "None of the 6" in report_text(case_folder)
            written = contents(case_folder) + report_text(case_folder).encode()
            assert [name for name in WRITERS if name.encode() in written] == []
    nobody, somebody = (np.array(Image.open(case_folder / f"results/R{n}/figure.png")) for n in (1, 2))
    assert len(nobody) < 0.7 * len(somebody)  # it has no row of known writing


def test_a_case_keeps_no_template(inkprism, code_files, case_folder):
    inkprism("codes", "check", *code_files, "--case", case_folder)
    assert code_files[1].read_bytes() not in contents(case_folder)
    assert [file.name for file in case_folder.glob("models/*/*")] == ["example model.h5"]


def test_a_template_among_the_pictures_is_left_out(inkprism, code_files, case_folder, tmp_path):
    model, template, picture = code_files
    copy = shutil.copy(template, tmp_path / "stray.png")
    run = inkprism(
        "batch", "codes", "check", model, template, copy, picture, "--case", case_folder, "--jobs", 1
    )
    assert "stray.png is the secret template itself" in run.out
    assert [file.name for file in case_folder.glob("exhibits/*/*")] == [picture.name]


def test_a_result_does_not_say_which_single_dots_disagree(code_files):
    shading = check_code(*code_files).disagreement_by_dot
    assert shading.any()
    changes_along_a_row = np.count_nonzero(np.diff(shading).any(axis=0))
    assert changes_along_a_row < shading.shape[1] / 8


def test_the_data_of_another_result_is_refused(inkprism, writer_files, tmp_path):
    stranger = save_scan(tmp_path / "stranger.tif", written_page(50))
    for name, page in {"known": writer_files[1], "stranger": stranger}.items():
        inkprism("writers", "identify", writer_files[0], page, "--out", tmp_path / name)
    shutil.copy(tmp_path / "known/data.npz", tmp_path / "stranger")
    with pytest.raises(InputError, match="that of another result"):
        load_result(tmp_path / "stranger")
