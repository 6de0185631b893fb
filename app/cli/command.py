"""What commands are made of."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from inkprism.core.progress import Progress

if TYPE_CHECKING:
    Commands: TypeAlias = argparse._SubParsersAction[Any]
else:
    Commands = Any


@dataclass(frozen=True)
class Answer:
    """What a command found, for people and for scripts."""

    text: str
    record: dict[str, Any]
    exit_status: int = 0
    results: Sequence[Any] = ()  # what ``--case`` files


Run = Callable[[argparse.Namespace, Progress], Answer]


def add_command(commands: Commands, name: str, summary: str, run: Run) -> argparse.ArgumentParser:
    """Add a command with the options that all share, and return its parser.

    A name of two words, such as ``"inks compare"``, is typed as two arguments.
    """
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)
    return parser


def add_force_option(parser: argparse.ArgumentParser) -> None:
    """Add ``--force`` to a command that writes."""
    parser.add_argument(
        "--force", action="store_true", help="replace earlier output (never inputs or captures)"
    )


def add_output_options(
    parser: argparse.ArgumentParser, metavar: str = "DIR", *, required: bool = False
) -> None:
    """Add ``--out``, ``--force`` and ``--case``. A case may stand in for required output."""
    parser.add_argument("--out", type=Path, metavar=metavar, help="where to write the results")
    parser.add_argument("--case", type=Path, metavar="CASE", help="file the result in this case")
    parser.set_defaults(needs_output=required)
    add_force_option(parser)
