"""One examination, with the same settings, over many documents."""

import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from inkprism.app.casework.case import Case
from inkprism.app.engine.arguments import Unopened, make_request, read_values
from inkprism.app.engine.batch_jobs import Job, find_jobs
from inkprism.app.engine.batch_summary import ERROR, BatchResult, Row, write_summary
from inkprism.app.engine.catalogue import Catalogue
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.exhibits import hashes_of, scratch_in
from inkprism.app.engine.filed import filed_results, fitted_to_case
from inkprism.app.engine.filing import keep_result, record_failure
from inkprism.app.engine.outputs import OutputExistsError, check_outputs, staged, write_json
from inkprism.app.engine.privacy import without_folders
from inkprism.app.engine.request import Excerpt, Request, Role
from inkprism.app.engine.result import RECORD, provenance_record
from inkprism.app.engine.spreading import spread
from inkprism.app.engine.stored import provenance_in, read_export
from inkprism.core.errors import InkprismError, InputError, plain_message
from inkprism.core.formats import ReadOptions
from inkprism.core.progress import SILENT, Progress

MOST_JOBS = 20_000
MOST_JOBS_IN_A_CASE = 2_000  # each is a line of a trail that is rewritten whole
_SETTINGS, _DONE = "batch.json", "done.json"
_LONGEST_FOLDER_NAME = 80


@dataclass(frozen=True)
class Batch:
    """What to do with every document.

    Parameters
    ----------
    name
        The examination's, in `catalogue`.
    settings
        Values by parameter, for every job. A table's cells take their place.
    force
        Examine everything again, and replace results made with other settings.
    """

    catalogue: Catalogue
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    read_options: ReadOptions = field(default_factory=ReadOptions)
    case: Case | None = None
    force: bool = False

    @property
    def examination(self) -> Examination[Any, Any]:
        return self.catalogue.examination(self.name)

    def request_for(self, job: Job) -> Request:
        request = make_request(self.examination.request_type, {**self.settings, **job.values})
        return fitted_to_case(request, self.case, self.catalogue) if self.case else request

    def to_record(self) -> dict[str, Any]:
        """Return the settings as they read back from JSON. Files go by their names."""
        settings = {"settings": self.settings, "read_options": self.read_options.to_record()}
        record = {"examination": self.name, "version": version("inkprism"), **settings}
        return json.loads(json.dumps(record, default=partial(_plain, lambda path: path.name)))


def run_batch(
    batch: Batch,
    paths: Sequence[Path],
    folder: Path | None,
    *,
    jobs: int = -1,
    scheduler: str | None = None,
    progress: Progress = SILENT,
    in_turn: Callable[[Callable[[], Row]], Row] = lambda write: write(),
) -> BatchResult:
    """Examine files, folders and tables. Write a subfolder for each result, a summary and contact sheets.

    Run again with the same settings, it examines only what is unfinished or has changed. In a case, each
    result is filed as it is ready, and `folder` may be None.

    Parameters
    ----------
    jobs
        How many documents at once; -1 for one on each core.
    scheduler
        The address of a Dask scheduler whose workers see the same files under the same paths.
    in_turn
        Makes each write to the case, such as a session's queue does.
    """
    batch = replace(batch, settings=read_values(batch.examination.request_type, batch.settings))
    with ExitStack() as stack:
        if folder is None:
            assert batch.case, "a batch needs a folder or a case"
            place = stack.enter_context(scratch_in(batch.case))
        else:
            place = folder.resolve()
        waiting = find_jobs(batch.examination, paths, batch.read_options, without=place)
        most = MOST_JOBS_IN_A_CASE if batch.case else MOST_JOBS
        if not 0 < len(waiting) <= most:
            raise InputError(f"{len(waiting):,} documents were found; this batch takes 1 to {most:,}.")
        names = _folder_names(waiting)
        _claim(place, names, batch)
        rows: list[Row] = []

        def collect(row: Row) -> None:
            if batch.case:
                row = in_turn(partial(_file, batch, waiting[len(rows)], row, place))
            if folder is None and row.folder:
                shutil.rmtree(place / row.folder, ignore_errors=True)
            rows.append(row if folder else replace(row, folder=""))

        tasks = [
            partial(_examine, batch, job, place / name, folder is None)
            for job, name in zip(waiting, names, strict=True)
        ]
        spread(tasks, collect, place, jobs, scheduler, progress.part(0, 0.95))
    result = BatchResult(folder and place, tuple(rows), batch.examination.result_type.COLUMNS)
    if folder:
        write_summary(result, place, progress.part(0.95, 1))
    return result


def _claim(folder: Path, names: Iterable[str], batch: Batch) -> None:
    """Keep results of different settings from mixing in one folder."""
    earlier = _read_record(folder / _SETTINGS)
    if not batch.force and earlier != batch.to_record():
        if (release := earlier.get("version", version("inkprism"))) != version("inkprism"):
            raise OutputExistsError(f"{folder} holds a batch made by Inkprism {release}.")
        if earlier:
            raise OutputExistsError(f"{folder} holds a batch with other settings.")
        files = (_SETTINGS, "summary.csv", "contact-sheet.png", *(f"{name}/{RECORD}" for name in names))
        check_outputs(folder / name for name in files)
    with staged(folder, [_SETTINGS], force=True) as scratch:
        write_json(scratch / _SETTINGS, batch.to_record())


