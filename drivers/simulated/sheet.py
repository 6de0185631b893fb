"""Drawing a document in millimetres, and what it then reflects at each wavelength."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkprism.core.arrays import Array, Bytes, Floats
from inkprism.core.calibration import Box
from inkprism.drivers.simulated import materials
from inkprism.drivers.simulated.handwriting import SPACING_MM, Stroke
from inkprism.resources import resource_path

VIEW_MM = (150.4, 96.0)
"""The width and height that every camera sees at least."""

PATCH_MM = (133.0, 79.0, 14.0, 14.0)
"""The white tile, which lies on top of every document: x, y, width and height."""

MIXED = 255
_FINEST_PX_PER_MM = 14
_THICKNESSES = np.arange(256) / 64


@dataclass(frozen=True, eq=False)
class _Layer:
    """One ink: the pixels that it touches, the share of each that it covers, and how thickly."""

    absorbance: Floats
    pixels: Array
    cover: Floats
    thickness: Bytes


@dataclass(eq=False)
class Scene:
    """What lies under the camera, and the truth about it, in the pixels of the 560 nm band.

    Attributes
    ----------
    inks
        The name of label 1, 2, and so on.
    labels
        0 for paper, an ink's number where it covers half a pixel or more, and `MIXED` where inks overlap.
    boxes
        Named places, such as ``"patch"`` and ``"amount"``.
    behind
        The other side of a thin sheet, which shows through.
    """

    pixel_size_mm: float
    labels: Bytes
    surface: Bytes
    texture: Floats
    surfaces: list[Floats]
    layers: list[_Layer] = field(default_factory=list)
    inks: list[str] = field(default_factory=list)
    boxes: dict[str, Box] = field(default_factory=dict)
    behind: "Scene | None" = None

    def reflectance(self, wavelength_nm: float) -> Floats:
        """Return the true reflectance of every pixel through the filter's passband."""
        weights = materials.passband(wavelength_nm)
        levels = np.zeros(256, np.float32)
        levels[: len(self.surfaces)] = np.array(self.surfaces) @ weights - materials.GLOSS
        image: Floats = cv2.LUT(self.surface, levels) * self.texture
        image *= self._transmittance(weights)
        if self.behind:
            light = cv2.GaussianBlur(
                self.behind._transmittance(weights)[:, ::-1], (0, 0), 0.3 / self.pixel_size_mm
            )
            leak = 0.06 + 0.16 * (wavelength_nm - 400) / 320  # paper is clearer in the red
            image *= np.where(self.surface == 0, light**leak, 1)
        image += materials.GLOSS
        return image

    def _transmittance(self, weights: Floats) -> Floats:
        image, near = np.ones(self.labels.shape, np.float32), weights > 1e-5
        for layer in self.layers:
            absorbed = 1 - np.exp(-np.outer(_THICKNESSES, layer.absorbance[near])) @ weights[near]
            image.ravel()[layer.pixels] *= 1 - layer.cover * absorbed.astype(np.float32)[layer.thickness]
        return image


