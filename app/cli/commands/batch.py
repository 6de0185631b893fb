"""``inkprism batch``."""

import argparse
from functools import partial
from pathlib import Path

from inkprism.app.cli.command import Answer, Commands, Parser, add_command, add_force_option
from inkprism.app.cli.reading import add_reading_options, read_options
from inkprism.app.workflows import BATCH_SHORTHANDS, CATALOGUE
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress

_SWITCHES = ("--json", "--force", "--raw", "--keep-bad-bands", "-h", "--help")


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(
        commands, "batch", "run any examination over many files; run it again to resume", _run
    )
    parser.complete = partial(_add_arguments, parser)


def _add_arguments(parser: Parser, words: list[str]) -> list[str]:
    """Take the examination's name out of the words, and add its parameters."""
    from inkprism.app.cli.parameters import add_parameters
    from inkprism.app.engine.batch_jobs import is_table, needs_table, table_help
    from inkprism.app.engine.request import Role

    typed, words = _take_name(words)
    if typed is None:
        names = ", ".join([*CATALOGUE, *BATCH_SHORTHANDS])
        parser.usage = "inkprism batch EXAMINATION FILE… --out DIR"
        parser.epilog = f"EXAMINATION is one of: {names}. Name one before --help to see its options."
        if not {"-h", "--help"} & set(words):
            raise InputError(f"A batch runs one of: {names}.")
        return words
    name, fixed = BATCH_SHORTHANDS.get(typed, (typed, {}))
    examination = CATALOGUE.examination(name)
    parameters = [
        p
        for p in examination.request_type.parameters()
        if p.role is not Role.DOCUMENT and p.name not in fixed
    ]
    # A table's columns can give anything, so beside one nothing else is required.
    has_table = needs_table(examination) or any(is_table(Path(word)) for word in words)
    leading = [] if has_table else [p for p in parameters if p.is_positional and not p.is_many]
    parser.prog += f" {typed}"
    parser.epilog = f"A table is a CSV file with a row for each examination. {table_help(examination)}"
    parser.set_defaults(examination=name, fixed=fixed, parameter_names=[p.name for p in parameters])
    add_parameters(parser, leading)
    what = "tables" if needs_table(examination) else "documents, folders of them, or tables"
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE", help=what)
    add_parameters(parser, [p for p in parameters if p not in leading], as_options=True)
    parser.add_argument("--out", type=Path, metavar="DIR", help="where to write the results")
    parser.add_argument("--case", type=Path, metavar="CASE", help="file each result in this case")
    parser.add_argument("--jobs", type=int, metavar="N", help="documents at once; one a core by default")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="spread the batch over this Dask cluster")
    add_reading_options(parser)
    add_force_option(parser)
    return words


def _take_name(words: list[str]) -> tuple[str | None, list[str]]:
    for at, word in enumerate(words):
        is_value = (
            at > 0
            and words[at - 1].startswith("-")
            and "=" not in words[at - 1]
            and words[at - 1] not in _SWITCHES
        )
        if word.startswith("-") or is_value:
            continue
        pair = " ".join(words[at : at + 2])
        # "inks bands" may also be the inks of a folder called "bands".
        if words[at + 1 :] and pair in CATALOGUE and not (word in CATALOGUE and Path(words[at + 1]).exists()):
            return pair, words[:at] + words[at + 2 :]
        if word in CATALOGUE or word in BATCH_SHORTHANDS:
            return word, words[:at] + words[at + 1 :]
        break
    return None, words


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.casework.case import Case
    from inkprism.app.engine.batch import Batch, run_batch

    if not (options.out or options.case):
        raise InputError("Say where the results go, with --out or --case.")
    if options.jobs is not None and options.jobs < 1:
        raise InputError("--jobs must be 1 or more.")
    settings = {name: getattr(options, name) for name in options.parameter_names} | options.fixed
    case = Case.open(options.case) if options.case else None
    batch = Batch(CATALOGUE, options.examination, settings, read_options(options), case, options.force)
    jobs = options.jobs or -1
    result = run_batch(
        batch, options.paths, options.out, jobs=jobs, scheduler=options.scheduler, progress=progress
    )
    lines = [result.finding, *(f"{row.called}: {row.finding}" for row in result.failed)]
    if options.out:
        lines.append(f"Results are in {options.out}.")
    if labels := dict.fromkeys(row.label for row in result.rows if row.label):
        lines.append(f"Filed in {options.case} as {', '.join(labels)}.")
    return Answer("\n".join(lines), result.to_record(), 2 if len(result.failed) == len(result.rows) else 0)
