"""Computing a map."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from inkprism.analysis.page import thresholds as page
from inkprism.analysis.page.mask import text_mask
from inkprism.analysis.spectral import thresholds as spectral
from inkprism.analysis.spectral import transforms
from inkprism.analysis.spectral.unmixing import NotUnmixed, unmix
from inkprism.app.engine.arguments import DocumentLike, RegionLike
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.stored import Stored
from inkprism.app.figures.views import band_axis
from inkprism.app.workflows.maps.request import MapRequest
from inkprism.app.workflows.maps.result import MapResult
from inkprism.core.arrays import Floats, Mask
from inkprism.core.display import Levels
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

COMPONENTS = 6
_TAIL_PERCENT = 0.1
_FITTED_KEYS = ("bands_used", "mean", "variances", "weights", "reference", "clearest_band")


def _examine(request: MapRequest, progress: Progress) -> MapResult:
    cube = request.document
    if cube.bands < 2:
        raise InputError(f"{cube.name} has one band, and a spectral map needs two or more.")
    compute = {"ratio": _two_bands, "difference": _two_bands, "angle": _angle, "unmix": _unmixed}
    within = request.region.mask(cube.page_shape) if request.region else None
    return compute.get(request.kind, _fitted)(request, within, progress)


def _two_bands(request: MapRequest, within: Mask | None, progress: Progress) -> MapResult:
    combine = transforms.band_ratio if request.kind == "ratio" else transforms.band_difference
    values = combine(request.document, *request.band_indices)
    return MapResult(request, values[None], (_levels(values, within),))


def _fitted(request: MapRequest, within: Mask | None, progress: Progress) -> MapResult:
    cube = request.document
    if request.writing_only:
        within = text_mask(cube, progress.part(0, 0.2)) & (True if within is None else within)
        if not within.any():
            raise InputError(f"{cube.name}: no writing was found to fit the map on.")
    fit = transforms.fit_mnf if request.kind == "mnf" else transforms.fit_pca
    components = fit(cube, within, progress.part(0.2, 0.6))
    fitted: dict[str, Any] = {"bands_used": components.bands.tolist(), "mean": components.mean.tolist()}
    if request.kind == "anomaly":
        values = transforms.anomaly(cube, components, progress.part(0.6, 1))
        # Noise alone reaches about twice the usual distance, so that much must stay dark.
        usual = float(np.sqrt(len(components.bands)))
        return MapResult(
            request, values[None], ((usual / 2, max(_levels(values, None)[1], 4 * usual)),), fitted
        )
    layers = components.project(cube, COMPONENTS, progress.part(0.6, 1))
    fitted |= {
        "variances": components.variances.tolist(),
        "weights": components.weights[:COMPONENTS].tolist(),
    }
    return MapResult(request, layers, tuple(_levels(values, within) for values in layers), fitted)


def _angle(request: MapRequest, within: Mask | None, progress: Progress) -> MapResult:
    assert within is not None
    cube = request.document
    # A box around a word is mostly paper, but the word is what was meant.
    ink = text_mask(cube, progress.part(0, 0.3)) & within
    is_ink = bool(np.count_nonzero(ink) >= 0.01 * np.count_nonzero(within))
    reference = transforms.mean_spectrum(cube, ink if is_ink else within, progress.part(0.3, 0.4))
    values = transforms.spectral_angles(cube, reference[None], progress.part(0.4, 1))
    fitted = {"reference": [None if np.isnan(value) else value for value in reference.tolist()]}
    return MapResult(request, values, ((0, max(_levels(values[0], None)[1], 5)),), fitted, is_ink)


def _unmixed(request: MapRequest, within: Mask | None, progress: Progress) -> MapResult:
    assert within is not None
    cube = request.document
    parted = unmix(cube, within, request.writing.mask(cube.page_shape) if request.writing else None, progress)
    if isinstance(parted, NotUnmixed):
        return MapResult(request, np.empty((0, *cube.page_shape), np.float32), reason=parted.reason)
    values = np.stack([parted.writing, parted.cover])
    return MapResult(request, values, ((0, 1), (0, 1)), {"clearest_band": parted.clearest_band})


def _levels(values: Floats, within: Mask | None) -> Levels:
    sample = values.ravel() if within is None else values[within]
    sample = sample[:: len(sample) // 200_000 | 1]
    sample = sample[np.isfinite(sample)]
    low, high = np.percentile(sample, (_TAIL_PERCENT, 100 - _TAIL_PERCENT)) if sample.size else (0, 1)
    return float(low), float(max(high, low + 1e-6))


def _read_released(stored: Stored) -> MapResult:
    record, given, regions = stored.record, stored.settings, iter(stored.regions)
    values = stored.picture("values.tif") if record["layers"] else np.empty((0, 1, 1), np.float32)
    bands = max(stored.documents[0].bands, 1 + max(given["bands"] or record.get("bands_used", [0])))
    cube = stored.document(0, (bands, *values.shape[1:]))
    request = MapRequest(
        document=cube,
        kind=given["kind"],
        region=next(regions, None),
        bands=given["bands"] and tuple(band_axis(cube)[1][band] for band in given["bands"]),
        writing_only=given["writing_only"],
        writing=next(regions, None),
    )
    levels = tuple(tuple(layer["levels"]) for layer in record["layers"])
    return MapResult(request, values, levels, {key: record[key] for key in _FITTED_KEYS if key in record})


MAP = Examination(
    name="map",
    title="Spectral map",
    request_type=MapRequest,
    result_type=MapResult,
    examine=_examine,
    limits="A map is an aid to the eye. It is stretched to full contrast, and has no error rate.",
    thresholds={"spectral": spectral.THRESHOLDS, "page": page.THRESHOLDS},
    upgrades={0: _read_released},
    needs_output=True,
)


def compute_map(
    document: DocumentLike,
    kind: str,
    region: RegionLike | None = None,
    *,
    bands: Sequence[float] | None = None,
    writing_only: bool = False,
    writing: RegionLike | None = None,
    progress: Progress = SILENT,
) -> MapResult:
    """Compute a map of a whole page, to check a finding by eye.

    Parameters
    ----------
    document
        A spectral cube, or its file.
    kind
        "mnf", "pca", "ratio", "difference", "angle", "anomaly" or "unmix".
    region
        What the map is fitted on, and takes its contrast from. For "angle" it holds the reference ink, and
        for "unmix" the obliteration.
    bands
        For "ratio" and "difference": two wavelengths in nm, or band numbers from 1 if there are none.
    writing_only
        Fit "mnf", "pca" or "anomaly" on the writing alone, so that inks matter and paper does not.
    writing
        For "unmix": uncovered strokes of the hidden ink, if there are any.
    progress
        Reports, and cancels.

    Returns
    -------
    MapResult
        With `finding`, which says how to read it, and `values` as (layer, row, column).

    See Also
    --------
    inkprism.analysis.spectral.transforms : The maps, with their equations and sources.
    inkprism.analysis.spectral.unmixing : Reading under an obliteration.
    """
    given = {"kind": kind, "region": region, "bands": bands, "writing_only": writing_only, "writing": writing}
    return MAP(progress, document=document, **given)
