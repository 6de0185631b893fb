"""``inkprism inks``, ``inks compare`` and ``inks bands``."""

import argparse
from pathlib import Path

from inkprism.app.cli.command import Answer, Commands, add_command, add_output_options
from inkprism.app.cli.reading import add_reading_options, open_input
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress

_REGION_HELP = "a saved region, or a rectangle as X,Y,WIDTH,HEIGHT in pixels"


def register(commands: Commands) -> None:
    """Add the commands."""
    parser = add_command(commands, "inks", "count the inks on a page and label their strokes", _segment)
    parser.add_argument("cube", type=Path, metavar="CUBE")
    parser.add_argument("--region", metavar="REGION", help=f"examine only this: {_REGION_HELP}")
    parser.add_argument("--inks", type=int, metavar="N", help="impose this many groups, instead of counting")
    parser.add_argument("--method", metavar="NAME", help="whitened (default), or khan, which always splits")
    parser.add_argument(
        "--set-aside", type=_labels, metavar="LABELS", help="materials that are print, such as 1,3; or none"
    )
    parser.add_argument(
        "--mark", action="append", default=[], metavar="REGION", help="an example of one ink; repeat for each"
    )
    add_reading_options(parser)
    add_output_options(parser, required=True)

    parser = add_command(commands, "inks compare", "say whether the inks of two entries differ", _compare)
    for side in ("a", "b"):
        parser.add_argument(f"cube_{side}", type=Path, metavar="CUBE")
        parser.add_argument(f"region_{side}", metavar="REGION", help=_REGION_HELP)
    add_reading_options(parser, pair=True)
    add_output_options(parser)

    parser = add_command(commands, "inks bands", "propose a few bands that keep marked inks apart", _bands)
    parser.add_argument("cube", type=Path, metavar="CUBE")
    parser.add_argument("marks", nargs="+", metavar="REGION", help=f"one for each ink: {_REGION_HELP}")
    add_reading_options(parser)


def _labels(text: str) -> list[int]:
    words = text.lower().replace(",", " ").split()
    if words != ["none"] and not (words and all(word.isdecimal() for word in words)):
        raise argparse.ArgumentTypeError(f"give labels such as 1,3, or none, not “{text}”")
    return [int(word) for word in words if word != "none"]


def _segment(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.analysis.inks import METHODS, InkParameters
    from inkprism.app.workflows.export import drawing_meanwhile
    from inkprism.app.workflows.inks import INK_FILES, examine_inks, export_inks
    from inkprism.app.workflows.outputs import check_outputs
    from inkprism.core.regions import parse_region

    if options.mark and (options.inks is not None or options.method):
        raise InputError("--mark decides the inks itself, so it cannot go with --inks or --method.")
    parameters = InkParameters(options.method or METHODS[0], options.inks)
    region = parse_region(options.region) if options.region else None
    marks = [parse_region(mark) for mark in options.mark]
    cube = open_input(options.cube, options)
    if options.out:
        check_outputs([options.out / name for name in INK_FILES], cube.files, force=options.force)
    with drawing_meanwhile(cube):
        examination = examine_inks(cube, parameters, region, marks=marks, progress=progress.part(0, 0.8))
    examination = examination.setting_aside(options.set_aside)
    if options.out:
        export_inks(examination, options.out, force=options.force, progress=progress.part(0.8, 1))
    lines = [*["Simulated data."] * cube.simulated, examination.finding, *examination.details]
    if len(examination.result.inks) > 1 and options.set_aside is None:
        lines.append("Look at figure.png, then name any print with --set-aside LABELS, or --set-aside none.")
    return Answer(
        "\n".join(lines + [f"Results are in {options.out}."] * bool(options.out)),
        examination.to_record(),
        results=[examination],
    )


def _compare(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.comparison import compare_inks, export_comparison
    from inkprism.core.regions import parse_region

    first = open_input(options.cube_a, options)
    is_one_page = options.cube_b == options.cube_a and options.second_page is None
    second = first if is_one_page else open_input(options.cube_b, options, is_second=True)
    marked = (first, parse_region(options.region_a)), (second, parse_region(options.region_b))
    comparison = compare_inks(*marked, progress)
    if options.out:
        export_comparison(comparison, options.out, force=options.force, progress=progress)
    lines = [*["Simulated data."] * comparison.provenance.simulated, comparison.finding, comparison.details]
    return Answer("\n".join(lines), comparison.to_record(), results=[comparison])


def _bands(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.bands import choose_bands
    from inkprism.core.regions import parse_region

    marks = [parse_region(mark) for mark in options.marks]
    choice = choose_bands(open_input(options.cube, options), marks, progress)
    lines = [*["Simulated data."] * choice.cube.simulated, choice.finding]
    if choice.wavelengths_nm:
        lines.append(f"Capture them with --bands {','.join(f'{nm:g}' for nm in choice.wavelengths_nm)}")
    return Answer("\n".join(lines), choice.to_record())
