"""``inkprism batch``."""

import argparse
from dataclasses import asdict
from pathlib import Path

from inkprism.app.cli.command import Answer, Commands, add_command, add_force_option
from inkprism.app.cli.reading import add_reading_options, read_options
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "batch", "run one analysis over many files; run it again to resume", _run)
    parser.add_argument("analysis", metavar="ANALYSIS", help="inks, mask, mnf, pca or anomaly")
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE", help="documents, or folders of them")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--region", help="a saved region, or X,Y,WIDTH,HEIGHT, the same on every page")
    parser.add_argument("--inks", type=int, metavar="N", help="impose this many groups, instead of counting")
    parser.add_argument("--method", default="whitened", metavar="NAME", help="whitened (default) or khan")
    parser.add_argument("--jobs", type=int, metavar="N", help="documents at once; one a core by default")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="spread the batch over this Dask cluster")
    add_reading_options(parser)
    add_force_option(parser)


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.analysis.inks import InkParameters
    from inkprism.app.workflows.batch import BatchSettings, run_batch
    from inkprism.core.regions import parse_region

    if options.jobs is not None and options.jobs < 1:
        raise InputError("--jobs must be 1 or more.")
    region = parse_region(options.region) if options.region else None
    parameters = InkParameters(options.method, options.inks)
    result = run_batch(
        options.paths,
        options.out,
        BatchSettings(options.analysis, parameters, region, read_options(options)),
        jobs=options.jobs or -1,
        scheduler=options.scheduler,
        force=options.force,
        progress=progress,
    )
    lines = [result.finding, *(row.finding for row in result.failed), f"Results are in {options.out}."]
    record = {"results": [asdict(row) for row in result.rows], "failed": len(result.failed)}
    return Answer("\n".join(lines), record, 2 if len(result.failed) == len(result.rows) else 0)
