"""Comparing the paper and the ink of many pages, to show one that was substituted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from inkprism.analysis.inks import InkResult, Outcome, compare_entries, segment_inks
from inkprism.app.workflows.export import write_marked
from inkprism.app.workflows.lettering import font
from inkprism.app.workflows.outputs import staged, write_csv, write_json
from inkprism.app.workflows.provenance import Provenance, Recorder
from inkprism.core.arrays import Bytes, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

MOST_PAGES = 40
PAPER_LIMIT = 0.03  # two calibrations, each within 2%, can differ by this much
_LOOKS = {
    "distinguished": ((230, 159, 0), "differs"),
    "not_distinguished": ((214, 230, 242), "no difference"),
    "inconclusive": ((200, 200, 200), "?"),
    "": ((255, 255, 255), ""),
}


@dataclass(frozen=True, eq=False)
class PageMatrix:
    """For "paper" and for "ink", the outcome of each page against each other."""

    names: list[str]
    outcomes: dict[str, list[list[str]]]
    provenance: Provenance

    @property
    def finding(self) -> str:
        sentences = []
        for what, rows in self.outcomes.items():
            pairs = [rows[one][other] for one, other in combinations(range(len(rows)), 2)]
            odd = [
                f"“{n}”" for n, row in zip(self.names, rows, strict=True) if set(row) == {"", "distinguished"}
            ]
            counts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in Counter(pairs).items())
            sentences.append(f"Pairs of pages by {what}: {counts}.")
            sentences += [
                f"In {what}, {name} differs from every other page." for name in odd if len(odd) == 1
            ]
        return " ".join(sentences)

    def to_record(self) -> dict[str, Any]:
        """Return the result ready for JSON."""
        about = {"simulated": self.provenance.simulated, "provenance": self.provenance.to_record()}
        return {"finding": self.finding, "pages": self.names, **self.outcomes, **about}


def compare_pages(cubes: Sequence[Cube], progress: Progress = SILENT) -> PageMatrix:
    """Compare every two pages by their paper and their commonest ink, passing over evident print."""
    if not 2 <= len(cubes) <= MOST_PAGES:
        raise InputError(f"Comparing pages needs 2 to {MOST_PAGES} of them, not {len(cubes)}.")
    outcomes = {what: [[""] * len(cubes) for _ in cubes] for what in ("paper", "ink")}
    with Recorder("pages", cubes, progress) as recorder:
        found = [
            segment_inks(cube, progress=progress.part(0.4 * n / len(cubes), 0.4 * (n + 1) / len(cubes)))
            for n, cube in enumerate(cubes)
        ]
        pairs = list(combinations(range(len(cubes)), 2))
        for done, (a, b) in enumerate(pairs):
            step = progress.part(0.4, 1).part(done / len(pairs), (done + 1) / len(pairs))
            step.report(0, "Comparing pages")
            paper = ink = Outcome.INCONCLUSIVE
            is_calibrated = {cubes[a].kind, cubes[b].kind} == {Kind.REFLECTANCE}
            if (
                is_calibrated
                and cubes[a].wavelengths_nm
                and cubes[a].wavelengths_nm == cubes[b].wavelengths_nm
            ):
                paper = _paper_outcome(found[a], found[b])
                if found[a].inks and found[b].inks:
                    first, second = _main_ink(found[a]), _main_ink(found[b])
                    ink = compare_entries(cubes[a], first, cubes[b], second, progress=step).outcome
            for what, outcome in (("paper", paper), ("ink", ink)):
                outcomes[what][a][b] = outcomes[what][b][a] = outcome.value
        return PageMatrix([cube.name for cube in cubes], outcomes, recorder.finish({}))


def export_pages(
    matrix: PageMatrix, folder: Path, *, force: bool = False, progress: Progress = SILENT
) -> None:
    """Write the matrix as a figure, a table and a record."""
    with staged(folder, ("figure.png", "matrix.csv", "result.json"), force=force) as scratch:
        write_marked(scratch / "figure.png", _figure(matrix), matrix.provenance.simulated)
        rows = [
            [what, name, *row]
            for what, rows in matrix.outcomes.items()
            for name, row in zip(matrix.names, rows, strict=True)
        ]
        write_csv(scratch / "matrix.csv", [["compared", "page", *matrix.names], *rows])
        write_json(scratch / "result.json", matrix.to_record())


def _paper_outcome(first: InkResult, second: InkResult) -> Outcome:
    if first.paper is None or second.paper is None:
        return Outcome.INCONCLUSIVE
    is_known = (first.paper > 0) & (second.paper > 0)
    if is_known.sum() < 3:
        return Outcome.INCONCLUSIVE
    # Lamps make one page lighter than another, so only the colour counts.
    differs = np.log(first.paper[is_known] / second.paper[is_known]).std() > PAPER_LIMIT
    return Outcome.DISTINGUISHED if differs else Outcome.NOT_DISTINGUISHED


def _main_ink(found: InkResult) -> Mask:
    ink = max(found.inks, key=lambda one: (not one.looks_printed, one.pixels))
    own, others = found.labels == ink.label, (found.labels != ink.label) & (found.labels > 0)
    return (cv2.dilate(own.view(np.uint8), np.ones((7, 7), np.uint8)) > 0) & ~others


def _figure(matrix: PageMatrix) -> Bytes:
    count, left, row_px = len(matrix.names), 420, 44
    figure = Image.new("RGB", (1600, 2 * (count + 2) * row_px), "white")
    pen, cell_px = ImageDraw.Draw(figure), min(170, 1150 // count)
    for block, (what, rows) in enumerate(matrix.outcomes.items()):
        top = block * (count + 2) * row_px + 10
        pen.text(
            (20, top + 8),
            what.capitalize() + " (simulated data)" * matrix.provenance.simulated,
            "black",
            font(24, bold=True),
        )
        for number, (name, row) in enumerate(zip(matrix.names, rows, strict=True)):
            y = top + (number + 1) * row_px
            pen.text((20, y + 10), f"{number + 1}. {' '.join(name.split())[:30]}", "black", font(21))
            pen.text((left + (number + 0.5) * cell_px, top + 24), str(number + 1), "black", font(19), "mm")
            for column, outcome in enumerate(row):
                x, (colour, word) = left + column * cell_px, _LOOKS[outcome]
                pen.rectangle((x, y, x + cell_px - 3, y + row_px - 3), colour)
                pen.text(
                    (x + cell_px / 2, y + 21), word if cell_px > 130 else word[:1], "black", font(19), "mm"
                )
    return np.asarray(figure)
