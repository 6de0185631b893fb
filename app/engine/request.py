"""What an examination is asked: a frozen dataclass whose fields declare its parameters.

The command line's arguments, the window's fields, a batch table's columns and the stored record are all
made from those fields. For example::

    @dataclass(frozen=True, kw_only=True)
    class SpeckRequest(Request):
        document: Annotated[Cube, Option("the page")]
        region: Annotated[Region | None, Option("look only here")] = None
        least_px: Annotated[int, Option("the smallest speck to count")] = 3
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields
from enum import Enum, auto
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Self, cast, get_args, get_origin, get_type_hints

from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.regions import Region

if TYPE_CHECKING:
    from inkprism.app.engine.result import Result

LatestResult = Callable[[str, Cube], "Result[Any] | None"]
"""Gives a document's latest result of the examination with some name."""


@dataclass(frozen=True)
class Option:
    """How a parameter is offered.

    Parameters
    ----------
    help
        What it is, for ``--help`` and tool tips.
    label
        Its name in the window and in reports. By default, that of its field.
    metavar, flag
        Its placeholder and its option on the command line, where the usual ones do not suit.
    positional
        Whether it is typed without a flag. Documents, and parameters with no default, always are.
    choices
        The values allowed, each with its name in the window.
    parse
        Reads it from text, if it is not a plain number or word.
    limits
        The least and the greatest value allowed.
    nothing
        What None means, such as "Whole page".
    expert
        Whether the window folds it away.
    adjustable
        Whether it only says how the data is presented, so that a result can take another value at once.
    repeated
        For a setting that is a tuple: each item is typed with a flag of its own.
    each
        For a document: the command takes several, and examines each apart.
    on
        For a region: the field of the document that it lies on. By default, the first.
    secret
        For a file: no case may keep it.
    """

    help: str
    label: str = ""
    metavar: str = ""
    flag: str = ""
    positional: bool = False
    choices: Mapping[str, str] = field(default_factory=dict, hash=False)
    parse: Callable[[str], Any] | None = None
    limits: tuple[float, float] | None = None
    nothing: str = ""
    expert: bool = False
    adjustable: bool = False
    repeated: bool = False
    each: bool = False
    on: str = ""
    secret: bool = False


@dataclass(frozen=True, eq=False)
class Excerpt:
    """What a request takes from an earlier result. Subclasses add it; it is stored with the new result."""

    result_id: str


class Role(Enum):
    """What a parameter holds. It follows from the field's type."""

    DOCUMENT = auto()
    FILE = auto()
    REGION = auto()
    EXCERPT = auto()
    SETTING = auto()


@dataclass(frozen=True)
class Parameter:
    """One field of a request.

    Parameters
    ----------
    annotation
        Its type, as declared.
    item_type
        The same without None and, where it `is_many`, without the tuple around it.
    """

    name: str
    role: Role
    annotation: Any
    item_type: Any
    is_many: bool
    default: Any
    option: Option

    @property
    def is_required(self) -> bool:
        return self.default is MISSING

    @property
    def is_positional(self) -> bool:
        return self.option.positional or self.is_required or self.role is Role.DOCUMENT

    @property
    def label(self) -> str:
        return self.option.label or self.name.replace("_", " ").capitalize()

    def items(self, value: Any) -> tuple[Any, ...]:
        """Return a value of this parameter as a tuple of none, one or many."""
        if value is None:
            return ()
        return tuple(value) if self.is_many else (value,)

    def check(self, value: Any) -> None:
        """Refuse a value that is not among the choices, or not within the limits."""
        choices, limits, name = self.option.choices, self.option.limits, self.label.lower()
        if value is not None and choices and value not in choices:
            raise InputError(f"There is no {name} called “{value}”. Choose from: {', '.join(choices)}.")
        if value is not None and limits and not limits[0] <= value <= limits[1]:
            raise InputError(f"The {name} must be from {limits[0]:g} to {limits[1]:g}, not {value:g}.")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The base of every request. A subclass that checks more in ``__post_init__`` calls this one first."""

    def __post_init__(self) -> None:
        for parameter in self.parameters():
            parameter.check(getattr(self, parameter.name))

    @classmethod
    def parameters(cls, *roles: Role) -> list[Parameter]:
        """Return the parameters in some roles, or all, in the order declared."""
        return [
            parameter for parameter in _parameters_of(cast(type, cls)) if not roles or parameter.role in roles
        ]

    def items(self, role: Role) -> Iterator[tuple[Parameter, Any]]:
        """Yield each document, file, region or excerpt that was given, with its parameter."""
        for parameter in self.parameters(role):
            for item in parameter.items(getattr(self, parameter.name)):
                yield parameter, item

    @property
    def documents(self) -> tuple[Cube, ...]:
        return tuple(cube for _, cube in self.items(Role.DOCUMENT))

    @property
    def input_files(self) -> list[Path]:
        """Every file that is read, and so must never be replaced by an output."""
        others = (path for _, path in self.items(Role.FILE))
        return [*(file for cube in self.documents for file in cube.files), *others]

    @property
    def secret_files(self) -> list[Path]:
        return [path for parameter, path in self.items(Role.FILE) if parameter.option.secret]

    def document_under(self, region: Parameter) -> Cube:
        """Return the document that a parameter's regions lie on."""
        return getattr(self, region.option.on) if region.option.on else self.documents[0]

    def regions_on(self, cube: Cube) -> list[Region]:
        """Return the regions that lie on one of the documents."""
        return [region for where, region in self.items(Role.REGION) if self.document_under(where) is cube]

    def building_on(self, latest: LatestResult) -> Self:
        """Return the request with what it needs from results that the examiner already has."""
        return self


@cache
def _parameters_of(request_type: type) -> tuple[Parameter, ...]:
    hints, parameters = get_type_hints(request_type, include_extras=True), []
    for declared in fields(request_type):
        annotation, option = get_args(hints[declared.name])
        item_type = annotation
        if isinstance(item_type, UnionType):
            (item_type,) = set(get_args(item_type)) - {NoneType}
        is_many = get_origin(item_type) is tuple and (
            option.repeated or get_args(item_type)[0] in (Cube, Region)
        )
        item_type = get_args(item_type)[0] if is_many else item_type
        parameters.append(
            Parameter(
                declared.name, _role_of(item_type), annotation, item_type, is_many, declared.default, option
            )
        )
    return tuple(parameters)


def _role_of(item_type: Any) -> Role:
    if isinstance(item_type, type) and issubclass(item_type, Excerpt):
        return Role.EXCERPT
    return {Cube: Role.DOCUMENT, Path: Role.FILE, Region: Role.REGION}.get(item_type, Role.SETTING)
