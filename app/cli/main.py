"""The ``inkprism`` program."""

import argparse
import atexit
import gc
import importlib
import json
import os
import pkgutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from inkprism.app.cli import commands as command_modules
from inkprism.app.cli.command import Answer, Parser
from inkprism.app.cli.reading import add_reading_options, read_options
from inkprism.core.errors import CancelledError, InputError, plain_message
from inkprism.core.progress import Progress

_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # loading the libraries makes about that many, and no garbage


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, or the window, and return the exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    as_json = "--json" in words
    # Idle BLAS threads otherwise spin for long enough to take a core from the work and from the window.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
    if arguments is None:  # as a program, and not when a script calls it
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # or Python would search every library for garbage before it exits
    try:
        options = _parse(words)
        with _terminal_progress() as progress:
            answer: Answer = _run(options, progress)
        if as_json or answer.text:
            _say(json.dumps(answer.record, allow_nan=False) if as_json else answer.text)
    except KeyboardInterrupt:
        return _fail(CancelledError(), as_json)
    except Exception as error:
        if os.environ.get("INKPRISM_TRACEBACK"):
            raise
        return _fail(error, as_json)
    return answer.exit_status


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    """Run a command. Inside a case, a failure and whatever is exported are recorded too."""
    if not getattr(options, "case", None):
        return options.run(options, progress)

    from inkprism.app.casework.case import Case
    from inkprism.app.engine.filing import export_from, failures_recorded

    case, out = Case.open(options.case), getattr(options, "out", None)
    with failures_recorded(case, options.command, [Path(word.split("=")[-1]) for word in options.words]):
        return export_from(case, [out] if out else [], lambda: options.run(options, progress))


def _parse(words: list[str]) -> argparse.Namespace:
    parser = Parser(
        prog="inkprism",
        usage="inkprism [FILE ...]\n       inkprism COMMAND ...",
        description="Forensic document examination. Without a command, opens the window.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="inkprism")
    for module in pkgutil.iter_modules(command_modules.__path__):
        importlib.import_module(f"{command_modules.__name__}.{module.name}").register(commands)
    commands._choices_actions.sort(key=lambda line: line.dest.split()[0])  # --help lists families together

    for length in (2, 1):
        name = " ".join(words[:length])
        if name in commands.choices:
            chosen, rest = commands.choices[name], words[length:]
            rest = chosen.complete(rest) if chosen.complete else rest
            return chosen.parse_intermixed_args(rest, argparse.Namespace(command=name, words=rest))
    if {"-h", "--help"} & set(words):
        parser.parse_args(["--help"])
    if "--version" in words:
        return argparse.Namespace(run=_version)
    if words and words[0].isalpha() and not Path(words[0]).exists():
        parser.error(f"“{words[0]}” is neither a command nor a file")
    window = Parser(prog="inkprism")
    window.add_argument("files", nargs="*", type=Path)
    add_reading_options(window)
    window.set_defaults(run=_window)
    return window.parse_args(words)


def _version(options: argparse.Namespace, progress: Progress) -> Answer:
    from importlib.metadata import version

    return Answer(f"Inkprism {version('inkprism')}", {"version": version("inkprism")})


def _window(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.gui.launch import run_window

    how_to_read = read_options(options)
    return Answer("", {}, run_window(lambda window: window.open_files(options.files, how_to_read)))


@contextmanager
def _terminal_progress() -> Iterator[Progress]:
    """Progress on standard error, which Ctrl+C cancels in good order; a second Ctrl+C stops at once."""
    live = sys.stderr.isatty()

    def show(fraction: float, activity: str) -> None:
        if live:
            print(f"\r{fraction:4.0%} {activity:<70.70}", end="", file=sys.stderr, flush=True)

    def interrupt(*_: object) -> None:
        progress.cancel()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    progress = Progress(show)
    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        yield progress
    finally:
        signal.signal(signal.SIGINT, previous)
        if live:
            print(f"\r{'':75}\r", end="", file=sys.stderr, flush=True)


def _fail(error: Exception, as_json: bool) -> int:
    from inkprism.app.engine.outputs import OutputExistsError

    message = plain_message(error)
    if isinstance(error, OutputExistsError):
        message += " Add --force to replace it."
    print(f"inkprism: {message}", file=sys.stderr)
    if as_json:
        _say(json.dumps({"error": message}))
    return 2 if isinstance(error, InputError) else 1


def _say(text: str) -> None:
    # A Windows pipe may have no way to write a name in another script.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
