"""The session's promises, without a window."""

import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest

from inkprism.app.casework.case import Case
from inkprism.app.casework.verify import verify_case
from inkprism.app.engine.case_work import OpenedCase
from inkprism.app.engine.filed import filed_results
from inkprism.app.engine.session import Session, UnsavedWorkError
from inkprism.app.engine.writes import WriteQueue
from inkprism.app.workflows import CATALOGUE
from inkprism.app.workflows.mask import MASK, MaskRequest
from inkprism.core.errors import CancelledError, InputError
from inkprism.core.formats import ReadOptions
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region, Shape, Tool

DETAILS = {"title": "T", "examiner": "E"}


def box(left):
    return Shape(Tool.RECTANGLE, ((left, 5), (left + 20, 30)))


@pytest.fixture
def session():
    session = Session(CATALOGUE, post=lambda call: None)
    yield session
    session.shut_down(discard=True)


@pytest.fixture
def open_page(session, tmp_path):
    def open_page(seed):
        np.save(path := tmp_path / f"page {seed}.npy", np.random.default_rng(seed).random((4, 60, 80)))
        return session.add(session.reading(path, ReadOptions())(SILENT))

    return open_page


def find_writing(session, document):
    return session.examining(MASK, MaskRequest(document=document.cube))(SILENT)


def start(session, folder, progress=SILENT):
    session.enter_started(session.write(session.starting_case(folder, DETAILS), progress).result())


def test_it_needs_no_qt():
    code = "import sys, inkprism.app.engine.session; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_nothing_of_one_case_reaches_the_next(session, open_page, tmp_path, case_folder):
    document = open_page(1)
    start(session, tmp_path / "first")
    late = find_writing(session, document)
    session.enter_case(OpenedCase.read(case_folder))
    document.draw(box(5))
    assert (session.documents, session.accept(late), session.unsaved()) == ([], False, [])
    assert [entry["action"] for entry in Case.open(case_folder).entries()] == ["details"]


@pytest.mark.parametrize("leave", ["close", "close_all", "enter_case", "shut_down"])
def test_unsaved_work_is_dropped_only_when_told(session, open_page, case_folder, leave):
    document = open_page(1)
    document.draw(box(5))
    session.accept(find_writing(session, document))
    arguments = {"close": [document], "enter_case": [OpenedCase.read(case_folder)]}.get(leave, [])
    with pytest.raises(UnsavedWorkError, match="1 unsaved region; 1 unsaved result"):
        getattr(session, leave)(*arguments)
    assert (session.documents, len(session.results)) == ([document], 1)
    getattr(session, leave)(*arguments, discard=True)
    assert (session.documents, session.results) == ([], {})


def test_an_exported_result_is_saved(session, open_page, tmp_path):
    session.accept(result := find_writing(session, open_page(1)))
    session.write(session.exporting(result, tmp_path / "mask.png", force=False)).result()
    assert session.unsaved() == []


@pytest.mark.parametrize("fault", ["changed file", "cancelled"])
def test_a_start_that_fails_leaves_nothing_and_can_be_tried_again(session, open_page, tmp_path, fault):
    first, second = open_page(1), open_page(2)
    session.accept(find_writing(session, first))
    progress = Progress(lambda done, _: progress.cancel() if done > 0.2 and fault == "cancelled" else None)
    if fault == "changed file":
        os.utime(second.cube.files[0], (0, 0))
    with pytest.raises((InputError, CancelledError)):
        start(session, tmp_path / "new", progress)
    assert (session.case, (tmp_path / "new").exists()) == (None, False)
    session.close(second)
    start(session, tmp_path / "new")
    assert (len(filed_results(session.case)), verify_case(tmp_path / "new").problems) == (1, [])


def test_work_done_while_a_case_starts_is_filed_too(session, open_page, tmp_path):
    document = open_page(1)
    started = session.write(session.starting_case(tmp_path / "new", DETAILS)).result()
    document.draw(box(5))
    session.accept(find_writing(session, open_page(2)))
    session.enter_started(started)
    session.writes.flush()
    assert [len(regions) for regions in OpenedCase.read(tmp_path / "new").regions.values()] == [1, 0]
    assert len(filed_results(session.case)) == 1


def test_a_write_that_fails_is_tried_again_and_never_dropped_silently(session, open_page, case_folder):
    session.enter_case(OpenedCase.read(case_folder))
    result, trail = find_writing(session, open_page(1)), case_folder / "audit.jsonl"
    away = trail.rename(case_folder.parent / "unplugged")
    session.accept(result)
    with pytest.raises(UnsavedWorkError, match=r"a result on page 1\.npy, which could not be saved"):
        session.close_all()
    away.rename(trail)
    session.close_all()
    assert len(filed_results(Case.open(case_folder))) == 1


