"""Asking who wrote something, and exporting the answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from inkprism.analysis.writers import ashok, characters
from inkprism.analysis.writers.gallery import Gallery
from inkprism.analysis.writers.identify import Candidate, Identification, Outcome
from inkprism.analysis.writers.samples import ENOUGH_TEXT, Handwriting
from inkprism.analysis.writers.search import METHODS as METHODS
from inkprism.analysis.writers.search import compare, search
from inkprism.app.casework.writer_findings import pair_finding, rates_sentences, writer_finding
from inkprism.app.workflows.export import write_marked, write_page
from inkprism.app.workflows.figure import Plate, draw_figure
from inkprism.app.workflows.galleries import Passage, open_gallery
from inkprism.app.workflows.outputs import staged, write_json
from inkprism.app.workflows.provenance import Provenance, Recorder
from inkprism.app.workflows.views import LegendEntry, Overlay, page_of
from inkprism.core.arrays import Bytes, Mask
from inkprism.core.colour import ink_colour
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

WRITER_FILES = ("overlay.png", "figure.png", "result.json")
_SECOND = "The second document"


@dataclass(frozen=True, eq=False)
class WriterExamination:
    """The answer about one passage. `overlay` shows what drove it, and `rates` are the gallery's own."""

    passage: Passage
    found: Identification
    outcome: str
    finding: str
    overlay: Overlay | None
    rates: dict[str, Any]
    provenance: Provenance

    @property
    def cube(self) -> Cube:
        return self.passage.cube

    def to_record(self) -> dict[str, Any]:
        """Return the result ready for JSON."""
        cube, found = self.passage.cube, self.found
        return {
            "file": str(cube.files[0]) if cube.files else cube.name,
            "outcome": self.outcome,
            "finding": self.finding,
            "candidates": [
                {
                    "writer": one.writer,
                    "score": one.score,
                    "log10_lr": one.log10_lr,
                    "sample": one.sample.name,
                }
                for one in found.candidates
            ],
            "share_of_text_needed": found.length / ENOUGH_TEXT,
            "enrolled_as": found.twin and found.twin.label,
            "gallery_rates": self.rates,
            "error_rates": " ".join(rates_sentences(self.rates)) if self.rates else "",
            "simulated": self.provenance.simulated,
            "provenance": self.provenance.to_record(),
        }


def examine_writer(
    path: Path,
    passage: Passage,
    method: str = "default",
    boxes: Sequence[Region] = (),
    progress: Progress = SILENT,
) -> WriterExamination:
    """Search the gallery at `path` for the writer of a passage.

    Parameters
    ----------
    boxes
        For the character methods, one region around each character; otherwise they are cut automatically.
    """
    if method not in METHODS:
        raise InputError(f"There is no method called “{method}”. Choose from: {', '.join(METHODS)}.")
    if boxes and method not in ashok.NETWORKS:
        raise InputError("Only the methods rbf and bpn take boxed characters.")
    gallery, cube = open_gallery(path), passage.cube
    with Recorder("writers identify", [cube], progress, {"gallery": path}) as recorder:
        ink = passage.mask(progress.part(0, 0.3))
        writing = Handwriting.on(ink)
        if method == "default":
            found = search(gallery, writing, progress=progress.part(0.3, 1))
            overlay = _support(writing, found, cube.page_shape)
        else:
            pieces = _characters(ink, writing, boxes)
            found = search(gallery, writing, method, [piece for _, piece in pieces], progress=progress)
            overlay = _features(pieces, cube.page_shape) if method in ashok.NETWORKS else None
        settings = {"method": method, "ink": passage.ink, "characters": [box.to_record() for box in boxes]}
        provenance = _marked(recorder.finish(settings, [passage.region]), gallery)
    finding = writer_finding(found, len({s.writer for s in gallery.samples if not s.is_reference}))
    rates = _rates(gallery) if method == "default" else {}
    return WriterExamination(passage, found, found.outcome.value, finding, overlay, rates, provenance)


