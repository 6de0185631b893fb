"""``inkprism case``."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from inkprism.app.cli.command import Answer, Commands, Run, add_command, add_force_option
from inkprism.app.cli.reading import add_reading_options, read_options
from inkprism.app.workflows import CATALOGUE
from inkprism.core.progress import Progress

if TYPE_CHECKING:
    from inkprism.app.casework.case import Case

_DETAILS = (
    "title examiner question laboratory location customer received deviations external opinion reviewer"
)


def register(commands: Commands) -> None:
    """Add the commands."""

    def command(name: str, summary: str, run: Run, *, writes: bool = True) -> argparse.ArgumentParser:
        parser = add_command(commands, f"case {name}", summary, run)
        parser.add_argument("case" if writes else "folder", type=Path, metavar="CASE")
        return parser

    new = command("new", "start a case", _new, writes=False)
    change = command("set", "change a case's details", _set)
    for name in _DETAILS.split():
        new.add_argument(f"--{name}", metavar="TEXT", required=name in ("title", "examiner"))
        change.add_argument(f"--{name}", metavar="TEXT")

    parser = command("add", "copy exhibits into a case, or amend their description", _add)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--sheet", metavar="TEXT", help="which page of the document it is")
    parser.add_argument("--side", choices=("front", "back"))
    parser.add_argument("--condition", metavar="TEXT", help="as received")
    add_reading_options(parser)

    parser = command("note", "add a note or a transcription", _note)
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument("--exhibit", metavar="LABEL", help="such as E1")
    parser.add_argument("--transcription", action="store_true", help="put doubtful characters in [brackets]")

    command("pages", "compare the paper and ink of all pages", _pages)
    command("show", "list a case's exhibits and results", _show, writes=False)
    parser = command("verify", "find changed, missing and unlisted files", _verify, writes=False)
    parser.add_argument("--hash", "--last-hash", metavar="HASH", help="the last hash, as printed on a report")
    parser = command("replay", "compute every result again", _replay, writes=False)
    parser.add_argument(
        "--with",
        dest="secrets",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="FILE",
        help="secret files that the case does not hold, such as a code's template",
    )
    parser = command("report", "write the report", _report)
    parser.add_argument("pdf", type=Path, metavar="OUT.pdf")
    parser.add_argument("--figures", metavar="R2,R1", help="the results to show in full, in order")
    add_force_option(parser)


def _open(options: argparse.Namespace) -> "Case":
    from inkprism.app.casework.case import Case

    return Case.open(options.case if "case" in options else options.folder)


def _details(options: argparse.Namespace) -> dict[str, str]:
    return {name: text for name in _DETAILS.split() if (text := getattr(options, name)) is not None}


def _new(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.casework.case import Case

    return Answer(f"Started {options.folder}", Case.create(options.folder, _details(options)).details())


def _set(options: argparse.Namespace, progress: Progress) -> Answer:
    return Answer("Recorded.", _open(options).record("details", _details(options)))


def _add(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.engine.exhibits import add_exhibit

    case, about = (
        _open(options),
        {"page": options.sheet, "side": options.side, "condition": options.condition},
    )
    names, lines = [], []
    for path in options.files:
        before = len(case.entries())
        names.append(add_exhibit(case, path, read_options(options), **about))
        actions = {entry["action"] for entry in case.entries()[before:]}
        if "description" in actions:
            lines.append(f"{names[-1]} (an exhibit already; its description is amended)")
        else:
            lines.append(names[-1] if actions else f"{names[-1]} (an exhibit already; nothing is changed)")
    return Answer("\n".join(lines), {"exhibits": names})


def _note(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.engine.exhibits import add_note

    add_note(_open(options), options.text, options.exhibit, is_transcription=options.transcription)
    return Answer("Recorded.", {"text": options.text})


def _pages(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.cli.commands.examinations import answer_for, examine
    from inkprism.app.engine.exhibits import open_exhibits
    from inkprism.app.workflows.inks.pages import PAGES, PagesRequest

    case = _open(options)
    return answer_for(*examine(PAGES, PagesRequest(pages=tuple(open_exhibits(case))), case, None, progress))


def _show(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.casework.case import label_of, title_of
    from inkprism.app.engine.filed import filed_results

    case = _open(options)
    exhibits = {label_of(entry): title_of(entry) for entry in case.entries("exhibit")}
    results = {filed.label: filed.record["finding"] for filed in filed_results(case)}
    lines = [case.details()["title"], *(f"{label}  {text}" for label, text in (exhibits | results).items())]
    return Answer("\n".join(lines), case.details() | {"exhibits": exhibits, "results": results})


def _verify(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.casework.verify import CHAIN_LIMIT, verify_case

    found = verify_case(options.folder, options.hash, progress)
    return Answer(f"{found.finding}\n{CHAIN_LIMIT}", vars(found), int(bool(found.problems)))


def _replay(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.casework.trail import BrokenTrailError
    from inkprism.app.engine.replay import Status, replay_case

    try:
        results = replay_case(_open(options), CATALOGUE, options.secrets, progress)
    except BrokenTrailError as error:
        return Answer(str(error), {"error": str(error)}, 1)
    lines = [result.finding for result in results] or ["The case has no results."]
    if any(result.needs for result in results):
        lines.append("Give that very file with --with FILE; it is known by its hash, not by its name.")
    differs = any(result.status is Status.DIFFERS for result in results)
    return Answer("\n".join(lines), {"results": [vars(result) for result in results]}, int(differs))


def _report(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.engine.filed import choose_figures
    from inkprism.app.engine.reports import issue_report

    case = _open(options)
    if options.figures is not None:
        choose_figures(case, options.figures.upper().replace(",", " ").split())
    issue_report(case, CATALOGUE, options.pdf, force=options.force, progress=progress)
    return Answer(
        f"Wrote {options.pdf}", {"file": str(options.pdf), "last_hash": case.entries()[-1]["previous"]}
    )
