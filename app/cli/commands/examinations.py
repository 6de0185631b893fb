"""A command for each examination in the catalogue, made from its declaration."""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inkprism.app.cli.command import Answer, Commands, Parser, add_command, add_force_option
from inkprism.app.cli.reading import add_reading_options, read_options
from inkprism.app.workflows import CATALOGUE
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress

if TYPE_CHECKING:
    from inkprism.app.casework.case import Case
    from inkprism.app.engine.examination import Examination
    from inkprism.app.engine.request import Request
    from inkprism.app.engine.result import Result


def register(commands: Commands) -> None:
    """Add the commands. Only the one that is chosen loads its examination."""
    for name, listing in CATALOGUE.items():
        parser = add_command(commands, name, listing.summary, partial(_run, name))
        parser.complete = partial(_add_arguments, parser, name)


def examine(
    examination: "Examination[Any, Any]",
    request: "Request",
    case: "Case | None",
    out: Path | None,
    progress: Progress,
    *,
    force: bool = False,
) -> tuple["Result[Any]", dict[str, Any], list[str]]:
    """Run a request, then export and file its result. Return that, its record, and what to say of it."""
    if case:
        from inkprism.app.engine.filed import fitted_to_case

        request = fitted_to_case(request, case, CATALOGUE)
    if out:
        examination.check_output(request, out, force=force)
    will_draw = case or (out and not examination.single_file)
    with examination.drawing_meanwhile(request) if will_draw else nullcontext():
        result = examination.run(request, progress.part(0, 0.8))
    record, lines = result.to_record(), []
    if out:
        record["files"] = list(
            map(str, examination.export(result, out, force=force, progress=progress.part(0.8, 1)))
        )
        lines.append(f"Wrote {out}" if examination.single_file else f"Results are in {out}.")
    if case:
        from inkprism.app.engine.filing import keep_result

        exported = None if examination.single_file else out
        filed = keep_result(case, result, progress.part(0.8, 1), exported=exported)
        record["filed"] = [str(case.folder / filed.entry["folder"])]
        lines.append(f"Filed in {record['filed'][0]}")
    return result, record, lines


def answer_for(result: "Result[Any]", record: dict[str, Any], lines: list[str]) -> Answer:
    """Return what to print of one result."""
    notice = "Simulated data." if result.provenance.simulated else ""
    return Answer(
        "\n".join(filter(None, [notice, result.finding, *result.remarks, result.advice, *lines])), record
    )


def _add_arguments(parser: Parser, name: str, words: list[str]) -> list[str]:
    from inkprism.app.cli.parameters import add_parameters
    from inkprism.app.engine.request import Role

    examination = CATALOGUE.examination(name)
    add_parameters(parser, examination.request_type.parameters())
    add_reading_options(parser, pair=len(examination.request_type.parameters(Role.DOCUMENT)) > 1)
    metavar = examination.single_file.metavar if examination.single_file else "DIR"
    parser.add_argument("--out", type=Path, metavar=metavar, help="where to write the results")
    parser.add_argument("--case", type=Path, metavar="CASE", help="file the result in this case")
    add_force_option(parser)
    return words


def _run(name: str, options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.engine.arguments import make_request

    examination, case = CATALOGUE.examination(name), None
    if examination.needs_output and not (options.out or options.case):
        raise InputError("Say where the results go, with --out or --case.")
    if options.case:
        from inkprism.app.casework.case import Case

        case = Case.open(options.case)
    asked, records, lines = list(_asked(examination, options)), [], []
    is_list = any(parameter.option.each for parameter in examination.request_type.parameters())
    for done, (typed, given) in enumerate(asked):
        out = (
            options.out / f"{done + 1} {Path(typed).stem}" if options.out and len(asked) > 1 else options.out
        )
        request, step = (
            make_request(examination.request_type, given),
            progress.part(done / len(asked), (done + 1) / len(asked)),
        )
        result, record, said = examine(examination, request, case, out, step, force=options.force)
        record["file"] = str(out) if out and examination.single_file else typed
        if not is_list:
            return answer_for(result, record, said)
        records.append(record)
        lines.append(f"{typed}: {'Simulated data. ' if result.provenance.simulated else ''}{result.finding}")
        lines += [f"  {line}" for line in (*result.remarks, *said)]
    filed = {"filed": [folder for record in records for folder in record["filed"]]} if case else {}
    return Answer("\n".join(lines), {"results": records, **filed})


def _asked(
    examination: "Examination[Any, Any]", options: argparse.Namespace
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each request's first document as typed, and its values. Some commands take several images."""
    from inkprism.app.engine.arguments import Unopened
    from inkprism.app.engine.request import Role

    given = {
        parameter.name: getattr(options, parameter.name)
        for parameter in examination.request_type.parameters()
    }
    first, *others = examination.request_type.parameters(Role.DOCUMENT)
    how = read_options(options)
    for parameter in others:
        second = how if options.second_page is None else replace(how, page=options.second_page)
        unopened = [Unopened(Path(typed), second) for typed in parameter.items(given[parameter.name])]
        given[parameter.name] = unopened if parameter.is_many else next(iter(unopened), None)
    names = given[first.name] if first.is_many or first.option.each else [given[first.name]]
    if first.is_many:
        yield names[0], given | {first.name: [Unopened(Path(typed), how) for typed in names]}
    else:
        yield from ((typed, given | {first.name: Unopened(Path(typed), how)}) for typed in names)
