"""Scans of both sides of a thin sheet."""

import cv2
import numpy as np

from inkprism.core.arrays import Array, Bytes, Floats


def scan_both_sides(
    front: Array, back: Array, leak: float = 0.45, seed: int = 0
) -> tuple[tuple[Bytes, Bytes], tuple[Floats, Floats]]:
    """Return the scans of two equally large grey pages on one sheet, and what each would be alone.

    A scan is its own side times the blurred other side to the power of the leak, which varies over the
    sheet. The back is scanned a little turned and warped, and both with noise of 1.5 grey levels.
    """
    rng, (rows, columns) = np.random.default_rng(seed), front.shape
    own = [page.astype(np.float32) / np.float32(np.percentile(page, 90)) for page in (front, back)]

    def waves() -> Floats:
        knots = rng.uniform(-1, 1, (4, 4)).astype(np.float32)
        return cv2.resize(knots, (columns, rows), interpolation=cv2.INTER_CUBIC)

    leaks, blur_px = leak * (1 + 0.25 * waves()), rng.uniform(1.2, 2.5)
    ghosts = [cv2.GaussianBlur(page[:, ::-1], (0, 0), blur_px).clip(1e-3) for page in own[::-1]]
    mixed = own[0] * ghosts[0] ** leaks, own[1] * ghosts[1] ** leaks[:, ::-1]
    turn = cv2.getRotationMatrix2D((columns / 2, rows / 2), rng.uniform(-2, 2), rng.uniform(0.99, 1.01))
    y, x = np.mgrid[:rows, :columns]
    places = [(a * x + b * y + c + rng.uniform(-12, 12) + 3 * waves()).astype(np.float32) for a, b, c in turn]
    moved = [cv2.remap(page, *places, cv2.INTER_CUBIC, borderValue=1) for page in (mixed[1], own[1])]
    first, second = (
        np.clip(240 * page + rng.normal(0, 1.5, page.shape), 0, 255).round().astype(np.uint8)
        for page in (mixed[0], moved[0])
    )
    return (first, second), (240 * own[0], 240 * moved[1])
