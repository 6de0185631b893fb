"""Opening and changing a gallery of known writing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout

from inkprism.analysis.writers.gallery import Gallery
from inkprism.analysis.writers.samples import Sample
from inkprism.app.engine.arguments import PathLikeText
from inkprism.app.engine.outputs import staged
from inkprism.app.workflows.writers.passage import Passage
from inkprism.core.cores import on_all_cores
from inkprism.core.errors import InputError
from inkprism.core.files import file_stamp, flush_to_disk
from inkprism.core.formats import ReadOptions, open_cube
from inkprism.core.formats.finding import find_documents
from inkprism.core.progress import SILENT, Progress
from inkprism.core.words import counted


@dataclass(frozen=True)
class Enrolment:
    """A changed gallery, with the twin of each duplicate that was left out, and why files were refused."""

    gallery: Gallery
    added: int
    duplicates: dict[str, str]
    refused: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        twins = [
            f"“{label}” was left out as a duplicate of “{twin}”." for label, twin in self.duplicates.items()
        ]
        return [f"Samples added: {self.added}. {describe_gallery(self.gallery)}", *twins, *self.refused]


def describe_gallery(gallery: Gallery, name: str = "The gallery") -> str:
    """Return how many writers and samples it holds."""
    references = sum(sample.is_reference for sample in gallery.samples)
    writers, samples = len(gallery.writers), len(gallery.samples)
    counts = f"{counted(samples, 'sample')} by {counted(writers, 'writer')}"
    for_reference = f", {references} of the samples for reference only" if references else ""
    return f"{name} holds {counts}{for_reference}."


def open_gallery(path: Path) -> Gallery:
    """Return a gallery, from memory if it was the last one opened and has not changed."""
    return _load(path.absolute(), file_stamp(path))


def change_gallery(path: Path, change: Callable[[Gallery], Gallery], *, create: bool = False) -> Gallery:
    """Apply a change and replace the file in one step, so that an interruption loses nothing."""
    from inkprism.analysis.writers.storage import save_gallery

    path = path.resolve()
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=0):
            before = Gallery() if create and not path.exists() else open_gallery(path)
            if (after := change(before)) is not before or not path.exists():
                with staged(path.parent, [path.name], force=True) as scratch:
                    save_gallery(scratch / path.name, after)
                    flush_to_disk(scratch / path.name)
    except Timeout:
        raise InputError(
            f"{path} is being changed by another program. Try again when that is done."
        ) from None
    return after


def enrol(path: Path, samples: Sequence[Sample], progress: Progress = SILENT) -> Enrolment:
    """Add samples to a gallery, which is made if it does not exist."""
    duplicates: dict[str, str] = {}
    sizes = []

    def add(gallery: Gallery) -> Gallery:
        roles = {(sample.writer, sample.is_reference) for sample in (*gallery.samples, *samples)}
        if mixed := sorted(writer for writer, is_reference in roles if (writer, not is_reference) in roles):
            raise InputError(
                f"“{mixed[0]}” cannot be both a known writer and part of the reference collection."
            )
        larger, twins = gallery.adding(samples, progress)
        duplicates.update(twins)
        sizes.append(len(larger.samples) - len(gallery.samples))
        return larger

    return Enrolment(change_gallery(path, add, create=True), sizes[0], duplicates)


def enrol_writers(
    path: PathLikeText,
    folder: PathLikeText,
    options: ReadOptions | None = None,
    *,
    as_reference: bool = False,
    progress: Progress = SILENT,
) -> Enrolment:
    """Add known writing to a gallery, which is made if it does not exist.

    Parameters
    ----------
    path
        The gallery.
    folder
        Laid out as ``<writer>/<sample>``. A file that cannot be used is named, and the rest are added.
    options
        What the files leave unsaid.
    as_reference
        Learn from these writers what is usual, but never list them.
    progress
        Reports, and cancels.

    Returns
    -------
    Enrolment
        With how many were `added`, and which were `duplicates` or `refused`.

    See Also
    --------
    inkprism.analysis.writers.gallery.Gallery : What is learnt.
    """
    path, folder = Path(path), Path(folder)
    if path.exists():
        open_gallery(path)
    writers = (
        sorted(p for p in folder.iterdir() if p.is_dir() and p.name[0] != ".") if folder.is_dir() else []
    )
    files = [(writer.name, file) for writer in writers for file in find_documents([writer])]
    if not files:
        raise InputError(
            f"{folder} holds no samples. It needs a folder for each writer, with their pages in it."
        )

    def read(named: tuple[str, Path]) -> Sample | str:
        try:
            sample = Passage(open_cube(named[1], options or ReadOptions())).sample(named[0])
        except InputError as error:
            return str(error)
        return replace(sample, is_reference=as_reference)

    found = on_all_cores(read, files, progress.part(0, 0.5), "Reading")
    refused = tuple(one for one in found if isinstance(one, str))
    if len(refused) == len(found):
        raise InputError(refused[0])
    samples = [one for one in found if isinstance(one, Sample)]
    return replace(enrol(path, samples, progress.part(0.5, 1)), refused=refused)


@lru_cache(maxsize=1)
def _load(path: Path, stamp: tuple[int, ...]) -> Gallery:
    from inkprism.analysis.writers.storage import load_gallery

    return load_gallery(path)
