"""Wavelength lists as people type them."""

import re

from inkprism.core.errors import InputError

MOST_BANDS = 10_000
_NUMBER = r"\d+(?:\.\d*)?"
_HOW = "Write first:last:step in nm, such as 400:720:10, or a list such as 450,550,650.5."


def parse_wavelengths(text: str) -> tuple[float, ...]:
    """Read ``"400:720:10"`` (both ends included) or ``"450, 550, 650"``, in the order given.

    Raises
    ------
    InputError
        If the text is neither, repeats a wavelength, or is not plausibly in nanometres.
    """
    bare = re.sub(r"(?i)\s*nm", "", text).strip().strip("[]{}()")
    sweep = re.fullmatch(rf"\s*({_NUMBER})\s*:\s*({_NUMBER})\s*:\s*-?({_NUMBER})\s*", bare)
    if sweep:
        wavelengths_nm = _sweep(text, *map(float, sweep.groups()))
    else:
        items = [item for item in re.split(r"[,;\s]+", bare) if item]
        if not items or not all(re.fullmatch(_NUMBER, item) for item in items):
            raise InputError(f"“{text}” is not a list of wavelengths. {_HOW}")
        wavelengths_nm = tuple(map(float, items))
    # This also catches decimal commas, which would otherwise double the list.
    if not all(100 <= nm <= 20_000 for nm in wavelengths_nm):
        raise InputError(f"The wavelengths “{text}” are not all between 100 and 20000 nm. {_HOW}")
    if len(set(wavelengths_nm)) < len(wavelengths_nm):
        raise InputError(f"The wavelengths “{text}” name one band twice.")
    return wavelengths_nm


def _sweep(text: str, first_nm: float, last_nm: float, step_nm: float) -> tuple[float, ...]:
    steps = abs(last_nm - first_nm) / step_nm if step_nm else float("inf")
    if steps >= MOST_BANDS:
        raise InputError(f"The wavelengths “{text}” make more than {MOST_BANDS} bands.")
    if abs(steps - round(steps)) > 1e-6:
        raise InputError(f"In “{text}”, steps of {step_nm:g} nm do not end at {last_nm:g} nm. {_HOW}")
    direction = 1 if last_nm >= first_nm else -1
    return tuple(round(first_nm + direction * step * step_nm, 6) for step in range(round(steps) + 1))
