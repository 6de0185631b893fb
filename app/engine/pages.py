"""In a case, regions belong to a page's content, however many documents show it, or none."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

from inkprism.app.engine.exhibits import hashes_of
from inkprism.core.cube import Cube


class Page(NamedTuple):
    """The hashes of a document's files, and which page and variable of them it is."""

    hashes: tuple[str, ...]
    number: int | None
    variable: str | None

    @classmethod
    def of(cls, hashes: Sequence[str], read_options: Mapping[str, Any]) -> Self:
        return cls(tuple(hashes), read_options.get("page"), read_options.get("variable"))


_pages: WeakKeyDictionary[Cube, Page] = WeakKeyDictionary()


def identify_page(cube: Cube, hashes: Sequence[str] | None = None) -> Page:
    """Return which page a cube shows. Only a first call without `hashes` reads its files."""
    if cube not in _pages:
        _pages[cube] = Page.of(hashes or hashes_of(cube), cube.read_options)
    return _pages[cube]
