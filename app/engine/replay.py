"""Computing a case's results again from its exhibits, and comparing the data with what was filed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from inkprism.app.casework.case import Case
from inkprism.app.engine.catalogue import Catalogue
from inkprism.app.engine.differences import differences
from inkprism.app.engine.exhibits import hashes_of
from inkprism.app.engine.filed import Filed, filed_results, load_filed
from inkprism.app.engine.result import Result
from inkprism.app.engine.stored import numbers_in, read_table
from inkprism.core.errors import InputError
from inkprism.core.files import known_sha256
from inkprism.core.progress import SILENT, Progress

_MOST_DIFFERENCES_NAMED = 6


class Status(StrEnum):
    """How a replay ended. Only `DIFFERS` is a fault."""

    REPRODUCED = "reproduced"
    DIFFERS = "differs"
    EARLIER_METHOD = "earlier_method"
    NEEDS_FILE = "needs_file"


@dataclass(frozen=True)
class Replayed:
    """The replay of one result.

    Parameters
    ----------
    release
        The release that made the result, and so reproduces it.
    outcome, outcome_today
        As filed and as computed now; None where that could not be loaded or computed.
    needs
        The names of secret files that the case does not hold.
    """

    label: str
    operation: str
    status: Status
    release: str
    outcome: str | None = None
    outcome_today: str | None = None
    finding_today: str | None = None
    differences: Sequence[str] = ()
    needs: Sequence[str] = ()

    @property
    def finding(self) -> str:
        name = f"{self.label} ({self.operation})"
        match self.status:
            case Status.REPRODUCED:
                return f"{name} reproduced."
            case Status.DIFFERS:
                return f"{name} differs: {'; '.join(self.differences[:_MOST_DIFFERENCES_NAMED])}."
            case Status.NEEDS_FILE:
                return f"{name} needs {' and '.join(self.needs)}, which a case does not hold."
            case Status.EARLIER_METHOD:
                filed, today = (
                    str(one).replace("_", " ") for one in (self.outcome, self.outcome_today or "none")
                )
                return (
                    f"{name} was made by an earlier version of its method, and stays as it was filed. "
                    f"Inkprism {self.release} reproduces it. Outcome as filed: {filed}. Today: {today}. "
                    f"{self.finding_today}"
                )


def replay_case(
    case: Case, catalogue: Catalogue, secrets: Sequence[Path] = (), progress: Progress = SILENT
) -> list[Replayed]:
    """Repeat every result, without writing to the case. `secrets` are matched to results by their hashes."""
    given, results = {known_sha256(path): path for path in secrets}, filed_results(case)
    return [
        _replay(case, filed, catalogue, given, progress.part(done / len(results), (done + 1) / len(results)))
        for done, filed in enumerate(results)
    ]


def _replay(
    case: Case, filed: Filed, catalogue: Catalogue, secrets: Mapping[str, Path], progress: Progress
) -> Replayed:
    provenance = filed.provenance
    replayed = Replayed(filed.label, provenance.operation, Status.DIFFERS, provenance.versions["inkprism"])
    progress.report(0, f"Replaying {filed.label}")
    try:
        examination = catalogue.examination(provenance.operation)
        result = load_filed(case, filed, catalogue, checked=False)
        replayed = replace(replayed, outcome=result.outcome)
        if _has_changed_inputs(case, filed, result):
            return replace(replayed, differences=["its inputs have changed"])
    except (InputError, OSError) as error:
        return replace(replayed, differences=[f"it could not be loaded ({error})"])

    withheld = {name: file for name, file in provenance.files.items() if name not in filed.references}
    if missing := [file.name for file in withheld.values() if file.sha256 not in secrets]:
        return replace(replayed, status=Status.NEEDS_FILE, needs=missing)
    request = replace(result.request, **{name: secrets[file.sha256] for name, file in withheld.items()})
    is_earlier = examination.is_later_than(provenance, filed.record)
    try:
        if examination.repeat:
            today = examination.repeat(replace(result, request=request), progress)
        else:
            today = examination.examine(request, progress)
        replayed = replace(
            replayed, outcome_today=today.outcome, finding_today=today.without_others().finding
        )
        found = [] if is_earlier else list(_differences(case, filed, result, today))
    except (InputError, OSError) as error:
        replayed, found = replace(replayed, finding_today=str(error)), [f"it could not be repeated ({error})"]
    if is_earlier:
        return replace(replayed, status=Status.EARLIER_METHOD)
    return replace(replayed, status=Status.DIFFERS if found else Status.REPRODUCED, differences=found)


def _has_changed_inputs(case: Case, filed: Filed, result: Result[Any]) -> bool:
    listed = {name: digest for entry in case.entries("model") for name, digest in entry["files"].items()}
    kept = (name for name in filed.references.values() if name in listed)
    sources = zip(result.request.documents, filed.provenance.inputs, strict=True)
    return any(hashes_of(cube) != source.hashes for cube, source in sources) or any(
        known_sha256(case.path_of(name)) != listed[name] for name in kept
    )


def _differences(case: Case, filed: Filed, result: Result[Any], today: Result[Any]) -> Iterator[str]:
    if result.outcome != today.outcome:
        yield f"the outcome was {result.outcome} and is {today.outcome}"
    measured = result.measurements()
    if result.provenance.upgraded_from is not None:
        measured = {name: value for name, value in measured.items() if value is not None}
    yield from differences(measured, today.measurements())
    for name, table in today.tables().items():
        if (listed := f"{filed.latest['folder']}/{name}") in filed.latest["files"]:
            columns = [list(numbers_in(rows).T) for rows in (read_table(case.path_of(listed)), table)]
            yield from differences(columns[0], columns[1], f"{name} column")
