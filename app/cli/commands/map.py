"""``inkprism map``: PCA, MNF, ratios, angles, anomalies and unmixing."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from inkprism.app.cli.command import Answer, Commands, add_command, add_output_options
from inkprism.app.cli.reading import add_reading_options, open_input
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress
from inkprism.core.wavelengths import parse_wavelengths

if TYPE_CHECKING:
    from inkprism.core.cube import Cube

_KINDS = ("pca", "mnf", "ratio", "difference", "angle", "anomaly", "unmix")


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "map", "export a map that brings out spectral differences", _run)
    parser.add_argument("file", type=Path, metavar="CUBE")
    parser.add_argument("kind", type=str.lower, choices=_KINDS, metavar="KIND", help=", ".join(_KINDS))
    parser.add_argument(
        "--region",
        help="a saved region, or X,Y,WIDTH,HEIGHT: what to fit on; the reference ink for angle; "
        "the obliteration for unmix",
    )
    parser.add_argument(
        "--bands",
        metavar="A,B",
        help="for ratio and difference: two wavelengths in nm, or band numbers from 1 if there are none",
    )
    parser.add_argument("--writing-only", action="store_true", help="fit on the writing, not the paper")
    parser.add_argument("--writing", metavar="REGION", help="for unmix: uncovered strokes of the hidden ink")
    parser.add_argument("--layer", type=int, metavar="N", help="the component to show in map.png")
    add_reading_options(parser)
    add_output_options(parser, required=True)


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.maps import MAP_FILES, MapKind, MapRequest, compute_map, export_map
    from inkprism.app.workflows.outputs import check_outputs
    from inkprism.core.regions import parse_region

    cube = open_input(options.file, options)
    region_files = [Path(name) for name in (options.region, options.writing) if name]
    if options.out:
        check_outputs(
            [options.out / name for name in MAP_FILES], [*cube.files, *region_files], force=options.force
        )
    request = MapRequest(
        MapKind(options.kind),
        parse_region(options.region) if options.region else None,
        _two_bands(options.bands, cube) if options.bands else None,
        options.writing_only,
        parse_region(options.writing) if options.writing else None,
    )
    result = compute_map(cube, request, progress)
    text, files = f"{result.finding}{' Simulated data.' * cube.simulated}", []
    if options.out:
        files = export_map(result, options.out, layer=options.layer, force=options.force)
        text += f"\nResults are in {options.out}."
    return Answer(text, result.to_record() | {"files": [str(file) for file in files]}, results=[result])


def _two_bands(text: str, cube: "Cube") -> tuple[int, int]:
    if cube.wavelengths_nm:
        asked_nm = parse_wavelengths(text)
        if not all(cube.wavelengths_nm[0] - 1 <= nm <= cube.wavelengths_nm[-1] + 1 for nm in asked_nm):
            span = f"{cube.band_name(0)} to {cube.band_name(cube.bands - 1)}"
            raise InputError(f"{cube.name} covers only {span}, not “{text}”.")
        bands = [cube.nearest_band(nm) for nm in asked_nm]
    else:
        numbers = text.replace(",", " ").split()
        if not all(number.isdecimal() and 1 <= float(number) <= cube.bands for number in numbers):
            raise InputError(f"{cube.name} has no wavelengths, so give band numbers from 1 to {cube.bands}.")
        bands = [int(number) - 1 for number in numbers]
    if len(bands) != 2:
        raise InputError(f"“{text}” is not two bands. Write them as A,B.")
    return bands[0], bands[1]
