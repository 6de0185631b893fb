"""The audit trail: one line of JSON an action, each carrying the hash of the line before."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from inkprism.core.errors import InputError

FORMAT_VERSION = 2
TRAIL, PENDING = "audit.jsonl", ".pending"
_LINES_REMEMBERED = 10_000
Entry = dict[str, Any]


class BrokenTrailError(InputError):
    """The trail is not as it was written."""


def sealed(entry: Entry) -> Entry:
    """Return an entry with its hash, as it reads back."""
    return {**json.loads(line_of(entry)), "hash": hashlib.sha256(line_of(entry)).hexdigest()}


def line_of(entry: Entry) -> bytes:
    """Return the one way that an entry is written, so that any changed byte shows."""
    return json.dumps(entry, ensure_ascii=False, allow_nan=False).encode(errors="backslashreplace") + b"\n"


def read_trail(folder: Path) -> list[Entry]:
    """Return a case's entries, having checked every link. They must not be changed."""
    path = folder / TRAIL
    if not path.is_file():
        raise InputError(f"{folder} is not a case: it has no {TRAIL}.")
    entries: list[Entry] = []
    for number, line in enumerate(path.read_bytes().splitlines(keepends=True) or [b""], 1):
        entry = _entry_on(line)
        if entry is None or entry.get("previous", "") != (entries[-1]["hash"] if entries else None):
            raise BrokenTrailError(f"{path}: line {number} has been changed, or a line before it removed.")
        if entry["version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer Inkprism; please update.")
        entries.append(entry)
    return entries


@lru_cache(maxsize=_LINES_REMEMBERED)
def _entry_on(line: bytes) -> Entry | None:
    """Return a line's entry if its hash fits it. Cached, since every action reads the trail."""
    try:
        entry = sealed({key: value for key, value in json.loads(line).items() if key != "hash"})
    except (ValueError, AttributeError):
        return None
    return entry if line_of(entry) == line else None
