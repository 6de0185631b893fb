import csv
import os
import shutil
import threading
from unittest.mock import patch

import numpy as np
import pytest
from distributed import LocalCluster
from PIL import Image

from inkprism.app.casework.case import Case
from inkprism.app.engine.batch import Batch, run_batch
from inkprism.app.workflows import CATALOGUE
from inkprism.app.workflows.convert import convert
from inkprism.app.workflows.inks.count import InksResult
from inkprism.core.errors import CancelledError
from inkprism.core.formats import open_cube
from inkprism.core.progress import Progress

INKS = Batch(CATALOGUE, "inks")


@pytest.fixture
def mixed(tmp_path, captured):
    """Four documents in three formats, two of them namesakes; a damaged one; and strays."""
    folder = tmp_path / "in"
    (folder / "bands").mkdir(parents=True)
    (folder / "other").mkdir()
    shutil.copy(captured("blue-inks"), folder / "=note.h5")
    shutil.copy(captured("single-ink"), folder / "other" / "=note.h5")
    cube = open_cube(captured("black-inks"))
    convert(cube, folder / "black.hdr")
    for band in range(0, 33, 4):
        grey = np.nan_to_num(cube.band(band), nan=1).clip(0, 1) * 65535
        Image.fromarray(grey.astype(np.uint16)).save(folder / "bands" / f"{400 + 10 * band}nm.png")
    (folder / "damaged.mat").write_bytes(b"MATLAB 5.0")
    (folder / "Thumbs.db").write_bytes(b"0")
    return folder


