"""Computing a case's results again from its exhibits, and saying what differs."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2
import numpy as np

from inkprism.app.casework.case import Case, label_of
from inkprism.app.casework.trail import Entry
from inkprism.app.workflows.cases import open_named
from inkprism.app.workflows.operations import OPERATIONS, Recorded
from inkprism.app.workflows.provenance import Result
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.files import known_sha256
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

_TOLERANCE = 1e-3  # processors round differently


@dataclass(frozen=True)
class Replayed:
    """One result, which was reproduced if it has no `differences`."""

    label: str
    operation: str
    differences: list[str]

    @property
    def finding(self) -> str:
        outcome = f"differs: {'; '.join(self.differences[:6])}" if self.differences else "reproduced"
        return f"{self.label} ({self.operation}) {outcome}."


class Recalled(NamedTuple):
    """A result computed again, and the documents that it is about."""

    result: Result
    cubes: Sequence[Cube]


def replay_case(case: Case, progress: Progress = SILENT) -> list[Replayed]:
    """Repeat every result, without writing to the case."""
    results, replayed = case.entries("result"), []
    for done, entry in enumerate(results):
        try:
            differences = _replay(case, entry, progress.part(done / len(results), (done + 1) / len(results)))
        except (InputError, OSError) as error:
            differences = [f"it could not be repeated ({error})"]
        replayed.append(
            Replayed(label_of(entry), entry["details"]["record"]["provenance"]["operation"], differences)
        )
    return replayed


def recall(case: Case, entry: Entry, at_hand: Sequence[Cube] = (), progress: Progress = SILENT) -> Recalled:
    """Return a result of the case as it was filed, by computing it again; on cubes `at_hand` if they fit."""
    recalled = _repeat(case, entry, at_hand, progress)
    if differences := _differences(entry, recalled.result):
        raise InputError(f"{label_of(entry)} does not come out as it was filed: {differences[0]}.")
    return recalled


def _repeat(case: Case, entry: Entry, at_hand: Sequence[Cube], progress: Progress) -> Recalled:
    details = entry["details"]
    provenance = details["record"]["provenance"]
    cubes: list[Cube] = []
    for name, source in zip(details["inputs"], provenance["inputs"], strict=True):
        fitting = (cube for cube in (*at_hand, *cubes) if _is_read_from(cube, source, case.path_of(name)))
        cubes.append(next(fitting, None) or open_named(case, name, source["read_options"], source["name"]))
    was = Recorded(
        cubes,
        [Region.from_record(region) for region in provenance["regions"]],
        provenance["parameters"],
        {role: case.path_of(name) for role, name in details["models"].items()},
        progress,
    )
    return Recalled(OPERATIONS[provenance["operation"]].repeat(was), cubes)


def _is_read_from(cube: Cube, source: dict[str, Any], kept: Path) -> bool:
    how_read = json.loads(json.dumps(dict(cube.read_options)))
    is_likely = cube.name == source["name"] or kept in cube.files  # others are not worth hashing
    if not is_likely or how_read != source["read_options"]:
        return False
    return [known_sha256(file) for file in cube.files if file.exists()] == [
        f["sha256"] for f in source["files"]
    ]


def _differences(entry: Entry, result: Result) -> list[str]:
    record = entry["details"]["record"]
    differences = list(_changes(record, json.loads(json.dumps(result.to_record())), ""))
    if _hashes(record["provenance"]) != _hashes(result.provenance.to_record()):
        differences.insert(0, "its inputs have changed")
    return differences


def _replay(case: Case, entry: Entry, progress: Progress) -> list[str]:
    result = _repeat(case, entry, (), progress).result
    differences = _differences(entry, result)
    with TemporaryDirectory() as folder:
        OPERATIONS[result.provenance.operation].export(result, Path(folder), progress=progress.part(1, 1))
        for name in entry["files"]:
            if name.endswith(".png") and not name.endswith("/figure.png"):  # lettering varies between systems
                differences += _pixel_changes(case.path_of(name), Path(folder, Path(name).name))
    return differences


def _hashes(provenance: dict[str, Any]) -> list[str]:
    files = [file for source in provenance["inputs"] for file in source["files"]]
    return sorted(file["sha256"] for file in [*files, *provenance["files"].values()])


def _changes(old: Any, new: Any, name: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() - {"provenance", "file", "pages"}):
            yield from _changes(old[key], new.get(key), f"{name} {key}".strip())
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from _changes(*pair, name)
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE):
            yield f"{name} was {old:.5g} and is {new:.5g}"
    elif old != new:
        yield f"{name} was {old} and is {new}"


def _pixel_changes(kept: Path, again: Path) -> list[str]:
    old, new = (cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED) for path in (kept, again))
    if old is None or old.shape != new.shape:
        return [f"{kept.name} is damaged, or has another size"]
    change = cv2.absdiff(old, new)
    share = np.mean(change > (kept.name != "labels.png"))  # a grey level may round the other way
    return [f"{share:.3%} of {kept.name} changed, by up to {change.max()} levels"] if share else []
