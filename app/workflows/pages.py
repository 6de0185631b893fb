"""Comparing the paper and the ink of many pages, to show one that was substituted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from inkprism.analysis.inks import pages
from inkprism.app.workflows.export import write_marked
from inkprism.app.workflows.lettering import font
from inkprism.app.workflows.outputs import staged, write_csv, write_json
from inkprism.app.workflows.provenance import Provenance, Recorder
from inkprism.core.arrays import Bytes
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress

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
    with Recorder("pages", cubes, progress) as recorder:
        found = pages.compare_pages(cubes, progress)
        outcomes = {
            what: [[outcome.value if outcome else "" for outcome in row] for row in rows]
            for what, rows in (("paper", found.paper), ("ink", found.ink))
        }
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
