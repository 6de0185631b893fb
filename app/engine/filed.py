"""The results that a case holds, and loading them from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from inkprism.app.casework.case import Case, label_of
from inkprism.app.casework.trail import Entry
from inkprism.app.engine.arguments import RequestT
from inkprism.app.engine.catalogue import Catalogue
from inkprism.app.engine.exhibits import hashes_of, open_kept
from inkprism.app.engine.naming import distinctly_named
from inkprism.app.engine.pages import Page
from inkprism.app.engine.provenance import Input, Provenance
from inkprism.app.engine.request import Role
from inkprism.app.engine.result import Result
from inkprism.app.engine.stored import Stored, provenance_in, read_result
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.files import known_sha256
from inkprism.core.regions import Region


@dataclass(frozen=True, eq=False)
class Filed:
    """One result of a case: the `entry` that filed it, and one for each time that it was adjusted."""

    entry: Entry
    revisions: tuple[Entry, ...] = ()

    @property
    def label(self) -> str:
        return label_of(self.entry)

    @property
    def latest(self) -> Entry:
        return (self.entry, *self.revisions)[-1]

    @property
    def record(self) -> dict[str, Any]:
        """Its ``result.json``, as last adjusted."""
        return self.latest["details"]["record"]

    @cached_property
    def provenance(self) -> Provenance:
        return provenance_in(self.record)

    @property
    def inputs(self) -> list[tuple[str, Input]]:
        """Each document's name in the case, and how it was read."""
        return list(zip(self.entry["details"]["inputs"], self.provenance.inputs, strict=True))

    @property
    def references(self) -> dict[str, str]:
        """The case's names for what it keeps of a gallery or a model, by parameter."""
        return self.entry["details"]["models"]

    @property
    def regions(self) -> list[tuple[int, Region]]:
        """Each region, after the index of the input that it lies on."""
        records = self.record["provenance"]["regions"]
        # Release 0.1.0 did not say, but gave a comparison's regions in the order of its inputs.
        last = len(self.provenance.inputs) - 1
        return [(one.get("input", min(n, last)), Region.from_record(one)) for n, one in enumerate(records)]

    def regions_on(self, cube: Cube, hashes: Sequence[str]) -> list[Region]:
        """Return those of its regions that lie on a document, whose files have these hashes."""
        return [
            region for index, region in self.regions if _is_page(self.provenance.inputs[index], cube, hashes)
        ]


def filed_results(case: Case) -> list[Filed]:
    """Return a case's results, oldest first."""
    results: dict[str, Filed] = {}
    for entry in case.entries("result", "revision"):
        if entry["action"] == "result":
            results[label_of(entry)] = Filed(entry)
        else:
            earlier = results[entry["details"]["result"]]
            results[earlier.label] = Filed(earlier.entry, (*earlier.revisions, entry))
    return list(results.values())


def report_order(case: Case) -> dict[str, bool]:
    """Return each result's label in the report's order, with whether the report shows it in full."""
    labels, details = [label_of(entry) for entry in case.entries("result")], case.details()
    shown = details.get("figures", labels)
    # A choice made in the window lists all that was offered, so a result filed since is known to be new.
    offered = details.get("offered") or [*shown, *labels]
    return {label: label in shown or label not in offered for label in (*offered, *labels)}


def choose_figures(case: Case, shown: Sequence[str], offered: Sequence[str] = ()) -> None:
    """Choose the results that the report shows in full, in order; and, among those `offered`, no others."""
    if unknown := {*shown, *offered} - set(map(label_of, case.entries("result"))):
        raise InputError(f"The case has no result {min(unknown)}.")
    case.record("details", {"figures": list(shown), "offered": list(offered)})


def load_filed(
    case: Case, filed: Filed, catalogue: Catalogue, at_hand: Sequence[Cube] = (), *, checked: bool = True
) -> Result[Any]:
    """Return a result as it was filed, without computing it.

    Parameters
    ----------
    at_hand
        Open documents. The result lies on those that are its inputs, and on the case's files otherwise.
    checked
        Refuse the result if a file that is read has changed since it was filed.
    """
    documents: list[Cube] = []
    for name, source in filed.inputs:
        documents.append(kept_document(case, name, source, [*at_hand, *documents]))

    def locate(name: str) -> Path:
        listed = f"{filed.entry['folder']}/{name}"
        if listed not in filed.entry["files"]:
            raise KeyError(name)
        if checked and known_sha256(case.path_of(listed)) != filed.entry["files"][listed]:
            raise InputError(f"{filed.label} is not shown, because {listed} has changed since it was filed.")
        return case.path_of(listed)

    references = {parameter: case.path_of(name) for parameter, name in filed.references.items()}
    stored = Stored(filed.record, filed.provenance, documents, references, locate)
    return read_result(catalogue.examination(filed.provenance.operation), stored, filed.label)


def kept_document(case: Case, name: str, source: Input, at_hand: Sequence[Cube]) -> Cube:
    """Return a filed result's input: one of the cubes `at_hand` if it is that, or else the case's copy."""
    path = case.path_of(name)
    for cube in at_hand:
        if cube.files[:1] == (path,) and cube.read_options == source.read_options:
            return cube
    kept = open_kept(case, name, source.read_options, source.name)
    return next((cube for cube in at_hand if cube.is_read_like(kept)), kept)


def fitted_to_case(request: RequestT, case: Case, catalogue: Catalogue) -> RequestT:
    """Return a request that builds on the case's results, and reuses no name of another of its regions."""
    results = filed_results(case)

    def latest(operation: str, cube: Cube) -> Result[Any] | None:
        for filed in reversed(results):
            first = filed.provenance.inputs[0]
            if filed.provenance.operation == operation and _is_page(first, cube, hashes_of(cube)):
                return load_filed(case, filed, catalogue, [cube])
        return None

    for parameter in request.parameters(Role.REGION):
        if regions := parameter.items(getattr(request, parameter.name)):
            cube = request.document_under(parameter)
            hashes = hashes_of(cube) if results else []
            taken = [region for filed in results for region in filed.regions_on(cube, hashes)]
            renamed = tuple(distinctly_named(region, taken) for region in regions)
            request = replace(request, **{parameter.name: renamed if parameter.is_many else renamed[0]})
    return request.building_on(latest)


def _is_page(source: Input, cube: Cube, hashes: Sequence[str]) -> bool:
    return Page.of(source.hashes, source.read_options) == Page.of(hashes, cube.read_options)
