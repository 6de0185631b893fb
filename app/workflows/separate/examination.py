"""Removing show-through."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inkprism.analysis.showthrough.one_side import suppress_by_spectrum
from inkprism.analysis.showthrough.results import Outcome, Side
from inkprism.analysis.showthrough.separate import separate
from inkprism.analysis.showthrough.thresholds import THRESHOLDS
from inkprism.app.engine.arguments import DocumentLike, RegionLike
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.stored import Stored
from inkprism.app.workflows.separate.result import SIDES, SeparationRequest, SeparationResult
from inkprism.core.arrays import Floats
from inkprism.core.cube import Cube
from inkprism.core.formats import open_cube
from inkprism.core.progress import SILENT, Progress


def _examine(request: SeparationRequest, progress: Progress) -> SeparationResult:
    front, back = request.front, request.back
    if back is None:
        found = suppress_by_spectrum(
            front, request.ghost.mask(front.page_shape) if request.ghost else None, progress
        )
    else:
        pairs = [(complex(*point[:2]), complex(*point[2:])) for point in request.points]
        found = separate(front, back, request.method, pairs, progress)
    fit = found.fit
    return SeparationResult(
        request,
        found.outcome,
        tuple(replace(side, lookup=None) for side in found.sides),  # it is large, and follows from the warp
        fit.warp if fit and found.outcome is Outcome.SEPARATED else None,
        fit.error_px if fit and fit.confirmed else None,
        found.scatter,
    )


def _read_released(stored: Stored) -> SeparationResult:
    """Release 0.1.0 kept the cleaned sides and their masks, but not the registration."""
    given, cubes, sides = stored.settings, [], []
    for number, name in enumerate(SIDES[: len(stored.documents)]):
        crossings, apart = (stored.picture(f"{name}-{part}.png") > 0 for part in ("crossings", "no-overlap"))
        cubes.append(stored.document(number, crossings.shape))
        removed = _removed_in(stored, name, cubes[-1])
        removed /= given["strength"] or 1
        sides.append(Side(removed, ~apart, crossings))
    request = SeparationRequest(
        front=cubes[0],
        back=cubes[1] if cubes[1:] else None,
        method=given["method"],
        strength=given["strength"],
        points=tuple(map(tuple, given["points"])),
        ghost=next(iter(stored.regions), None),
    )
    record = stored.record
    return SeparationResult(
        request, Outcome(record["outcome"]), tuple(sides), None, record["registration_error_px"]
    )


def _removed_in(stored: Stored, name: str, cube: Cube) -> Floats:
    """Return the optical density between a side and its filed cleaned self, so that it gives that again."""
    if not cube.files:
        return -np.log(np.maximum(stored.picture(f"{name}-removed.png")[None], 1) / np.float32(255))
    if Side.unchanged(cube).cleaned(cube).source.dtype.kind == "u":
        ratio = np.moveaxis(np.atleast_3d(stored.picture(f"{name}.png")), 2, 0).astype(np.float32, order="C")
        captured = cube.stored()
    else:
        ratio, captured = open_cube(stored.locate(f"{name}.h5")).window(), cube.window()
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio /= captured
        return np.nan_to_num(np.log(ratio, out=ratio), copy=False, nan=0, posinf=0, neginf=0)


SEPARATE = Examination(
    name="separate",
    title="Removal of show-through",
    request_type=SeparationRequest,
    result_type=SeparationResult,
    examine=_examine,
    limits="The pictures are processed. Strokes can be weakened where both sides have ink; nothing is filled "
    "in. On six real sheets, wanted strokes away from crossings kept at least 99% of their contrast.",
    measured_with={"method": "leak"},
    thresholds={"showthrough": THRESHOLDS},
    upgrades={0: _read_released},
    needs_output=True,
)


def separate_sides(
    front: DocumentLike,
    back: DocumentLike | None = None,
    *,
    method: str = "leak",
    strength: float = 1.0,
    points: Sequence[Sequence[float]] = (),
    ghost: RegionLike | None = None,
    progress: Progress = SILENT,
) -> SeparationResult:
    """Remove from each side of a sheet what shows through from the other.

    Parameters
    ----------
    front, back
        The sides as scanned, as cubes or files. A spectral cube can do without its back.
    method
        "leak", "misep" [1]_ or "ica".
    strength
        From 0 to 1.5; 1 removes what was measured.
    points
        Control points in place of the search, each as x and y on the front, then on the back.
    ghost
        Without a back: a region of nothing but show-through.
    progress
        Reports, and cancels.

    Returns
    -------
    SeparationResult
        With `outcome`, `finding`, and ``cleaned(0)`` and ``cleaned(1)`` for the sides as cubes.

    See Also
    --------
    inkprism.analysis.showthrough.separate.separate : The methods, with their equations.

    References
    ----------
    .. [1] M. S. C. Almeida and L. B. Almeida, "Separating nonlinear image mixtures using a physical model
       trained with ICA", 2006.
    """
    return SEPARATE(
        progress, front=front, back=back, method=method, strength=strength, points=points, ghost=ghost
    )
