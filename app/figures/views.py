"""The ways to look at a document."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from inkprism.core.arrays import Array, Bytes, Floats, Mask
from inkprism.core.colour import covers_visible, encode_srgb, true_colour_weights
from inkprism.core.cube import Cube, Kind
from inkprism.core.display import Levels, Plane
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

MANY_SAMPLES = 40_000_000
_COLOUR_STEP_NM = 20
_WHITE_PERCENT = 95
_LINEAR_STEPS = 4095


class Drawings:
    """A read-only picture for each cube, drawn once however many threads ask, and kept while the cube is."""

    def __init__(self) -> None:
        self._locks: WeakKeyDictionary[Cube, threading.Lock] = WeakKeyDictionary()
        self._pictures: WeakKeyDictionary[Cube, Array] = WeakKeyDictionary()

    def get(self, cube: Cube, draw: Callable[[], Array]) -> Array:
        with self._locks.setdefault(cube, threading.Lock()):
            if cube not in self._pictures:
                picture = draw()
                picture.flags.writeable = False
                self._pictures[cube] = picture
            return self._pictures[cube]


_pages = Drawings()


@dataclass(frozen=True)
class BandView:
    """One band, in grey."""

    index: int

    def caption(self, cube: Cube) -> str:
        return cube.band_name(self.index)

    def plane(self, cube: Cube, progress: Progress = SILENT) -> Plane:
        stored = cube.stored(slice(self.index, self.index + 1))[0]
        if stored.dtype in (np.uint8, np.uint16) and cube.ignore_value is None:
            plane = Plane(np.array(stored, order="C"), cube.scale)
        else:
            plane = Plane.of(cube.values(stored))
        if cube.kind is Kind.PICTURE:
            return replace(plane, fixed_levels=(0, 1))
        # Where all ink has vanished, a full stretch would turn the paper's grain into marks.
        dark, light = plane.levels
        return replace(plane, fixed_levels=(min(dark, light / 2), light))


@dataclass(frozen=True)
class TrueColourView:
    """The document as it would look in daylight."""

    @staticmethod
    def suits(cube: Cube) -> bool:
        """Return whether the cube's bands allow it."""
        return (cube.kind is Kind.PICTURE and cube.bands == 3) or covers_visible(cube.wavelengths_nm)

    def caption(self, cube: Cube) -> str:
        return "Colour, balanced on the paper" if cube.kind is Kind.COUNTS else "True colour"

    def plane(self, cube: Cube, progress: Progress = SILENT) -> Plane:
        if not self.suits(cube):
            raise InputError(f"{cube.name}: true colour needs known wavelengths from blue to red.")
        rgb = np.empty((*cube.page_shape, 3), np.uint8)
        weights, bands = np.eye(3, dtype=np.float32), _bands_for_colour(cube)
        if cube.wavelengths_nm:
            weights = true_colour_weights(cube.wavelengths_nm[bands])
        white = _white_of(cube)[bands]
        for rows in cube.row_blocks():
            progress.report(rows.start / cube.rows, "Computing colour")
            values = cube.window(rows, bands=bands)
            for band, level in zip(values, white, strict=True):
                cv2.patchNaNs(band, float(level))
            mixed = values.reshape(len(white), -1).T @ (weights / white).T
            # A picture's numbers are already encoded for the screen.
            rgb[rows] = _to_bytes(mixed, encode=cube.kind is not Kind.PICTURE).reshape(-1, cube.columns, 3)
        return Plane.of(rgb)


@dataclass(frozen=True)
class FalseColourView:
    """Three bands as red, green and blue, each with its own contrast."""

    bands: tuple[int, int, int]

    def caption(self, cube: Cube) -> str:
        return "False colour: " + ", ".join(cube.band_name(band) for band in self.bands)

    def plane(self, cube: Cube, progress: Progress = SILENT) -> Plane:
        return Plane.of(np.dstack([BandView(band).plane(cube).to_bytes() for band in self.bands]))


@dataclass(frozen=True, eq=False)
class PictureView:
    """A picture computed from the document, of its size: grey or RGB; float, or unsigned up to white."""

    name: str
    pixels: Array = field(repr=False)
    levels: Levels | None = None

    def caption(self, cube: Cube) -> str:
        return self.name

    def plane(self, cube: Cube, progress: Progress = SILENT) -> Plane:
        return Plane.of(self.pixels, self.levels)


View = BandView | TrueColourView | FalseColourView | PictureView


@dataclass(frozen=True)
class Plate:
    """One grey or RGB picture in a figure."""

    caption: str
    pixels: Bytes
    pixel_size_mm: float | None = None


