"""The options of every command that reads a document."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from inkprism.core.wavelengths import parse_wavelengths

if TYPE_CHECKING:
    from inkprism.core.cube import Cube
    from inkprism.core.formats import ReadOptions


def add_reading_options(parser: argparse.ArgumentParser, *, pair: bool = False) -> None:
    """Add the options that tell a reader what a file leaves unsaid; for a `pair`, one file may hold both."""
    group = parser.add_argument_group("reading files")
    group.add_argument(
        "--wavelengths",
        metavar="NM",
        help="for files that lack them: 400:720:10, or a list such as 450,550,650",
    )
    group.add_argument(
        "--variable", metavar="NAME", help="which array of a MATLAB, HDF5 or NumPy file to read"
    )
    group.add_argument(
        "--band-axis", choices=("first", "middle", "last"), help="which of its axes holds bands"
    )
    group.add_argument("--page", type=int, metavar="N", help="which page of a PDF or TIFF to read, from 1")
    if pair:
        group.add_argument("--second-page", type=int, metavar="N", help="the same, for the second document")
    group.add_argument(
        "--data-file", metavar="NAME", help="which file beside an ENVI header holds its pixels"
    )
    group.add_argument("--raw", action="store_true", help="ignore the references beside an ENVI scan")
    group.add_argument(
        "--keep-bad-bands", action="store_true", help="keep bands that an ENVI header calls bad"
    )


def read_options(options: argparse.Namespace) -> "ReadOptions":
    """Collect what `add_reading_options` asked for."""
    from inkprism.core.formats import ReadOptions

    return ReadOptions(
        wavelengths_nm=None if options.wavelengths is None else parse_wavelengths(options.wavelengths),
        variable=options.variable,
        band_axis=options.band_axis,
        page=options.page,
        data_file=options.data_file,
        raw=options.raw,
        keep_bad_bands=options.keep_bad_bands,
    )


def open_input(path: Path, options: argparse.Namespace) -> "Cube":
    """Open a document named on the command line."""
    from inkprism.core.formats import open_cube

    return open_cube(path, read_options(options))
