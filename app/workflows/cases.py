"""Working inside a case."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from inkprism.app.casework.case import PENDING, Case, label_of, title_of
from inkprism.app.casework.trail import Entry
from inkprism.app.workflows.outputs import noting_outputs
from inkprism.app.workflows.provenance import Result
from inkprism.core.cube import Cube
from inkprism.core.errors import CancelledError, InkprismError, InputError, plain_message
from inkprism.core.files import known_sha256, sha256_of
from inkprism.core.formats import ReadOptions, open_cube
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

T = TypeVar("T")


def start_case(
    folder: Path,
    details: Mapping[str, str],
    marked: Sequence[tuple[Cube, Sequence[Region]]],
    results: Sequence[Result],
    progress: Progress = SILENT,
) -> Case:
    """Start a case with the work done so far: documents with their regions, and results."""
    case = Case.create(folder, details)
    for done, (cube, regions) in enumerate(marked):
        progress.report(0.3 * done / len(marked), f"Copying in {cube.name}")
        keep_regions(case, cube, regions)
    for done, result in enumerate(results):
        keep_result(case, result, progress.part(0.3, 1).part(done / len(results), (done + 1) / len(results)))
    return case


def add_exhibit(case: Case, path: Path, options: ReadOptions | None = None, **about: Any) -> str:
    """Copy in a document with all its files, and return its name in the case.

    A file that Inkprism cannot read, such as a covering letter, is kept all the same.
    """
    try:
        cube = open_cube(path, options or ReadOptions())
    except InputError as error:
        if not path.is_file() or path.suffix.lower() == ".hdr":
            raise
        return case.keep([path], [sha256_of(path)], facts={"Not opened": str(error)}, **about)
    return keep_cube(case, cube, **about)


def keep_cube(case: Case, cube: Cube, **about: Any) -> str:
    """Return an open document's name in the case, adding it as an exhibit if it is not there."""
    if not cube.files:
        raise InputError(f"{cube.name} is not a file yet. Capture it first.")
    cube.check_unchanged()
    return _keep(case, cube, [known_sha256(file) for file in cube.files], about)


def open_named(case: Case, name: str, read_options: dict[str, Any], called: str) -> Cube:
    """Open a file of the case as it was read before, and as it was called: a folder's name is not copied."""
    return replace(open_cube(case.path_of(name), ReadOptions.from_record(read_options)), name=called)


def open_exhibits(case: Case) -> dict[Cube, list[Region]]:
    """Return the exhibits that can be opened, each page as it was last read, with its latest regions."""
    latest = {_part(reading): reading for reading in _readings(case)}
    documents = {}
    for reading in latest.values():
        with suppress(InputError):
            cube = open_named(case, reading["exhibit"], reading["read_options"], reading["document"])
            documents[cube] = [Region.from_record(region) for region in reading["regions"]]
    return documents


def keep_result(case: Case, result: Result, progress: Progress = SILENT) -> Entry:
    """File a workflow's result, with its inputs and any gallery or model as they were used."""
    from inkprism.app.workflows.operations import OPERATIONS

    provenance, record = result.provenance, result.to_record()
    if provenance.operation == "capture":
        name = keep_cube(case, open_cube(record["file"]))
        return case.record("capture", {"exhibit": name, "record": record})
    if provenance.operation not in OPERATIONS:
        return case.record(provenance.operation, {"record": record})
    inputs = []
    for source in provenance.inputs:
        if not source["files"]:
            raise InputError(f"{source['name']} is not a file yet. Capture it first.")
        cube = open_cube(source["files"][0]["path"], ReadOptions.from_record(source["read_options"]))
        inputs.append(
            _keep(case, replace(cube, name=source["name"]), [file["sha256"] for file in source["files"]], {})
        )
    models = {
        role: case.keep([Path(f["path"])], [f["sha256"]], "model") for role, f in provenance.files.items()
    }
    export = OPERATIONS[provenance.operation].export
    details = {"inputs": inputs, "models": models, "record": record}
    return case.record("result", details, lambda folder: export(result, folder, progress=progress))


def keep_result_once(case: Case, result: Result, progress: Progress = SILENT) -> Entry:
    """Return the entry of a result, filing it first if that has not been done."""
    provenance = json.loads(json.dumps(result.provenance.to_record()))
    filed = (e for e in case.entries("result") if e["details"]["record"]["provenance"] == provenance)
    return next(filed, None) or keep_result(case, result, progress)


