"""Recording results, exports and failures in a case."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from inkprism.app.casework.case import Case
from inkprism.app.casework.trail import Entry
from inkprism.app.engine.exhibits import keep_document, name_of
from inkprism.app.engine.filed import Filed, filed_results
from inkprism.app.engine.outputs import check_outside_cases, noting_outputs
from inkprism.app.engine.privacy import without_folders
from inkprism.app.engine.provenance import name_within
from inkprism.app.engine.request import Role
from inkprism.app.engine.result import Result
from inkprism.core.errors import CancelledError, InkprismError, plain_message
from inkprism.core.files import sha256_of
from inkprism.core.progress import SILENT, Progress

T = TypeVar("T")


def keep_result(
    case: Case,
    result: Result[Any],
    progress: Progress = SILENT,
    *,
    whole: bool = False,
    exported: Path | None = None,
) -> Filed:
    """File a result with its inputs, once. If it has been adjusted since, file that as a revision of it.

    Parameters
    ----------
    whole
        A revision usually holds only its record and figure, since the data is the same. Write all of it.
    exported
        A folder that holds the result's export, which is then copied rather than drawn again.
    """
    record = result.without_others().to_record()
    filed = next((one for one in filed_results(case) if one.provenance.id == result.provenance.id), None)

    def fill(folder: Path) -> None:
        if exported:
            for name in result.file_names:
                shutil.copyfile(exported / name, folder / name)
        else:
            result.write(folder, progress, whole=whole or not filed)

    if filed is None:
        sources = zip(result.request.documents, result.provenance.inputs, strict=True)
        inputs = [keep_document(case, cube, source.hashes, source.path_in_batch) for cube, source in sources]
        files = (one.name for one, _ in result.request.items(Role.FILE) if not one.option.secret)
        models = {parameter: _keep_reference(case, result, parameter) for parameter in files}
        return Filed(case.record("result", {"inputs": inputs, "models": models, "record": record}, fill))
    is_adjusted = result.is_adjustable and _settings(record) != _settings(filed.record)
    lacks_files = whole and bool(filed.revisions) and len(filed.latest["files"]) < len(result.file_names)
    if is_adjusted or lacks_files:
        revision = case.record("revision", {"result": filed.label, "record": record}, fill)
        return Filed(filed.entry, (*filed.revisions, revision))
    return filed


def export_from(case: Case | None, places: Sequence[Path], write: Callable[[], T]) -> T:
    """Write files or folders outside any open case, and record the names and hashes of what was written."""
    if case is None or not places:
        return write()
    for place in places:
        check_outside_cases(place)
    with noting_outputs() as written:
        answer = write()
    if files := dict.fromkeys(file.absolute() for file in (*places, *written) if file.is_file()):
        case.record("export", {"outputs": {name_within(file, places[0]): sha256_of(file) for file in files}})
    return answer


def record_failure(case: Case, activity: str, error: Exception, paths: Iterable[Path] = ()) -> None:
    """Record a cancellation or a failure, if that can be done. `paths` are those that it may name."""
    action = "cancellation" if isinstance(error, CancelledError) else "failure"
    with suppress(InkprismError, OSError):  # the first error is the one to show
        message = without_folders(plain_message(error), [*paths, case.folder / "exhibits"])
        case.record(action, {"activity": activity, "message": message})


@contextmanager
def failures_recorded(case: Case, activity: str, paths: Iterable[Path] = ()) -> Iterator[None]:
    """Record a cancellation or a failure, and let it pass on."""
    try:
        yield
    except Exception as error:
        record_failure(case, activity, error, paths)
        raise


def _settings(record: dict[str, Any]) -> str:
    return json.dumps(record["provenance"]["parameters"])


def _keep_reference(case: Case, result: Result[Any], parameter: str) -> str:
    """Keep what replay needs of a gallery or a model, once for each state of it."""
    original = result.provenance.files[parameter]
    name = original.name.rpartition("/")[2]

    def find(entries: list[Entry]) -> Entry | None:
        models = (entry for entry in entries if entry["action"] == "model")
        return next((entry for entry in models if entry["details"].get("of") == original.sha256), None)

    def fill(folder: Path) -> None:
        result.keep_file(parameter, folder / name)

    return name_of(case.record("model", {"name": name, "of": original.sha256}, fill, find=find))
