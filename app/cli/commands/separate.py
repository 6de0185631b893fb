"""``inkprism separate``."""

import argparse
from pathlib import Path

from inkprism.app.cli.command import Answer, Commands, add_command, add_output_options
from inkprism.app.cli.reading import add_reading_options, open_input
from inkprism.core.progress import Progress


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "separate", "remove show-through from the sides of a sheet", _run)
    option = parser.add_argument
    option("front", type=Path, metavar="FRONT")
    option("back", type=Path, nargs="?", metavar="BACK", help="as scanned; a spectral cube can do without")
    option("--method", default="leak", metavar="NAME", help="leak (default), misep or ica")
    option("--strength", type=float, default=1.0, help="0 to 1.5; 1 removes what was measured")
    option(
        "--point",
        type=_point,
        action="append",
        default=[],
        metavar="X,Y,X,Y",
        help="a place on the front and on the back; give two or more in place of the search",
    )
    option("--ghost", metavar="REGION", help="without a back: an area of nothing but show-through")
    add_reading_options(parser, pair=True)
    add_output_options(parser, required=True)


def _point(text: str) -> list[float]:
    try:
        x, y, back_x, back_y = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"“{text}” is not four numbers such as 120,80,630,85") from None
    return [x, y, back_x, back_y]


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    from concurrent.futures import ThreadPoolExecutor

    from inkprism.app.workflows.separation import export_separation, separate_sides
    from inkprism.core.regions import parse_region

    with ThreadPoolExecutor(1) as second_core:
        back = options.back and second_core.submit(open_input, options.back, options, is_second=True)
        cubes = [open_input(options.front, options), *([back.result()] if back else [])]
    ghost = parse_region(options.ghost) if options.ghost else None
    result = separate_sides(cubes, options.method, options.point, ghost, progress.part(0, 0.7))
    result = result.with_strength(options.strength)
    lines = [*["Simulated data."] * result.provenance.simulated, result.finding]
    if options.out:
        export_separation(result, options.out, force=options.force, progress=progress.part(0.7, 1))
        lines.append(f"Results are in {options.out}.")
    return Answer("\n".join(lines), result.to_record(), results=[result])
