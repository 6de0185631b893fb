"""Reading HDF5 files other than captures: converted cubes, MATLAB 7.3, NeXus and other programs' own."""

import json
import math
import re
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from inkprism.core.arrays import Array
from inkprism.core.cube import ALL, Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.formats.draft import Draft
from inkprism.core.formats.hdf5_files import open_hdf5
from inkprism.core.formats.limits import check_loadable, check_size, decoding
from inkprism.core.formats.marks import MARKS_KEY, apply_marks
from inkprism.core.formats.options import ReadOptions
from inkprism.core.formats.sources import DecodedBands, MappedArray, Rescaled, Transposed
from inkprism.core.formats.variables import WAVELENGTH_NAME, Variable, find_cube

_CHUNK_CACHE_BYTES = 64 * 2**20
_LARGE_CHUNK_PIXELS = 512 * 512
_NOT_DOCUMENTS = {
    "inkprism-profile": "a rig's profile, to open under Capture",
    "inkprism-gallery": "a gallery, to open under Writers",
    "inkprism-code-model": "a printer's model, to choose under Codes",
}
_BAND_LABEL = re.compile(rf"(?i:bands?|channels?|spectral)|(?i:{WAVELENGTH_NAME.pattern[4:]})")


class _Dataset:
    """A dataset whose failures name its file."""

    def __init__(self, path: Path, dataset: Any) -> None:
        self.path, self.dataset = path, dataset
        self.shape, self.dtype = dataset.shape, dataset.dtype

    def __getitem__(self, index: tuple[slice, ...], /) -> Array:
        with decoding(self.path):
            return self.dataset[index]


def read(path: Path, options: ReadOptions) -> Draft:
    """Find the cube in a file. The file stays open for as long as the cube uses it."""
    with path.open("rb") as stream:
        is_matlab = stream.read(6) == b"MATLAB"
    if not h5py.is_hdf5(path):
        raise InputError(f"{path} is not an HDF5 file, or its beginning is damaged.")
    file = open_hdf5(path, locking="best-effort", rdcc_nbytes=_CHUNK_CACHE_BYTES, rdcc_nslots=10_007)
    try:
        if use := _NOT_DOCUMENTS.get(_text(file, "format")):
            raise InputError(f"{path} is not a document, but {use}.")
        variables, signals = _variables(path, file, is_matlab)
        draft = find_cube(
            path,
            variables,
            options,
            is_matlab=is_matlab,
            stated_name=signals[0] if len(signals) == 1 else None,
            prepare=lambda source, draft: _prepare(path, source, draft),
        )
        if MARKS_KEY in file.attrs:
            apply_marks(draft, json.loads(file.attrs[MARKS_KEY]), path)
    except BaseException:
        file.close()
        raise
    draft.details["Format"] = f"{'MATLAB 7.3' if is_matlab else 'HDF5'}, {draft.source.dtype.name}"
    return draft


def _variables(path: Path, file: Any, is_matlab: bool) -> tuple[dict[str, Variable], list[str]]:
    """Return the numeric arrays, and the names of the cubes that NeXus attributes call signals."""
    links: dict[str, Any] = {}
    file.visititems_links(links.__setitem__)
    # All links are checked before any is followed.
    if outside := [name for name, link in links.items() if isinstance(link, h5py.ExternalLink)]:
        raise _points_elsewhere(path, outside[0])
    items = {"": file}
    file.visititems(items.__setitem__)
    variables, signals = {}, []
    for name, item in items.items():
        if name.startswith("#"):  # MATLAB's own bookkeeping
            continue
        for key in filter(WAVELENGTH_NAME.fullmatch, item.attrs):
            values = np.asarray(item.attrs[key])
            if values.dtype.kind in "uif":
                unit = _text(item, "wavelength_units") or _text(item, "wavelength units")
                variables[f"{name}@{key}"] = Variable(values, unit=unit)
        if not isinstance(item, h5py.Dataset):
            continue
        if item.is_virtual or item.external:
            raise _points_elsewhere(path, name)
        if item.shape and item.dtype.kind in "buifc" and _text(item, "MATLAB_class") != "char":
            is_signal = _text(item.parent, "signal") == name.rpartition("/")[2]
            unit = _text(item, "units") or _text(item, "unit")
            variable = Variable(_Dataset(path, item), is_matlab, unit, _stated_band_axis(item, is_signal))
            variables[name.replace("/", ".") if is_matlab else name] = variable
            signals += [name] if is_signal and len(variable.shape) == 3 else []
    return variables, signals


