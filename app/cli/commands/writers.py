"""``inkprism writers``."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from inkprism.app.cli.command import Answer, Commands, Run, add_command, add_output_options
from inkprism.app.cli.reading import add_reading_options, open_input, read_options
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress

if TYPE_CHECKING:
    from inkprism.app.workflows.galleries import Passage

_METHODS = "default; sift-chi2, -euclidean, -bayes, -knn, -svm or -adaboost; rbf; bpn"


def register(commands: Commands) -> None:
    """Add the commands."""

    def command(name: str, summary: str, run: Run, *, reads: bool = False) -> argparse.ArgumentParser:
        parser = add_command(commands, f"writers {name}", summary, run)
        parser.add_argument("gallery", type=Path, metavar="GALLERY.h5")
        if reads:
            parser.add_argument("--region", help="only this: a saved region, or X,Y,WIDTH,HEIGHT in pixels")
            parser.add_argument(
                "--ink", type=int, metavar="N", help="only this ink, as “inkprism inks” labels it"
            )
            add_reading_options(parser, pair=name == "compare")
        return parser

    parser = command("enrol", "add known writing to a gallery", _enrol, reads=True)
    parser.add_argument(
        "source", type=Path, metavar="FOLDER", help="with a folder for each writer; or one page"
    )
    parser.add_argument("--writer", metavar="NAME", help="the writer of the one page")
    parser.add_argument("--reference", action="store_true", help="learn from them, but never list them")

    parser = command("identify", "rank a gallery's writers for questioned writing", _identify, reads=True)
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE")
    parser.add_argument("--method", default="default", metavar="NAME", help=_METHODS)
    parser.add_argument(
        "--character", action="append", default=[], metavar="REGION", help="for rbf and bpn; repeat"
    )
    add_output_options(parser)

    parser = command("compare", "compare two documents, with a gallery as reference", _compare, reads=True)
    parser.add_argument("images", nargs=2, type=Path, metavar="IMAGE")
    parser.add_argument("--second-region", metavar="REGION", help="as --region, for the second document")
    add_output_options(parser)

    command("evaluate", "measure a gallery on its own held-out samples", _evaluate)
    command("list", "list a gallery's writers and samples", _list)
    command("remove", "remove a writer or a sample", _edit).add_argument("label", metavar="WRITER[/SAMPLE]")
    parser = command("rename", "rename a writer or a sample", _edit)
    parser.add_argument("label", metavar="WRITER[/SAMPLE]")
    parser.add_argument("name", metavar="NAME")


def _passage(path: Path, options: argparse.Namespace, *, is_second: bool = False) -> "Passage":
    from inkprism.app.workflows.galleries import Passage
    from inkprism.core.regions import parse_region

    region, ink = (options.second_region, None) if is_second else (options.region, options.ink)
    return Passage(
        open_input(path, options, is_second=is_second), parse_region(region) if region else None, ink
    )


def _enrol(options: argparse.Namespace, progress: Progress) -> Answer:
    from dataclasses import replace

    from inkprism.app.workflows.galleries import enrol, enrol_folder

    if options.writer is not None:
        sample = _passage(options.source, options).sample(options.writer)
        done = enrol(options.gallery, [replace(sample, is_reference=options.reference)], progress)
    elif options.source.is_file() or options.region or options.ink:
        raise InputError(
            f"{options.source}: to enrol one page, region or ink, name its writer with --writer."
        )
    else:
        how = read_options(options)
        done = enrol_folder(
            options.gallery, options.source, how, as_reference=options.reference, progress=progress
        )
    record = {"added": done.added, "duplicates": done.duplicates, "refused": done.refused}
    sizes = {"writers": len(done.gallery.writers), "samples": len(done.gallery.samples)}
    return Answer("\n".join(done.lines), record | sizes)


def _identify(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.outputs import folders_for
    from inkprism.app.workflows.writers import caption_of, examine_writer, export_writer
    from inkprism.core.regions import parse_region

    boxes, lines, records, results = [parse_region(box) for box in options.character], [], [], []
    for path, folder in zip(options.images, folders_for(options.images, options.out), strict=True):
        found = examine_writer(options.gallery, _passage(path, options), options.method, boxes, progress)
        if folder:
            export_writer(found, folder, force=options.force)
        lines.append(f"{path}: {'Simulated data. ' * found.provenance.simulated}{found.finding}")
        lines += [f"  {rank}. {caption_of(one)}" for rank, one in enumerate(found.found.candidates[:5], 1)]
        results.append(found)
        records.append(found.to_record() | {"file": str(path)})
    return Answer("\n".join(lines), {"results": records}, results=results)


def _compare(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.writers import compare_writers, export_writer

    passages = _passage(options.images[0], options), _passage(options.images[1], options, is_second=True)
    found = compare_writers(options.gallery, *passages, progress)
    if options.out:
        export_writer(found, options.out, force=options.force)
    return Answer(
        "Simulated data. " * found.provenance.simulated + found.finding, found.to_record(), results=[found]
    )


def _evaluate(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.casework.writer_findings import rates_sentences
    from inkprism.app.workflows.galleries import open_gallery

    model = open_gallery(options.gallery).model
    if model is None:
        raise InputError(f"{options.gallery} is empty.")
    report = model.trials.report()
    return Answer("\n".join(rates_sentences(report)), report)


def _list(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.galleries import describe_gallery, open_gallery

    gallery = open_gallery(options.gallery)
    samples = [
        {key: vars(one)[key] for key in ("writer", "name", "source", "is_reference")}
        for one in gallery.samples
    ]
    lines = [describe_gallery(gallery), *sorted(sample.label for sample in gallery.samples)]
    return Answer("\n".join(lines), {"samples": samples})


def _edit(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.galleries import change_gallery, describe_gallery

    if "name" in options:
        gallery = change_gallery(
            options.gallery, lambda old: old.renamed(options.label, options.name, progress)
        )
    else:
        gallery = change_gallery(options.gallery, lambda old: old.without(options.label, progress))
    return Answer(
        describe_gallery(gallery), {"writers": len(gallery.writers), "samples": len(gallery.samples)}
    )
