"""Comparing two runs' data, to within what another processor or operating system changes by rounding."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

import numpy as np

from inkprism.core.arrays import Array

NUMBER_TOLERANCE = 0.01  # of a score, a strength or a count; so counts below a hundred must be equal
SMALLEST_CHANGE = 1e-3
ARRAY_TOLERANCE = 0.005  # of an array's largest value
MOST_ODD_VALUES = 0.002  # the share of an array that may lie further off; in a spectrum, that is none
MOST_RELABELLED = 0.005  # of the labelled pixels, since one on a border can round either way


def differences(filed: Any, today: Any, name: str = "") -> Iterator[str]:
    """Yield each way in which data differs. Text is wording, and is passed over."""
    if is_dataclass(filed) and type(filed) is type(today):
        filed, today = (
            {f.name: getattr(one, f.name) for f in fields(one) if f.compare} for one in (filed, today)
        )
    if isinstance(filed, Mapping) and isinstance(today, Mapping):
        for key, value in filed.items():
            yield from differences(value, today.get(key), f"{name} {key}".replace("_", " ").strip())
    elif isinstance(filed, list | tuple) and isinstance(today, list | tuple):
        if len(filed) != len(today):
            yield f"{name} numbered {len(filed)} and number {len(today)}"
            return
        for number, pair in enumerate(zip(filed, today, strict=True), 1):
            yield from differences(*pair, f"{name} {number}")
    elif isinstance(filed, np.ndarray) and isinstance(today, np.ndarray):
        yield from _array_differences(filed, today, name)
    elif _is_number(filed) and _is_number(today):
        is_close = math.isclose(filed, today, rel_tol=NUMBER_TOLERANCE, abs_tol=SMALLEST_CHANGE)
        if not (is_close or (math.isnan(filed) and math.isnan(today))):
            yield f"{name} was {filed:.5g} and is {today:.5g}"
    elif filed is None or today is None:
        if filed is not today:
            yield f"{name} was {'missing, and is there' if filed is None else 'there, and is missing'} now"
    elif (isinstance(filed, Enum) or not isinstance(filed, str)) and filed != today:
        yield f"{name} was {filed} and is {today}"


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)


def _array_differences(filed: Array, today: Array, name: str) -> Iterator[str]:
    if filed.shape != today.shape:
        yield f"{name} had the size {filed.shape} and has {today.shape}"
    elif filed.dtype.kind in "biu":
        labelled = np.count_nonzero(np.logical_or(filed, today))
        if (changed := np.count_nonzero(filed != today)) > MOST_RELABELLED * labelled:
            yield f"{changed / labelled:.2%} of {name} changed"
    elif filed.size:
        change, largest = np.abs(filed - today), np.fmax.reduce(np.abs(filed), None, initial=0)
        is_odd = (change > ARRAY_TOLERANCE * largest) | (np.isnan(filed) != np.isnan(today))
        if is_odd.mean() > MOST_ODD_VALUES:
            yield f"{name} changed by up to {np.fmax.reduce(change, None, initial=0):.3g}"
