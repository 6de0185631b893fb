"""Names for regions, such that a name in a finding means one part of a page, for good."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from string import ascii_uppercase

from inkprism.core.regions import Region


def unused_name(used: set[str]) -> str:
    """Return the first of "Region A", "Region B", … that has never been used."""
    names = (f"Region {letter}{lap or ''}" for lap in count() for letter in ascii_uppercase)
    return next(name for name in names if name not in used)


def distinctly_named(region: Region, others: Iterable[Region]) -> Region:
    """Return a region as it is or, if another shape has its name, as "Name (2)" or the like."""
    taken = {other.name for other in others if other.shapes != region.shapes}
    if region.name not in taken:
        return region
    stem = re.sub(r" \(\d+\)$", "", region.name)
    names = (f"{stem} ({number})" for number in count(2))
    return replace(region, name=next(name for name in names if name not in taken))
