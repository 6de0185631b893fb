"""Reading ENVI cubes."""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.formats.draft import Draft, in_nanometres
from inkprism.core.formats.envi_files import data_beside, header_beside
from inkprism.core.formats.envi_header import DATA_TYPES, Header, read_header
from inkprism.core.formats.limits import check_size
from inkprism.core.formats.marks import MARKS_KEY, apply_marks
from inkprism.core.formats.options import ReadOptions
from inkprism.core.formats.sources import MappedArray, Rescaled, Transposed

# The stored axis of band, row and column.
_AXES = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (2, 0, 1)}
_COMPLEX_TYPES = (6, 9)
_DETAILS = ("description", "sensor type", "acquisition date", "acquisition time", "data source", "system id")


def read(path: Path, options: ReadOptions) -> Draft:
    """Read either file of a pair, as reflectance if it is a raw scan with its references beside it."""
    from inkprism.core.formats.envi_references import calibrate

    header, draft = read_pair(path, options)
    if draft.kind is None and draft.source.dtype.kind in "ui" and not options.raw:
        calibrate(header, draft)
    return draft


def read_pair(path: Path, options: ReadOptions) -> tuple[Header, Draft]:
    """Read a header and its data file, and nothing else."""
    is_header = path.suffix.lower() == ".hdr"
    header = read_header(path if is_header else header_beside(path) or path)
    notes: list[str] = []
    shape = tuple(header.whole_number(key) for key in ("bands", "lines", "samples"))
    check_size(path, shape)
    _check_plain(header)
    dtype, axes = _sample_type(header, notes), _axes(header, shape)
    offset = header.whole_number("header offset", 0)
    expected_bytes = offset + math.prod(shape) * dtype.itemsize
    data = data_beside(header.path, expected_bytes, options) if is_header else path
    actual_bytes = data.stat().st_size
    if actual_bytes != expected_bytes:
        cause = "It is cut short, or" if actual_bytes < expected_bytes else "It is another file's data, or"
        raise InputError(
            f"{data} has {actual_bytes} bytes, but {header.path.name} describes {expected_bytes} ({shape[1]} "
            f"lines × {shape[2]} samples × {shape[0]} bands of {dtype.name}). {cause} the header is wrong."
        )
    stored = MappedArray(data, offset, dtype, tuple(shape[axes.index(axis)] for axis in range(3)))
    draft = Draft(Transposed(stored, axes), [path, data if is_header else header.path], notes=notes)
    draft.details = {"Format": f"ENVI, {header.get('interleave').upper()}, {dtype.name}"}
    draft.details |= {
        key.capitalize(): " ".join(header.get(key).split()) for key in _DETAILS if header.get(key)
    }
    draft.wavelengths_nm = _wavelengths_nm(header, options, notes)
    draft.pixel_size_mm = _pixel_size_mm(header)
    draft.bad_bands = [band for band, good in enumerate(_per_band(header, "bbl")) if not good]
    _read_unusable_values(header, draft)
    prefix = f"{MARKS_KEY} "
    marks = {key.removeprefix(prefix): text for key, text in header.values.items() if key.startswith(prefix)}
    if marks:
        apply_marks(draft, {key: json.loads(text) for key, text in marks.items()}, path)
    _read_scale(header, draft)
    return header, draft


def as_cube(draft: Draft) -> Cube:
    """Return a draft's values in stored order, to compute others from."""
    return Cube(
        draft.source,
        Kind.COUNTS,
        saturation=draft.saturation,
        ignore_value=draft.ignore_value,
        name=draft.files[0].name,
    )


def _check_plain(header: Header) -> None:
    if re.search("tiff|spectral library|meta file", header.get("file type"), re.IGNORECASE):
        raise header.fault("file type", "so it does not describe a plain ENVI image")
    for key in ("file compression", "major frame offsets", "minor frame offsets"):
        if any(header.numbers(key)):
            raise header.fault(key, "which Inkprism does not read. Save the cube as plain ENVI")


def _sample_type(header: Header, notes: list[str]) -> np.dtype[Any]:
    code = header.whole_number("data type")
    if code not in DATA_TYPES:
        why = "which means complex numbers" if code in _COMPLEX_TYPES else "which ENVI does not define"
        raise header.fault("data type", why)
    dtype = np.dtype(DATA_TYPES[code])
    if not header.get("byte order") and dtype.itemsize > 1:
        notes.append("The header states no byte order, so little-endian is assumed.")
    order = header.whole_number("byte order", 0)
    if order > 1:
        raise header.fault("byte order", "which should be 0 or 1")
    return dtype.newbyteorder(">" if order else "<")


