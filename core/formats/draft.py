"""What a reader found, and the steps that every format shares on the way to a `Cube`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from inkprism.core.cube import ChosenBands, Cube, Kind, Source, processing_in
from inkprism.core.errors import InputError
from inkprism.core.formats.limits import check_size
from inkprism.core.formats.options import ReadOptions

_NM_PER_UNIT = {
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1.0),
    **dict.fromkeys(("um", "μm", "micron", "micrometer", "micrometre"), 1e3),
    **dict.fromkeys(("mm", "millimeter", "millimetre"), 1e6),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 1e7),
    **dict.fromkeys(("m", "meter", "metre"), 1e9),
    **dict.fromkeys(("å", "angstrom"), 0.1),
}
_WAVENUMBER_UNITS = ("wavenumber", "cm-1", "1/cm", "cm^-1")
_SHORTEST_NM, _LONGEST_NM = 100, 30_000
_SAME_BAND_NM = 0.05


@dataclass
class Draft:
    """A cube as its file has it, with bands in stored order. The fields are those of `Cube`."""

    source: Source
    files: list[Path]
    kind: Kind | None = None  # None where the file does not say
    wavelengths_nm: Sequence[float] | None = None
    pixel_size_mm: float | None = None
    scale: float = 1.0
    saturation: float | None = None
    ignore_value: float | None = None
    bad_bands: Sequence[int] = ()
    notes: list[str] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)
    simulated: bool = False
    complete: bool = True


def finish(draft: Draft, path: Path, options: ReadOptions) -> Cube:
    """Check a draft, give it the user's wavelengths if it lacks its own, and put its bands in order."""
    check_size(path, draft.source.shape)
    if draft.source.dtype.kind not in "buif":
        raise InputError(f"{path} holds {draft.source.dtype.name} values, not real numbers.")
    _settle_wavelengths(draft, path, options.wavelengths_nm)
    order = _band_order(draft, path, options)
    is_as_stored = order == list(range(draft.source.shape[0]))
    if draft.kind is None:
        draft.notes.append("The file does not say that it is calibrated, so its numbers are taken as counts.")
    page = f" (page {options.page})" if options.page else ""
    processed = " (processed)" if processing_in(draft.notes) else ""
    return Cube(
        source=draft.source if is_as_stored else ChosenBands(draft.source, order),
        kind=draft.kind or Kind.COUNTS,
        wavelengths_nm=tuple(float(draft.wavelengths_nm[i]) for i in order) if draft.wavelengths_nm else None,
        pixel_size_mm=draft.pixel_size_mm,
        scale=draft.scale,
        saturation=draft.saturation,
        ignore_value=draft.ignore_value,
        name=f"{path.stem}{page}{processed}{path.suffix}",
        files=tuple(file.absolute() for file in draft.files),
        notes=tuple(dict.fromkeys(draft.notes)),
        details=draft.details,
        simulated=draft.simulated,
        complete=draft.complete,
        read_options=options.to_record(),
    )


def in_nanometres(values: Any, unit: str, notes: list[str]) -> list[float] | None:
    """Convert stated wavelengths to nm. Return None, with a note, where they are not wavelengths."""
    stated = np.ravel(values)
    # Through text, so that a 32-bit 0.55 µm becomes 550 nm rather than 550.000012.
    numbers = stated.astype(str).astype(float)
    name = unit.strip().casefold().removesuffix("s")
    is_unstated = name in ("", "unknown", "none", "<unspecified>")
    readings = {}
    if is_unstated and not np.array_equal(numbers - numbers[:1], np.arange(len(numbers))):
        readings = {"nanometres": numbers, "micrometres": numbers * 1e3}
    elif is_unstated:  # 1, 2, 3… are band numbers, but 400, 401, 402… are not
        readings = {"nanometres": numbers}
    elif name in _NM_PER_UNIT:
        readings = {unit: numbers * _NM_PER_UNIT[name]}
    elif name in _WAVENUMBER_UNITS and numbers.all():
        readings = {unit: 1e7 / numbers}
    for reading, nm in readings.items():
        if np.all((nm >= _SHORTEST_NM) & (nm <= _LONGEST_NM)):
            if is_unstated:
                notes.append(f"The wavelengths have no unit; from their size they are taken as {reading}.")
            return [round(float(value), 9) for value in nm]
    notes.append(
        f"The stated wavelengths, {numbers[0]:g} to {numbers[-1]:g} {unit.strip() or 'without a unit'}, "
        "cannot be read as wavelengths of light and are not used."
    )
    return None


def note_unused_wavelengths(own_nm: Sequence[float] | None, given_nm: Sequence[float] | None) -> list[str]:
    """Return a note if wavelengths were given for a file that states others."""
    if not own_nm or not given_nm:
        return []
    if len(own_nm) == len(given_nm) and np.allclose(sorted(own_nm), sorted(given_nm), 0, _SAME_BAND_NM):
        return []
    return ["The file states its own wavelengths, so the different ones that were given are not used."]


def listed(items: Sequence[object], most: int = 12) -> str:
    """Return the first few items, separated by commas."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def _settle_wavelengths(draft: Draft, path: Path, given_nm: tuple[float, ...] | None) -> None:
    bands = draft.source.shape[0]
    own_nm = draft.wavelengths_nm
    if own_nm and len(own_nm) != bands:
        if not given_nm:
            raise InputError(
                f"{path} lists {len(own_nm)} wavelengths for {bands} bands. "
                "Correct the list, or give the right one with --wavelengths."
            )
        draft.notes.append(f"The file's {len(own_nm)} wavelengths do not fit its {bands} bands.")
        own_nm = None
    if own_nm:
        good_nm = np.delete(own_nm, list(draft.bad_bands))
        if len(set(good_nm)) < len(good_nm):
            draft.notes.append("The file gives several bands the same wavelength, so its list is not used.")
            own_nm = None
    draft.wavelengths_nm = own_nm
    if own_nm:
        draft.notes += note_unused_wavelengths(own_nm, given_nm)
    elif draft.kind is Kind.PICTURE and not (given_nm and len(given_nm) == bands):
        if given_nm:
            draft.notes.append("This is an ordinary picture, so the wavelengths given are not used.")
    elif not given_nm:
        draft.notes.append("No wavelengths are known, so bands go by number.")
    elif len(given_nm) != bands:
        raise InputError(f"{path} has {bands} bands, but {len(given_nm)} wavelengths were given.")
    else:
        draft.wavelengths_nm = given_nm
        draft.notes.append("The wavelengths were given by the user, not read from the file.")
        if draft.kind is Kind.PICTURE:
            draft.kind, draft.scale = None, 1.0


def _band_order(draft: Draft, path: Path, options: ReadOptions) -> list[int]:
    bad = set() if options.keep_bad_bands else set(draft.bad_bands)
    kept = [band for band in range(draft.source.shape[0]) if band not in bad]
    if not kept:
        raise InputError(f"{path} lists every band as bad. Add --keep-bad-bands to open it regardless.")
    if draft.bad_bands:
        numbers = listed([band + 1 for band in draft.bad_bands])
        draft.notes.append(
            f"Bands that the file lists as bad are {'left out' if bad else 'kept'}: {numbers}."
        )
    order = sorted(kept, key=draft.wavelengths_nm.__getitem__) if draft.wavelengths_nm else kept
    if order != kept:
        draft.notes.append("The bands were put in order of ascending wavelength.")
    return order