def compare_writers(
    path: Path, first: Passage, second: Passage, progress: Progress = SILENT
) -> WriterExamination:
    """Compare two passages. The gallery at `path` tells how similar different writers usually are."""
    gallery = open_gallery(path)
    with Recorder("writers compare", [first.cube, second.cube], progress, {"gallery": path}) as recorder:
        known = second.sample(_SECOND, progress.part(0, 0.2))
        writing = Handwriting.on(first.mask(progress.part(0.2, 0.3)))
        found = compare(gallery, writing, known, progress=progress.part(0.3, 1))
        sides = [{"region": one.region and one.region.to_record(), "ink": one.ink} for one in (first, second)]
        provenance = _marked(recorder.finish({"passages": sides}), gallery)
    pair = next(iter(found.candidates), None)
    is_short = found.outcome is Outcome.TOO_LITTLE_TEXT or known.length < ENOUGH_TEXT
    outcome = "too_little_text" if is_short else "similar" if pair and pair.passes else "not_similar"
    overlay = _support(writing, found, first.cube.page_shape)
    return WriterExamination(
        first, found, outcome, pair_finding(found, pair), overlay, _rates(gallery), provenance
    )


def export_writer(
    examination: WriterExamination, folder: Path, *, force: bool = False, progress: Progress = SILENT
) -> None:
    """Write `WRITER_FILES` in a folder: all of them, or none."""
    cube, region, overlay = examination.passage.cube, examination.passage.region, examination.overlay
    with staged(folder, WRITER_FILES, cube.files, force=force) as scratch:
        page = page_of(cube, progress)
        write_page(scratch / "overlay.png", page, cube, overlay)
        crop = region.window(cube.page_shape, 12) if region else ...
        pictures = {"Questioned writing": page} | (
            {"What was measured": overlay.paint(page)} if overlay else {}
        )
        plates = [Plate(caption, pixels[crop], cube.pixel_size_mm) for caption, pixels in pictures.items()]
        plates += [Plate(caption_of(one), picture_of(one)) for one in examination.found.candidates[:2]]
        legend, simulated = overlay.legend if overlay else (), examination.provenance.simulated
        figure = draw_figure(cube.name, examination.finding, plates, legend, simulated=simulated)
        write_marked(scratch / "figure.png", figure, simulated)
        write_json(scratch / "result.json", examination.to_record())


def caption_of(candidate: Candidate) -> str:
    """Return a candidate's name and score."""
    ratio = "" if candidate.log10_lr is None else f", log₁₀ LR {candidate.log10_lr:+.1f}"
    return f"{candidate.writer}: score {candidate.score:.2f}{ratio}"


def picture_of(candidate: Candidate) -> Bytes:
    """Return the candidate's nearest sample, black on white."""
    return np.pad(~candidate.sample.handwriting().ink, 12, constant_values=True) * np.uint8(255)


@lru_cache(maxsize=1)
def _rates(gallery: Gallery) -> dict[str, Any]:
    return {k: v for k, v in gallery.model.trials.report().items() if k != "curves"} if gallery.model else {}


def _marked(provenance: Provenance, gallery: Gallery) -> Provenance:
    return replace(provenance, simulated=provenance.simulated or any(s.simulated for s in gallery.samples))


def _support(writing: Handwriting, found: Identification, page_shape: tuple[int, int]) -> Overlay | None:
    if found.support is None:
        return None
    page, (top, left), (rows, columns) = np.zeros(page_shape, np.float32), writing.corner, writing.ink.shape
    page[top : top + rows, left : left + columns] = found.support
    return Overlay.of_strength(page, "Drove the score", ink_colour(6))


def _characters(
    ink: Mask, writing: Handwriting, boxes: Sequence[Region]
) -> list[tuple[tuple[int, int], Mask]]:
    if not boxes:
        top, left = writing.corner
        return [((left + x, top + y), piece) for (x, y), piece in characters.character_boxes(writing.ink)]
    pieces = []
    for box in boxes:
        rows, columns = box.window(ink.shape)
        pieces.append(((columns.start, rows.start), (ink & box.mask(ink.shape))[rows, columns]))
        if not pieces[-1][1].any():
            raise InputError(f"“{box.name}” holds no character.")
    return pieces


def _features(pieces: Sequence[tuple[tuple[int, int], Mask]], page_shape: tuple[int, int]) -> Overlay:
    labels = np.zeros(page_shape, np.uint8)
    for corner, piece in pieces:
        characters.draw_features(
            labels, characters.measure_character(piece), corner, max(2, len(piece) // 14)
        )
    names = {characters.END: "End point", characters.JUNCTION: "Junction", characters.LOOP: "Loop"}
    return Overlay.of_labels(
        labels, {label: LegendEntry(name, ink_colour(label)) for label, name in names.items()}
    )
