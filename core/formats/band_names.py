"""What the names of band images say about their order and wavelengths."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from inkprism.core.errors import InputError
from inkprism.core.formats.draft import listed

_WAVELENGTH = re.compile(r"(?i)(?<!\d)(\d{3,5}(?:[.,]\d+)?)[ _-]?nm(?![a-z])")
_NUMBER = re.compile(r"([0-9]+)")
_DECIMAL = re.compile(r"[0-9]+(?:\.[0-9]+)?")


def wavelength_in(name: str) -> float | None:
    """Return the wavelength in a name such as ``page_550nm``, if it has exactly one."""
    found = _WAVELENGTH.findall(name)
    return float(found[0].replace(",", ".")) if len(found) == 1 else None


def numeric_order(name: str) -> list[int | str]:
    """Return a key that sorts ``band2`` before ``band10``."""
    return [int(part) if place % 2 else part for place, part in enumerate(_NUMBER.split(name.casefold()))]


def band_series(
    folder: Path, images: Sequence[Path], notes: list[str]
) -> tuple[list[Path], list[float] | None]:
    """Return the images that are bands, in order, and their wavelengths if the names give them."""
    images = sorted(images, key=lambda image: numeric_order(image.stem))
    named = sorted((nm, image) for image in images if (nm := wavelength_in(image.stem)))
    if len(named) > 1:
        for (nm, image), (next_nm, next_image) in pairwise(named):
            if nm == next_nm:
                raise InputError(
                    f"{folder} has two images for {nm:g} nm: {image.name} and {next_image.name}."
                )
        series, wavelengths_nm = [image for _, image in named], [nm for nm, _ in named]
        notes.append("The wavelengths are taken from the names of the images.")
        _note_gaps(wavelengths_nm, " nm", notes)
    else:
        series, wavelengths_nm = _numbered_series(folder, images, notes), None
    if strays := [image.name for image in images if image not in series]:
        notes.append(f"Images that are not named like the bands are left out: {listed(strays)}.")
    return series, wavelengths_nm


def _numbered_series(folder: Path, images: list[Path], notes: list[str]) -> list[Path]:
    def pattern(image: Path) -> str:
        return _NUMBER.sub("#", image.stem.casefold())

    patterns = Counter(pattern(image) for image in images if _NUMBER.search(image.stem))
    repeated = [name for name, count in patterns.items() if count > 1]
    if len(repeated) > 1:
        raise InputError(
            f"{folder} holds several series of images ({listed(repeated)}). "
            "Put the bands of each document in a folder of their own."
        )
    if not repeated or len(patterns) > patterns[repeated[0]]:  # such as 1_uv, 2_blue, 3_green
        return images
    series = [image for image in images if pattern(image) == repeated[0]]
    numbers = _numbers_in([image.stem for image in series])
    series = [image for _, image in sorted(zip(numbers, series, strict=True))]
    numbers.sort()
    for (image, number), (next_image, next_number) in pairwise(zip(series, numbers, strict=True)):
        if number == next_number:
            raise InputError(f"{folder} has two images of one band: {image.name} and {next_image.name}.")
    varying = [column for column in zip(*numbers, strict=True) if len(set(column)) > 1]
    if len(set(varying[0])) < len(series):
        raise InputError(
            f"{folder} holds several series of images, numbered in two ways ({series[0].name} to "
            f"{series[-1].name}). Put the bands of each document in a folder of their own."
        )
    _note_gaps(varying[0], "", notes)
    return series


def _numbers_in(names: Sequence[str]) -> list[list[float]]:
    """Read 0.5, 0.55, 0.6 as decimals, but 1.9, 1.10, 1.11, which count up in ones, as two numbers each."""
    whole = [[float(number) for number in _NUMBER.findall(name)] for name in names]
    decimal = [[float(number) for number in _DECIMAL.findall(name)] for name in names]
    counts_up = any(set(np.diff(column)) == {1} for column in zip(*whole, strict=True))
    return whole if counts_up or len(set(map(tuple, decimal))) < len(names) else decimal


def _note_gaps(numbers: Sequence[float], unit: str, notes: list[str]) -> None:
    steps = [round(after - before, 3) for before, after in pairwise(numbers)]
    usual = min(steps)
    if steps.count(usual) * 2 < len(steps):  # an uneven set of filters, not a sweep
        return
    gaps = [
        f"{before:g} and {after:g}{unit}"
        for before, after in pairwise(numbers)
        if after - before > 1.5 * usual
    ]
    if gaps:
        notes.append(f"The series has gaps, so bands may be missing: between {listed(gaps)}.")
