"""Reflectance from a line scanner's raw scan and the dark and white references beside it."""

import re
from pathlib import Path

import numpy as np

from inkprism.core.arrays import Floats
from inkprism.core.cube import Kind
from inkprism.core.errors import InputError
from inkprism.core.formats.draft import Draft
from inkprism.core.formats.envi import as_cube, read_pair
from inkprism.core.formats.envi_files import sibling
from inkprism.core.formats.envi_header import Header
from inkprism.core.formats.options import ReadOptions
from inkprism.core.formats.sources import Rescaled

# Specim names each reference after its scan; Headwall keeps one pair in each scan's folder.
_NAMES = {
    "dark": ("DARKREF_{scan}", "darkReference.hdr"),
    "white": ("WHITEREF_{scan}", "whiteReference.hdr"),
    "dark of white": ("WHITEDARKREF_{scan}",),
}
_EXPOSURE = re.compile(r"(?im)(?:^|\r)[; ]*(?:tint|exposure \(ms\)) *= *(\d+\.?\d*)")
_MOST_LINES_AVERAGED = 256


def is_reference(path: Path) -> bool:
    """Tell whether a file is named as a dark or white reference."""
    return bool(re.match(r"(?i)(dark|white|whitedark)ref(_|erence)", path.name))


def calibrate(header: Header, draft: Draft) -> None:
    """Turn a draft of counts into (scan - dark) / (white - dark), if it has both references."""
    if is_reference(header.path):
        return
    paths = {
        role: path
        for role, names in _NAMES.items()
        for name in reversed(names)
        if (path := sibling(header.path, name.format(scan=header.path.name)))
    }
    missing = [role for role in ("dark", "white") if role not in paths]
    if len(missing) == 1:
        draft.notes.append(f"The scan has no {missing[0]} reference beside it, so it stays in counts.")
    if missing:
        return
    try:
        references = {role: _Reference(path, header, draft) for role, path in paths.items()}
        dark, white = references["dark"], references["white"]
        dark_of_white = references.get("dark of white", dark)
        span = white.mean - dark_of_white.mean
        if not np.mean(span > 0) > 0.5:
            raise InputError(f"{paths['white']} is no brighter than the dark reference.")
    except InputError as error:
        raise InputError(f"{error} Add --raw to open {header.path.name} without its references.") from error

    scan_ms = _exposure_ms(header)
    exposure_ratio = white.exposure_ms / scan_ms if scan_ms and white.exposure_ms else 1.0
    gain = exposure_ratio / np.where(span > 0, span, np.nan)
    draft.source = Rescaled(as_cube(draft), gain, -dark.mean * gain)
    draft.kind, draft.saturation, draft.ignore_value = Kind.REFLECTANCE, None, None
    draft.files += [file for reference in references.values() for file in reference.files]
    names = ", ".join(path.name for path in paths.values())
    draft.notes.append(f"Reflectance is computed from the references {names}, taking the white as 100%.")
    if exposure_ratio != 1:
        draft.notes.append(
            f"The white was exposed for {white.exposure_ms:g} ms and the scan for {scan_ms:g} ms; "
            "the response is taken as linear."
        )
    if not np.all(span > 0):
        draft.notes.append("Where the white reference is no brighter than the dark, samples are not data.")


class _Reference:
    """A reference's mean line, as (band, 1, column)."""

    def __init__(self, path: Path, scan_header: Header, scan: Draft) -> None:
        header, draft = read_pair(path, ReadOptions())
        cube = as_cube(draft)
        bands, _, columns = scan.source.shape
        if (cube.bands, cube.columns) != (bands, columns):
            raise InputError(
                f"{path} has {cube.columns} samples × {cube.bands} bands, the scan {columns} × {bands}."
            )
        own, scans = header.numbers("wavelength"), scan_header.numbers("wavelength")
        if own and len(own) == len(scans) and not np.allclose(own, scans, rtol=1e-3):
            raise InputError(f"{path} has other wavelengths than the scan.")
        lines = range(0, cube.rows, -(-cube.rows // _MOST_LINES_AVERAGED))
        total = np.zeros((bands, 1, columns))
        for line in lines:
            total += cube.window(slice(line, line + 1))
        if len(lines) < cube.rows:
            scan.notes.append(f"{len(lines)} evenly spaced lines of {path.name} are averaged.")
        self.mean: Floats = total / len(lines)
        self.files = draft.files
        self.exposure_ms = _exposure_ms(header)


def _exposure_ms(header: Header) -> float | None:
    stated = _EXPOSURE.search(header.text)
    return float(stated[1]) if stated else None
