"""Making a request from what a user gives: text from a terminal or a table, or a script's own objects."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from inkprism.app.engine.codec import to_plain
from inkprism.app.engine.request import Parameter, Request, Role
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.formats import ReadOptions, open_cube
from inkprism.core.regions import Region, parse_region

RequestT = TypeVar("RequestT", bound=Request)

PathLikeText = str | PathLike[str]
DocumentLike = Cube | PathLikeText
"""A cube, or a file to open."""
RegionLike = Region | PathLikeText | Sequence[float]
"""A region, a saved one's file, or a rectangle as (x, y, width, height) or as ``"X,Y,WIDTH,HEIGHT"``."""

_TRUTHS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)
_WANTED = {int: "a whole number", float: "a number", bool: "yes or no"}


@dataclass(frozen=True)
class Unopened:
    """A document that is still to be opened, and how."""

    path: Path
    options: ReadOptions = field(default_factory=ReadOptions)


def make_request(request_type: type[RequestT], given: Mapping[str, Any]) -> RequestT:
    """Return the request for some values by parameter name. Those that are None take their defaults."""
    values = read_values(request_type, given)
    if missing := [p.name for p in request_type.parameters() if p.is_required and p.name not in values]:
        raise InputError(f"No {missing[0].replace('_', ' ')} was given.")
    documents = {p: p.items(values.get(p.name)) for p in request_type.parameters(Role.DOCUMENT)}
    waiting = list({one: None for items in documents.values() for one in items if isinstance(one, Unopened)})
    with ThreadPoolExecutor(2) as pool:  # a picture is decoded as it is opened
        opened = dict(
            zip(waiting, pool.map(lambda one: open_cube(one.path, one.options), waiting), strict=True)
        )
    for parameter, items in documents.items():
        if cubes := tuple(opened.get(item, item) for item in items):
            values[parameter.name] = cubes if parameter.is_many else cubes[0]
    return request_type(**values)


def read_values(request_type: type[Request], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that were given in their declared types, without opening any document."""
    values = {}
    for parameter in request_type.parameters():
        if items := tuple(_read(parameter, item) for item in parameter.items(given.get(parameter.name))):
            values[parameter.name] = items if parameter.is_many else items[0]
    return values


def parse_numbers(text: str) -> tuple[float, ...]:
    """Read numbers such as ``720, 560``; a unit of nm may follow each."""
    try:
        return tuple(map(float, text.lower().replace("nm", " ").replace(",", " ").split()))
    except ValueError:
        raise InputError(f"“{text}” is not a list of numbers with commas between.") from None


def _read(parameter: Parameter, item: Any) -> Any:
    match parameter.role:
        case Role.DOCUMENT:
            return item if isinstance(item, Cube | Unopened) else Unopened(Path(item))
        case Role.FILE:
            return Path(item)
        case Role.REGION:
            return as_region(item)
        case Role.EXCERPT:
            parse = parameter.option.parse
            return parse(fspath(item)) if parse and isinstance(item, str | PathLike) else item
        case Role.SETTING:
            value = _read_setting(parameter, item)
            parameter.check(value)
            return value


def as_region(given: RegionLike) -> Region:
    """Return a region, however it was given."""
    if isinstance(given, Region):
        return given
    if isinstance(given, str | PathLike):
        return parse_region(fspath(given))
    if len(given) != 4:
        raise InputError(f"{given} is not a rectangle. Give its x, y, width and height.")
    x, y, width, height = map(float, given)
    return Region.rectangle(x, y, width, height, f"{width:g}×{height:g} at {x:g},{y:g}")


def _read_setting(parameter: Parameter, item: Any) -> Any:
    option, wanted = parameter.option, parameter.item_type
    try:
        if isinstance(item, str) and option.choices:
            item = item.strip().lower()
            parameter.check(item)
        elif isinstance(item, str) and option.parse:
            item = option.parse(item)
        elif isinstance(item, str) and wanted in _WANTED:
            item = _TRUTHS[item.strip().lower()] if wanted is bool else wanted(item)
        return msgspec.convert(to_plain(item), wanted)
    except (msgspec.ValidationError, KeyError, ValueError, TypeError):
        form = _WANTED.get(wanted, option.metavar or "a usable value")
        raise InputError(f"“{item}” will not do for {parameter.label.lower()}: give {form}.") from None
