"""An open document and what the examiner has done with it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from string import ascii_uppercase
from typing import Any

from PySide6.QtCore import QObject, Signal

from inkprism.app.workflows.views import (
    BandView,
    Curve,
    Overlay,
    PictureView,
    View,
    is_quick_to_read,
    natural_view,
)
from inkprism.core.colour import Rgb
from inkprism.core.cube import Cube
from inkprism.core.display import Levels
from inkprism.core.regions import Region, Shape

# Unlike any ink's colour, and visible on both paper and the dark plot.
REGION_COLOURS: tuple[Rgb, ...] = (
    (255, 64, 129),
    (0, 200, 215),
    (140, 200, 40),
    (165, 120, 255),
    (255, 130, 90),
)


class Document(QObject):
    """A cube with its view, regions, overlay and results.

    Attributes
    ----------
    results
        Each panel's latest result for this document, by the panel's title.
    aids
        What `Panel.prepare` derived from each result, to show it.
    pictures
        Pictures that panels computed from it, by name. The viewer offers them.
    """

    appearance_changed = Signal()  # the cube, view, levels, overlay or curves
    regions_changed = Signal()  # the regions, or which is selected

    def __init__(self, cube: Cube) -> None:
        super().__init__()
        self.cube = cube
        self.band = cube.bands // 2
        # A large cube opens at once, on one band.
        self.view: View = (
            natural_view(cube) if is_quick_to_read(cube) or cube.bands == 3 else BandView(self.band)
        )
        self.locked_levels: Levels | None = None
        self.overlay: Overlay | None = None
        self.curves: tuple[Curve, ...] = ()
        self.pictures: dict[str, PictureView] = {}
        self.results: dict[str, Any] = {}
        self.aids: dict[str, Any] = {}
        self.regions: tuple[Region, ...] = ()
        self.selected: int | None = None
        self._undone: list[tuple[Region, ...]] = []
        self._earlier: list[tuple[Region, ...]] = []

    def show(self, view: View) -> None:
        """Look at it another way. Locked contrast carries from band to band only."""
        if not (isinstance(view, BandView) and isinstance(self.view, BandView)):
            self.locked_levels = None
        if isinstance(view, BandView):
            self.band = view.index
        if isinstance(view, PictureView):
            self.pictures[view.name] = view
        self.view = view
        self.appearance_changed.emit()

    def replace_cube(self, cube: Cube, band: int = -1) -> None:
        """Show a band of newer pixels, as a live view does. Regions and zoom stay; results go."""
        if cube.page_shape != self.cube.page_shape:
            self.overlay, self.selected, self.regions = None, None, ()
            self._earlier, self._undone = [], []
        self.cube = cube
        self.curves, self.pictures, self.results, self.aids = (), {}, {}, {}
        self.show(BandView(range(cube.bands)[band]))
        self.regions_changed.emit()

    def lock_levels(self, levels: Levels | None) -> None:
        """Fix the values shown as black and white, or with None follow each view."""
        self.locked_levels = levels
        self.appearance_changed.emit()

    def set_overlay(self, overlay: Overlay | None, curves: Sequence[Curve] = ()) -> None:
        """Lay colour over the page, and plot the spectra that go with it."""
        self.overlay, self.curves = overlay, tuple(curves)
        self.appearance_changed.emit()

    @property
    def selected_region(self) -> Region | None:
        return None if self.selected is None else self.regions[self.selected]

    def region_colour(self, index: int) -> Rgb:
        return REGION_COLOURS[index % len(REGION_COLOURS)]

    def colour_of(self, region: Region) -> Rgb:
        return self.region_colour(self.regions.index(region))

    def select(self, index: int | None) -> None:
        self.selected = index
        self.regions_changed.emit()

    def draw(self, shape: Shape, *, extend: bool = False) -> None:
        """Add a shape as a new region or, with `extend`, to the selected one."""
        region = self.selected_region
        if extend and region and self.selected is not None:
            self.replace_region(self.selected, replace(region, shapes=(*region.shapes, shape)))
        else:
            self.add_region(Region((shape,), self._unused_name(), self.cube.page_shape))

    def add_region(self, region: Region) -> None:
        self._edit((*self.regions, region), len(self.regions))

    def replace_region(self, index: int, region: Region) -> None:
        self._edit((*self.regions[:index], region, *self.regions[index + 1 :]), index)

    def remove_region(self, index: int) -> None:
        self._edit(self.regions[:index] + self.regions[index + 1 :], None)

    def undo(self) -> None:
        """Take back the last change to the regions."""
        self._step(self._earlier, self._undone)

    def redo(self) -> None:
        self._step(self._undone, self._earlier)

    def _edit(self, regions: tuple[Region, ...], selected: int | None) -> None:
        self._earlier.append(self.regions)
        self._undone.clear()
        self.regions = regions
        self.select(selected)

    def _step(self, source: list[tuple[Region, ...]], target: list[tuple[Region, ...]]) -> None:
        if source:
            target.append(self.regions)
            self.regions = source.pop()
            self.select(self.selected if len(self.regions) == len(target[-1]) else None)

    def _unused_name(self) -> str:
        names = (f"Region {letter}{lap or ''}" for lap in count() for letter in ascii_uppercase)
        taken = {region.name for region in self.regions}
        return next(name for name in names if name not in taken)