@contextmanager
def capture_place(case: Case, name: str) -> Iterator[Path]:
    """Yield a path to capture to. What is captured becomes an exhibit, even if it is incomplete."""
    folder = case.folder / PENDING / uuid4().hex
    folder.mkdir(parents=True)
    try:
        yield folder / name
    except InkprismError as error:
        message = str(error)
        for file in folder.iterdir():
            message = message.replace(str(file), str(case.path_of(add_exhibit(case, file))))
        shutil.rmtree(folder, ignore_errors=True)
        raise type(error)(message) from error
    shutil.rmtree(folder, ignore_errors=True)


def keep_regions(case: Case, cube: Cube, regions: Sequence[Region]) -> None:
    """Record a document's regions as they now are."""
    reading = {
        "exhibit": keep_cube(case, cube),
        "read_options": dict(cube.read_options),
        "document": cube.name,
    }
    case.record("regions", reading | {"regions": [region.to_record() for region in regions]})


def add_note(case: Case, text: str, exhibit: str | None = None, *, is_transcription: bool = False) -> None:
    """Add a note, or a transcription with its doubtful characters in square brackets."""
    if not text.strip():
        raise InputError("The note is empty.")
    if exhibit and exhibit not in map(label_of, case.entries("exhibit")):
        raise InputError(f"The case has no exhibit {exhibit}.")
    case.record("note", {"text": text, "exhibit": exhibit, "is_transcription": is_transcription})


def export_from(case: Case | None, places: Sequence[Path], write: Callable[[], T]) -> T:
    """Write files or folders outside any open case, and record the hashes of what was written."""
    if case is None or not places:
        return write()
    for place in places:
        case.check_outside(place)
    with noting_outputs() as written:
        answer = write()
    if files := [file.absolute() for file in (*places, *written) if file.is_file()]:
        case.record("export", {"outputs": {str(file): sha256_of(file) for file in dict.fromkeys(files)}})
    return answer


@contextmanager
def failures_recorded(case: Case | None, activity: str) -> Iterator[None]:
    """Record a cancellation or a failure, and let it pass on."""
    try:
        yield
    except Exception as error:
        if case:
            action = "cancellation" if isinstance(error, CancelledError) else "failure"
            with suppress(InkprismError, OSError):  # the first error is the one to show
                case.record(action, {"activity": activity, "message": plain_message(error)})
        raise


def _readings(case: Case) -> list[dict[str, Any]]:
    """Each way that an exhibit was opened and marked, oldest first."""
    readings = []
    exhibits: dict[str, dict[str, Any]] = {}
    for entry in case.entries("exhibit", "regions"):
        about = entry["details"]
        if entry["action"] == "exhibit":
            name = f"{entry['folder']}/{about['name']}"
            first = {
                "read_options": about.get("read_options", {}),
                "document": title_of(entry),
                "regions": [],
            }
            readings.append(exhibits.setdefault(name, {"exhibit": name, **first}))
        elif about["exhibit"] in exhibits:
            readings.append(exhibits[about["exhibit"]] | about)
    return readings


def _part(reading: Mapping[str, Any]) -> tuple[object, ...]:
    """One file may hold several pages or cubes, each with regions of its own."""
    return reading["exhibit"], *map(reading["read_options"].get, ("page", "variable"))


def _keep(case: Case, cube: Cube, hashes: Sequence[str], about: dict[str, Any]) -> str:
    nm = cube.wavelengths_nm
    facts = {
        "Size": f"{cube.columns} × {cube.rows} pixels"
        + f", {cube.pixel_size_mm or 0:.4g} mm each" * bool(cube.pixel_size_mm),
        "Spectral range": f"{nm[0]:g}–{nm[-1]:g} nm in {len(nm)} bands"
        if nm
        else f"Not recorded ({cube.kind})",
        **cube.details,
        **({"Assumed on reading": " ".join(cube.notes)} if cube.notes else {}),
        **({} if cube.complete else {"Incomplete": "It holds only the bands that were finished."}),
    }
    reading: dict[str, Any] = {"document": cube.name, "read_options": dict(cube.read_options)}
    name = case.keep(cube.files, hashes, facts=facts, simulated=cube.simulated, **reading, **about)
    unmarked = {"exhibit": name, "regions": [], **reading}
    if name.startswith("exhibits/") and _part(unmarked) not in map(_part, _readings(case)):
        case.record("regions", unmarked)  # another page of a file that the case holds already
    return name
