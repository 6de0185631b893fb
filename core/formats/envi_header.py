"""The text of ENVI headers."""

import re
from dataclasses import dataclass
from pathlib import Path

from inkprism.core.errors import InputError

MOST_HEADER_BYTES = 16 * 2**20
DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_LAYOUT_KEYS = ("samples", "lines", "bands", "data type", "interleave", "byte order", "header offset")


@dataclass(frozen=True)
class Header:
    """An ENVI header: its text, and its values by key. Keys are in lower case; braces are removed."""

    path: Path
    text: str
    values: dict[str, str]

    def get(self, key: str) -> str:
        """Return a value, or "" if it is missing."""
        return self.values.get(key, "")

    def numbers(self, key: str) -> list[float]:
        """Return a list of numbers, which is empty if it is missing."""
        try:
            return [float(item) for item in re.split(r"[,\s]+", self.get(key)) if item]
        except ValueError:
            raise self.fault(key, "which should hold only numbers") from None

    def number(self, key: str) -> float | None:
        """Return a single number, or None if it is missing."""
        numbers = self.numbers(key)
        if len(numbers) > 1:
            raise self.fault(key, "which should be one number")
        return numbers[0] if numbers else None

    def whole_number(self, key: str, default: int | None = None) -> int:
        """Return a count or a code, which must be there unless it has a default."""
        number = self.number(key)
        if number is None:
            if default is None:
                raise InputError(f"{self.path}: the header does not state “{key}”.")
            return default
        if number < 0 or not number.is_integer():
            raise self.fault(key, "which should be a whole number, zero or more")
        return int(number)

    def fault(self, key: str, why: str) -> InputError:
        """Return the error for a value that cannot be used."""
        return InputError(
            f"{self.path}: the header has “{key} = {' '.join(self.get(key).split())[:60]}”, {why}."
        )


def read_header(path: Path) -> Header:
    """Parse a header, whatever its letter case, line ends, comments and byte-order mark."""
    with path.open("rb") as file:
        content = file.read(MOST_HEADER_BYTES + 1)
    text = content.decode("utf-16" if content.startswith(_UTF_16_MARKS) else "utf-8-sig", errors="replace")
    if not text.lstrip().upper().startswith("ENVI"):
        raise InputError(f"{path} is not an ENVI header: it does not begin with “ENVI”.")
    if len(content) > MOST_HEADER_BYTES:
        raise InputError(
            f"{path} is too large for an ENVI header: the limit is {MOST_HEADER_BYTES // 2**20} MiB."
        )
    values: dict[str, str] = {}
    lines = (line.strip() for line in re.split(r"[\r\n]+", text))
    for line in lines:
        name, equals, value = line.partition("=")
        if not equals or line.startswith(";"):
            continue
        key, value = " ".join(name.lower().split()), value.strip()
        if value.startswith("{"):
            parts = [value[1:]]
            while "}" not in parts[-1]:
                more = next(lines, None)
                if more is None:
                    raise InputError(f"{path} is cut short: the brace after “{key}” is never closed.")
                parts.append("" if more.startswith(";") and "}" not in more else more)
            value = "\n".join(parts).partition("}")[0]
            if key != "description":
                value = re.sub(";.*", "", value)
        else:
            value = value.partition(";")[0]
        value = value.strip()
        if key in _LAYOUT_KEYS and values.get(key, value).lower() != value.lower():
            raise InputError(f"{path}: the header states “{key}” twice, as {values[key]} and as {value}.")
        values[key] = value
    return Header(path, text, values)
