"""Local registration: an offset is measured in each tile, and a smooth bend is drawn through them."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.showthrough.warp import CELL_PX, Warp, centres
from inkprism.core.arrays import Array, Floats, Mask

Details = tuple[Floats, Floats]
_SMALLEST_TILE_PX, _MOST_TILES = 28, 420
_LEAST_CORRELATION = 0.12
_BEST_PRECISION_PX = 0.15


@dataclass(frozen=True, eq=False)
class Ties:
    """Places on the front, their partners on the back, and how well each is known."""

    places: Array
    others: Array
    error_px: Array

    def __add__(self, more: "Ties") -> "Ties":
        return Ties(
            *(np.concatenate(pair) for pair in zip(vars(self).values(), vars(more).values(), strict=True))
        )

    def __getitem__(self, chosen: Mask) -> "Ties":
        return Ties(self.places[chosen], self.others[chosen], self.error_px[chosen])

    def __len__(self) -> int:
        return len(self.places)


def measure_ties(
    front: Details, back: Details, warp: Warp, reduction: float, reach_px: int
) -> tuple[Ties, int]:
    """Return a tie for each tile that correlates within `reach_px` of a warp, and how many were tried."""
    shape = front[0].shape
    lookup = warp.lookup(shape, reduction)
    fixed = cv2.merge([front[1], front[0]])
    moving = lookup(cv2.merge(back), cv2.BORDER_CONSTANT)
    moving = cv2.copyMakeBorder(moving, *[reach_px] * 4, cv2.BORDER_CONSTANT)
    # Tiles are laid over what the two sides have in common, and none is spent on blank paper.
    inner = moving[reach_px:-reach_px, reach_px:-reach_px]
    telling = np.maximum(np.abs(front[0]), np.abs(inner[..., 0])) * lookup.inside(back[0].shape)
    side = max(_SMALLEST_TILE_PX, int(np.sqrt(fixed.size / 2 / _MOST_TILES)))
    found, tried = [], 0
    for top in _starts(shape[0], side):
        for left in _starts(shape[1], side):
            window = np.s_[top : top + side, left : left + side]
            if np.count_nonzero(telling[window] > 1.2) < side:
                continue
            tried += 1
            around = moving[top : top + side + 2 * reach_px, left : left + side + 2 * reach_px]
            peak = _peak(cv2.matchTemplate(around, fixed[window], cv2.TM_CCORR_NORMED))
            if peak:
                weights = telling[window] ** 2
                x, y = (np.average(np.arange(len(w)), weights=w) for w in (weights.sum(0), weights.sum(1)))
                found.append((complex(left + x + 0.5, top + y + 0.5), *peak))
    places, offsets, errors = reduction * np.array(found, complex).reshape(-1, 3).T
    return Ties(places, warp(places + offsets) if found else places, errors.real), tried


def fit_warp(ties: Ties, fixed: Ties, start: Warp, shape: tuple[int, ...]) -> tuple[Warp, Floats]:
    """Return the smooth warp through ties, and by how far all the other ties would miss each one.

    It is a Gaussian process, in which ties that disagree with their neighbours lose their say. The
    `fixed` ones, which the examiner gave, never do.
    """
    every = ties + fixed
    size_px = float(np.sqrt(shape[0] * shape[1]))
    middle = complex(shape[1], shape[0]) / 2
    bends = start.unturned(every.others) - every.places
    bends = np.column_stack([bends.real, bends.imag])
    covariance = _covariance(every.places - middle, every.places - middle, size_px)
    doubt = np.ones(len(every))
    for _ in range(4):
        inverse = np.linalg.inv(covariance + np.diag(every.error_px**2 * doubt))
        weights = inverse @ bends
        missed = np.hypot(*weights.T) / np.diag(inverse)
        doubt[: len(ties)] = 1 + (missed / (2 * every.error_px + np.median(missed)))[: len(ties)] ** 4
    # The bend is smooth, so it is computed on a coarse grid that reaches past the edges.
    step = max(1, int(size_px / 45 / CELL_PX))
    grid = centres(tuple(side + 2 * step * CELL_PX for side in shape), step * CELL_PX) - step * CELL_PX * (
        1 + 1j
    )
    coarse = (_covariance(grid.ravel() - middle, every.places - middle, size_px) @ weights).reshape(
        *grid.shape, 2
    )
    fine = cv2.resize(coarse, None, fx=step, fy=step)[step:, step:]
    return Warp(start.turn, start.shift, fine[..., 0] + 1j * fine[..., 1]), missed[: len(ties)]


def _covariance(first: Array, second: Array, size_px: float) -> Floats:
    """How alike the bends at two places are: a stretch of the whole sheet, broad waves, and cockles."""
    a, b = (np.column_stack([z.real, z.imag]) / size_px for z in (first, second))
    products = a @ b.T
    squared = (a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * products
    waves = sum(
        height**2 * np.exp(squared / (-2 * length**2)) for height, length in ((0.005, 0.25), (0.0008, 0.07))
    )
    covariance: Floats = size_px**2 * (0.03**2 * (1 + products) + waves)
    return covariance


def _starts(length: int, side: int) -> list[int]:
    return [int(start) for start in np.linspace(0, max(0, length - side), max(1, round(length / side)))]


def _peak(scores: Floats) -> tuple[complex, float] | None:
    """The offset of a clear maximum from the middle, and its likely error."""
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    reach = len(scores) // 2
    if best < _LEAST_CORRELATION or max(abs(x - reach), abs(y - reach)) == reach:
        return None
    near = scores[y - 1 : y + 2, x - 1 : x + 2].astype(float)
    slope = np.array([near[1, 2] - near[1, 0], near[2, 1] - near[0, 1]]) / 2
    xx, yy = 2 * best - near[1, 0] - near[1, 2], 2 * best - near[0, 1] - near[2, 1]
    xy = (near[0, 2] + near[2, 0] - near[0, 0] - near[2, 2]) / 4
    flattest = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)  # a ruled line says nothing along itself
    if flattest < 0.003:
        return None
    dx, dy = np.clip(np.linalg.solve([[xx, xy], [xy, yy]], slope), -1, 1)
    error_px = _BEST_PRECISION_PX * max(1, np.sqrt(0.08 * (1 - best**2) / (best * flattest)))
    return complex(x - reach + dx, y - reach + dy), float(error_px)
