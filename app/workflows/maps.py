"""Maps that help an examiner to see differences by eye, and their export."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from inkprism.analysis.page.mask import text_mask
from inkprism.analysis.spectral import transforms
from inkprism.analysis.spectral.unmixing import NotUnmixed, unmix
from inkprism.app.workflows.export import write_marked, write_page
from inkprism.app.workflows.figure import Plate, draw_figure
from inkprism.app.workflows.outputs import staged, write_json
from inkprism.app.workflows.provenance import SIMULATED_NOTICE, Provenance, Recorder
from inkprism.app.workflows.views import BandView, PictureView
from inkprism.core.arrays import Floats, Mask
from inkprism.core.cube import Cube
from inkprism.core.display import Levels
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

FORMAT = "inkprism-map"
FORMAT_VERSION = 1
MAP_FILES = ("result.json", "map.png", "figure.png", "values.tif")
COMPONENTS = 6
_TAIL_PERCENT = 0.1


class MapKind(StrEnum):
    """The maps on offer."""

    PCA = "pca"
    MNF = "mnf"
    RATIO = "ratio"
    DIFFERENCE = "difference"
    ANGLE = "angle"
    ANOMALY = "anomaly"
    UNMIX = "unmix"


@dataclass(frozen=True)
class MapRequest:
    """What to compute.

    Parameters
    ----------
    region
        What the map is fitted on and takes its contrast from; None for the whole page. For `ANGLE` it holds
        the reference ink, and for `UNMIX` the obliteration.
    bands
        The two band indices of a `RATIO` or `DIFFERENCE`.
    writing_only
        Fit `PCA`, `MNF` or `ANOMALY` on the writing alone, so that inks matter and paper does not.
    writing
        For `UNMIX`, uncovered strokes of the hidden ink, if there are any.
    """

    kind: MapKind
    region: Region | None = None
    bands: tuple[int, int] | None = None
    writing_only: bool = False
    writing: Region | None = None


@dataclass(frozen=True, eq=False)
class MapResult:
    """A map's layers, with a sentence on how to read them. There are none if it was inconclusive.

    Parameters
    ----------
    facts
        What was fitted, ready for JSON.
    composite
        The first three components as red, green and blue.
    """

    cube: Cube
    finding: str
    layers: tuple[PictureView, ...]
    facts: dict[str, Any] = field(repr=False)
    provenance: Provenance
    composite: PictureView | None = None

    @property
    def pictures(self) -> tuple[PictureView, ...]:
        """Everything that can be shown, the most useful first."""
        return (self.composite, *self.layers) if self.composite else self.layers

    def to_record(self) -> dict[str, Any]:
        """Return the result ready for JSON."""
        return {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "outcome": "mapped" if self.layers else "inconclusive",
            "finding": self.finding,
            "layers": [{"name": layer.name, "levels": layer.levels} for layer in self.layers],
            **self.facts,
            "simulated": self.cube.simulated,
            "provenance": self.provenance.to_record(),
        }


_Drawn = tuple[str, Sequence[PictureView], dict[str, Any]]


def compute_map(cube: Cube, request: MapRequest, progress: Progress = SILENT) -> MapResult:
    """Compute a map of the whole page."""
    _check(cube, request)
    within = request.region.mask(cube.page_shape) if request.region else None
    compute = {
        MapKind.RATIO: _two_bands,
        MapKind.DIFFERENCE: _two_bands,
        MapKind.ANGLE: _angle,
        MapKind.UNMIX: _unmixed,
    }.get(request.kind, _fitted)
    with Recorder("map", [cube], progress) as recorder:
        finding, layers, facts = compute(cube, request, within, progress)
        parameters = {
            "kind": request.kind.value,
            "bands": request.bands,
            "writing_only": request.writing_only,
        }
        provenance = recorder.finish(parameters, [request.region, request.writing])
    layers = tuple(replace(layer, provenance=provenance) for layer in layers)
    composite = None
    if len(layers) >= 3:
        colours = np.dstack([layer.plane(cube).to_bytes() for layer in layers[:3]])
        composite = PictureView(f"{request.kind.upper()} 1, 2, 3 in colour", colours, None, provenance)
    return MapResult(cube, finding, layers, facts, provenance, composite)


def export_map(
    result: MapResult,
    folder: Path,
    *,
    layer: int | None = None,
    force: bool = False,
    progress: Progress = SILENT,
) -> list[Path]:
    """Write `MAP_FILES`, or only the record if the map was inconclusive, and return them.

    Parameters
    ----------
    layer
        The one to put in ``map.png``, counted from 1. By default, the first of `MapResult.pictures`.
    """
    cube = result.cube
    if layer is not None and result.layers and not 1 <= layer <= len(result.layers):
        raise InputError(f"This map has no layer {layer}; its last is {len(result.layers)}.")
    progress.report(0, "Writing the map")
    names = MAP_FILES if result.layers else MAP_FILES[:1]
    with staged(folder, names, cube.files, force=force) as scratch:
        write_json(scratch / "result.json", result.to_record())
        if result.layers:
            _write_pictures(result, result.layers[layer - 1] if layer else result.pictures[0], scratch)
    return [folder / name for name in names]


def _write_pictures(result: MapResult, picture: PictureView, folder: Path) -> None:
    import tifffile

    cube = result.cube
    write_page(folder / "map.png", picture.plane(cube).to_bytes(), cube)
    # A processed picture is always shown beside an unprocessed one.
    views = (BandView(cube.bands // 2), picture)
    plates = [Plate(view.caption(cube), view.plane(cube).to_bytes(), cube.pixel_size_mm) for view in views]
    figure = draw_figure(cube.name, result.finding, plates, simulated=cube.simulated)
    write_marked(folder / "figure.png", figure, cube.simulated)
    tifffile.imwrite(
        folder / "values.tif",
        np.stack([layer.pixels for layer in result.layers]),
        photometric="minisblack",
        metadata={"Comment": SIMULATED_NOTICE} if cube.simulated else {},
    )


def _check(cube: Cube, request: MapRequest) -> None:
    kind = request.kind
    if cube.bands < 2:
        raise InputError(f"{cube.name} has one band, and a spectral map needs two or more.")
    if kind is MapKind.ANGLE and not request.region:
        raise InputError("A spectral angle needs a region around the reference ink.")
    if kind is MapKind.UNMIX and not request.region:
        raise InputError("Unmixing needs a region around the obliterated entry.")
    if kind in (MapKind.RATIO, MapKind.DIFFERENCE):
        if len({band for band in request.bands or () if 0 <= band < cube.bands}) != 2:
            raise InputError(f"A band {kind} needs two different bands of {cube.name}.")
    elif request.bands:
        raise InputError("Only a ratio or a difference takes two bands; the other maps use them all.")
    if request.writing and kind is not MapKind.UNMIX:
        raise InputError("Only unmixing takes a region of uncovered writing.")
    if request.writing_only and kind not in (MapKind.PCA, MapKind.MNF, MapKind.ANOMALY):
        raise InputError("Only PCA, MNF and anomaly maps can be fitted on the writing alone.")


def _two_bands(cube: Cube, request: MapRequest, within: Mask | None, progress: Progress) -> _Drawn:
    assert request.bands
    is_ratio = request.kind is MapKind.RATIO
    values = (transforms.band_ratio if is_ratio else transforms.band_difference)(cube, *request.bands)
    first, second = (cube.band_name(band) for band in request.bands)
    layer = PictureView(f"{first} {'÷' if is_ratio else '−'} {second}", values, _levels(values, within))
    return f"The lighter a pixel, the more it reflects at {first} compared with {second}.", [layer], {}


def _fitted(cube: Cube, request: MapRequest, within: Mask | None, progress: Progress) -> _Drawn:
    where = f"“{request.region.name}”" if request.region else "the whole page"
    if request.writing_only:
        within = text_mask(cube, progress.part(0, 0.2)) & (True if within is None else within)
        where = f"the writing in {where}"
        if not within.any():
            raise InputError(f"{cube.name}: no writing was found to fit the map on.")
    fit = transforms.fit_mnf if request.kind is MapKind.MNF else transforms.fit_pca
    fitted = fit(cube, within, progress.part(0.2, 0.6))
    facts: dict[str, Any] = {"bands_used": fitted.bands.tolist(), "mean": fitted.mean.tolist()}
    left_out = cube.bands - len(fitted.bands)
    note = f" {left_out} of the {cube.bands} bands lacked data and were left out." if left_out else ""
    if request.kind is MapKind.ANOMALY:
        values = transforms.anomaly(cube, fitted, progress.part(0.6, 1))
        # Noise alone reaches about twice the usual distance, so that much must stay dark.
        usual = float(np.sqrt(len(fitted.bands)))
        layer = PictureView("Anomaly", values, (usual / 2, max(_levels(values, None)[1], 4 * usual)))
        return f"The lighter a pixel, the less its spectrum is like {where}.{note}", [layer], facts

    name = request.kind.upper()
    layers = [
        PictureView(f"{name} {number}", values, _levels(values, within))
        for number, values in enumerate(fitted.project(cube, COMPONENTS, progress.part(0.6, 1)), 1)
    ]
    facts |= {"variances": fitted.variances.tolist(), "weights": fitted.weights[:COMPONENTS].tolist()}
    caution = "Each component is stretched to full contrast, so pressure and stroke edges can differ too."
    return f"{name} fitted on {where}. {caution}{note}", layers, facts


def _angle(cube: Cube, request: MapRequest, within: Mask | None, progress: Progress) -> _Drawn:
    assert request.region
    assert within is not None
    # A box around a word is mostly paper, but the word is what was meant.
    ink = text_mask(cube, progress.part(0, 0.3)) & within
    is_ink = np.count_nonzero(ink) >= 0.01 * np.count_nonzero(within)
    reference = transforms.mean_spectrum(cube, ink if is_ink else within, progress.part(0.3, 0.4))
    values = transforms.spectral_angles(cube, reference[None], progress.part(0.4, 1))[0]
    what = f"{'the writing in ' if is_ink else ''}“{request.region.name}”"
    layer = PictureView(f"Angle to {request.region.name} (°)", values, (0, max(_levels(values, None)[1], 5)))
    facts = {"reference": [None if np.isnan(value) else value for value in reference.tolist()]}
    return f"The darker a pixel, the more its spectrum is shaped like {what}.", [layer], facts


def _unmixed(cube: Cube, request: MapRequest, within: Mask | None, progress: Progress) -> _Drawn:
    assert within is not None
    parted = unmix(cube, within, request.writing.mask(cube.page_shape) if request.writing else None, progress)
    if isinstance(parted, NotUnmixed):
        advice = "Try infrared, oblique light or the back of the sheet."
        return f"The inks could not be parted, because {parted.reason}. {advice}", [], {}
    layers = [
        PictureView("Without the covering ink", parted.writing, (0, 1)),
        PictureView("The covering ink alone", parted.cover, (0, 1)),
    ]
    finding = (
        "The covering ink was subtracted pixel by pixel; nothing was filled in. "
        f"It hides least at {cube.band_name(parted.clearest_band)}: check any reading there."
    )
    return finding, layers, {"clearest_band": parted.clearest_band}


def _levels(values: Floats, within: Mask | None) -> Levels:
    sample = values.ravel() if within is None else values[within]
    sample = sample[:: len(sample) // 200_000 | 1]
    sample = sample[np.isfinite(sample)]
    low, high = np.percentile(sample, (_TAIL_PERCENT, 100 - _TAIL_PERCENT)) if sample.size else (0, 1)
    return float(low), float(max(high, low + 1e-6))
