"""How each document of a batch fared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from inkprism.app.engine.batch_jobs import Job
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.outputs import staged, write_csv
from inkprism.app.engine.result import FIGURE
from inkprism.app.figures.contact_sheet import Tile, draw_contact_sheets
from inkprism.core.png import write_png
from inkprism.core.progress import Progress

ERROR = "error"
_PICTURES = ("overlay.png", "map.png", FIGURE)  # the first that a result has goes on the contact sheet


@dataclass(frozen=True)
class Row:
    """One job. `outcome` is `ERROR` if it could not be done, and `finding` then says why.

    Parameters
    ----------
    file, path, name
        Its document as the user wrote it, where that is, and its path within the batch.
    folder
        Its results' subfolder, if there is one.
    values
        The examination's own columns.
    label
        Its result's label in the case, if there is one.
    line
        Its line in a table, if it came from one.
    """

    file: str
    path: Path
    name: str
    folder: str
    outcome: str
    finding: str
    values: Mapping[str, Any] = field(default_factory=dict)
    simulated: bool = False
    resumed: bool = False
    label: str = ""
    line: int | None = None

    @property
    def called(self) -> str:
        return f"Line {self.line}, {self.file}" if self.line else self.file

    @classmethod
    def of(
        cls,
        job: Job,
        folder: str,
        record: Mapping[str, Any],
        examination: Examination[Any, Any],
        *,
        resumed: bool = False,
    ) -> Self:
        """Return the row of a job whose result has this record."""
        values = {column: record[column] for column in examination.result_type.COLUMNS}
        return cls(
            job.file,
            job.path,
            job.name,
            folder,
            record["outcome"],
            record["finding"],
            values,
            record["simulated"],
            resumed,
            line=job.line,
        )


@dataclass(frozen=True)
class BatchResult:
    """A row for each job, in the order found. `columns` are the keys of each row's `values`."""

    folder: Path | None
    rows: tuple[Row, ...]
    columns: Sequence[str] = ()

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row.outcome == ERROR]

    @property
    def finding(self) -> str:
        resumed = sum(row.resumed for row in self.rows)
        earlier = f", {resumed} of them in an earlier run" if resumed else ""
        what = "rows" if any(row.line for row in self.rows) else "documents"
        return f"{len(self.rows) - len(self.failed)} of {len(self.rows)} {what} were examined{earlier}."

    def to_record(self) -> dict[str, Any]:
        """Return the rows as ``--json`` prints them."""
        own = ("file", "folder", "outcome", "finding", "simulated", "resumed", "label", "line")
        results = [
            {key: getattr(row, key) for key in own} | {key: row.values.get(key) for key in self.columns}
            for row in self.rows
        ]
        return {"results": results, "failed": len(self.failed)}


def write_summary(result: BatchResult, folder: Path, progress: Progress) -> None:
    """Write ``summary.csv``, ``contact-sheet.png`` and, for a long batch, ``contact-sheet-2.png`` onwards."""
    header = ["file", "outcome", *result.columns, "finding", "simulated", "folder", "line"]
    rows = [
        [
            row.name,
            row.outcome,
            *map(row.values.get, result.columns),
            row.finding,
            row.simulated,
            row.folder,
            row.line,
        ]
        for row in result.rows
    ]
    width = len(header) if any(row.line for row in result.rows) else len(header) - 1
    with staged(folder, ["summary.csv"], force=True) as scratch:
        write_csv(scratch / "summary.csv", [header[:width], *(cells[:width] for cells in rows)])
    tiles = []
    for row in result.rows:
        pictures = (folder / row.folder / name for name in _PICTURES if row.folder)
        tiles.append(Tile(row.name, row.finding, next(filter(Path.exists, pictures), None)))
    for number, sheet in enumerate(draw_contact_sheets(tiles, progress), 1):
        name = "contact-sheet.png" if number == 1 else f"contact-sheet-{number}.png"
        with staged(folder, [name], force=True) as scratch:
            write_png(scratch / name, sheet)
