"""Curves over one axis, for a plot, a figure or a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkprism.app.figures.overlays import Curve, LegendEntry
from inkprism.app.figures.views import band_axis, value_title
from inkprism.core.cube import Cube


@dataclass(frozen=True)
class Chart:
    """Curves over one horizontal axis."""

    curves: Sequence[Curve]
    x_title: str
    x: Sequence[float]
    y_title: str

    @classmethod
    def of_spectra(cls, cube: Cube, curves: Sequence[Curve]) -> "Chart":
        """Return spectra set against a cube's bands."""
        return cls(curves, *band_axis(cube), value_title(cube))

    @property
    def legend(self) -> list[LegendEntry]:
        return [LegendEntry(curve.name, curve.colour) for curve in self.curves]

    def table(self, simulated: bool) -> list[list[object]]:
        """Return a row for each band: every curve's mean and standard deviation, empty without data."""
        header: list[object] = ["band" if self.x_title == "Band" else "wavelength_nm"]
        columns = [np.asarray(self.x, float)]
        for curve in self.curves:
            for statistic, values in (("mean", curve.mean), ("sd", curve.spread)):
                if values is not None:
                    header.append(f"{curve.name} {statistic}")
                    columns.append(values)
        rows: list[list[object]] = [
            [float(f"{value:.6g}") if np.isfinite(value) else "" for value in row]
            for row in zip(*columns, strict=True)
        ]
        return [[*header, "simulated"], *([*row, str(simulated).lower()] for row in rows)]
