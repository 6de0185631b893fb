"""The coarse search for how the sheet was turned over, by cross-correlating small pictures."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from inkprism.analysis.showthrough.marks import Marks
from inkprism.analysis.showthrough.planes import both_sides
from inkprism.analysis.showthrough.warp import Warp
from inkprism.core.arrays import Array
from inkprism.core.progress import Progress


def rotations_and_scales(
    quarter_turns: Sequence[int], most_degrees: float, most_log_scale: float
) -> list[complex]:
    """Return a grid of `Warp.turn`. A sheet turned over its top edge has 0 quarter turns; its side, 2."""
    angles = np.radians(np.arange(-most_degrees, most_degrees + 0.1, 1.5))
    scales = np.exp(np.arange(-most_log_scale, most_log_scale + 0.001, 0.025))
    return [complex(1j**q * s * np.exp(1j * a)) for q, a, s in product(quarter_turns, angles, scales)]


def best_warps(
    front: Marks, back: Marks, turns: Sequence[complex], reduction: float, progress: Progress
) -> list[Warp]:
    """Find the best shift for each rotation and scale, by cross-correlation in the Fourier domain.

    Parameters
    ----------
    front, back
        The two sides.
    turns
        The values of `Warp.turn` to try.
    reduction
        How much to shrink the sides first.
    progress
        For cancellation.

    Returns
    -------
    list of Warp
        One for each turn, sorted by how far its peak rises above its own row and column, the highest first.
    """
    (ink, faint), (back_ink, back_faint) = both_sides(lambda s: (front, back)[s].reduced(reduction).details())
    # As complex pictures, one correlation adds faint front × back ink to front ink × faint back.
    fixed, moving = np.dstack([faint, ink]), np.dstack([back_ink, back_faint])
    placed = [_placed(moving.shape, turn) for turn in turns]
    largest = np.max([size for _, size in placed], axis=0)
    # Shifts that wrap round are told apart by the overlap that they leave.
    shape = [
        cv2.getOptimalDFTSize(int(max(a, b) + min(a, b) / 2)) for a, b in zip(ink.shape, largest, strict=True)
    ]
    spectrum = cv2.dft(np.pad(fixed, [(0, shape[0] - ink.shape[0]), (0, shape[1] - ink.shape[1]), (0, 0)]))

    def tried(warp: Warp, size: tuple[int, int]) -> tuple[float, Warp]:
        progress.check()
        a, b = warp.turn.real, warp.turn.imag
        origin = warp.turn * (0.5 - 0.5j) + warp.shift - (0.5 + 0.5j)
        matrix = np.array([[a, b, origin.real], [b, -a, origin.imag]])
        turned = cv2.warpAffine(moving, matrix, shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        scores = cv2.idft(cv2.mulSpectrums(spectrum, cv2.dft(turned), 0, conjB=True))[..., 0].copy()
        _, peak, _, (x, y) = cv2.minMaxLoc(scores)
        x -= shape[1] * (2 * x > shape[1] + ink.shape[1] - size[1])
        y -= shape[0] * (2 * y > shape[0] + ink.shape[0] - size[0])
        # Lines of text agree all along a row of shifts, but the right shift stands above its row too.
        row = scores[y].take(np.arange(x - 15, x + 16), mode="wrap")
        column = scores[:, x].take(np.arange(y - 15, y + 16), mode="wrap")
        peak -= max(float(np.median(row)), float(np.median(column)), 0)
        return peak, Warp(warp.turn, reduction * (warp.shift - warp.turn * complex(x, -y)))

    halves = both_sides(lambda half: [tried(*pose) for pose in placed[half::2]])
    return [warp for _, warp in sorted(halves[0] + halves[1], key=lambda scored: -scored[0])]


def _placed(shape: tuple[int, ...], turn: complex) -> tuple[Warp, tuple[int, int]]:
    """The warp that puts the turned back in the top left corner, and the rows and columns it then fills."""
    corners: Array = Warp(turn, 0).undo_similarity(
        np.array([0, shape[1], 1j * shape[0], shape[1] + 1j * shape[0]])
    )
    shift = turn * complex(corners.real.min(), -corners.imag.min())
    return Warp(turn, shift), (int(np.ptp(corners.imag)) + 1, int(np.ptp(corners.real)) + 1)
