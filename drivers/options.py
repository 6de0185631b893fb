"""Readers for the options in a device's spec. Each raises `ValueError` saying what it expects."""

import re
from collections.abc import Callable
from typing import Any

Options = dict[str, Callable[[str], Any]]


def number(least: float, most: float) -> Callable[[str], float]:
    """Return a reader of decimal numbers between two limits."""

    def read(text: str) -> float:
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", text) or not least <= float(text) <= most:
            raise ValueError(f"a number from {least:g} to {most:g}, with no unit or comma")
        return float(text)

    return read


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """Return a reader of whole numbers between two limits."""

    def read(text: str) -> int:
        if not re.fullmatch(r"\d{1,9}", text) or not least <= int(text) <= most:
            raise ValueError(f"a whole number from {least} to {most}")
        return int(text)

    return read


def one_of(*names: str) -> Callable[[str], str]:
    """Return a reader of names, typed in either case."""

    def read(text: str) -> str:
        for name in names:
            if name.lower() == text.lower():
                return name
        raise ValueError(f"one of {', '.join(names)}")

    return read
