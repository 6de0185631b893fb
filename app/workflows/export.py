"""Exporting what is seen: any view, its spectra, and the regions marked on it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from inkprism.app.workflows.chart import Chart
from inkprism.app.workflows.figure import Plate, draw_figure, stamp_simulated
from inkprism.app.workflows.outputs import staged, write_csv, write_json
from inkprism.app.workflows.provenance import SIMULATED_NOTICE, Recorder
from inkprism.app.workflows.views import (
    Curve,
    LegendEntry,
    Overlay,
    View,
    band_axis,
    describe_view,
    page_of,
    value_title,
)
from inkprism.core.arrays import Array, Bytes
from inkprism.core.cube import Cube
from inkprism.core.display import Levels
from inkprism.core.png import write_png
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region


def view_files(path: Path, *, spectra: bool = True) -> list[Path]:
    """Return what `export_view` writes: the picture, a figure, the provenance, and any spectra."""
    endings = (".png", ".figure.png", ".provenance.json", *[".spectra.csv"] * spectra)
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
    force: bool = False,
    progress: Progress = SILENT,
) -> list[Path]:
    """Write a view at full resolution and as a figure, with its provenance, and return the files."""
    files = view_files(path, spectra=bool(curves))
    picture_name, figure_name, record_name, *spectra_name = names = [file.name for file in files]
    with Recorder("export view", [cube], progress) as recorder:
        plane = view.plane(cube, progress.part(0, 0.6))
        shown = plane.to_bytes(levels)
        settings = describe_view(view, cube) | {"levels": levels or plane.levels}
        if overlay:
            settings |= {"overlay": [entry.name for entry in overlay.legend], "opacity": opacity}
        provenance = recorder.finish(settings)
    progress.report(0.7, "Writing pictures")
    legend = dict.fromkeys([*(overlay.legend if overlay else ()), *legend_of(curves)])
    plate = Plate(view.caption(cube), overlay.paint(shown, opacity) if overlay else shown, cube.pixel_size_mm)
    figure = draw_figure(
        cube.name, "", [plate], list(legend), chart_of(cube, curves), simulated=cube.simulated
    )
    with staged(path.parent, names, cube.files, force=force) as folder:
        write_page(folder / picture_name, shown, cube, overlay, opacity)
        write_marked(folder / figure_name, figure, cube.simulated)
        write_json(folder / record_name, provenance.to_record())
        for name in spectra_name:
            write_spectra(folder / name, chart_of(cube, curves), cube.simulated)
    return files


@contextmanager
def drawing_meanwhile(cube: Cube) -> Iterator[None]:
    """Have another core draw the page that an export will need. The export meets any fault again."""
    drawing = Progress()
    with ThreadPoolExecutor(1) as second_core:
        second_core.submit(page_of, cube, drawing)
        try:
            yield
        except BaseException:
            drawing.cancel()
            raise


def save_region(region: Region, path: Path, *, force: bool = False) -> None:
    """Write a region as JSON, for `inkprism.core.regions.load_region` and the command line."""
    with staged(path.parent, [path.name], force=force) as folder:
        write_json(folder / path.name, region.to_record())


def chart_of(cube: Cube, curves: Sequence[Curve]) -> Chart:
    """Return spectra set against a cube's bands."""
    return Chart(curves, *band_axis(cube), value_title(cube))


def legend_of(curves: Sequence[Curve]) -> list[LegendEntry]:
    """Return the legend that explains some curves."""
    return [LegendEntry(curve.name, curve.colour) for curve in curves]


def write_page(
    path: Path, pixels: Bytes, cube: Cube, overlay: Overlay | None = None, opacity: float = 1.0
) -> None:
    """Write a picture of the whole page, pixel for pixel. The simulator's stamp goes under any overlay."""
    if cube.simulated:
        pixels = stamp_simulated(pixels)
    write_marked(
        path, overlay.paint(pixels, opacity) if overlay else pixels, cube.simulated, cube.pixel_size_mm
    )


def write_marked(path: Path, pixels: Array, simulated: bool, pixel_size_mm: float | None = None) -> None:
    """Write pixels untouched, saying in the file's text fields whether they come from the simulator."""
    write_png(path, pixels, pixel_size_mm, {"Comment": SIMULATED_NOTICE} if simulated else None)


def write_spectra(path: Path, chart: Chart, simulated: bool) -> None:
    """Write a row a band: each curve's mean and standard deviation, empty where there is no data."""
    header = ["band" if chart.x_title == "Band" else "wavelength_nm"]
    columns = [np.asarray(chart.x, float)]
    for curve in chart.curves:
        for statistic, values in (("mean", curve.mean), ("sd", curve.spread)):
            if values is not None:
                header.append(f"{curve.name} {statistic}")
                columns.append(values)
    rows = [
        [float(f"{value:.6g}") if np.isfinite(value) else "" for value in row]
        for row in zip(*columns, strict=True)
    ]
    write_csv(path, [[*header, "simulated"], *([*row, str(simulated).lower()] for row in rows)])
