"""The facts that a converted file carries beside its pixels, the same in every format."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.formats.draft import Draft

MARKS_KEY = "inkprism_cube"
VERSION = 1


def marks_of(cube: Cube) -> dict[str, Any]:
    """Return what a reader needs, besides the stored numbers, to rebuild a cube; ready for JSON."""
    has_ignore_value = cube.ignore_value is not None and math.isfinite(cube.ignore_value)
    return {
        "version": VERSION,
        "kind": cube.kind.value,
        "wavelengths_nm": cube.wavelengths_nm,
        "pixel_size_mm": cube.pixel_size_mm,
        "scale": cube.scale,
        "saturation": cube.saturation,
        "ignore_value": cube.ignore_value if has_ignore_value else None,
        "simulated": cube.simulated,
        "complete": cube.complete,
        "notes": cube.notes,
    }


def apply_marks(draft: Draft, marks: Mapping[str, Any], path: Path) -> None:
    """Fill a draft in from what `marks_of` returned."""
    if marks["version"] > VERSION:
        raise InputError(f"{path} was written by a newer release of Inkprism. Update Inkprism to open it.")
    draft.kind = Kind(marks["kind"])
    draft.scale = float(marks["scale"])
    draft.simulated = bool(marks["simulated"])
    draft.complete = bool(marks["complete"])
    for name in ("pixel_size_mm", "saturation", "ignore_value"):
        if marks[name] is not None:
            setattr(draft, name, float(marks[name]))
    if marks.get("wavelengths_nm"):
        draft.wavelengths_nm = [float(nm) for nm in marks["wavelengths_nm"]]
    earlier = dict.fromkeys(note.removeprefix("Before conversion: ") for note in marks["notes"])
    draft.notes += [f"Before conversion: {note}" for note in earlier if note not in draft.notes]
