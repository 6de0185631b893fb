"""The ways to look at a document, and what can be laid over them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from inkprism.app.workflows.provenance import Provenance
from inkprism.core.arrays import Array, Bytes, Floats, Mask
from inkprism.core.colour import Rgb, covers_visible, encode_srgb, true_colour_weights
from inkprism.core.cube import Cube, Kind
from inkprism.core.display import Levels, Plane
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

MANY_SAMPLES = 40_000_000
_COLOUR_STEP_NM = 20
_WHITE_PERCENT = 95
_LINEAR_STEPS = 4095
_pages: WeakKeyDictionary[Cube, Bytes] = WeakKeyDictionary()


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
    provenance: Provenance | None = None

    def caption(self, cube: Cube) -> str:
        return self.name

    def plane(self, cube: Cube, progress: Progress = SILENT) -> Plane:
        return Plane.of(self.pixels, self.levels)


View = BandView | TrueColourView | FalseColourView | PictureView


def natural_view(cube: Cube) -> View:
    """Return true colour where it is possible, and otherwise the middle band."""
    return TrueColourView() if TrueColourView.suits(cube) else BandView(cube.bands // 2)


def is_quick_to_read(cube: Cube) -> bool:
    """Return whether every band can be read without a wait that a user would notice."""
    return cube.bands * cube.rows * cube.columns <= MANY_SAMPLES


def page_of(cube: Cube, progress: Progress = SILENT) -> Bytes:
    """Return the `natural_view` as a read-only picture. Every export needs it, so it is kept."""
    if cube not in _pages:
        page = natural_view(cube).plane(cube, progress).to_bytes()
        page.flags.writeable = False
        _pages[cube] = page
    return _pages[cube]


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
            return record | {"view": "computed", "from": view.provenance and view.provenance.to_record()}


@dataclass(frozen=True, eq=False)
class Curve:
    """A spectrum to plot, with one standard deviation either side where `spread` is given."""

    name: str
    colour: Rgb
    mean: Floats
    spread: Floats | None = None


@dataclass(frozen=True)
class LegendEntry:
    """What one colour of an overlay means."""

    name: str
    colour: Rgb


@dataclass(frozen=True, eq=False)
class Overlay:
    """Colour over a page: `palette` gives the RGBA of each value in the page-sized `labels`."""

    labels: Bytes = field(repr=False)
    palette: Bytes = field(repr=False)
    legend: tuple[LegendEntry, ...] = ()

    @classmethod
    def of_labels(cls, labels: Bytes, entries: dict[int, LegendEntry]) -> "Overlay":
        """Colour the listed labels, and leave the others clear."""
        palette = np.zeros((256, 4), np.uint8)
        for label, entry in entries.items():
            palette[label] = (*entry.colour, 255)
        return cls(labels, palette, tuple(entries.values()))

    @classmethod
    def of_mask(cls, mask: Mask, name: str, colour: Rgb) -> "Overlay":
        """Colour the pixels of a mask."""
        return cls.of_labels(mask.astype(np.uint8), {1: LegendEntry(name, colour)})

    @classmethod
    def of_strength(cls, strength: Floats, name: str, colour: Rgb) -> "Overlay":
        """Colour each pixel as strongly as its value, from 0 to 1."""
        palette = np.column_stack([np.tile(colour, (256, 1)), np.arange(256)]).astype(np.uint8)
        return cls(_to_bytes(np.nan_to_num(strength), encode=False), palette, (LegendEntry(name, colour),))

    def paint(self, picture: Bytes, opacity: float = 1.0) -> Bytes:
        """Return an RGB copy of a grey or RGB picture with the overlay on it."""
        painted = np.dstack([picture] * 3) if picture.ndim == 2 else picture.copy()
        covered = np.nonzero(cv2.LUT(self.labels, self.palette[:, 3].copy()).astype(bool))
        colours = self.palette[self.labels[covered]]
        alpha = colours[:, 3:] * np.float32(opacity / 255)
        painted[covered] = np.rint(painted[covered] * (1 - alpha) + colours[:, :3] * alpha)
        return painted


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
