"""The record of how a result was reached."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from types import TracebackType
from typing import Any, Protocol

from inkprism.core.cube import Cube
from inkprism.core.files import known_sha256
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

SIMULATED_NOTICE = "Simulated data"
_PACKAGES = ("inkprism", "numpy", "opencv-python-headless")


@dataclass(frozen=True)
class Provenance:
    """Enough to find the inputs of a result and to compute it again."""

    operation: str
    time: str
    inputs: tuple[dict[str, Any], ...]
    regions: tuple[dict[str, Any], ...]
    parameters: dict[str, Any]
    versions: dict[str, str]
    simulated: bool
    files: dict[str, dict[str, str]] = field(default_factory=dict)  # galleries and models, by role

    def to_record(self) -> dict[str, Any]:
        """Return the provenance ready for JSON."""
        return asdict(self)

    @property
    def scope(self) -> str:
        """Which part of which document was examined, and against what."""
        regions = "".join(f", within “{region['name']}”" for region in self.regions)
        files = "".join(f" {role.capitalize()}: {Path(f['path']).name}." for role, f in self.files.items())
        return f"Examined: {' and '.join(source['name'] for source in self.inputs)}{regions}.{files}"


class Result(Protocol):
    """What every examination returns."""

    @property
    def provenance(self) -> Provenance: ...

    def to_record(self) -> dict[str, Any]:
        """Return the result ready for JSON, with its ``finding``, ``simulated`` and ``provenance``."""


class Recorder:
    """Hashes a task's inputs on another thread while the task runs.

    Parameters
    ----------
    files
        Other files that the result depends on, by their role, such as "gallery".

    Examples
    --------
    ::

        with Recorder("inks", [cube], progress) as recorder:
            result = ...
            provenance = recorder.finish({"method": "khan"}, regions=[region])
    """

    def __init__(
        self,
        operation: str,
        cubes: Sequence[Cube],
        progress: Progress = SILENT,
        files: Mapping[str, Path] | None = None,
    ) -> None:
        for cube in cubes:
            cube.check_unchanged()
        self._operation = operation
        self._cubes = cubes
        self._progress = progress
        self._hashing = Progress()
        self._pool = ThreadPoolExecutor(1, "hash")
        self._hashed = self._pool.submit(
            lambda: (
                tuple(_describe(cube, self._hashing) for cube in cubes),
                {role: _identify(path, self._hashing) for role, path in (files or {}).items()},
            )
        )

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._hashing.cancel()
        self._pool.shutdown()

    def finish(self, parameters: Mapping[str, Any], regions: Iterable[Region | None] = ()) -> Provenance:
        """Wait for the hashes, and return the record. `parameters` must suit JSON."""
        versions = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
        while True:
            try:
                inputs, files = self._hashed.result(timeout=0.1)
                break
            except TimeoutError:
                self._progress.check()
        for cube in self._cubes:
            cube.check_unchanged()  # or the hashes would name other pixels than those examined
        return Provenance(
            operation=self._operation,
            time=datetime.now().astimezone().isoformat(timespec="seconds"),
            inputs=inputs,
            files=files,
            regions=tuple(region.to_record() for region in regions if region),
            parameters=dict(parameters),
            versions=versions,
            simulated=any(cube.simulated for cube in self._cubes),
        )


def _identify(path: Path, progress: Progress) -> dict[str, str]:
    return {"path": str(path.absolute()), "sha256": known_sha256(path, progress)}


def _describe(cube: Cube, progress: Progress) -> dict[str, Any]:
    return {
        "name": cube.name,
        "files": [_identify(path, progress) for path in cube.files],
        "kind": cube.kind.value,
        "wavelengths_nm": cube.wavelengths_nm,
        "pixel_size_mm": cube.pixel_size_mm,
        "read_options": dict(cube.read_options),
        "assumed": cube.notes,
        "complete": cube.complete,
        "simulated": cube.simulated,
    }