def test_a_copy_of_an_exhibit_is_that_exhibit(session, open_page, tmp_path):
    document = open_page(1)
    start(session, tmp_path / "new")
    copy = shutil.copy(document.cube.files[0], tmp_path / "copy.npy")
    assert session.add(session.reading(copy, ReadOptions())(SILENT)) is document


def names_on_reopening(session):
    folder = session.case.folder
    session.close_all()
    return [[region.name for region in regions] for regions in OpenedCase.read(folder).regions.values()]


@pytest.mark.parametrize("way_back", ["file", "result"])
def test_a_closed_exhibit_comes_back_with_its_regions(session, open_page, case_folder, way_back):
    session.enter_case(OpenedCase.read(case_folder))
    document = open_page(1)
    document.draw(box(5))
    session.accept(find_writing(session, document))
    session.close(document)
    if way_back == "result":
        session.show(session.recalling("R1")(SILENT))
    else:
        session.add(session.reading(document.cube.files[0], ReadOptions())(SILENT))
    session.documents[0].draw(box(30))
    assert names_on_reopening(session) == [["Region A", "Region B"]]


def test_two_copies_of_a_file_bring_all_their_regions(session, open_page, tmp_path):
    first = open_page(1)
    copy = shutil.copy(first.cube.files[0], tmp_path / "copy.npy")
    second = session.add(session.reading(copy, ReadOptions())(SILENT))
    first.draw(box(5))
    second.draw(box(30))
    start(session, tmp_path / "new")
    assert first.regions == second.regions
    assert names_on_reopening(session) == [["Region A", "Region B"]]


def test_drawing_on_an_earlier_reading_keeps_the_wavelengths(session, open_page, case_folder):
    session.enter_case(OpenedCase.read(case_folder))
    bare = open_page(1)
    session.accept(find_writing(session, bare))
    given = session.add(session.reading(bare.cube.files[0], ReadOptions((400, 500, 600, 700)))(SILENT))
    session.hand_over(bare, given)
    bare.draw(box(5))
    given.draw(box(30))
    assert names_on_reopening(session) == [["Region A", "Region B"]]
    assert [cube.wavelengths_nm for cube in OpenedCase.read(case_folder).regions] == [(400, 500, 600, 700)]


def test_regions_are_saved_after_the_source_is_taken_away(session, open_page, tmp_path):
    document = open_page(1)
    start(session, tmp_path / "new")
    document.cube.files[0].rename(tmp_path / "unplugged")
    document.draw(box(5))
    kept = session.add(session.reading(tmp_path / "new/exhibits/E1/page 1.npy", ReadOptions())(SILENT))
    kept.draw(box(30))
    assert names_on_reopening(session) == [["Region A", "Region B"]]


def test_a_note_never_overtakes_one_that_failed(session, case_folder):
    session.enter_case(OpenedCase.read(case_folder))
    away = (case_folder / "audit.jsonl").rename(case_folder.parent / "unplugged")
    for text in ("Blue", "Correction: black"):
        session.case_work.note = text
        session.case_work.add_note(None, is_transcription=False)
        session.writes.flush()
        if away.exists():
            away.rename(case_folder / "audit.jsonl")
    assert [one["details"]["text"] for one in session.case.entries("note")] == ["Blue", "Correction: black"]


def test_a_regions_name_never_comes_to_mean_another(session, open_page, tmp_path):
    first, second = open_page(1), open_page(2)
    first.draw(box(5))
    first.cite(first.regions)  # as an examination does
    first.replace_region(0, Region(first.regions[0].shapes, "Payee"))
    first.draw(box(30))
    second.draw(box(5))
    assert [region.name for region in (*first.regions, *second.regions)] == ["Payee", "Region B", "Region C"]
    first.replace_region(1, Region(first.regions[1].shapes, "Region A"))
    assert first.regions[1].name == "Region A (2)"

    first.cite(first.regions)
    first.draw(box(55), extend=True)
    assert first.regions[1].name == "Region A (3)"
    start(session, tmp_path / "new")
    first.remove_region(1)
    session.close_all()
    session.enter_case(OpenedCase.read(tmp_path / "new"))
    session.documents[1].draw(box(30))
    assert session.documents[1].regions[1].name not in ("Payee", "Region A (3)", "Region C")


def test_writes_keep_their_order_and_only_a_settling_value_is_replaced():
    written, gate, queue = [], threading.Event(), WriteQueue(lambda fault: None)
    queue.submit(gate.wait)
    for key, value, settles in (
        ("a", 1, True),
        ("a", 2, True),
        ("b", 3, False),
        ("b", 4, False),
        ("a", 5, True),
    ):
        queue.save(key, key, lambda value=value: written.append(value), settles=settles)
    gate.set()
    queue.flush()
    assert (written, queue.busy) == ([2, 3, 4, 5], False)
