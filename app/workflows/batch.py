"""One analysis, with the same settings, over many documents."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from inkprism.analysis.inks import InkParameters
from inkprism.app.workflows.contact_sheet import Tile, write_contact_sheets
from inkprism.app.workflows.inks import examine_inks, export_inks
from inkprism.app.workflows.maps import MapKind, MapRequest, compute_map, export_map
from inkprism.app.workflows.mask import export_mask_folder, find_writing
from inkprism.app.workflows.outputs import OutputExistsError, check_outputs, staged, write_csv, write_json
from inkprism.app.workflows.spreading import spread
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError, plain_message
from inkprism.core.formats import ReadOptions, open_cube
from inkprism.core.formats.finding import find_documents
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

ANALYSES = {
    "inks": "Count inks",
    "mask": "Text mask",
    "mnf": "MNF map",
    "pca": "PCA map",
    "anomaly": "Anomaly map",
}
MOST_DOCUMENTS = 20_000
_SETTINGS, _DONE = "batch.json", "done.json"


@dataclass(frozen=True)
class BatchSettings:
    """What to do with every document. `analysis` is a key of `ANALYSES`."""

    analysis: str = "inks"
    inks: InkParameters = field(default_factory=InkParameters)
    region: Region | None = None
    read_options: ReadOptions = field(default_factory=ReadOptions)

    def to_record(self) -> dict[str, Any]:
        """Return the settings as they read back from JSON."""
        return json.loads(json.dumps(asdict(self) | {"version": version("inkprism")}))


@dataclass(frozen=True)
class Row:
    """How one document fared. `outcome` is "error" if it could not be examined, and `finding` says why."""

    file: str
    folder: str
    outcome: str
    finding: str
    inks: int | None = None
    simulated: bool = False
    resumed: bool = False


@dataclass(frozen=True)
class BatchResult:
    """A row for each document, in the order found."""

    folder: Path
    rows: tuple[Row, ...]

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row.outcome == "error"]

    @property
    def finding(self) -> str:
        resumed = sum(row.resumed for row in self.rows)
        return (
            f"{len(self.rows) - len(self.failed)} of {len(self.rows)} documents were examined"
            + f", {resumed} of them in an earlier run" * bool(resumed)
            + "."
        )


def run_batch(
    paths: Sequence[Path],
    folder: Path,
    settings: BatchSettings,
    *,
    jobs: int = -1,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress = SILENT,
) -> BatchResult:
    """Examine files and folders, and write a subfolder each, ``summary.csv`` and contact sheets.

    Run again with the same settings, it examines only what is unfinished or has changed.

    Parameters
    ----------
    jobs
        How many documents at once; -1 for one on each core.
    scheduler
        The address of a Dask scheduler whose workers see the same files under the same paths.
    force
        Examine everything again, and replace results made with other settings.
    """
    folder = folder.resolve()
    documents = find_documents(paths, without=folder)
    if not 0 < len(documents) <= MOST_DOCUMENTS:
        raise InputError(f"{len(documents):,} documents were found; a batch takes 1 to {MOST_DOCUMENTS:,}.")
    if settings.analysis not in ANALYSES or (settings.analysis == "mask" and settings.region):
        raise InputError(f"A batch runs one of {', '.join(ANALYSES)}; the mask takes no region.")
    names = _folder_names(documents)
    _claim(folder, names.values(), settings, force)
    tasks = [partial(_examine, path, folder / names[path], settings, force) for path in documents]
    rows = {row.file: row for row in spread(tasks, folder, jobs, scheduler, progress.part(0, 0.95))}
    result = BatchResult(folder, tuple(rows[str(path)] for path in documents))
    _summarise(result, progress.part(0.95, 1))
    return result


def _claim(folder: Path, names: Iterable[str], settings: BatchSettings, force: bool) -> None:
    """Keep results of different settings from mixing in one folder."""
    earlier = _read_record(folder / _SETTINGS)
    if not force and earlier != settings.to_record():
        if earlier:
            raise OutputExistsError(f"{folder} holds a batch with other settings.")
        files = (_SETTINGS, "summary.csv", "contact-sheet.png", *(f"{name}/result.json" for name in names))
        check_outputs(folder / name for name in files)
    with staged(folder, [_SETTINGS], force=True) as scratch:
        write_json(scratch / _SETTINGS, settings.to_record())


def _folder_names(documents: Sequence[Path]) -> dict[Path, str]:
    """Name each after its document; namesakes also get a hash of their path."""
    taken = Counter(path.stem.casefold() for path in documents)
    return {
        path: path.stem[:80]
        + f" {hashlib.sha256(bytes(path)).hexdigest()[:8]}"
        * (taken[path.stem.casefold()] > 1 or len(path.stem) > 80)
        for path in documents
    }


def _examine(path: Path, folder: Path, settings: BatchSettings, force: bool, progress: Progress) -> Row:
    try:
        progress.check()
        cube = open_cube(path, settings.read_options)
        stamp = {
            "file": str(path),
            "stamps": [list(s) for s in cube.stamps],
            "settings": settings.to_record(),
        }
        done = _read_record(folder / _DONE)
        is_whole = all((folder / name).exists() for name in done.get("wrote", ()))
        if not force and done.get("for") == stamp and is_whole:
            return Row(**done["row"] | {"resumed": True})
        if not force and done.get("for", stamp)["file"] != str(path):
            raise InputError(f"{folder} holds the results of another file, {done['for']['file']}.")
        (folder / _DONE).unlink(missing_ok=True)
        record = _analyse(cube, folder, settings, progress)
        row = Row(
            str(path), folder.name, record["outcome"], record["finding"], record.get("inks"), cube.simulated
        )
        wrote = [file.name for file in folder.iterdir() if file.is_file()]
        write_json(folder / _DONE, {"for": stamp, "row": asdict(row), "wrote": wrote})
    except Exception as error:  # one bad file must not stop the rest
        return Row(str(path), "", "error", plain_message(error))
    return row


def _analyse(cube: Cube, folder: Path, settings: BatchSettings, progress: Progress) -> dict[str, Any]:
    """Write one document's results, and return their record."""
    if settings.analysis == "inks":
        inks = examine_inks(cube, settings.inks, settings.region, progress=progress)
        export_inks(inks, folder, force=True, progress=progress)
        return inks.to_record()
    if settings.analysis == "mask":
        writing = find_writing(cube, progress)
        export_mask_folder(writing, folder, force=True, progress=progress)
        return writing.to_record()
    request = MapRequest(MapKind(settings.analysis), settings.region, writing_only=True)
    mapped = compute_map(cube, request, progress)
    export_map(mapped, folder, force=True, progress=progress)
    return mapped.to_record()


def _read_record(path: Path) -> dict[str, Any]:
    """Return nothing for a file that is missing, or was cut short by an interruption."""
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}


def _summarise(result: BatchResult, progress: Progress) -> None:
    columns = ("file", "outcome", "inks", "finding", "simulated", "folder")
    with staged(result.folder, ["summary.csv"], force=True) as scratch:
        write_csv(
            scratch / "summary.csv", [columns, *([getattr(r, c) for c in columns] for r in result.rows)]
        )
    tiles = []
    for row in result.rows:
        pictures = (result.folder / row.folder / name for name in ("overlay.png", "map.png") if row.folder)
        tiles.append(Tile(Path(row.file).name, row.finding, next(filter(Path.exists, pictures), None)))
    write_contact_sheets(tiles, result.folder, progress)
