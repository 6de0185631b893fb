"""Loading a result from its record and its files, without computing anything."""

import csv
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path, PureWindowsPath
from typing import Any

import cv2
import msgspec
import numpy as np

from inkprism.app.engine.arguments import RequestT
from inkprism.app.engine.catalogue import Catalogue
from inkprism.app.engine.codec import read_data
from inkprism.app.engine.examination import Examination, ResultT
from inkprism.app.engine.provenance import Input, Provenance
from inkprism.app.engine.request import Role
from inkprism.app.engine.result import DATA, DATA_OWNER, FORMAT, FORMAT_VERSION, RECORD, Result
from inkprism.core.arrays import Array, Floats
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.regions import Region

_DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    msgspec.MsgspecError,
    zipfile.BadZipFile,
    zlib.error,
    cv2.error,
)


@dataclass(frozen=True)
class Stored:
    """A result as it lies on disk.

    Parameters
    ----------
    record
        Its ``result.json``.
    documents
        One for each input. Those that are not at hand are `absent_cube`.
    references
        The gallery, model or template, by parameter. One that is not at hand is a bare name.
    locate
        Gives the path of one of the result's own files.
    """

    record: Mapping[str, Any]
    provenance: Provenance
    documents: Sequence[Cube]
    references: Mapping[str, Path]
    locate: Callable[[str], Path]

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.record["provenance"]["parameters"]

    def document(self, index: int, shape: tuple[int, ...]) -> Cube:
        """Return an input. Release 0.1.0 recorded no size, so one that is not at hand takes `shape`.

        Parameters
        ----------
        shape
            The last lengths of (band, row, column), as the result's files show them.
        """
        cube, source = self.documents[index], self.provenance.inputs[index]
        return (
            cube
            if cube.files
            else absent_cube(replace(source, shape=(*source.shape[: 3 - len(shape)], *shape)))
        )

    @property
    def regions(self) -> list[Region]:
        return [Region.from_record(region) for region in self.record["provenance"]["regions"]]

    def picture(self, name: str) -> Array:
        """Return the pixels of a PNG, grey or RGB; or the layers of a TIFF."""
        if name.endswith(".tif"):
            import tifffile

            layers = tifffile.imread(self.locate(name))
            return layers.reshape(-1, *layers.shape[-2:])
        pixels = cv2.imdecode(np.fromfile(self.locate(name), np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise ValueError(f"{name} is not a picture")
        return pixels[..., ::-1].copy() if pixels.ndim == 3 else pixels

    def columns(self, name: str) -> list[Floats]:
        """Return the columns of a table below its header, with NaN for any cell that is no number."""
        return list(numbers_in(read_table(self.locate(name))).T)


def read_table(path: Path) -> list[list[str]]:
    """Return the rows of a CSV file that Inkprism wrote."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.reader(file))


def numbers_in(table: Sequence[Sequence[object]]) -> Floats:
    """Return a table's cells below its header as numbers, with NaN for text."""

    def number(cell: object) -> float:
        try:
            return float(str(cell))
        except ValueError:
            return np.nan

    columns = zip_longest(*table[1:], fillvalue="")
    return np.array([[number(cell) for cell in column] for column in columns]).T


@dataclass(frozen=True)
class _NoPixels:
    name: str
    shape: tuple[int, ...]

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32)

    def __getitem__(self, index: tuple[slice, slice, slice], /) -> Array:
        raise InputError(f"This needs the pixels of {self.name}, which a stored result does not hold.")


def absent_cube(source: Input) -> Cube:
    """Return a document that is not at hand: it has its name, size and wavelengths, but cannot be read."""
    return Cube(
        _NoPixels(source.name, source.shape),
        source.kind,
        source.wavelengths_nm,
        source.pixel_size_mm,
        name=source.name,
        notes=source.assumed,
        read_options=source.read_options,
        simulated=source.simulated,
        complete=source.complete,
    )


def provenance_in(record: Mapping[str, Any]) -> Provenance:
    """Return the provenance of a record, whichever release wrote it."""
    if record.get("format") == FORMAT and record["version"] > FORMAT_VERSION:
        raise InputError("This result was stored by a newer Inkprism; please update.")
    plain = record["provenance"]
    return msgspec.convert(plain if "data_version" in plain else _as_of_today(plain), Provenance)


def read_export(
    folder: Path,
    catalogue: Catalogue,
    documents: Sequence[Cube] = (),
    references: Mapping[str, Path] | None = None,
) -> Result[Any]:
    """Return the result in a folder, on its `documents` and `references` if they are at hand."""
    if not (folder / RECORD).is_file():
        raise InputError(f"{folder} holds no result: it has no {RECORD}.")
    try:
        record = json.loads((folder / RECORD).read_bytes())
        provenance = provenance_in(record)
    except _DAMAGE as error:
        raise InputError(f"{folder / RECORD} is damaged, or is not Inkprism's ({error}).") from error
    cubes = documents or [absent_cube(source) for source in provenance.inputs]
    stored = Stored(record, provenance, cubes, references or {}, lambda name: folder / Path(name).name)
    return read_result(catalogue.examination(provenance.operation), stored, str(folder))


def read_result(examination: Examination[Any, ResultT], stored: Stored, called: str) -> ResultT:
    """Return a stored result in today's types. `called` names it in messages."""
    provenance, version = stored.provenance, stored.provenance.data_version
    if version > examination.data_version:
        raise InputError(f"{called} was stored by a newer Inkprism; please update.")
    names = {parameter: Path(file.name) for parameter, file in provenance.files.items()}
    stored = replace(stored, references=names | dict(stored.references))
    try:
        if version == examination.data_version:
            result = _read_current(examination, stored)
        else:
            result = examination.upgrades[version](stored)
            provenance = _upgraded(result, examination, provenance)
        return replace(result, provenance=provenance, filed_finding=stored.record["finding"])
    except _DAMAGE as error:
        raise InputError(f"{called} is damaged, or lacks a file ({error}).") from error


def _read_current(examination: Examination[RequestT, ResultT], stored: Stored) -> ResultT:
    request_type, result_type = examination.request_type, examination.result_type
    excerpts = {f"request.{one.name}": one.annotation for one in request_type.parameters(Role.EXCERPT)}
    data = read_data(
        stored.locate(DATA), result_type.data_types() | excerpts | {DATA_OWNER: str}, stored.picture
    )
    if data.pop(DATA_OWNER) != stored.provenance.id:
        raise ValueError(f"{DATA} is that of another result")
    owners = [one.parameter for one in stored.provenance.inputs]
    owners += [region["parameter"] for region in stored.record["provenance"]["regions"]]
    placed = list(zip(owners, [*stored.documents, *stored.regions], strict=True))
    values: dict[str, Any] = {}
    for parameter in request_type.parameters():
        name = parameter.name
        if parameter.role is Role.SETTING:
            values[name] = msgspec.convert(stored.settings[name], parameter.annotation)
        elif parameter.role is Role.EXCERPT:
            values[name] = data.pop(f"request.{name}")
        elif parameter.role is Role.FILE:
            values[name] = stored.references.get(name)
        else:
            items = tuple(item for owner, item in placed if owner == name)
            values[name] = items if parameter.is_many else next(iter(items), None)
    return result_type(request_type(**values), **data)


def _upgraded(result: Result[Any], examination: Examination[Any, Any], filed: Provenance) -> Provenance:
    documents = zip(filed.inputs, result.request.items(Role.DOCUMENT), strict=True)
    inputs = tuple(replace(one, parameter=place.name, shape=cube.shape) for one, (place, cube) in documents)
    return replace(
        filed, inputs=inputs, data_version=examination.data_version, upgraded_from=filed.data_version
    )


def _as_of_today(released: Mapping[str, Any]) -> dict[str, Any]:
    """Return a provenance of release 0.1.0 in today's layout. It gave whole paths, and no size or id."""

    def identity(file: Mapping[str, str]) -> dict[str, str]:
        return {"name": PureWindowsPath(file["path"]).name, "sha256": file["sha256"]}  # it splits at / too

    inputs = [
        source
        | {
            "parameter": "",
            "files": [identity(file) for file in source["files"]],
            "shape": (len(source["wavelengths_nm"] or "1"), 1, 1),
        }
        for source in released["inputs"]
    ]
    return dict(released) | {
        "id": sha256(json.dumps(released).encode()).hexdigest()[:32],
        "data_version": 0,
        "inputs": inputs,
        "files": {parameter: identity(file) for parameter, file in released["files"].items()},
    }
