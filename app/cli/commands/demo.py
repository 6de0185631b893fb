"""``inkprism demo``."""

import argparse
import sys
from pathlib import Path

from inkprism.app.cli.command import Answer, Commands, add_command, add_force_option
from inkprism.app.gui.system import check_qt, has_display
from inkprism.core.errors import InkprismError
from inkprism.core.progress import Progress


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "demo", "capture and examine a simulated altered cheque", _run)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where to write (default: a new inkprism-demo)"
    )
    add_force_option(parser)


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.examples.demo import demo_folder, run_demo

    folder = demo_folder(options.out, force=options.force)
    if not options.json and _can_show_window():
        from inkprism.app.gui.launch import run_window

        return Answer("", {}, run_window(lambda window: window.demonstrate(folder, force=options.force)))
    result = run_demo(folder, force=options.force, progress=progress)
    lines = ["Simulated data.", result.finding, *result.remarks, f"See {folder / 'figure.png'}."]
    where = {"out": str(folder), "capture": str(result.request.document.files[0])}
    return Answer("\n".join(lines), result.to_record() | where)


def _can_show_window() -> bool:
    if not has_display():
        return False
    try:
        check_qt()
    except InkprismError as error:
        print(f"inkprism: {error}\nThe demonstration goes on without it.", file=sys.stderr)
        return False
    return True
