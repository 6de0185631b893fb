"""Certified reflectances, as the makers of white standards and charts supply them."""

import csv
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

import numpy as np

from inkprism.core.arrays import Floats
from inkprism.core.errors import InputError, plain_message

MOST_FILE_BYTES = 2**22
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MOST_FRACTION = 1.5  # anything higher is a percentage
_DARKEST_WHITE = 0.1


def white_reflectance(text: str, wavelengths_nm: Sequence[float]) -> Floats:
    """Return a white patch's reflectance by band, from a number such as 0.99 or 99%, or a table's path."""
    number = text.strip().removesuffix("%").strip()
    if not number:
        raise InputError("Give the white patch's certified reflectance, such as 0.99, or its CSV file.")
    if _NUMBER.fullmatch(number):
        value = float(number.replace(",", "."))
        columns = np.full(
            (len(wavelengths_nm), 1), value / (100 if value > _MOST_FRACTION or "%" in text else 1)
        )
    else:
        columns = read_certificate(Path(text.strip()), wavelengths_nm)
    # A later column may hold the uncertainty, but not another candidate.
    if np.any(columns[:, 1:] > _DARKEST_WHITE * 2):
        raise InputError(f"{text} has several columns that may be reflectance. Keep the white patch's alone.")
    if not np.all((columns[:, 0] >= _DARKEST_WHITE) & (columns[:, 0] <= 1.05)):
        raise InputError(f"{text}: a white patch reflects between 10% and 100%.")
    return columns[:, 0]


def read_certificate(path: Path, wavelengths_nm: Sequence[float]) -> Floats:
    """Return (band, column) reflectances from a table whose first column is the wavelength."""
    try:
        if path.stat().st_size > MOST_FILE_BYTES:
            raise InputError(f"{path} is too large for a table of reflectances; the limit is 4 MB.")
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InputError(plain_message(error)) from error
    table = _table(path, lines)
    stated_nm = table[:, 0] * (1000 if table[:, 0].max() < 30 else 1)
    order = np.argsort(stated_nm)
    stated_nm, values = stated_nm[order], table[order, 1:]
    if not np.all(np.diff(stated_nm) > 0):
        raise InputError(
            f"{path} repeats a wavelength. Keep one table, with wavelengths in its first column."
        )
    if min(wavelengths_nm) < stated_nm[0] - 0.5 or max(wavelengths_nm) > stated_nm[-1] + 0.5:
        raise InputError(
            f"{path} covers {stated_nm[0]:g}–{stated_nm[-1]:g} nm, but the bands run from "
            f"{min(wavelengths_nm):g} to {max(wavelengths_nm):g} nm."
        )
    values = values / (100 if values.max() > _MOST_FRACTION else 1)
    return np.column_stack([np.interp(wavelengths_nm, stated_nm, column) for column in values.T])


def _table(path: Path, lines: Sequence[str]) -> Floats:
    """Return the rows that start with a number. Headings and remarks may come before and after them."""
    rows = {number: cells for number, line in enumerate(lines, 1) if (cells := _cells(line))}
    rows = {number: list(takewhile(_NUMBER.fullmatch, cells)) for number, cells in rows.items()}
    numeric = [number for number, cells in rows.items() if len(cells) > 1]
    if len(numeric) < 2:
        raise InputError(f"{path} holds no table of wavelength and reflectance. Save it as CSV, in UTF-8.")
    for number in rows:
        if numeric[0] < number < numeric[-1] and number not in numeric:
            raise InputError(f"{path}: line {number} is not a wavelength followed by reflectances.")
        if number in numeric and len(rows[number]) != len(rows[numeric[0]]):
            raise InputError(
                f"{path}: line {number} has a different number of values from line {numeric[0]}."
            )
    return np.array([[float(cell.replace(",", ".")) for cell in rows[number]] for number in numeric])


def _cells(line: str) -> list[str]:
    line = re.sub(r"(?i)(?<=\d)\s*(%|nm\b)", "", line[:10_000].partition("#")[0]).strip()
    if re.search(r"[;\t]", line):
        cells = re.split(r"[;\t]", line)
    elif re.search(r"\d\s+[\d.]", line):
        cells = line.split()
    else:
        cells = next(csv.reader([line], skipinitialspace=True), [])
    return [cell for cell in (cell.strip().strip('"') for cell in cells) if cell]
