"""Exporting what is seen: any view, its spectra, and the regions marked on it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inkprism.app.engine.outputs import staged, write_csv, write_json
from inkprism.app.engine.provenance import provenance_of
from inkprism.app.engine.result import Result
from inkprism.app.figures.chart import Chart
from inkprism.app.figures.figure import draw_figure
from inkprism.app.figures.overlays import Curve, Overlay
from inkprism.app.figures.pictures import write_marked, write_page
from inkprism.app.figures.views import Plate, View, describe_view
from inkprism.core.cube import Cube
from inkprism.core.display import Levels
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region


def view_files(path: Path, *, spectra: bool = True) -> list[Path]:
    """Return what `export_view` writes: the picture, a figure, the provenance, and any spectra."""
    endings = (".png", ".figure.png", ".provenance.json", *([".spectra.csv"] if spectra else []))
    stem = path.stem if path.suffix.lower() == ".png" else path.name
    return [path.with_name(stem + ending) for ending in endings]


def export_view(
    cube: Cube,
    view: View,
    path: Path,
    *,
    levels: Levels | None = None,
    overlay: Overlay | None = None,
    opacity: float = 1.0,
    curves: Sequence[Curve] = (),
    sources: Sequence[Result[Any]] = (),
    force: bool = False,
    progress: Progress = SILENT,
) -> list[Path]:
    """Write a view at full resolution and as a figure, with its provenance, and return the files.

    Parameters
    ----------
    sources
        The results that the view and the overlay come from.
    """
    files = view_files(path, spectra=bool(curves))
    picture_name, figure_name, record_name, *spectra_name = names = [file.name for file in files]
    plane, chart = view.plane(cube, progress.part(0, 0.6)), Chart.of_spectra(cube, curves)
    shown = plane.to_bytes(levels)
    settings = describe_view(view, cube) | {"levels": levels or plane.levels}
    if overlay:
        settings |= {"overlay": [entry.name for entry in overlay.legend], "opacity": opacity}
    record = provenance_of("export view", cube, progress).to_record(settings) | {
        "builds_on": [source.provenance.id for source in sources],
        "from": [source.without_others().to_record() for source in sources],
    }
    progress.report(0.7, "Writing pictures")
    legend = dict.fromkeys([*(overlay.legend if overlay else ()), *chart.legend])
    plate = Plate(view.caption(cube), overlay.paint(shown, opacity) if overlay else shown, cube.pixel_size_mm)
    figure = draw_figure(cube.name, "", [plate], list(legend), chart, simulated=cube.simulated)
    with staged(path.parent, names, cube.files, force=force) as folder:
        write_page(folder / picture_name, shown, cube, overlay, opacity)
        write_marked(folder / figure_name, figure, cube.simulated)
        write_json(folder / record_name, record)
        for name in spectra_name:
            write_csv(folder / name, chart.table(cube.simulated))
    return files


def save_region(region: Region, path: Path, *, force: bool = False) -> None:
    """Write a region as JSON, for `inkprism.core.regions.load_region` and the command line."""
    with staged(path.parent, [path.name], force=force) as folder:
        write_json(folder / path.name, region.to_record())
