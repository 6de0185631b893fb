"""The options of every command that reads a document."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from inkprism.core.wavelengths import parse_wavelengths

if TYPE_CHECKING:
    from inkprism.core.cube import Cube
    from inkprism.core.formats import ReadOptions


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that tell a reader what a file leaves unsaid."""
    parser.add_argument(
        "--wavelengths",
        metavar="NM",
        help="for files that lack them: 400:720:10, or a list such as 450,550,650",
    )


def read_options(options: argparse.Namespace) -> "ReadOptions":
    """Collect what `add_reading_options` asked for."""
    from inkprism.core.formats import ReadOptions

    return ReadOptions(wavelengths_nm=parse_wavelengths(options.wavelengths) if options.wavelengths else None)


def open_input(path: Path, options: argparse.Namespace) -> "Cube":
    """Open a document named on the command line."""
    from inkprism.core.formats import open_cube

    return open_cube(path, read_options(options))