class Sheet:
    """Builds a `Scene`. Places are in mm from the top left corner of `VIEW_MM`, centred in the frame."""

    def __init__(self, size: tuple[int, int], paper: Floats, seed: int, roughness: float = 0.012) -> None:
        self.random = np.random.default_rng(seed)
        self._size = size
        self._px_per_mm = min(size[0] / VIEW_MM[0], size[1] / VIEW_MM[1])
        self._origin_px = (complex(*size) - complex(*VIEW_MM) * self._px_per_mm) / 2
        self._oversampling = int(np.ceil(_FINEST_PX_PER_MM / self._px_per_mm))
        self._fine_per_mm = self._px_per_mm * self._oversampling
        self._fine_size = (size[0] * self._oversampling, size[1] * self._oversampling)
        blank = np.zeros(size[::-1], np.uint8)
        texture = 1 + roughness * (self._grain(0.3, size) + 0.5 * self._grain(2.5, size))
        self.scene = Scene(1 / self._px_per_mm, blank, blank.copy(), texture, [paper])

    def box(self, x: float, y: float, width: float, height: float) -> Box:
        """Return the camera pixels of a rectangle."""
        corner = complex(x, y) * self._px_per_mm + self._origin_px
        sides = (corner.real, corner.imag, width * self._px_per_mm, height * self._px_per_mm)
        return Box(*map(round, sides))

    def tile(self, box: Box, reflectance: Floats) -> None:
        """Lay a smooth, even surface."""
        self.scene.surface[box.window] = len(self.scene.surfaces)
        self.scene.surfaces.append(reflectance)
        self.scene.texture[box.window] = 1

    def with_patch(self) -> Scene:
        """Lay the white tile, and return the finished scene."""
        self.scene.boxes["patch"] = self.box(*PATCH_MM)
        self.tile(self.scene.boxes["patch"], materials.grey(materials.PATCH_REFLECTANCE))
        return self.scene

    def pen(self, name: str, absorbance: Floats, strokes: Iterable[Stroke], width_mm: float = 0.66) -> None:
        """Roll a ball along each stroke. Ink builds up where strokes cross, and skips on the grain."""
        points, pressure = map(
            np.concatenate, zip(*((s.points_mm, s.pressure) for s in strokes), strict=True)
        )
        places = self._fine(points)
        left = np.zeros(self._fine_size[::-1], np.float32)
        np.add.at(left, (places.imag.astype(int), places.real.astype(int)), pressure * SPACING_MM / width_mm)
        radius = width_mm / 2 * self._fine_per_mm
        reach = np.arange(-int(radius) - 1, int(radius) + 2)
        ball = np.clip(radius + 0.5 - np.hypot(*np.meshgrid(reach, reach)), 0, 1)
        thickness = cv2.filter2D(left, -1, ball)
        thickness *= 1 + 0.13 * self._grain(0.16, self._fine_size)
        self._add(name, absorbance, np.clip(4 * thickness - 1, 0, 1), np.sqrt(np.maximum(thickness, 0)))

    @contextmanager
    def press(self, name: str | None, absorbance: Floats) -> Iterator["Plate"]:
        """Yield a plate to draw on, then print it. An ink with no name is too pale to be labelled."""
        plate = Plate(self)
        yield plate
        cover = np.asarray(plate.image).astype(np.float32) / 255
        self._add(name, absorbance, cover, 1.0)

    def _add(self, name: str | None, absorbance: Floats, cover: Floats, thickness: Floats | float) -> None:
        cover, amount = (
            cv2.resize(fine, self._size, interpolation=cv2.INTER_AREA).ravel()
            for fine in (cover, cover * thickness)
        )
        pixels = np.flatnonzero(cover > 0.004)
        levels = np.clip(np.rint(amount[pixels] / cover[pixels] / _THICKNESSES[1]), 0, 255).astype(np.uint8)
        self.scene.layers.append(_Layer(absorbance, pixels, cover[pixels], levels))
        if name:
            self.scene.inks.append(name)
            labels, covered = self.scene.labels.ravel(), cover >= 0.5
            labels[covered] = np.where(labels[covered], MIXED, len(self.scene.inks))

    def _fine(self, points_mm: Array) -> Array:
        return (points_mm * self._px_per_mm + self._origin_px) * self._oversampling

    def _grain(self, length_mm: float, size: tuple[int, int]) -> Floats:
        columns, rows = (round(pixels / self._px_per_mm / length_mm) + 2 for pixels in self._size)
        noise = self.random.standard_normal((rows, columns), np.float32)
        return cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)


class Plate:
    """Type, rules and dots for one printing ink."""

    def __init__(self, sheet: Sheet) -> None:
        self._place = sheet._fine
        self._per_mm = sheet._fine_per_mm
        self.image = Image.new("L", sheet._fine_size)
        self._draw = ImageDraw.Draw(self.image)

    def text(self, text: str, x: float, baseline: float, size_mm: float, *, bold: bool = False) -> None:
        """Set a line of type."""
        path = resource_path(f"fonts/Inter-{'Bold' if bold else 'Regular'}.ttf")
        font = ImageFont.truetype(path, size_mm * self._per_mm)
        self._draw.text(self._points([complex(x, baseline)])[0], text, 255, font, "ls")

    def line(self, points_mm: Iterable[complex], width_mm: float = 0.2) -> None:
        """Rule a line through points given as x + iy."""
        self._draw.line(self._points(points_mm), 255, max(1, round(width_mm * self._per_mm)))

    def dot(self, centre_mm: complex, radius_mm: float) -> None:
        """Print a disc."""
        self._draw.circle(self._points([centre_mm])[0], radius_mm * self._per_mm, 255)

    def _points(self, points_mm: Iterable[complex]) -> list[tuple[float, float]]:
        return [(place.real, place.imag) for place in self._place(np.array(list(points_mm))).tolist()]
