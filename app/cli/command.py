"""What commands are made of."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from inkprism.core.errors import InputError
from inkprism.core.progress import Progress

if TYPE_CHECKING:
    Commands: TypeAlias = argparse._SubParsersAction[Any]
else:
    Commands = Any


class Parser(argparse.ArgumentParser):
    """A command's parser.

    Attributes
    ----------
    complete
        Adds the arguments that are slow to declare, once this command is chosen. It is given the words
        after the command, and returns those that are left to parse.
    """

    complete: Callable[[list[str]], list[str]] | None = None

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See “{self.prog} --help”.")


@dataclass(frozen=True)
class Answer:
    """What a command found, for people and for scripts."""

    text: str
    record: dict[str, Any]
    exit_status: int = 0


Run = Callable[[argparse.Namespace, Progress], Answer]


def add_command(commands: Commands, name: str, summary: str, run: Run) -> Parser:
    """Add a command with the options that all share, and return its parser.

    A name of two words, such as ``"inks compare"``, is typed as two arguments.
    """
    parser: Parser = commands.add_parser(name, help=summary, description=summary)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)
    return parser


def add_force_option(parser: argparse.ArgumentParser) -> None:
    """Add ``--force`` to a command that writes."""
    parser.add_argument(
        "--force", action="store_true", help="replace earlier output (never inputs or captures)"
    )
