"""Comparing the paper and the ink of many pages, to show one that was substituted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any

import numpy as np
from PIL import Image, ImageDraw

from inkprism.analysis.inks import Outcome
from inkprism.analysis.inks import pages as analysis
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.app.engine.arguments import DocumentLike
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.request import Option, Request
from inkprism.app.engine.result import Result, Table
from inkprism.app.engine.stored import Stored
from inkprism.app.figures.lettering import font
from inkprism.app.workflows.inks.wording import INK_LIMITS
from inkprism.core.arrays import Bytes
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress

_LOOKS = {
    "distinguished": ((230, 159, 0), "differs"),
    "not_distinguished": ((214, 230, 242), "no difference"),
    "inconclusive": ((200, 200, 200), "?"),
    "": ((255, 255, 255), ""),
}


@dataclass(frozen=True, kw_only=True)
class PagesRequest(Request):
    """The pages of one document."""

    pages: Annotated[tuple[Cube, ...], Option("calibrated pages, with the same bands", metavar="PAGE")]


@dataclass(frozen=True, eq=False)
class PagesResult(Result[PagesRequest]):
    """How each page compares with each other.

    Attributes
    ----------
    comparison
        A matrix of outcomes for the paper, and one for the ink.
    """

    FILES = ("matrix.csv",)
    SHOWS_PAGE = False

    comparison: analysis.PageComparison

    @property
    def names(self) -> list[str]:
        return [cube.name for cube in self.request.pages]

    @property
    def matrices(self) -> dict[str, list[list[str]]]:
        """For "paper" and for "ink", the outcomes as words; empty on the diagonal."""
        both = {"paper": self.comparison.paper, "ink": self.comparison.ink}
        return {
            what: [[one.value if one else "" for one in row] for row in rows] for what, rows in both.items()
        }

    @property
    def outcome(self) -> str:
        """That of the most telling pair: distinguished if any is, and otherwise inconclusive if any is."""
        found = {one for rows in self.matrices.values() for row in rows for one in row}
        return next(one for one in ("distinguished", "inconclusive", "not_distinguished") if one in found)

    def describe(self) -> str:
        sentences = []
        for what, rows in self.matrices.items():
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

    def keys(self) -> dict[str, Any]:
        return {"pages": self.names, **self.matrices}

    def tables(self) -> dict[str, Table]:
        rows = [
            [what, name, *row]
            for what, rows in self.matrices.items()
            for name, row in zip(self.names, rows, strict=True)
        ]
        return {"matrix.csv": [["compared", "page", *self.names], *rows]}

    def figure(self, progress: Progress = SILENT) -> Bytes:
        count, left, row_px = len(self.names), 420, 44
        figure = Image.new("RGB", (1600, 2 * (count + 2) * row_px), "white")
        pen, cell_px = ImageDraw.Draw(figure), min(170, 1150 // count)
        for block, (what, rows) in enumerate(self.matrices.items()):
            top = block * (count + 2) * row_px + 10
            pen.text(
                (20, top + 8),
                f"{what.capitalize()} (simulated data)" if self.provenance.simulated else what.capitalize(),
                "black",
                font(24, bold=True),
            )
            for number, (name, row) in enumerate(zip(self.names, rows, strict=True)):
                y = top + (number + 1) * row_px
                pen.text((20, y + 10), f"{number + 1}. {' '.join(name.split())[:30]}", "black", font(21))
                pen.text(
                    (left + (number + 0.5) * cell_px, top + 24), str(number + 1), "black", font(19), "mm"
                )
                for column, outcome in enumerate(row):
                    x, (colour, word) = left + column * cell_px, _LOOKS[outcome]
                    pen.rectangle((x, y, x + cell_px - 3, y + row_px - 3), colour)
                    pen.text(
                        (x + cell_px / 2, y + 21),
                        word if cell_px > 130 else word[:1],
                        "black",
                        font(19),
                        "mm",
                    )
        return np.asarray(figure)


def _read_released(stored: Stored) -> PagesResult:
    paper, ink = (
        tuple(tuple(Outcome(one) if one else None for one in row) for row in stored.record[what])
        for what in ("paper", "ink")
    )
    return PagesResult(PagesRequest(pages=tuple(stored.documents)), analysis.PageComparison(paper, ink))


PAGES = Examination(
    name="pages",
    title="Comparison of pages",
    request_type=PagesRequest,
    result_type=PagesResult,
    examine=lambda request, progress: PagesResult(request, analysis.compare_pages(request.pages, progress)),
    limits=f"{INK_LIMITS} Only each page's commonest ink is compared, and it may be print. The paper "
    "threshold follows from the calibration's tolerance; its error rate has not been measured.",
    thresholds={"inks": THRESHOLDS},
    upgrades={0: _read_released},
)


def compare_pages(pages: Sequence[DocumentLike], *, progress: Progress = SILENT) -> PagesResult:
    """Compare every two pages by their paper and by their commonest ink.

    Parameters
    ----------
    pages
        Two to forty calibrated cubes with the same bands, or their files.
    progress
        Reports, and cancels.

    Returns
    -------
    PagesResult
        With `finding`, which names any page that differs from all others, and `matrices`.

    See Also
    --------
    inkprism.analysis.inks.pages.compare_pages : The method.
    """
    return PAGES(progress, pages=pages)
