"""Reading MATLAB files of versions 5 to 7. Those of version 7.3 are HDF5."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat

from inkprism.core.formats.draft import Draft
from inkprism.core.formats.limits import check_loadable
from inkprism.core.formats.options import ReadOptions
from inkprism.core.formats.variables import Variable, find_cube

_BYTES = {"double": 8, "single": 4} | {f"{u}int{8 * size}": size for u in ("", "u") for size in (1, 2, 4, 8)}


def read(path: Path, options: ReadOptions) -> Draft:
    """Load the file, which is usually compressed in one piece, and find its cube."""
    with path.open("rb") as file:
        listed = whosmat(file)
        check_loadable(path, sum(math.prod(shape) * _BYTES.get(kind, 1) for _, shape, kind in listed))
        contents = loadmat(file)
    variables = dict(pair for name, _, _ in listed for pair in _numeric(name, contents.get(name)))
    draft = find_cube(path, variables, options, is_matlab=True)
    draft.details["Format"] = f"MATLAB, {draft.source.dtype.name}"
    return draft


def _numeric(name: str, value: Any) -> Iterator[tuple[str, Variable]]:
    if not isinstance(value, np.ndarray) or name.startswith("__"):
        return
    if value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _numeric(f"{name}.{field}", value[field].item())
    elif value.dtype.kind in "buifc":
        yield name, Variable(value)