def _folder_names(jobs: Sequence[Job]) -> list[str]:
    """Name each after its document. Namesakes also get a hash of all that is particular to them."""
    stems = [Path(job.name).stem for job in jobs]
    taken, names, seen = Counter(stem.casefold() for stem in stems), [], Counter[str]()
    for stem, job in zip(stems, jobs, strict=True):
        if taken[stem.casefold()] > 1 or len(stem) > _LONGEST_FOLDER_NAME:
            stem = f"{stem[:_LONGEST_FOLDER_NAME]} {_digest(job.values)[:8]}"
        seen[stem] += 1
        names.append(stem if seen[stem] == 1 else f"{stem} {seen[stem]}")  # a table may repeat a row
    return names


def _examine(batch: Batch, job: Job, folder: Path, is_scratch: bool, progress: Progress) -> Row:
    """Run one job, on any process or machine. Whatever goes wrong becomes its row."""
    try:
        progress.check()
        if job.fault:
            raise InputError(job.fault)
        examination, request = batch.examination, batch.request_for(job)
        if is_scratch and not batch.force and (row := _filed_already(batch, job, request)):
            return row
        states = [(file.stat().st_size, file.stat().st_mtime_ns) for file in request.input_files]
        bases = [excerpt.result_id for _, excerpt in request.items(Role.EXCERPT)]
        source, state = (
            _digest(request.documents[0].files),
            _digest([batch.to_record(), job.values, states, bases]),
        )
        done = _read_record(folder / _DONE)
        is_whole = all((folder / name).exists() for name in done.get("wrote", ()))
        if not batch.force and (done.get("source"), done.get("state")) == (source, state) and is_whole:
            return Row.of(job, folder.name, _read_record(folder / RECORD), examination, resumed=True)
        if not (batch.force or done.get("source", source) == source or _has_moved(request, folder)):
            raise InputError(
                f"The folder “{folder.name}” holds the results of another file of that name. "
                "Choose another folder for the results, or replace them."
            )
        (folder / _DONE).unlink(missing_ok=True)
        result = examination.run(request, progress, within=job.within)
        wrote = [file.name for file in result.export(folder, force=True, progress=progress)]
        for name in {Path(name).name for name in done.get("wrote", ())} - set(wrote):
            (folder / name).unlink(missing_ok=True)  # it would pass for part of this result
        write_json(folder / _DONE, {"source": source, "state": state, "wrote": wrote})
        return Row.of(job, folder.name, result.without_others().to_record(), examination)
    except Exception as error:  # one bad file must not stop the rest
        return _failed(batch, job, error)


def _has_moved(request: Request, folder: Path) -> bool:
    """Return whether the result in a folder is of the same bytes as the request's first document."""
    record = _read_record(folder / RECORD)
    return bool(record) and provenance_in(record).inputs[0].hashes == hashes_of(request.documents[0])


def _filed_already(batch: Batch, job: Job, request: Request) -> Row | None:
    """Return the row of a job whose result the case holds."""
    assert batch.case
    examination = batch.examination
    with examination.recorder(request) as recorder:
        wanted = _essence(provenance_record(examination.stamped(recorder.finish(), request), request))
    for filed in filed_results(batch.case):
        first_record = filed.entry["details"]["record"]
        if filed.provenance.data_version and _essence(first_record["provenance"]) == wanted:
            return replace(Row.of(job, "", filed.record, examination, resumed=True), label=filed.label)
    return None


def _essence(provenance: Mapping[str, Any]) -> str:
    """What decides a result's data: not when it was made, nor what its files and regions are called."""
    inputs = [
        (one["read_options"], [file["sha256"] for file in one["files"]]) for one in provenance["inputs"]
    ]
    regions = [(one["parameter"], one["shapes"]) for one in provenance["regions"]]
    files = [file["sha256"] for file in provenance["files"].values()]
    asked = [provenance[key] for key in ("operation", "method_version", "parameters", "builds_on")]
    return json.dumps([inputs, regions, files, asked])


def _file(batch: Batch, job: Job, row: Row, place: Path) -> Row:
    """File a job's result in the case, from the folder that a worker wrote."""
    assert batch.case
    if row.label:
        return row
    try:
        if row.outcome == ERROR:
            raise InputError(row.finding)
        request = batch.request_for(job)
        if not batch.force and (earlier := _filed_already(batch, job, request)):
            return replace(row, label=earlier.label)
        references = {parameter.name: path for parameter, path in request.items(Role.FILE)}
        result = read_export(place / row.folder, batch.catalogue, request.documents, references)
        return replace(row, label=keep_result(batch.case, result, exported=place / row.folder).label)
    except (InkprismError, OSError) as error:
        record_failure(batch.case, f"batch {batch.name}", error, _paths_of(batch, job))
        return _failed(batch, job, error)


def _failed(batch: Batch, job: Job, error: Exception) -> Row:
    cause = without_folders(plain_message(error), _paths_of(batch, job))
    return Row(job.file, job.path, job.name, "", ERROR, cause, line=job.line)


def _paths_of(batch: Batch, job: Job) -> list[Path]:
    values = {**batch.settings, **job.values}
    items = (item for value in values.values() for item in (value if isinstance(value, tuple) else [value]))
    paths = (item.path if isinstance(item, Unopened) else item for item in items)
    return [path for path in paths if isinstance(path, Path)]


def _digest(value: object) -> str:
    """Stands for a value that holds paths, without giving them away."""
    text = json.dumps(value, default=partial(_plain, lambda path: str(path.resolve())))
    return hashlib.sha256(text.encode()).hexdigest()


def _plain(name_of: Callable[[Path], str], value: Any) -> object:
    if isinstance(value, Excerpt):
        return value.result_id
    return name_of(value) if isinstance(value, Path) else vars(value)


def _read_record(path: Path) -> dict[str, Any]:
    """Return nothing for a file that is missing, or was cut short by an interruption."""
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}
