"""The ``inkprism writers`` commands that keep a gallery."""

import argparse
from pathlib import Path

from inkprism.app.cli.command import Answer, Commands, Run, add_command
from inkprism.app.cli.reading import add_reading_options, open_input, read_options
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress


def register(commands: Commands) -> None:
    """Add the commands."""

    def command(name: str, summary: str, run: Run) -> argparse.ArgumentParser:
        parser = add_command(commands, f"writers {name}", summary, run)
        parser.add_argument("gallery", type=Path, metavar="GALLERY.h5")
        return parser

    parser = command("enrol", "add known writing to a gallery", _enrol)
    parser.add_argument(
        "source", type=Path, metavar="FOLDER", help="with a folder for each writer; or one page"
    )
    parser.add_argument("--writer", metavar="NAME", help="the writer of the one page")
    parser.add_argument("--reference", action="store_true", help="learn from them, but never list them")
    parser.add_argument("--region", help="only this: a saved region, or X,Y,WIDTH,HEIGHT in pixels")
    parser.add_argument("--ink", type=int, metavar="N", help="only this material, as “inks” labels the page")
    parser.add_argument("--labels", metavar="DIR", help="the results of “inks” that --ink refers to")
    add_reading_options(parser)

    command("evaluate", "measure a gallery on its own held-out samples", _evaluate)
    command("list", "list a gallery's writers and samples", _list)
    command("remove", "remove a writer or a sample", _edit).add_argument("label", metavar="WRITER[/SAMPLE]")
    parser = command("rename", "rename a writer or a sample", _edit)
    parser.add_argument("label", metavar="WRITER[/SAMPLE]")
    parser.add_argument("name", metavar="NAME")


def _enrol(options: argparse.Namespace, progress: Progress) -> Answer:
    from dataclasses import replace

    from inkprism.app.workflows.writers.galleries import enrol, enrol_writers
    from inkprism.app.workflows.writers.passage import InkLabels, Passage
    from inkprism.core.regions import parse_region

    if options.writer is not None:
        region = parse_region(options.region) if options.region else None
        labels = InkLabels.load(options.labels) if options.labels else None
        sample = Passage(open_input(options.source, options), region, options.ink, labels).sample(
            options.writer
        )
        done = enrol(options.gallery, [replace(sample, is_reference=options.reference)], progress)
    elif options.source.is_file() or options.region or options.ink or options.labels:
        raise InputError(
            f"{options.source}: to enrol one page, region or ink, name its writer with --writer."
        )
    else:
        how = read_options(options)
        done = enrol_writers(
            options.gallery, options.source, how, as_reference=options.reference, progress=progress
        )
    record = {"added": done.added, "duplicates": done.duplicates, "refused": done.refused}
    sizes = {"writers": len(done.gallery.writers), "samples": len(done.gallery.samples)}
    return Answer("\n".join(done.lines), record | sizes)


def _evaluate(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.writers.galleries import open_gallery
    from inkprism.app.workflows.writers.wording import rates_sentences

    model = open_gallery(options.gallery).model
    if model is None:
        raise InputError(f"{options.gallery} is empty.")
    report = model.trials.report()
    return Answer("\n".join(rates_sentences(report)), report)


def _list(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.writers.galleries import describe_gallery, open_gallery

    gallery = open_gallery(options.gallery)
    samples = [
        {key: vars(one)[key] for key in ("writer", "name", "source", "is_reference")}
        for one in gallery.samples
    ]
    lines = [describe_gallery(gallery), *sorted(sample.label for sample in gallery.samples)]
    return Answer("\n".join(lines), {"samples": samples})


def _edit(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.writers.galleries import change_gallery, describe_gallery

    if "name" in options:
        gallery = change_gallery(
            options.gallery, lambda old: old.renamed(options.label, options.name, progress)
        )
    else:
        gallery = change_gallery(options.gallery, lambda old: old.without(options.label, progress))
    return Answer(
        describe_gallery(gallery), {"writers": len(gallery.writers), "samples": len(gallery.samples)}
    )