def _points_elsewhere(path: Path, name: str) -> InputError:
    return InputError(
        f"{path} points at other files (in “{name}”), whose contents its checksum would not cover. "
        "Save it as one self-contained file."
    )


def _texts(item: Any, key: str) -> list[str]:
    values = np.ravel(item.attrs.get(key, []))
    return [value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values]


def _text(item: Any, key: str) -> str:
    return "".join(_texts(item, key))


def _stated_band_axis(dataset: Any, is_signal: bool) -> int | None:
    if dataset.ndim < 3:
        return None
    scales = [axis[0].name.rpartition("/")[2] if len(axis) else "" for axis in dataset.dims]
    nexus = _texts(dataset.parent, "axes") if is_signal else []
    for labels in (nexus, [axis.label for axis in dataset.dims], scales):
        axes = [axis for axis, label in enumerate(labels) if _BAND_LABEL.fullmatch(label)]
        if len(labels) == dataset.ndim and len(axes) == 1:
            return axes[0]
    return None


def _prepare(path: Path, source: Transposed, draft: Draft) -> None:
    check_size(path, source.shape)
    dataset = source.stored.dataset
    _choose_access(path, source, draft)
    ignore_value = _number(dataset, "_FillValue", "missing_value", "Data_Ignore_Value")
    if ignore_value is not None:
        draft.ignore_value = ignore_value
        draft.notes.append(f"Samples of {ignore_value:g} are not data, as the file states.")
    gain, offset = _number(dataset, "scale_factor") or 1.0, _number(dataset, "add_offset") or 0.0
    if (gain, offset) != (1, 0):
        stored = Cube(draft.source, Kind.COUNTS, ignore_value=ignore_value, name=path.name)
        draft.source, draft.ignore_value = Rescaled(stored, np.array(gain), np.array(offset)), None
        draft.notes.append(f"Values are the stored numbers × {gain:g} + {offset:g}, as the file states.")


def _choose_access(path: Path, source: Transposed, draft: Draft) -> None:
    dataset = source.stored.dataset
    if not dataset.chunks:
        offset = dataset.id.get_offset()
        if dataset.id.get_storage_size() == 0:
            draft.notes.append("No pixels were ever written to the cube; all hold its fill value.")
        elif offset and not dataset.file.userblock_size and _is_plain(dataset):
            draft.source = Transposed(MappedArray(path, offset, dataset.dtype, dataset.shape), source.axes)
        return
    check_loadable(path, math.prod(dataset.chunks) * dataset.dtype.itemsize)
    filters = dataset.id.get_create_plist()
    for code, _, _, name in map(filters.get_filter, range(filters.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            raise InputError(
                f"{path} is compressed with a filter that Inkprism does not have "
                f"({name.decode(errors='replace') or code}). Save it with gzip, or uncompressed."
            )
    chunks = math.prod(
        -(-length // chunk) for length, chunk in zip(dataset.shape, dataset.chunks, strict=True)
    )
    if unwritten := chunks - dataset.id.get_num_chunks():
        draft.notes.append(
            f"{unwritten} of the cube's {chunks} chunks were never written, and hold its fill value."
        )
    bands, rows, columns = (1 if axis is None else dataset.chunks[axis] for axis in source.axes)
    if filters.get_nfilters() and bands == 1 and rows * columns > _LARGE_CHUNK_PIXELS:
        # Otherwise each block of rows, and each move of the cursor, would unpack the whole cube again.
        draft.source = DecodedBands(
            path, source.shape, source.dtype, lambda band: source[slice(band, band + 1), ALL, ALL][0]
        )


def _is_plain(dataset: Any) -> bool:
    """Tell whether the stored bytes are exactly NumPy's; HDF5 also allows, say, 12 bits at an offset."""
    return bool(dataset.id.get_type() == h5py.h5t.py_create(dataset.dtype))


def _number(dataset: Any, *keys: str) -> float | None:
    for key in keys:
        values = np.ravel(dataset.attrs.get(key, []))
        if values.size == 1 and values.dtype.kind in "uif":
            return float(values[0])
    return None
