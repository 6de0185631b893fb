"""Working inside a case."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np

from inkprism.app.casework.case import PENDING, Case, label_of
from inkprism.app.casework.trail import Entry
from inkprism.app.casework.verify import verify_case
from inkprism.app.workflows.outputs import staged
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import CancelledError, InkprismError, InputError, plain_message
from inkprism.core.files import sha256_of
from inkprism.core.formats import ReadOptions, open_cube
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

T = TypeVar("T")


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
    return _keep(case, cube, [sha256_of(file) for file in cube.files], about)


def open_named(case: Case, name: str, read_options: dict[str, Any]) -> Cube:
    """Open a file of the case as it was read before."""
    return open_cube(case.path_of(name), ReadOptions.from_record(read_options))


def open_exhibits(case: Case) -> dict[str, Cube]:
    """Return the exhibits that can be opened, by their names in the case."""
    cubes = {}
    for entry in case.entries("exhibit"):
        with suppress(InputError):
            name = f"{entry['folder']}/{entry['details']['name']}"
            cubes[name] = open_named(case, name, entry["details"].get("read_options", {}))
    return cubes


def keep_result(case: Case, result: Any, progress: Progress = SILENT) -> Entry:
    """File a workflow's result, with its inputs and any gallery or model as they were used."""
    from inkprism.app.workflows.operations import OPERATIONS

    provenance, record = result.provenance, result.to_record()
    if provenance.operation == "capture":
        name = keep_cube(case, open_cube(result.path))
        return case.record("capture", {"exhibit": name, "record": record})
    if provenance.operation not in OPERATIONS:
        return case.record(provenance.operation, {"record": record})
    inputs = []
    for source in provenance.inputs:
        if not source["files"]:
            raise InputError(f"{source['name']} is not a file yet. Capture it first.")
        cube = open_cube(source["files"][0]["path"], ReadOptions.from_record(source["read_options"]))
        inputs.append(_keep(case, cube, [file["sha256"] for file in source["files"]], {}))
    models = {
        role: case.keep([Path(f["path"])], [f["sha256"]], "model") for role, f in provenance.files.items()
    }
    export = OPERATIONS[provenance.operation].export
    details = {"inputs": inputs, "models": models, "record": record}
    return case.record("result", details, lambda folder: export(result, folder, progress=progress))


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
    case.record(
        "regions", {"exhibit": keep_cube(case, cube), "regions": [one.to_record() for one in regions]}
    )


def kept_regions(case: Case) -> dict[str, list[Region]]:
    """Return each document's latest regions."""
    latest = {entry["details"]["exhibit"]: entry["details"]["regions"] for entry in case.entries("regions")}
    return {name: [Region.from_record(region) for region in regions] for name, regions in latest.items()}


def add_note(case: Case, text: str, exhibit: str | None = None, *, is_transcription: bool = False) -> None:
    """Add a note, or a transcription with its doubtful characters in square brackets."""
    if not text.strip():
        raise InputError("The note is empty.")
    if exhibit and exhibit not in map(label_of, case.entries("exhibit")):
        raise InputError(f"The case has no exhibit {exhibit}.")
    case.record("note", {"text": text, "exhibit": exhibit, "is_transcription": is_transcription})


def record_export(case: Case, place: Path) -> None:
    """Record the hashes of a file, or of those in a folder, that left the case."""
    files = sorted(place.rglob("*")) if place.is_dir() else [place]
    case.record(
        "export", {"outputs": {str(file.absolute()): sha256_of(file) for file in files if file.is_file()}}
    )


def export_from(case: Case | None, places: Sequence[Path], write: Callable[[], T]) -> T:
    """Write files or folders outside any open case, and record them."""
    if case:
        for place in places:
            case.check_outside(place)
    written = write()
    if case:
        for place in places:
            record_export(case, place)
    return written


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


def choose_figures(case: Case, labels: Sequence[str]) -> None:
    """Choose which results the report shows in full, and in what order."""
    if unknown := set(labels) - set(map(label_of, case.entries("result"))):
        raise InputError(f"The case has no result {min(unknown)}.")
    case.record("details", {"figures": list(labels)})


def issue_report(case: Case, path: Path, *, force: bool = False, progress: Progress = SILENT) -> None:
    """Verify the case, write its report, and record that."""
    from inkprism.app.casework.report import write_report

    case.check_outside(path)
    if problems := verify_case(case.folder, progress=progress).problems:
        raise InkprismError(f"The case does not verify, so no report is issued. {problems[0]}")
    with staged(path.parent, [path.name], force=force) as scratch:
        write_report(case, scratch / path.name)
        case.record("report", {"outputs": {str(path.absolute()): sha256_of(scratch / path.name)}})


def preview_report(case: Case, path: Path) -> Cube:
    """Write a draft that is not recorded, and return a picture of its pages, three abreast."""
    import pypdfium2

    from inkprism.app.casework.report import write_report

    write_report(case, path)
    with closing(pypdfium2.PdfDocument(path)) as draft:
        pages = [np.pad(page.render(1.5).to_pil().convert("RGB"), ((8, 8), (8, 8), (0, 0))) for page in draft]
    pages += [np.zeros_like(pages[0])] * (-len(pages) % 3)
    sheet = np.vstack([np.hstack(pages[start : start + 3]) for start in range(0, len(pages), 3)])
    return Cube(np.moveaxis(sheet, 2, 0), Kind.PICTURE, scale=1 / 255, name="Report preview")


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
    return case.keep(
        cube.files,
        hashes,
        facts=facts,
        read_options=dict(cube.read_options),
        simulated=cube.simulated,
        **about,
    )