def _axes(header: Header, shape: tuple[int, ...]) -> tuple[int, int, int]:
    interleave = header.get("interleave").lower()
    if not interleave and shape[0] > 1:
        raise InputError(f"{header.path}: the header does not state “interleave” (bsq, bil or bip).")
    if interleave and interleave not in _AXES:
        raise header.fault("interleave", "which should be bsq, bil or bip")
    return _AXES[interleave or "bsq"]


def _wavelengths_nm(header: Header, options: ReadOptions, notes: list[str]) -> list[float] | None:
    stated = header.numbers("wavelength") or header.numbers("wavelengths")
    if stated:
        if len(stated) != (bands := header.whole_number("bands")) and not options.wavelengths_nm:
            raise InputError(
                f"{header.path} states {len(stated)} wavelengths for {bands} bands. "
                "Correct the header, or give the right ones with --wavelengths."
            )
        # A Windows-1252 micro sign is not UTF-8, and no other unit has an unusual letter there.
        unit = header.get("wavelength units").replace("\N{REPLACEMENT CHARACTER}m", "um")
        return in_nanometres(stated, unit, notes)
    named = re.findall(r"(?i)(?<![\d.])(\d+(?:\.\d+)?) ?(?:nm|nanomet)", header.get("band names"))
    if len(named) != header.whole_number("bands"):
        return None
    notes.append("The wavelengths are taken from the band names.")
    return in_nanometres(named, "nm", notes)


def _pixel_size_mm(header: Header) -> float | None:
    mm_per_unit = {"meters": 1e3, "centimeters": 10.0, "millimeters": 1.0, "micrometers": 1e-3}
    size = r"(\d+\.?\d*(?:e[+-]?\d+)?)"
    stated = re.fullmatch(rf"{size},{size},units=(\w+)", "".join(header.get("pixel size").lower().split()))
    if not stated or stated[3] not in mm_per_unit or float(stated[1]) != float(stated[2]):
        return None
    return float(stated[1]) * mm_per_unit[stated[3]] or None


def _per_band(header: Header, key: str) -> list[float]:
    numbers, bands = header.numbers(key), header.whole_number("bands")
    if numbers and len(numbers) != bands:
        raise InputError(f"{header.path}: “{key}” lists {len(numbers)} values for {bands} bands.")
    return numbers


def _read_unusable_values(header: Header, draft: Draft) -> None:
    draft.ignore_value = header.number(
        "data ignore value" if header.get("data ignore value") else "no data value"
    )
    if draft.ignore_value is not None:
        draft.notes.append(f"Samples of {draft.ignore_value:g} are not data, as the header states.")
    draft.saturation = header.number("saturation value") or header.number("ceiling")
    if draft.saturation is not None:
        draft.notes.append(f"Samples of {draft.saturation:g} or more are clipped, as the header states.")


def _read_scale(header: Header, draft: Draft) -> None:
    for prefix in ("data reflectance", "data"):
        gains, offsets = (_per_band(header, f"{prefix} {key} values") for key in ("gain", "offset"))
        if any(gain != 1 for gain in gains) or any(offsets):
            gain, offset = (np.reshape(values, (-1, 1, 1)) for values in (gains or [1], offsets or [0]))
            draft.source = Rescaled(as_cube(draft), gain, offset)
            draft.saturation = draft.ignore_value = None
            draft.notes.append(f"The header's “{prefix}” gains and offsets are applied.")
            if prefix == "data reflectance":
                draft.kind = Kind.REFLECTANCE
                return
    factor = header.number("reflectance scale factor")
    if factor is not None:
        if not 0 < factor < math.inf:
            raise header.fault("reflectance scale factor", "which should be above zero")
        draft.kind, draft.scale = Kind.REFLECTANCE, 1 / factor
        if factor != 1:
            draft.notes.append(f"Stored numbers are divided by {factor:g}, the reflectance scale factor.")
    elif header.get("reflectance data") == "1":
        draft.kind = Kind.REFLECTANCE
