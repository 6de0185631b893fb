"""A simulated printer, camera and forger. No figure from them is evidence about a real process."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkprism.analysis.codes.search import resized
from inkprism.analysis.codes.template import MARGIN_DOTS
from inkprism.core.arrays import Array, Floats, Mask

_SAMPLES_PER_DOT = 6  # on the simulated paper
_INK, _PAPER = 0.08, 0.85


@dataclass(frozen=True)
class Printer:
    """Ink is blurred by `spread_dots`, noise of size `grain` is added, and it prints above `threshold`."""

    spread_dots: float = 0.45
    grain: float = 0.075
    threshold: float = 0.45

    def print(self, template: Mask, random: np.random.Generator) -> Floats:
        """Return the reflectance of a new print, with its clear margin."""
        ink = np.kron(
            np.pad(~template, MARGIN_DOTS), np.ones((_SAMPLES_PER_DOT, _SAMPLES_PER_DOT), np.float32)
        )
        ink = cv2.GaussianBlur(ink, (0, 0), self.spread_dots * _SAMPLES_PER_DOT)
        grain = cv2.GaussianBlur(
            random.standard_normal(ink.shape, np.float32), (0, 0), 0.25 * _SAMPLES_PER_DOT
        )
        ink += self.grain * grain / grain.std() - self.threshold - random.normal(0, 0.01)
        return _PAPER - (_PAPER - _INK) * np.clip(0.5 + 8 * ink, 0, 1)


@dataclass(frozen=True)
class Camera:
    """A view of a print. `tilt` is how much nearer one side is, as a share of the distance."""

    pixels_per_dot: float = 4.5
    blur_dots: float = 0.25
    noise: float = 0.012
    turn_degrees: float = 0.0
    tilt: float = 0.0

    def hand_held(self, random: np.random.Generator) -> "Camera":
        """Return this camera as it might be held for one picture."""
        return replace(
            self,
            pixels_per_dot=self.pixels_per_dot * random.uniform(0.9, 1.1),
            blur_dots=self.blur_dots * random.uniform(0.8, 1.2),
            turn_degrees=random.uniform(-20, 20),
            tilt=random.uniform(-0.1, 0.1),
        )

    def view(self, paper_shape: tuple[int, ...]) -> tuple[Floats, int]:
        """Return the homography from the paper's samples to the picture, and the picture's side."""
        rows, columns = paper_shape
        zoom = self.pixels_per_dot / _SAMPLES_PER_DOT
        side = math.ceil(1.25 * zoom * max(rows, columns))
        centred = np.array([[1, 0, (1 - columns) / 2], [0, 1, (1 - rows) / 2], [0, 0, 1]])
        tilted = np.array([[1, 0, 0], [0, 1, 0], [self.tilt / columns, 0, 1]])
        turned = np.vstack([cv2.getRotationMatrix2D((0, 0), self.turn_degrees, zoom), (0, 0, 1)])
        turned[:2, 2] = side / 2
        return turned @ tilted @ centred, side

    def photograph(self, paper: Floats, random: np.random.Generator) -> Floats:
        """Return an 8-bit picture of a print, scaled from 0 to 1."""
        blur_dots = math.hypot(self.blur_dots, 0.3 / self.pixels_per_dot)  # a pixel has an area
        view, side = self.view(paper.shape)
        blurred = cv2.GaussianBlur(paper, (0, 0), blur_dots * _SAMPLES_PER_DOT)
        picture = cv2.warpPerspective(blurred, view, (side, side), borderValue=_PAPER)
        picture = picture * random.uniform(0.9, 1.1) + self.noise * random.standard_normal(picture.shape)
        return (np.rint(np.clip(picture, 0, 1) * 255) / 255).astype(np.float32)


class Forger:
    """Scans a genuine print, estimates its template, and prints that on the same printer, as dark.

    The estimate comes from a decoder that the forger trains on test prints from that printer, with a
    sharp scanner and perfect registration.
    """

    def __init__(self, printer: Printer, random: np.random.Generator) -> None:
        self._printer = printer
        known = random.random((96, 96)) < 0.5
        seen = self._scan(printer.print(known, random), random)
        self._decoder = np.linalg.lstsq(seen, known.ravel() - 0.5)[0]

    def estimate(self, genuine: Floats, random: np.random.Generator) -> Mask:
        """Return the forger's guess at the template of a print."""
        rows, columns = (side // _SAMPLES_PER_DOT - 2 * MARGIN_DOTS for side in genuine.shape)
        whiteness = (self._scan(genuine, random) @ self._decoder).reshape(rows, columns)
        return whiteness > np.median(whiteness)

    def copy(self, genuine: Floats, random: np.random.Generator) -> Floats:
        """Return the best of a few reprints of a print: the one nearest to it in darkness."""
        estimate = self.estimate(genuine, random)
        reprints = [self._printer.print(estimate, random) for _ in range(3)]
        return min(reprints, key=lambda reprint: abs(float(reprint.mean() - genuine.mean())))

    @staticmethod
    def _scan(paper: Floats, random: np.random.Generator) -> Array:
        """Return one row per dot: the scan of its 3 × 3 neighbourhood at two samples per dot, and a 1."""
        scan = resized(
            cv2.GaussianBlur(paper, (0, 0), 0.15 * _SAMPLES_PER_DOT),
            tuple(2 * s // _SAMPLES_PER_DOT for s in paper.shape),
        )
        scan = scan + 0.005 * random.standard_normal(scan.shape)
        edge = 2 * (MARGIN_DOTS - 1)
        windows = np.lib.stride_tricks.sliding_window_view(scan[edge:-edge, edge:-edge], (6, 6))[::2, ::2]
        return np.pad(windows.reshape(-1, 36), ((0, 0), (0, 1)), constant_values=1)
