"""An examination's one declaration, from which the command line, window, batch, case and report work."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from inkprism.app.engine.arguments import RequestT, make_request
from inkprism.app.engine.codec import to_plain
from inkprism.app.engine.outputs import check_outputs
from inkprism.app.engine.provenance import Provenance, Recorder
from inkprism.app.engine.request import Request, Role
from inkprism.app.engine.result import Result
from inkprism.app.figures.views import page_of
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

if TYPE_CHECKING:
    from inkprism.app.engine.stored import Stored

ResultT = TypeVar("ResultT", bound=Result[Any])


@dataclass(frozen=True)
class SingleFile(Generic[ResultT]):
    """An export that is one file, such as ``MASK.png``, in place of a folder. `write` takes ``force``."""

    metavar: str
    write: Callable[[ResultT, Path, bool], None]


@dataclass(frozen=True)
class Change:
    """A change of method. `touches` says, from its record, whether an earlier result could now differ."""

    summary: str
    touches: Callable[[Mapping[str, Any]], bool] = lambda record: True


@dataclass(frozen=True, kw_only=True)
class Examination(Generic[RequestT, ResultT]):
    """An examination.

    Parameters
    ----------
    name
        Its command, and its key in the catalogue.
    title
        Its name in the window and in reports.
    examine
        Does the work. The result gets its provenance afterwards.
    limits
        What a report says of the method's limits and error rates.
    measured_with
        The settings that those rates were measured with.
    thresholds
        The frozen thresholds of each method that it uses, by name, for the provenance.
    changes
        Add one whenever the same request can give other data. Each raises the `method_version`.
    data_version
        Raise it whenever the request or the result changes its fields, and add to `upgrades`.
    upgrades
        For each earlier `data_version`, what reads it as today's result. Release 0.1.0 wrote version 0.
    repeat
        Computes a filed result again, where that takes more than its request.
    needs_output
        Whether the command is useless without ``--out`` or ``--case``.
    """

    name: str
    title: str
    request_type: type[RequestT]
    result_type: type[ResultT]
    examine: Callable[[RequestT, Progress], ResultT]
    limits: str
    measured_with: Mapping[str, Any] = field(default_factory=dict)
    thresholds: Mapping[str, object] = field(default_factory=dict)
    changes: Sequence[Change] = ()
    data_version: int = 1
    upgrades: Mapping[int, Callable[["Stored"], ResultT]] = field(default_factory=dict)
    repeat: Callable[[ResultT, Progress], ResultT] | None = None
    needs_output: bool = False
    single_file: SingleFile[ResultT] | None = None

    @property
    def method_version(self) -> int:
        return 1 + len(self.changes)

    def __call__(self, progress: Progress = SILENT, **given: Any) -> ResultT:
        """Run the examination on values as a script gives them, by parameter name."""
        return self.run(make_request(self.request_type, given), progress)

    def run(self, request: RequestT, progress: Progress = SILENT, *, within: Path | None = None) -> ResultT:
        """Return the result of a request, with its provenance. `within` is a batch's folder."""
        with self.recorder(request, within) as recorder:
            result = self.examine(request, progress)
            provenance = self.stamped(recorder.finish(progress), request)
        _refuse_secrets(request, provenance)
        simulated = provenance.simulated or result.uses_simulated_references
        return replace(result, provenance=replace(provenance, simulated=simulated))

    def recorder(self, request: RequestT, within: Path | None = None) -> Recorder:
        """Start hashing a request's documents and files."""
        documents = [(parameter.name, cube) for parameter, cube in request.items(Role.DOCUMENT)]
        return Recorder(self.name, documents, {p.name: path for p, path in request.items(Role.FILE)}, within)

    def stamped(self, provenance: Provenance, request: RequestT) -> Provenance:
        """Return a provenance with the method's versions and thresholds, and the results built on."""
        return replace(
            provenance,
            method_version=self.method_version,
            data_version=self.data_version,
            thresholds=to_plain(dict(self.thresholds)),
            builds_on=tuple(excerpt.result_id for _, excerpt in request.items(Role.EXCERPT)),
        )

    def is_later_than(self, provenance: Provenance, record: Mapping[str, Any]) -> bool:
        """Return whether the method has changed since a stored result was made, in a way that touches it."""
        changes = self.changes[provenance.method_version - 1 :]
        return any(change.touches(record) for change in changes)

    def check_output(self, request: RequestT, place: Path, *, force: bool) -> None:
        """Refuse a place that the export would refuse, before the work is done."""
        names = self.result_type.possible_files()
        paths = [place] if self.single_file else [place / name for name in names]
        check_outputs(paths, request.input_files, force=force)
        if self.single_file and place.suffix.lower() != (suffix := Path(self.single_file.metavar).suffix):
            raise InputError(f"{place}: the name of this export must end in {suffix}.")

    def export(self, result: ResultT, place: Path, *, force: bool, progress: Progress) -> list[Path]:
        """Write a result where a user said: in a folder, or as the examination's `single_file`."""
        if not self.single_file:
            return result.export(place, force=force, progress=progress)
        self.check_output(result.request, place, force=force)
        self.single_file.write(result, place, force)
        return [place]

    @contextmanager
    def drawing_meanwhile(self, request: RequestT) -> Iterator[None]:
        """Have another core draw the page that an export will need. The export meets any fault again."""
        drawing = Progress()
        with ThreadPoolExecutor(1) as second_core:
            if self.result_type.SHOWS_PAGE:
                second_core.submit(page_of, request.documents[0], drawing)
            try:
                yield
            except BaseException:
                drawing.cancel()
                raise


def _refuse_secrets(request: Request, provenance: Provenance) -> None:
    """A secret file that lies among the documents would be pictured in exports, and copied into a case."""
    for parameter, _ in request.items(Role.FILE):
        for source in provenance.inputs if parameter.option.secret else ():
            if provenance.files[parameter.name].sha256 in source.hashes:
                raise InputError(
                    f"{source.name} is the secret {parameter.name} itself, so it is not examined."
                )
