"""``inkprism mask``: which pixels are writing."""

import argparse
from pathlib import Path

from inkprism.app.cli.command import Answer, Commands, add_command, add_output_options
from inkprism.app.cli.reading import add_reading_options, open_input
from inkprism.core.progress import Progress


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "mask", "find the writing in a cube or a scan", _run)
    parser.add_argument("file", type=Path, metavar="FILE")
    add_reading_options(parser)
    add_output_options(parser, "MASK.png", required=True)


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.mask import check_mask_path, export_mask, find_writing

    cube = open_input(options.file, options)
    if options.out:
        check_mask_path(cube, options.out, force=options.force)
    result = find_writing(cube, progress)
    lines, record = [f"{result.finding}{' Simulated data.' * cube.simulated}"], result.to_record()
    if options.out:
        export_mask(result, options.out, force=options.force)
        lines.append(f"Wrote {options.out}")
        record["file"] = str(options.out)
    return Answer("\n".join(lines), record, results=[result])
