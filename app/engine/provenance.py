"""The record of how a result was reached. It names files, and never the folders above them."""

import platform
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from inkprism.app.engine.codec import to_plain
from inkprism.core.cube import Cube, Kind
from inkprism.core.files import known_sha256
from inkprism.core.progress import SILENT, Progress


@dataclass(frozen=True)
class FileIdentity:
    """A file's name, or in a batch its path within the batch, and its hash."""

    name: str
    sha256: str


@dataclass(frozen=True)
class Input:
    """A document as it was read. `parameter` is the field of the request that held it."""

    parameter: str
    name: str
    files: tuple[FileIdentity, ...]
    kind: Kind
    shape: tuple[int, ...]
    wavelengths_nm: tuple[float, ...] | None
    pixel_size_mm: float | None
    read_options: dict[str, Any]
    assumed: tuple[str, ...]
    complete: bool
    simulated: bool

    @property
    def hashes(self) -> list[str]:
        return [file.sha256 for file in self.files]

    @property
    def path_in_batch(self) -> str:
        """Empty unless a batch found it in a subfolder."""
        return next((file.name for file in self.files[:1] if "/" in file.name), "")


@dataclass(frozen=True)
class Provenance:
    """What a result came from. With its request, it is enough to compute the result again.

    Parameters
    ----------
    id
        Unique to one run of an examination. A result keeps it when it is adjusted.
    method_version
        Rises whenever the same request can give other data.
    data_version
        Rises whenever the stored request or result changes its layout.
    upgraded_from
        The `data_version` that the result was stored with, if it was an earlier one.
    files
        Galleries, models and templates, by parameter.
    builds_on
        The `id` of each earlier result that this one used.
    thresholds
        Those of each method used.
    versions
        Of Python, Inkprism and its libraries.
    """

    operation: str
    id: str = ""
    time: str = ""
    method_version: int = 1
    data_version: int = 1
    upgraded_from: int | None = None
    inputs: tuple[Input, ...] = ()
    files: dict[str, FileIdentity] = field(default_factory=dict)
    builds_on: tuple[str, ...] = ()
    thresholds: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    system: str = ""
    simulated: bool = False

    def to_record(self, parameters: Mapping[str, Any], regions: Sequence[Any] = ()) -> dict[str, Any]:
        """Return the provenance ready for JSON, with the settings and regions that it goes with."""
        return to_plain(self) | {"parameters": to_plain(dict(parameters)), "regions": list(regions)}


class Recorder:
    """Hashes a task's inputs on another thread while the task runs.

    Parameters
    ----------
    documents
        Each cube, after the name of its parameter.
    files
        Other files that the result depends on, by parameter.
    within
        A batch's folder. Files inside it are named by their path from there.
    """

    def __init__(
        self,
        operation: str,
        documents: Sequence[tuple[str, Cube]],
        files: Mapping[str, Path] | None = None,
        within: Path | None = None,
    ) -> None:
        self._operation, self._documents, self._within = operation, documents, within
        self._check_unchanged()
        self._hashing = Progress()
        self._pool = ThreadPoolExecutor(1, "hash")
        self._hashed = self._pool.submit(self._identify_all, files or {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._hashing.cancel()
        self._pool.shutdown()

    def finish(self, progress: Progress = SILENT) -> Provenance:
        """Wait for the hashes, and return the record."""
        while True:
            try:
                inputs, files, versions = self._hashed.result(timeout=0.1)
                break
            except TimeoutError:
                progress.check()
        self._check_unchanged()  # or the hashes would name other pixels than those examined
        return Provenance(
            self._operation,
            id=uuid4().hex,
            time=datetime.now().astimezone().isoformat(timespec="seconds"),
            inputs=inputs,
            files=files,
            versions=dict(versions),
            system=f"{platform.system()} {platform.machine()}",
            simulated=any(source.simulated for source in inputs),
        )

    def _check_unchanged(self) -> None:
        for _, cube in self._documents:
            cube.check_unchanged()

    def _identify_all(
        self, files: Mapping[str, Path]
    ) -> tuple[tuple[Input, ...], dict[str, FileIdentity], dict[str, str]]:
        others = {parameter: self._identify(path) for parameter, path in files.items()}
        identities = {path: self._identify(path) for path in {f for _, c in self._documents for f in c.files}}
        inputs = tuple(
            Input(
                parameter,
                cube.name,
                tuple(identities[path] for path in cube.files),
                cube.kind,
                cube.shape,
                cube.wavelengths_nm,
                cube.pixel_size_mm,
                dict(cube.read_options),
                cube.notes,
                cube.complete,
                cube.simulated,
            )
            for parameter, cube in self._documents
        )
        return inputs, others, library_versions()

    def _identify(self, path: Path) -> FileIdentity:
        return FileIdentity(name_within(path, self._within), known_sha256(path, self._hashing))


def provenance_of(operation: str, cube: Cube, progress: Progress = SILENT) -> Provenance:
    """Return the provenance of something done to one document that is no examination, such as a copy."""
    with Recorder(operation, [("document", cube)]) as recorder:
        return recorder.finish(progress)


def name_within(path: Path, folder: Path | None) -> str:
    """Return a file's path from a folder, the same on every system; or its name, if it lies elsewhere."""
    if folder and folder.resolve() in path.resolve().parents:
        return path.resolve().relative_to(folder.resolve()).as_posix()
    return path.name


@cache
def library_versions() -> dict[str, str]:
    """Return the versions of Python, of Inkprism and of each installed library that it requires."""
    from importlib import metadata  # slow, so it is loaded on the hashing thread

    required = (line for line in metadata.requires("inkprism") or () if "extra ==" not in line)
    versions = {"python": platform.python_version()}
    for name in ("inkprism", *(re.split(r"[^\w.-]", line)[0] for line in required)):
        for installed in islice(metadata.distributions(name=name), 1):
            # `installed.version` would parse the library's whole description, and slow every command.
            text = installed.read_text("METADATA") or installed.read_text("PKG-INFO") or ""
            versions[name] = text.partition("\nVersion:")[2].partition("\n")[0].strip()
    return versions
