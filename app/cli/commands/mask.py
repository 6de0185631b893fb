"""``inkprism mask``: which pixels are writing."""

import argparse
from pathlib import Path

from inkprism.app.cli.command import Answer, Commands, add_command, add_force_option
from inkprism.app.cli.reading import add_reading_options, open_input
from inkprism.core.progress import Progress


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "mask", "find the writing in a cube or a scan", _run)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="MASK.png", help="255 for ink, 0 for paper"
    )
    add_reading_options(parser)
    add_force_option(parser)


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.mask import check_mask_path, export_mask, find_writing

    cube = open_input(options.file, options)
    check_mask_path(cube, options.out, force=options.force)
    result = find_writing(cube, progress)
    export_mask(result, options.out, force=options.force)
    record = {"file": str(options.out)} | result.to_record()
    return Answer(f"{result.finding}{' Simulated data.' * cube.simulated}\nWrote {options.out}", record)
