"""In a case, regions belong to a page's content, however many documents show it, or none."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from inkprism.app.engine.exhibits import hashes_of
from inkprism.core.cube import Cube

Page = tuple[tuple[str, ...], int | None, str | None]
"""The hashes of a document's files, and which page and variable of them it is."""

_pages: WeakKeyDictionary[Cube, Page] = WeakKeyDictionary()


def identify_page(cube: Cube, hashes: Sequence[str] | None = None) -> Page:
    """Return which page a cube shows. Only a first call without `hashes` reads its files."""
    if cube not in _pages:
        options = cube.read_options
        _pages[cube] = tuple(hashes or hashes_of(cube)), options.get("page"), options.get("variable")
    return _pages[cube]
