"""``inkprism convert``: save a document in another format."""

import argparse
from pathlib import Path

from inkprism.app.cli.command import Answer, Commands, add_command, add_force_option
from inkprism.app.cli.reading import add_reading_options, open_input
from inkprism.core.progress import Progress


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(
        commands, "convert", "save a document as HDF5, ENVI, TIFF or NumPy, without loss", _run
    )
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("out", type=Path, metavar="OUT", help="ending in .h5, .hdr, .tif or .npy")
    add_force_option(parser)
    add_reading_options(parser)


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.convert import convert

    cube = open_input(options.source, options)
    conversion = convert(cube, options.out, force=options.force, progress=progress)
    record = {
        "files": [str(file) for file in conversion.files],
        "rows": cube.rows,
        "columns": cube.columns,
        "bands": cube.bands,
        "wavelengths_nm": cube.wavelengths_nm,
        "simulated": cube.simulated,
        "complete": cube.complete,
        "left_behind": conversion.left_behind,
        "provenance": conversion.provenance.to_record({"format": options.out.suffix.lower()}),
    }
    return Answer("\n".join([conversion.summary, *(f"Note: {note}" for note in cube.notes)]), record)