def natural_view(cube: Cube) -> View:
    """Return true colour where it is possible, and otherwise the middle band."""
    return TrueColourView() if TrueColourView.suits(cube) else BandView(cube.bands // 2)


def is_quick_to_read(cube: Cube) -> bool:
    """Return whether every band can be read without a wait that a user would notice."""
    return cube.bands * cube.rows * cube.columns <= MANY_SAMPLES


def page_of(cube: Cube, progress: Progress = SILENT) -> Bytes:
    """Return the `natural_view` as a read-only picture. Every export needs it, so it is kept."""
    return _pages.get(cube, lambda: natural_view(cube).plane(cube, progress).to_bytes())


def describe_view(view: View, cube: Cube) -> dict[str, Any]:
    """Return a view's settings for a provenance record."""
    record: dict[str, Any] = {"caption": view.caption(cube)}
    match view:
        case BandView(index):
            return record | {"view": "band", "bands": [index]}
        case FalseColourView(bands):
            return record | {"view": "false-colour", "bands": list(bands)}
        case TrueColourView():
            return record | {"view": "true-colour"}
        case PictureView():
            return record | {"view": "computed"}


def spectrum_under(cube: Cube, mask: Mask, progress: Progress = SILENT) -> tuple[Floats, Floats]:
    """Return the mean and standard deviation, band by band, of the data under a mask (NaN if none)."""
    count, total, squares = np.zeros((3, cube.bands))
    for spectra in cube.spectra_in_blocks(mask, progress):
        missing = np.isnan(spectra)
        spectra[missing] = 0
        count += len(spectra) - missing.sum(axis=0)
        total += spectra.sum(axis=0, dtype=np.float64)
        squares += np.einsum("pb,pb->b", spectra, spectra, dtype=np.float64)
    count[count == 0] = np.nan
    mean = total / count
    return mean, np.sqrt(np.maximum(squares / count - mean**2, 0))


def band_axis(cube: Cube) -> tuple[str, Sequence[float]]:
    """Return the title and the positions of the bands along a plot's horizontal axis."""
    if cube.wavelengths_nm:
        return "Wavelength (nm)", cube.wavelengths_nm
    return "Band", range(1, cube.bands + 1)


def bands_at(cube: Cube, positions: Sequence[float]) -> list[int]:
    """Return the indices of bands given as on `band_axis`: in nm, or by number without wavelengths."""
    if cube.wavelengths_nm:
        return [cube.nearest_band(nm) for nm in positions]
    if not all(number in range(1, cube.bands + 1) for number in positions):
        raise InputError(f"{cube.name} has no wavelengths, so give band numbers from 1 to {cube.bands}.")
    return [int(number) - 1 for number in positions]


def value_title(cube: Cube) -> str:
    """Return what a cube's values are called on a plot."""
    return {Kind.REFLECTANCE: "Reflectance", Kind.COUNTS: "Counts", Kind.PICTURE: "Brightness"}[cube.kind]


def _bands_for_colour(cube: Cube) -> slice:
    """Inks and papers have smooth spectra, so a large cube can spare most of its bands."""
    if cube.wavelengths_nm is None or is_quick_to_read(cube):
        return slice(None)
    return slice(None, None, max(1, round(_COLOUR_STEP_NM / np.diff(cube.wavelengths_nm).max())))


def _white_of(cube: Cube) -> Floats:
    """The value of white in each band. Counts carry the lamp's colour, so their paper stands in."""
    white = np.ones(cube.bands, np.float32)
    if cube.kind is Kind.COUNTS:
        rows = np.unique(np.linspace(0, cube.rows - 1, 16).astype(int))
        sample = np.nan_to_num(np.hstack([cube.window(slice(row, row + 1))[:, 0] for row in rows]))
        if not (sample[:, sample.any(axis=0)].size > sample.size / 2):
            return white * max(
                float(sample.max()), 1e-6
            )  # the paper is masked out: ink must not pass for white
        white = np.maximum(np.percentile(sample, _WHITE_PERCENT, axis=1), 1e-6).astype(np.float32) / 0.9
    return white


def _to_bytes(values: Floats, *, encode: bool) -> Bytes:
    if not encode:
        return np.rint(np.clip(values, 0, 1) * 255).astype(np.uint8)
    return _srgb_table().take((np.clip(values, 0, 1) * _LINEAR_STEPS + 0.5).astype(np.uint16))


@cache
def _srgb_table() -> Bytes:
    return encode_srgb(np.linspace(0, 1, _LINEAR_STEPS + 1))
