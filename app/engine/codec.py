"""Typed data with arrays in it, to and from one file.

The file is a NumPy ``.npz`` archive. Its ``data.json`` holds the structure, and names the arrays beside it.
"""

import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, get_origin

import msgspec
import numpy as np

from inkprism.core.arrays import Array
from inkprism.core.progress import SILENT, Progress

_STRUCTURE = "data.json"


def to_plain(value: Any) -> Any:
    """Return a value as lists, dictionaries, numbers and text."""
    return msgspec.to_builtins(value, enc_hook=lambda numbers: np.asarray(numbers).tolist())


def write_data(
    path: Path, values: Mapping[str, Any], elsewhere: Mapping[str, Array], progress: Progress = SILENT
) -> None:
    """Write values by name.

    Parameters
    ----------
    elsewhere
        Arrays that other files beside this one hold without loss, by file name. They are not written twice.
    """
    places = {id(array): name for name, array in elsewhere.items()}
    arrays: dict[str, Array] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, complex):
            return [value.real, value.imag]
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a {type(value).__name__} cannot be stored")
        if id(value) not in places:
            places[id(value)] = f"{len(arrays)}.npy"
            arrays[places[id(value)]] = value
        return places[id(value)]

    structure = msgspec.to_builtins(dict(values), enc_hook=encode)
    with zipfile.ZipFile(path, "w", compresslevel=1) as archive:
        archive.writestr(_STRUCTURE, json.dumps(structure))
        for name, array in arrays.items():
            # Labels and masks shrink a hundredfold. Measured values hardly do, and would take seconds.
            archive.compression = zipfile.ZIP_DEFLATED if array.itemsize == 1 else zipfile.ZIP_STORED
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(_Cancellable(member, progress), array, allow_pickle=False)


@dataclass(frozen=True)
class _Cancellable:
    """NumPy writes a large array in pieces, so Cancel need not wait for all of it."""

    file: IO[bytes]
    progress: Progress

    def write(self, piece: bytes) -> int:
        self.progress.check()
        return self.file.write(piece)


def read_data(path: Path, types: Mapping[str, Any], read_beside: Callable[[str], Array]) -> dict[str, Any]:
    """Return what `write_data` wrote under some names, checked against their types."""
    with zipfile.ZipFile(path) as archive:

        def decode(wanted: Any, plain: Any) -> Any:
            if wanted is complex:
                return complex(*plain)
            if (get_origin(wanted) or wanted) is not np.ndarray:
                raise NotImplementedError(wanted)
            if not plain.endswith(".npy"):
                return read_beside(plain)
            with archive.open(plain) as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        structure = json.loads(archive.read(_STRUCTURE))
        return {name: msgspec.convert(structure[name], kind, dec_hook=decode) for name, kind in types.items()}
