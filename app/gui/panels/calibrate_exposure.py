"""The Calibrate task's plot of exposures, and its manual settings."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from inkprism.app.figures.overlays import Curve
from inkprism.app.gui.plot import LazyPlot, add_curve
from inkprism.app.gui.widgets import column, form
from inkprism.core.colour import ink_colour
from inkprism.drivers.exposure import TARGET_LEVEL, Metered
from inkprism.drivers.references import MOST_FRAMES

_MEASURES: dict[str, Callable[[Metered], float]] = {
    "Exposure (ms)": lambda band: 1000 * band.exposure_s,
    "Signal/noise": lambda band: band.signal_to_noise,
    "Clipped (%)": lambda band: 100 * band.frame_clipped,
}


class ExposurePage(QWidget):
    """Shows how each band was metered."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: Sequence[Metered] = ()
        self._plots = [LazyPlot(104, "", title) for title in _MEASURES]
        self.level = QSpinBox(minimum=10, maximum=90, suffix="% of full scale")
        self.level.setValue(round(100 * TARGET_LEVEL))
        self.frames = QSpinBox(minimum=1, maximum=MOST_FRAMES, suffix=" a band")
        self.overrides = QLineEdit(placeholderText="nm=ms, such as 400=120")
        settings = form(("Level", self.level), ("Frames", self.frames), ("Manual", self.overrides))
        self.setLayout(column(column(*self._plots, spacing=2), settings))

    def show_bands(self, metered: Sequence[Metered]) -> None:
        if metered is self._shown or not metered:
            return
        self._shown = metered
        for plot, measure in zip((room.plot for room in self._plots), _MEASURES.values(), strict=True):
            values = np.array([measure(band) for band in metered])
            plot.clear()
            plot.getAxis("left").setWidth(52)
            add_curve(plot, [band.wavelength_nm for band in metered], Curve("", ink_colour(5), values))
            plot.setYRange(0, max(values.max(), 1))
