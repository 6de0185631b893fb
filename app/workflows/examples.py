"""Simulated scans for the tasks that need more than a capture."""

from pathlib import Path

from inkprism.app.workflows.convert import convert
from inkprism.core.arrays import Bytes
from inkprism.core.cube import Cube, Kind
from inkprism.core.progress import SILENT, Progress

_NAMES = ("Abara", "Brandt", "Castillo", "Dunne", "Eriksen", "Farouk")


def writer_example(folder: Path, progress: Progress = SILENT) -> tuple[Path, Path]:
    """Enrol six imaginary writers. Return the gallery, and a new page by one of them in a broader pen."""
    from inkprism.app.workflows.galleries import enrol_folder
    from inkprism.drivers.simulated.writers import written_page

    for writer, name in enumerate(_NAMES):
        for page in range(2):
            progress.report(0.4 * writer / len(_NAMES), "Writing example pages")
            save_scan(folder / "known" / name / f"letter {page + 1}.tif", written_page(writer, page))
    enrol_folder(folder / "example gallery.h5", folder / "known", progress=progress.part(0.4, 1))
    return folder / "example gallery.h5", save_scan(
        folder / "questioned letter.tif", written_page(2, 9, pen_px=4)
    )


def save_scan(path: Path, grey: Bytes) -> Path:
    """Write a simulated scan as a TIFF that says so."""
    convert(Cube(grey[None], Kind.PICTURE, scale=1 / 255, simulated=True), path)
    return path
