"""Previewing and issuing a case's report."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from inkprism.app.casework.case import Case, label_of
from inkprism.app.casework.verify import verify_case
from inkprism.app.workflows.operations import OPERATIONS
from inkprism.app.workflows.outputs import staged
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InkprismError, InputError
from inkprism.core.files import sha256_of
from inkprism.core.progress import SILENT, Progress

_PAGES_ABREAST = 3


def choose_figures(case: Case, labels: Sequence[str]) -> None:
    """Choose which results the report shows in full, and in what order."""
    if unknown := set(labels) - set(map(label_of, case.entries("result"))):
        raise InputError(f"The case has no result {min(unknown)}.")
    case.record("details", {"figures": list(labels)})


def issue_report(case: Case, path: Path, *, force: bool = False, progress: Progress = SILENT) -> None:
    """Verify the case, write its report, and record that."""
    case.check_outside(path)
    if problems := verify_case(case.folder, progress=progress.part(0, 0.3)).problems:
        raise InkprismError(f"The case does not verify, so no report is issued. {problems[0]}")
    with staged(path.parent, [path.name], force=force) as scratch:
        _write(case, scratch / path.name, progress.part(0.3, 1))
        case.record("report", {"outputs": {str(path.absolute()): sha256_of(scratch / path.name)}})


def preview_report(case: Case, path: Path, progress: Progress = SILENT) -> Cube:
    """Write a draft that is not recorded, and return a picture of its pages, three abreast."""
    import pypdfium2

    from inkprism.core.formats.pdf import PDFIUM_LOCK

    _write(case, path, progress.part(0, 0.7))
    pages = []
    with PDFIUM_LOCK, closing(pypdfium2.PdfDocument(path)) as draft:
        for done, page in enumerate(draft):
            progress.report(0.7 + 0.3 * done / len(draft), "Drawing the pages")
            pages.append(np.pad(page.render(1.5).to_pil().convert("RGB"), ((8, 8), (8, 8), (0, 0))))
    pages += [np.zeros_like(pages[0])] * (-len(pages) % _PAGES_ABREAST)
    sheet = np.vstack(
        [np.hstack(pages[n : n + _PAGES_ABREAST]) for n in range(0, len(pages), _PAGES_ABREAST)]
    )
    return Cube(np.moveaxis(sheet, 2, 0), Kind.PICTURE, scale=1 / 255, name="Report preview")


def _write(case: Case, path: Path, progress: Progress) -> None:
    from inkprism.app.casework.report import write_report

    write_report(case, path, {name: operation.method for name, operation in OPERATIONS.items()}, progress)
