"""Simulated scans for the tasks that need more than a capture."""

from pathlib import Path

import numpy as np

from inkprism.app.workflows.convert import convert
from inkprism.core.arrays import Bytes
from inkprism.core.cube import Cube, Kind
from inkprism.core.progress import SILENT, Progress

_NAMES = ("Abara", "Brandt", "Castillo", "Dunne", "Eriksen", "Farouk")


def writer_example(folder: Path, progress: Progress = SILENT) -> tuple[Path, Path]:
    """Enrol six imaginary writers. Return the gallery, and a new page by one of them in a broader pen."""
    from inkprism.app.workflows.writers.galleries import enrol_writers
    from inkprism.drivers.simulated.writers import written_page

    for writer, name in enumerate(_NAMES):
        for page in range(2):
            progress.report(0.2 * (2 * writer + page) / len(_NAMES), "Writing example pages")
            save_scan(folder / "known" / name / f"letter {page + 1}.tif", written_page(writer, page))
    enrol_writers(folder / "example gallery.h5", folder / "known", progress=progress.part(0.4, 1))
    return folder / "example gallery.h5", save_scan(
        folder / "questioned letter.tif", written_page(2, 9, pen_px=4)
    )


def code_example(folder: Path, progress: Progress = SILENT) -> tuple[Path, Path, Path]:
    """Enrol a simulated printer and a skilled forger. Return the model, a template, and a new copy of it."""
    from inkprism.analysis.codes.simulate import Camera, Forger, Printer
    from inkprism.app.workflows.codes.enrol import enrol_codes
    from inkprism.app.workflows.codes.templates import generate_code, open_template

    random, printer = np.random.default_rng(0), Printer()
    forger = Forger(printer, random)
    for code in range(5):
        generate_code(template := folder / "templates" / f"code{code}.png", "example", 48, 2, 1200, str(code))
        for number in range(3):
            progress.report(0.4 * (3 * code + number) / 15, "Printing example codes")
            genuine = printer.print(open_template(template), random)
            for kind, paper in (("originals", genuine), ("copies", forger.copy(genuine, random))):
                picture = np.rint(255 * Camera().hand_held(random).photograph(paper, random)).astype(np.uint8)
                place = folder / ("questioned" if code == 4 else "") / kind
                questioned = save_scan(place / f"code{code}_{number}.tif", picture)
    model = folder / "example model.h5"
    folders = (folder / name for name in ("templates", "originals", "copies"))
    enrol_codes(model, *folders, progress=progress.part(0.4, 1))
    return model, template, questioned


def save_scan(path: Path, grey: Bytes) -> Path:
    """Write a simulated scan as a TIFF that says so."""
    convert(Cube(grey[None], Kind.PICTURE, scale=1 / 255, simulated=True), path)
    return path
