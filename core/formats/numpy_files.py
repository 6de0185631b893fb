"""Reading NumPy's .npy and .npz files. Pickled objects are never loaded."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from inkprism.core.errors import InputError
from inkprism.core.formats.draft import Draft
from inkprism.core.formats.limits import check_loadable
from inkprism.core.formats.options import ReadOptions
from inkprism.core.formats.sources import MappedArray
from inkprism.core.formats.variables import Variable, find_cube


def read(path: Path, options: ReadOptions) -> Draft:
    """Map a .npy file, or load a .npz archive, and find its cube."""
    with path.open("rb") as file:
        is_single = file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX
        file.seek(0)
        variables = {"": _mapped(path, file)} if is_single else _archived(path, file)
    draft = find_cube(path, variables, options)
    draft.details["Format"] = f"NumPy, {draft.source.dtype.name}"
    return draft


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    is_first_version = npy.read_magic(file) == (1, 0)
    return npy.read_array_header_1_0(file) if is_first_version else npy.read_array_header_2_0(file)


def _mapped(path: Path, file: IO[bytes]) -> Variable:
    shape, is_fortran, dtype = _header(file)
    if dtype.kind not in "buif":
        raise InputError(f"{path} holds {dtype.name} values, not real numbers.")
    expected_bytes = file.tell() + math.prod(shape) * dtype.itemsize
    if path.stat().st_size != expected_bytes:
        raise InputError(
            f"{path} has {path.stat().st_size} bytes, but its header describes {expected_bytes}. "
            "It is cut short or damaged."
        )
    return Variable(MappedArray(path, file.tell(), dtype, shape[::-1] if is_fortran else shape), is_fortran)


def _archived(path: Path, file: IO[bytes]) -> dict[str, Variable]:
    variables = {}
    with zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        check_loadable(path, sum(member.file_size for member in members))
        for member in members:
            with archive.open(member) as stream:
                shape, _, dtype = _header(stream)
                if dtype.kind in "buifc":
                    check_loadable(path, math.prod(shape) * dtype.itemsize)
                    stream.seek(0)
                    variables[member.filename.removesuffix(".npy")] = Variable(npy.read_array(stream))
    return variables
