"""Writing pictures that say where they came from. Pillow is loaded only once one is written."""

from pathlib import Path

from inkprism.app.figures.overlays import Overlay
from inkprism.core.arrays import Array, Bytes
from inkprism.core.cube import Cube

SIMULATED_NOTICE = "Simulated data"


def write_page(
    path: Path, pixels: Bytes, cube: Cube, overlay: Overlay | None = None, opacity: float = 1.0
) -> None:
    """Write a picture of the whole page, pixel for pixel. The simulator's stamp goes under any overlay."""
    if cube.simulated:
        from inkprism.app.figures.figure import stamp_simulated

        pixels = stamp_simulated(pixels)
    write_marked(
        path, overlay.paint(pixels, opacity) if overlay else pixels, cube.simulated, cube.pixel_size_mm
    )


def write_marked(
    path: Path,
    pixels: Array,
    simulated: bool,
    pixel_size_mm: float | None = None,
    provenance: str = "",
    note: str = "",
) -> None:
    """Write pixels untouched. Text fields give any provenance and note, and mark simulated data."""
    from inkprism.core.png import write_png

    fields = {"Provenance": provenance, "Description": note, "Comment": SIMULATED_NOTICE if simulated else ""}
    write_png(path, pixels, pixel_size_mm, {name: text for name, text in fields.items() if text})