def test_a_bad_file_does_not_stop_the_rest(inkprism, mixed):
    out = mixed / "results"
    answer = inkprism("batch", "inks", mixed, "--out", out, "--json")
    assert (answer.status, answer.json["failed"]) == (0, 1)
    with (out / "summary.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["inks"] for row in rows] == ["2", "2", "2", "", "1"]
    assert "damaged.mat" in rows[3]["finding"]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert len(list(out.glob("*/overlay.png"))) == 4
    assert (out / "contact-sheet.png").exists()
    again = inkprism("batch", "inks", mixed, "--out", out, "--json").json["results"]
    assert [row["resumed"] for row in again] == [True, True, True, False, True]


def test_an_interrupted_batch_resumes_and_notices_changed_files(mixed, tmp_path):
    progress = Progress(lambda fraction, _: progress.cancel() if fraction > 0.3 else None)
    with pytest.raises(CancelledError):
        run_batch(Batch(CATALOGUE, "mask"), [mixed], tmp_path / "out", jobs=1, progress=progress)
    os.utime(mixed / "=note.h5", (0, 0))
    rows = run_batch(Batch(CATALOGUE, "mask"), [mixed], tmp_path / "out", jobs=1).rows
    assert [row.resumed for row in rows[:2]] == [False, True]
    assert not rows[-1].resumed


def test_results_of_other_settings_are_not_mixed_in(inkprism, captured, tmp_path):
    command = ["batch", "inks", captured("single-ink"), "--out", tmp_path, "--jobs", "1", "--json"]
    assert inkprism(*command).json["results"][0]["inks"] == 1
    assert "other settings" in inkprism(*command, "--method", "khan").err
    assert inkprism(*command, "--method", "khan", "--force").json["results"][0]["inks"] == 2


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_gives_the_same_summary(mixed, tmp_path):
    local = run_batch(INKS, [mixed], tmp_path / "local", jobs=1)
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, threads_per_worker=2, protocol="tcp", **options) as cluster:
        spread = run_batch(INKS, [mixed], tmp_path / "spread", scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 5
    assert spread.rows == local.rows


def test_cancelling_stops_the_documents_under_way(mixed, tmp_path):
    progress, out = Progress(), tmp_path / "out"
    returned, started, export = threading.Event(), [], InksResult.export

    def slow_export(*given, **options):
        started.append(threading.current_thread())
        progress.cancel()
        returned.wait(60)
        export(*given, **options)

    with patch.object(InksResult, "export", slow_export):
        with pytest.raises(CancelledError):
            run_batch(INKS, [mixed], out, jobs=1, progress=progress)
        assert started[0].is_alive()
        returned.set()
        started[0].join()
    assert len(started) == 1
    assert [file.name for file in out.rglob("*") if file.is_file()] == ["batch.json"]


def outcomes(run):
    return [row["outcome"] for row in run.json["results"]]


def test_examinations_with_other_arguments(inkprism, writer_files, code_files, captured, tmp_path):
    def batch(*words):
        return inkprism("batch", *words, "--out", tmp_path / words[0], "--jobs", 1, "--json")

    assert outcomes(batch("writers", "identify", *writer_files)) == ["candidate"]
    printed = code_files[2].parents[1]
    assert (
        outcomes(batch("codes check", *code_files[:2], printed)) == ["inconsistent"] * 3 + ["consistent"] * 3
    )
    assert outcomes(batch("map", "ratio", captured("cheque"), "--bands", "720,560")) == ["mapped"]
    assert "fitted on the writing" in batch("mnf", captured("cheque")).json["results"][0]["finding"]
    assert "give a table" in batch("inks compare", captured("cheque")).err
    assert "inks compare" in batch("nonsense", captured("cheque")).err


def test_a_folder_called_bands_is_still_a_folder(inkprism, mixed, monkeypatch):
    monkeypatch.chdir(mixed)
    assert outcomes(inkprism("batch", "inks", "bands", "--out", "out", "--jobs", 1, "--json")) == [
        "distinguished"
    ]


PAIRS = [
    ["first", "first_region", "second", "second_region"],
    ["cards/card.h5", "30,30,690,120", "cards/card.h5", "30,150,690,120"],
    ["cards/card.h5", "30,30,690,120", "cards/card.h5", "30,270,620,120"],
]


@pytest.fixture
def table(inkprism, captured, tmp_path):
    (tmp_path / "cards").mkdir()
    shutil.copy(captured("control-card"), tmp_path / "cards/card.h5")

    def run(rows, encoding="utf-8", **dialect):
        with (tmp_path / "pairs.csv").open("w", newline="", encoding=encoding) as file:
            csv.writer(file, **dialect).writerows(rows)
        return inkprism(
            "batch",
            "inks",
            "compare",
            tmp_path / "pairs.csv",
            "--out",
            tmp_path / "out",
            "--jobs",
            1,
            "--json",
        )

    return run


@pytest.mark.parametrize(
    ("rows", "how"),
    [
        (PAIRS, {}),
        (PAIRS, {"delimiter": ";", "encoding": "utf-8-sig"}),
        (
            [
                ["Pairs, first try"],
                [],
                ["First", "First region", " Second", "SECOND-REGION", ""],
                PAIRS[1],
                [""] * 4,
                PAIRS[2],
            ],
            {},
        ),
        ([[cell.replace("/", "\\") for cell in row] for row in PAIRS], {"delimiter": "\t"}),
        ([[*PAIRS[0], "page", "Remarks"], [*PAIRS[1], "1.0", "ask, again"], [*PAIRS[2], "", ""]], {}),
    ],
    ids=["plain", "spreadsheet", "typed", "windows", "pandas"],
)
def test_a_table_gives_several_inputs(table, rows, how):
    assert outcomes(table(rows, **how)) == ["not_distinguished", "distinguished"]


def test_a_bad_row_costs_only_itself_and_a_bad_table_is_explained(table, tmp_path):
    run = table([*PAIRS[:2], ["cards/card.h5", "absent.json", *PAIRS[2][2:]], ["cards/card.h5", "1,1,9,9"]])
    assert outcomes(run) == ["not_distinguished", "error", "error"]
    assert run.json["results"][1]["finding"].startswith("absent.json")
    with (tmp_path / "out/summary.csv").open(encoding="utf-8-sig") as file:
        assert [row["line"] for row in csv.DictReader(file)] == ["2", "3", "4"]
    assert "No second was given" in run.json["results"][2]["finding"]
    assert "“colour”, which is not known" in table([[*PAIRS[0], "colour"]]).err
    assert "line 2 has a cell under no column" in table([PAIRS[0], ["a.h5", *"1234", "b.h5"]]).err
    assert "UTF-8" in table(PAIRS, encoding="utf-16").err


@pytest.mark.parametrize("out", [None, "out"])
def test_a_batch_in_a_case_files_each_result_once(inkprism, mixed, case_folder, tmp_path, out):
    command = [
        "batch",
        "inks",
        mixed,
        "--case",
        case_folder,
        "--jobs",
        1,
        "--json",
        *(["--out", tmp_path / out] if out else []),
    ]
    first, again = (inkprism(*command).json["results"] for _ in range(2))
    assert [row["label"] for row in first] == [row["label"] for row in again] == ["R1", "R2", "R3", "", "R4"]
    assert [row["resumed"] for row in again] == [True, True, True, False, True]
    case = Case.open(case_folder)
    assert [len(case.entries(action)) for action in ("exhibit", "result", "failure")] == [4, 4, 2]
    assert inkprism("case", "verify", case_folder, "--json").json["unfinished"] == []
    assert inkprism("case", "replay", case_folder).out.count("reproduced") == 4


def test_documents_that_were_moved_are_known_by_their_content(inkprism, captured, tmp_path):
    (folder := tmp_path / "first").mkdir()
    shutil.copy(captured("blue-inks"), folder / "note.h5")
    options = ("--out", tmp_path / "out", "--jobs", 1, "--json")
    inkprism("batch", "inks", folder, *options)
    assert outcomes(inkprism("batch", "inks", folder.rename(tmp_path / "second"), *options)) == [
        "distinguished"
    ]

    folder.mkdir()
    shutil.copy(captured("single-ink"), folder / "note.h5")
    assert "another file of that name" in inkprism("batch", "inks", folder, *options).out
    inkprism("batch", "mask", folder, *options, "--force")
    assert [(tmp_path / "out/note" / name).exists() for name in ("mask.png", "labels.png")] == [True, False]


def test_a_report_tells_namesakes_apart(inkprism, mixed, case_folder, report_text):
    inkprism("batch", "mask", mixed, "--case", case_folder, "--jobs", 1)
    assert "E4: other/=note.h5" in report_text(case_folder)
