"""The list of examinations. It imports none of them until one is wanted, so commands start quickly."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from inkprism.core.errors import InputError

if TYPE_CHECKING:
    from inkprism.app.engine.examination import Examination


@dataclass(frozen=True)
class Listing:
    """An examination's line in ``--help``, and its declaration as ``"module:NAME"``."""

    summary: str
    declaration: str


class Catalogue(dict[str, Listing]):
    """Listings by the name of their examination, which is also its command."""

    def examination(self, name: str) -> "Examination[Any, Any]":
        """Return the declaration of an examination."""
        if name not in self:
            raise InputError(f"This Inkprism has no examination called “{name}”.")
        return resolve_name(self[name].declaration)
