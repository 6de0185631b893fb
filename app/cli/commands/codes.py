"""``inkprism codes generate``, ``enrol`` and ``plan``."""

import argparse
import sys
from getpass import getpass
from pathlib import Path

from inkprism.app.cli.command import Answer, Commands, add_command, add_force_option
from inkprism.core.progress import Progress


def register(commands: Commands) -> None:
    """Add the commands."""
    parser = add_command(
        commands, "codes generate", "make a print-ready template from a secret key", _generate
    )
    parser.add_argument("template", type=Path, metavar="TEMPLATE.png")
    parser.add_argument("--key", help="asked for, or read from standard input, if not given")
    parser.add_argument("--serial", default="", help="public text; each gives another pattern under one key")
    parser.add_argument("--dots", type=int, default=64, help="dots a side (64)")
    parser.add_argument("--dot-px", type=int, default=2, help="printer pixels a dot (2)")
    parser.add_argument("--dpi", type=int, default=1200, help="the printer's resolution (1200)")
    add_force_option(parser)

    parser = add_command(commands, "codes enrol", "learn a printing process from pictures of prints", _enrol)
    parser.add_argument("model", type=Path, metavar="MODEL.h5")
    parser.add_argument("--templates", type=Path, required=True, metavar="DIR", help="named CODE.png")
    parser.add_argument(
        "--originals", type=Path, required=True, metavar="DIR", help="named CODE_1.png and so on"
    )
    parser.add_argument("--copies", type=Path, metavar="DIR", help="known copies, named alike")
    add_force_option(parser)

    parser = add_command(commands, "codes plan", "say how many dots the paper's model needs", _plan)
    parser.add_argument("--alpha", type=float, default=1e-16, help="the share of originals rejected (1e-16)")
    parser.add_argument("--beta", type=float, default=1e-6, help="the share of copies accepted (1e-6)")
    parser.add_argument("--original", metavar="CHANNEL", help="black mean, spread, white mean, spread")
    parser.add_argument("--copy", metavar="CHANNEL", help="the same, then the share of dots flipped")
    parser.add_argument("--family", default="gaussian", help="gaussian (default) or lognormal")
    parser.add_argument("--observed", type=int, default=3000, help="dots of copies to estimate from (3000)")


def _generate(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.codes.templates import generate_code

    key = options.key or (
        getpass("Secret key: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
    )
    sizes = options.dots, options.dot_px, options.dpi
    advice = generate_code(options.template, key, *sizes, options.serial, force=options.force)
    return Answer(advice, {"file": str(options.template), "advice": advice})


def _enrol(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.codes.enrol import enrol_codes
    from inkprism.app.workflows.codes.wording import Enrolled

    folders = options.templates, options.originals, options.copies
    model, left_out = enrol_codes(options.model, *folders, force=options.force, progress=progress)
    record = {"originals": len(model.genuine), "copies": len(model.copies), "threshold": model.threshold}
    lines = [Enrolled.of(model).error_rates, *left_out, f"Saved as {options.model}"]
    return Answer("\n".join(lines), record | {"error_rates": lines[0], "left_out": left_out})


def _plan(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.codes.plan import COPY, ORIGINAL, parse_channel, plan_code

    original, copy = (
        parse_channel(text, options.family) for text in (options.original or ORIGINAL, options.copy or COPY)
    )
    plan = plan_code(original, copy, options.alpha, options.beta, options.observed)
    return Answer(plan.finding, plan.to_record())
