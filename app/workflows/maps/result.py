"""A map's layers, with a sentence on how to read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from inkprism.analysis.spectral.scatter import Scatter
from inkprism.app.engine.result import Display, Result
from inkprism.app.figures.pictures import SIMULATED_NOTICE, write_page
from inkprism.app.figures.views import BandView, PictureView, Plate, View
from inkprism.app.workflows.maps.request import OF_TWO_BANDS, MapRequest
from inkprism.core.arrays import Array, Floats
from inkprism.core.cube import Cube
from inkprism.core.display import Levels
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress

_LEAST_VARIANCE_GAP = 0.05


@dataclass(frozen=True, eq=False)
class MapResult(Result[MapRequest]):
    """A map.

    Attributes
    ----------
    values
        As (layer, row, column). There are no layers if the map was inconclusive, for `reason`.
    levels
        The values shown as black and as white, for each layer.
    fitted
        What was fitted: ``bands_used``, ``mean``, ``variances`` and ``weights``; an angle's ``reference``;
        or the ``clearest_band`` of an obliteration.
    reference_is_writing
        For an angle: whether the reference is the writing in the region, rather than all of it.
    """

    FILES = ("map.png", "values.tif")
    SHOWS_PAGE = False

    values: Floats = field(repr=False)
    levels: tuple[Levels, ...] = ()
    fitted: dict[str, Any] = field(default_factory=dict, repr=False)
    reference_is_writing: bool = False
    reason: str = ""

    def __post_init__(self) -> None:
        if (layer := self.request.layer) is not None and self.levels and not 1 <= layer <= len(self.levels):
            raise InputError(f"This map has no layer {layer}; its last is {len(self.levels)}.")

    @property
    def outcome(self) -> str:
        return "mapped" if self.levels else "inconclusive"

    def describe(self) -> str:
        request, cube = self.request, self.request.document
        where = f"“{request.region.name}”" if request.region else "the whole page"
        where = f"the writing in {where}" if request.writing_only or self.reference_is_writing else where
        left_out = cube.bands - len(self.fitted.get("bands_used", range(cube.bands)))
        note = f" {left_out} of the {cube.bands} bands lacked data and were left out." if left_out else ""
        match request.kind:
            case "ratio" | "difference":
                first, second = map(cube.band_name, request.band_indices)
                return f"The lighter a pixel, the more it reflects at {first} compared with {second}."
            case "anomaly":
                return f"The lighter a pixel, the less its spectrum is like {where}.{note}"
            case "angle":
                return f"The darker a pixel, the more its spectrum is shaped like {where}."
            case "unmix" if not self.levels:
                advice = "Try infrared, oblique light or the back of the sheet."
                return f"The inks could not be parted, because {self.reason}. {advice}"
            case "unmix":
                clearest = cube.band_name(self.fitted["clearest_band"])
                return (
                    "The covering ink was subtracted pixel by pixel; nothing was filled in. "
                    f"It hides least at {clearest}: check any reading there."
                )
        caution = "Each component is stretched to full contrast, so pressure and stroke edges can differ too."
        return f"{request.kind.upper()} fitted on {where}. {caution}{note}"

    @cached_property
    def layers(self) -> list[PictureView]:
        """Each layer, with its name and levels."""
        request = self.request
        if request.kind in OF_TWO_BANDS:
            sign = " ÷ " if request.kind == "ratio" else " − "
            names = [sign.join(map(request.document.band_name, request.band_indices))]
        else:
            names = {
                "anomaly": ["Anomaly"],
                "angle": [f"Angle to {request.region and request.region.name} (°)"],
                "unmix": ["Without the covering ink", "The covering ink alone"],
            }.get(
                request.kind, [f"{request.kind.upper()} {number + 1}" for number in range(len(self.levels))]
            )
        return list(map(PictureView, names, self.values, self.levels))

    @cached_property
    def pictures(self) -> list[PictureView]:
        """All that can be shown, the most useful first: three components as red, green and blue."""
        if len(self.layers) < 3:
            return self.layers
        colours = np.dstack([layer.plane(self.request.document).to_bytes() for layer in self.layers[:3]])
        return [PictureView(f"{self.request.kind.upper()} 1, 2, 3 in colour", colours), *self.layers]

    @cached_property
    def scatter(self) -> Scatter | None:
        """The pixels by their first two components."""
        if len(self.layers) < 3:
            return None
        region = self.request.region
        return Scatter.of(
            self.values[0], self.values[1], region.mask(self.request.document.page_shape) if region else None
        )

    def keys(self) -> dict[str, Any]:
        return {
            "layers": [{"name": layer.name, "levels": layer.levels} for layer in self.layers],
            **self.fitted,
        }

    def measurements(self) -> dict[str, Any]:
        variances = self.fitted.get("variances")
        layers = {
            str(index + 1): layer
            for index, layer in enumerate(self.values)
            if variances is None or _is_determined(index, variances)
        }
        return {"layer": layers, "variance": variances}

    def prepare(self, progress: Progress) -> None:
        _ = self.pictures, self.scatter

    def display(self, cube: Cube) -> Display:
        return Display(pictures=self.pictures, view=self._chosen)

    def plates(self, progress: Progress) -> list[Plate]:
        cube = self.request.document
        # A processed picture is always shown beside an unprocessed one.
        views = dict.fromkeys((BandView(cube.bands // 2), self._chosen))
        return [Plate(view.caption(cube), view.plane(cube).to_bytes(), cube.pixel_size_mm) for view in views]

    @property
    def file_names(self) -> list[str]:
        return [name for name in super().file_names if self.levels or name not in self.FILES]

    def arrays_in_pictures(self) -> Mapping[str, Array]:
        return {"values.tif": self.values} if self.levels else {}

    def write_pictures(self, folder: Path, progress: Progress) -> None:
        import tifffile

        cube = self.request.document
        if self.levels:
            write_page(folder / "map.png", self._chosen.plane(cube).to_bytes(), cube)
            metadata = {"Comment": SIMULATED_NOTICE} if cube.simulated else {}
            tifffile.imwrite(folder / "values.tif", self.values, photometric="minisblack", metadata=metadata)

    @property
    def _chosen(self) -> View:
        if not self.levels:
            return BandView(self.request.document.bands // 2)
        return self.layers[self.request.layer - 1] if self.request.layer else self.pictures[0]


def _is_determined(component: int, variances: Sequence[float]) -> bool:
    """Components of nearly equal variance, as noise has, turn into each other at the slightest rounding."""
    gaps = np.abs(np.delete(variances, component) - variances[component])
    return bool((gaps > _LEAST_VARIANCE_GAP * variances[component]).all())
