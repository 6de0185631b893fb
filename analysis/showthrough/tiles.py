"""Local registration: an offset is measured in each tile, and a smooth displacement field is fitted."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.showthrough.thresholds import THRESHOLDS
from inkprism.analysis.showthrough.warp import CELL_PX, Warp, centres
from inkprism.core.arrays import Array, Floats, Mask

Details = tuple[Floats, Floats]
_SMALLEST_TILE_PX, _MOST_TILES = 28, 420


@dataclass(frozen=True, eq=False)
class Matches:
    """Places on the front, their partners on the back, and the standard error of each."""

    places: Array
    others: Array
    error_px: Array

    def __add__(self, more: "Matches") -> "Matches":
        return Matches(
            *(np.concatenate(pair) for pair in zip(vars(self).values(), vars(more).values(), strict=True))
        )

    def __getitem__(self, chosen: Mask) -> "Matches":
        return Matches(self.places[chosen], self.others[chosen], self.error_px[chosen])

    def __len__(self) -> int:
        return len(self.places)


def match_tiles(
    front: Details, back: Details, warp: Warp, reduction: float, search_px: int
) -> tuple[Matches, int]:
    """Measure each tile's offset from a warp, by normalised cross-correlation.

    Parameters
    ----------
    front, back
        Each side's `Marks.details`, reduced by `reduction`.
    warp
        The current estimate, in unreduced pixels.
    reduction
        The level of the pyramid.
    search_px
        The largest offset, in reduced pixels.

    Returns
    -------
    matches : Matches
        One for each tile with a clear peak, in unreduced pixels.
    tried : int
        How many tiles held enough detail to be tried.
    """
    shape = front[0].shape
    lookup = warp.lookup(shape, reduction)
    fixed = cv2.merge([front[1], front[0]])
    moving = lookup(cv2.merge(back), cv2.BORDER_CONSTANT)
    moving = cv2.copyMakeBorder(moving, *[search_px] * 4, cv2.BORDER_CONSTANT)
    # Tiles are laid over what the two sides have in common, and none is spent on blank paper.
    inner = moving[search_px:-search_px, search_px:-search_px]
    detail = np.maximum(np.abs(front[0]), np.abs(inner[..., 0])) * lookup.inside(back[0].shape)
    side = max(_SMALLEST_TILE_PX, int(np.sqrt(fixed.size / 2 / _MOST_TILES)))
    found, tried = [], 0
    for top in _starts(shape[0], side):
        for left in _starts(shape[1], side):
            window = np.s_[top : top + side, left : left + side]
            if np.count_nonzero(detail[window] > THRESHOLDS.least_tile_detail) < side:
                continue
            tried += 1
            around = moving[top : top + side + 2 * search_px, left : left + side + 2 * search_px]
            peak = _peak(cv2.matchTemplate(around, fixed[window], cv2.TM_CCORR_NORMED))
            if peak:
                weights = detail[window] ** 2
                x, y = (np.average(np.arange(len(w)), weights=w) for w in (weights.sum(0), weights.sum(1)))
                found.append((complex(left + x + 0.5, top + y + 0.5), *peak))
    places, offsets, errors = reduction * np.array(found, complex).reshape(-1, 3).T
    return Matches(places, warp(places + offsets) if found else places, errors.real), tried


def fit_warp(matches: Matches, fixed: Matches, start: Warp, shape: tuple[int, ...]) -> tuple[Warp, Floats]:
    """Fit a smooth warp by robust Gaussian process regression.

    For displacements d with prior covariance K and errors σ, let ``C = K + diag(σ² v)``. A match's
    leave-one-out residual is ``e_i = |(C⁻¹ d)_i| / (C⁻¹)_ii``. Outliers are down-weighted by iterating
    ``v_i = 1 + (e_i / (2 σ_i + median e))⁴``.

    Parameters
    ----------
    matches
        From `match_tiles`.
    fixed
        The examiner's control points, which are never down-weighted.
    start
        The warp whose rotation, scale and shift are kept.
    shape
        That of the front.

    Returns
    -------
    warp : Warp
        With the fitted displacement field as its `bend`.
    residuals_px : Floats
        e for each of `matches`.

    References
    ----------
    Rasmussen and Williams, "Gaussian processes for machine learning", 2006, section 5.4.2.
    """
    combined = matches + fixed
    size_px = float(np.sqrt(shape[0] * shape[1]))
    middle = complex(shape[1], shape[0]) / 2
    displacements = start.undo_similarity(combined.others) - combined.places
    displacements = np.column_stack([displacements.real, displacements.imag])
    covariance = _covariance(combined.places - middle, combined.places - middle, size_px)
    variance_inflation = np.ones(len(combined))
    for _ in range(4):
        inverse = np.linalg.inv(covariance + np.diag(combined.error_px**2 * variance_inflation))
        weights = inverse @ displacements
        residuals_px = np.hypot(*weights.T) / np.diag(inverse)
        variance_inflation[: len(matches)] = (
            1 + (residuals_px / (2 * combined.error_px + np.median(residuals_px)))[: len(matches)] ** 4
        )
    # The bend is smooth, so it is computed on a coarse grid that reaches past the edges.
    step = max(1, int(size_px / 45 / CELL_PX))
    grid = centres(tuple(side + 2 * step * CELL_PX for side in shape), step * CELL_PX) - step * CELL_PX * (
        1 + 1j
    )
    coarse = (_covariance(grid.ravel() - middle, combined.places - middle, size_px) @ weights).reshape(
        *grid.shape, 2
    )
    fine = cv2.resize(coarse, None, fx=step, fy=step)[step:, step:]
    return Warp(start.turn, start.shift, fine[..., 0] + 1j * fine[..., 1]), residuals_px[: len(matches)]


def _covariance(first: Array, second: Array, size_px: float) -> Floats:
    """Return the prior covariance of displacements: an affine term and two Gaussian kernels."""
    a, b = (np.column_stack([z.real, z.imag]) / size_px for z in (first, second))
    products = a @ b.T
    squared = (a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * products
    scales = (
        (THRESHOLDS.broad_bend_std, THRESHOLDS.broad_bend_length),
        (THRESHOLDS.cockle_std, THRESHOLDS.cockle_length),
    )
    waves = sum(std**2 * np.exp(squared / (-2 * length**2)) for std, length in scales)
    covariance: Floats = size_px**2 * (THRESHOLDS.affine_std**2 * (1 + products) + waves)
    return covariance


def _starts(length: int, side: int) -> list[int]:
    return [int(start) for start in np.linspace(0, max(0, length - side), max(1, round(length / side)))]


def _peak(scores: Floats) -> tuple[complex, float] | None:
    """Return the sub-pixel offset of a clear maximum from the middle, and its standard error."""
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    reach = len(scores) // 2
    if best < THRESHOLDS.least_tile_correlation or max(abs(x - reach), abs(y - reach)) == reach:
        return None
    near = scores[y - 1 : y + 2, x - 1 : x + 2].astype(float)
    slope = np.array([near[1, 2] - near[1, 0], near[2, 1] - near[0, 1]]) / 2
    xx, yy = 2 * best - near[1, 0] - near[1, 2], 2 * best - near[0, 1] - near[2, 1]
    xy = (near[0, 2] + near[2, 0] - near[0, 0] - near[2, 2]) / 4
    least_curvature = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)  # a ruled line fixes no offset along itself
    if least_curvature < THRESHOLDS.least_peak_curvature:
        return None
    dx, dy = np.clip(np.linalg.solve([[xx, xy], [xy, yy]], slope), -1, 1)
    error_px = THRESHOLDS.least_match_error_px * max(
        1, np.sqrt(0.08 * (1 - best**2) / (best * least_curvature))
    )
    return complex(x - reach + dx, y - reach + dy), float(error_px)
