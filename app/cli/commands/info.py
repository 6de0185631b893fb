"""``inkprism info``: what a file holds, and what was assumed to read it."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from inkprism.app.cli.command import Answer, Commands, add_command
from inkprism.app.cli.reading import add_reading_options, open_input
from inkprism.core.progress import Progress

if TYPE_CHECKING:
    from inkprism.core.cube import Cube


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "info", "describe a cube, a picture or a folder of band images", _run)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--verify", action="store_true", help="also read every pixel, to find damage")
    add_reading_options(parser)


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    cube = open_input(options.file, options)
    if options.verify:
        for rows in cube.row_blocks():
            progress.report(rows.start / cube.rows, "Reading every pixel")
            cube.stored(rows=rows).max()
    record = {
        "name": cube.name,
        "rows": cube.rows,
        "columns": cube.columns,
        "bands": cube.bands,
        "wavelengths_nm": cube.wavelengths_nm,
        "kind": cube.kind.value,
        "pixel_size_mm": cube.pixel_size_mm,
        "complete": cube.complete,
        "simulated": cube.simulated,
        "verified": options.verify,
        "files": [str(file) for file in cube.files],
        "details": dict(cube.details),
        "assumed": cube.notes,
    }
    return Answer(_description(cube, options.verify), record)


def _description(cube: "Cube", is_verified: bool) -> str:
    ends = dict.fromkeys((cube.band_name(0), cube.band_name(cube.bands - 1)))
    facts = {
        "Size": f"{cube.rows} rows × {cube.columns} columns",
        "Bands": f"{cube.bands}, {' to '.join(ends)}" if cube.wavelengths_nm else str(cube.bands),
        "Kind": cube.kind.value,
        "Pixel size": f"{cube.pixel_size_mm:.4g} mm" if cube.pixel_size_mm else "unknown",
        **cube.details,
    }
    width = max(map(len, facts))
    lines = [f"{name:<{width}}  {value}" for name, value in facts.items()]
    remarks = {
        "Simulated data.": cube.simulated,
        "Incomplete: it holds only the bands that were finished.": not cube.complete,
        "Every pixel can be read.": is_verified,
    }
    lines += [remark for remark, holds in remarks.items() if holds]
    lines += [f"Note: {note}" for note in cube.notes]
    # A file's own text must not steer the terminal.
    return "\n  ".join("".join(c if c.isprintable() else " " for c in line) for line in [cube.name, *lines])
