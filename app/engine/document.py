"""An open document and what the examiner has done with it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from inkprism.app.engine.naming import distinctly_named, unused_name
from inkprism.app.engine.result import Result
from inkprism.app.engine.signal import Signal
from inkprism.app.figures.overlays import Curve, Overlay
from inkprism.app.figures.views import BandView, PictureView, View, is_quick_to_read, natural_view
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


class Document:
    """A cube with its view, regions, overlay and results.

    Parameters
    ----------
    used_names
        Every name that a region has had, on any document that shares this set.

    Attributes
    ----------
    results
        Its latest result of each examination, by the examination's name; the newest is last.
    shown
        The result that was last made or called up on it.
    capture
        The record of how it was captured, if that was in this session.
    pictures
        Pictures that were computed from it, by name. The viewer offers them.
    saved_regions
        Those that a file holds, so that closing it does not lose them.
    """

    def __init__(self, cube: Cube, used_names: set[str] | None = None) -> None:
        self.appearance_changed = Signal[[]]()  # the cube, view, levels, overlay or curves
        self.regions_changed = Signal[[]]()  # the regions, or which is selected
        self.regions_edited = Signal[[]]()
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
        self.results: dict[str, Result[Any]] = {}
        self.shown: Result[Any] | None = None
        self._overlay_source: Result[Any] | None = None
        self._picture_sources: dict[str, Result[Any]] = {}
        self.capture: Mapping[str, Any] | None = None
        self.regions: tuple[Region, ...] = ()
        self.selected: int | None = None
        self.saved_regions: set[Region] = set()
        self._used_names = set() if used_names is None else used_names
        self._cited: list[Region] = []
        self._undone: list[tuple[Region, ...]] = []
        self._earlier: list[tuple[Region, ...]] = []

    def show(self, view: View) -> None:
        """Look at it another way. Locked contrast carries from band to band only."""
        if not (isinstance(view, BandView) and isinstance(self.view, BandView)):
            self.locked_levels = None
        if isinstance(view, BandView):
            self.band = view.index
        if isinstance(view, PictureView):
            if self.shown and self.pictures.get(view.name) is not view:
                self._picture_sources[view.name] = self.shown
            self.pictures[view.name] = view
        self.view = view
        self.appearance_changed.emit()

    def replace_cube(self, cube: Cube, band: int = -1) -> None:
        """Show a band of newer pixels, as a live view does. Regions and zoom stay; results go."""
        if cube.page_shape != self.cube.page_shape:
            self.overlay, self.selected, self.regions = None, None, ()
            self._earlier, self._undone = [], []
        self.cube = cube
        self.curves, self.pictures, self._picture_sources, self.results, self.shown = (), {}, {}, {}, None
        self.show(BandView(range(cube.bands)[band]))
        self.regions_changed.emit()

    def lock_levels(self, levels: Levels | None) -> None:
        """Fix the values shown as black and white, or with None follow each view."""
        self.locked_levels = levels
        self.appearance_changed.emit()

    def set_overlay(self, overlay: Overlay | None, curves: Sequence[Curve] = ()) -> None:
        """Lay colour over the page, and plot the spectra that go with it."""
        self.overlay, self.curves, self._overlay_source = overlay, tuple(curves), self.shown
        self.appearance_changed.emit()

    def show_result(self, result: Result[Any]) -> None:
        """Make a result the latest of its examination, and show it."""
        display, operation = result.display(self.cube), result.provenance.operation
        self.results.pop(operation, None)
        self.results[operation] = self.shown = result
        if display:
            self.overlay, self.curves, self._overlay_source = display.overlay, tuple(display.curves), result
            if display.pictures:
                self.pictures = {picture.name: picture for picture in display.pictures}
                self._picture_sources = dict.fromkeys(self.pictures, result)
            if display.view:
                self.show(display.view)
                self.locked_levels = display.levels
        self.appearance_changed.emit()
        self.regions_changed.emit()

    def forget_result(self, result: Result[Any]) -> None:
        """Stop showing a result, in whatever adjustment."""
        key = result.provenance.id
        self.results = {name: one for name, one in self.results.items() if one.provenance.id != key}
        for name in [name for name, one in self._picture_sources.items() if one.provenance.id == key]:
            del self.pictures[name], self._picture_sources[name]
        if self.shown and self.shown.provenance.id == key:
            self.shown = None
        if self._overlay_source and self._overlay_source.provenance.id == key:
            self._overlay_source, self.overlay, self.curves = None, None, ()
        is_gone = isinstance(self.view, PictureView) and self.view.name not in self.pictures
        if is_gone:
            self.show(BandView(self.band))
        self.appearance_changed.emit()
        self.regions_changed.emit()

    @property
    def sources(self) -> list[Result[Any]]:
        """The results that its present view and overlay come from."""
        of_view = self._picture_sources.get(self.view.name) if isinstance(self.view, PictureView) else None
        found = {
            one.provenance.id: one for one in (of_view, self._overlay_source if self.overlay else None) if one
        }
        return list(found.values())

    def latest_result(self, operations: Sequence[str]) -> Result[Any] | None:
        """Return its newest result of any of some examinations."""
        return next((one for name, one in reversed(self.results.items()) if name in operations), None)

    @property
    def former_regions(self) -> list[Region]:
        """Those that the shown result was made in, and that are gone. They are drawn, not restored."""
        used = self.shown.request.regions_on(self.cube) if self.shown else []
        return [region for region in used if not self.region_like(region)]

    def region_like(self, other: Region) -> Region | None:
        """Return its region that has the same shapes, under any name."""
        return next((region for region in self.regions if region.shapes == other.shapes), None)

    def cite(self, regions: Iterable[Region]) -> None:
        """Note regions that a result names. From now on, those names are given to no other shapes."""
        self._cited += (region for region in regions if region not in self._cited)
        self._used_names.update(region.name for region in self._cited)

    def restore_regions(self, regions: Sequence[Region]) -> None:
        """Take regions that are saved already."""
        self.regions, self.saved_regions = tuple(regions), set(regions)
        self._earlier, self._undone = [], []
        self._used_names.update(region.name for region in regions)
        self.select(None)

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
            self.add_region(Region((shape,), unused_name(self._used_names), self.cube.page_shape))

    def add_region(self, region: Region) -> None:
        """Add a region; or select it, if the document has it already."""
        if region in self.regions:
            self.select(self.regions.index(region))
        else:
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
        self._set_regions(regions, selected)

    def _step(self, source: list[tuple[Region, ...]], target: list[tuple[Region, ...]]) -> None:
        if source:
            target.append(self.regions)
            regions = source.pop()
            self._set_regions(regions, self.selected if len(regions) == len(self.regions) else None)

    def _set_regions(self, regions: tuple[Region, ...], selected: int | None) -> None:
        """The one way that regions change. A changed region yields its name to any other that has it."""
        named = list(regions)
        for index, region in enumerate(regions):
            if region not in self.regions:
                named[index] = distinctly_named(region, [*named, *self._cited])
        self.regions = tuple(named)
        self._used_names.update(region.name for region in self.regions)
        self.regions_edited.emit()
        self.select(selected)
