import csv
import os
import shutil
import threading
from unittest.mock import patch

import numpy as np
import pytest
from distributed import LocalCluster
from PIL import Image

from inkprism.app.workflows.batch import BatchSettings, run_batch
from inkprism.app.workflows.convert import convert
from inkprism.app.workflows.inks import export_inks
from inkprism.core.errors import CancelledError
from inkprism.core.formats import open_cube
from inkprism.core.progress import Progress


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
        run_batch([mixed], tmp_path / "out", BatchSettings("mask"), jobs=1, progress=progress)
    os.utime(mixed / "=note.h5", (0, 0))
    rows = run_batch([mixed], tmp_path / "out", BatchSettings("mask"), jobs=1).rows
    assert [row.resumed for row in rows[:2]] == [False, True]
    assert not rows[-1].resumed


def test_results_of_other_settings_are_not_mixed_in(inkprism, captured, tmp_path):
    command = ["batch", "inks", captured("single-ink"), "--out", tmp_path, "--jobs", "1", "--json"]
    assert inkprism(*command).json["results"][0]["inks"] == 1
    assert "other settings" in inkprism(*command, "--method", "khan").err
    assert inkprism(*command, "--method", "khan", "--force").json["results"][0]["inks"] == 2


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_gives_the_same_summary(mixed, tmp_path):
    local = run_batch([mixed], tmp_path / "local", BatchSettings(), jobs=1)
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, threads_per_worker=2, protocol="tcp", **options) as cluster:
        spread = run_batch([mixed], tmp_path / "spread", BatchSettings(), scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 5
    assert spread.rows == local.rows


def test_cancelling_stops_the_documents_under_way(mixed, tmp_path):
    progress, out = Progress(), tmp_path / "out"
    returned, started = threading.Event(), []

    def slow_export(*given, **options):
        started.append(threading.current_thread())
        progress.cancel()
        returned.wait(60)
        export_inks(*given, **options)

    with patch("inkprism.app.workflows.batch.export_inks", slow_export):
        with pytest.raises(CancelledError):
            run_batch([mixed], out, BatchSettings(), jobs=1, progress=progress)
        assert started[0].is_alive()
        returned.set()
        started[0].join()
    assert len(started) == 1
    assert [file.name for file in out.rglob("*") if file.is_file()] == ["batch.json"]
