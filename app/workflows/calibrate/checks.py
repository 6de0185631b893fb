"""Checking a calibration against a reference chart and a control card."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from inkprism.analysis.inks import Outcome, compare_entries
from inkprism.app.workflows.calibrate.bench import Bench, arrange
from inkprism.app.workflows.capture import capture
from inkprism.core.arrays import Floats
from inkprism.core.calibration import Box
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.formats import open_cube
from inkprism.core.profile import Check
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region
from inkprism.drivers.simulated import make_scene, materials
from inkprism.drivers.simulated.scenes import CHART_GRID

MOST_CHART_ERROR = 0.02


@dataclass(frozen=True, eq=False)
class ReferenceChart:
    """Where a chart lies, its rows and columns, and its (band, cell) reflectances in reading order."""

    box: Box
    grid: tuple[int, int]
    reflectances: Floats


def simulated_references(bench: Bench) -> tuple[ReferenceChart, Box]:
    """Return the simulator's chart, and where its control card lies."""
    size = bench.setup.page_shape[::-1]
    certified = np.array([np.array(materials.CHART) @ materials.passband(nm) for nm in bench.wavelengths_nm])
    chart = ReferenceChart(make_scene("chart", size).boxes["chart"], CHART_GRID, certified)
    return chart, make_scene("control-card", size).boxes["card"]


def check_chart(bench: Bench, chart: ReferenceChart, progress: Progress = SILENT) -> Bench:
    """Capture the chart, which passes if it reads within `MOST_CHART_ERROR` RMS of its certificate."""
    cells = chart.box.cells(*chart.grid, share=0.4)
    if len(cells) != chart.reflectances.shape[1]:
        raise InputError(
            f"The chart has {len(cells)} cells, but its table has {chart.reflectances.shape[1]}."
        )
    with _captured(bench, "chart", cells, progress) as cube:
        read = np.transpose([cube.window(*cell.window).mean(axis=(1, 2)) for cell in cells])
    error = float(np.sqrt(np.mean(np.square(read - chart.reflectances))))
    measured = f"{error:.2%} RMS from its certificate" if np.isfinite(error) else "clipped"
    finding = f"it reads {measured}, and the limit is {MOST_CHART_ERROR:.0%}"
    return _checked(bench, "Reference chart", error <= MOST_CHART_ERROR, finding)


def check_card(bench: Bench, card: Box, progress: Progress = SILENT) -> Bench:
    """Capture a card of three evenly spaced lines: two in one ink, and the last in a look-alike."""
    lines = card.cells(3, 1)
    with _captured(bench, "control-card", lines, progress) as cube:
        first, *others = (Region.rectangle(b.x, b.y, b.width, b.height).mask(cube.page_shape) for b in lines)
        same, different = (compare_entries(cube, first, cube, other).outcome for other in others)
    passed = (same, different) == (Outcome.NOT_DISTINGUISHED, Outcome.DISTINGUISHED)
    finding = f"the lines in one ink were {same}, and those in two inks {different}".replace("_", " ")
    return _checked(bench, "Control card", passed, finding)


@contextmanager
def _captured(bench: Bench, scene: str, boxes: Sequence[Box], progress: Progress) -> Iterator[Cube]:
    if not all(box.fits(bench.setup.page_shape) for box in boxes):
        raise InputError("The outline is too small, or runs out of the view.")
    arrange(bench.rig, scene)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        profile = replace(bench.started, checks=())
        yield open_cube(capture(Path(folder, "check.h5"), profile, rig=bench.rig, progress=progress).path)


def _checked(bench: Bench, name: str, passed: bool, finding: str) -> Bench:
    check = Check(name, passed, f"{name} {'passed' if passed else 'FAILED'}: {finding}.")
    others = [earlier for earlier in bench.started.checks if earlier.name != name]
    return replace(bench, profile=replace(bench.started, checks=(*others, check)))
