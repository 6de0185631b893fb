"""What is laid over a page, and the spectra that are plotted with it."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from inkprism.core.arrays import Bytes, Floats, Mask
from inkprism.core.colour import Rgb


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
        levels = np.rint(np.clip(np.nan_to_num(strength), 0, 1) * 255).astype(np.uint8)
        return cls(levels, palette, (LegendEntry(name, colour),))

    def paint(self, picture: Bytes, opacity: float = 1.0) -> Bytes:
        """Return an RGB copy of a grey or RGB picture with the overlay on it."""
        painted = np.dstack([picture] * 3) if picture.ndim == 2 else picture.copy()
        covered = np.nonzero(cv2.LUT(self.labels, self.palette[:, 3].copy()).astype(bool))
        colours = self.palette[self.labels[covered]]
        alpha = colours[:, 3:] * np.float32(opacity / 255)
        painted[covered] = np.rint(painted[covered] * (1 - alpha) + colours[:, :3] * alpha)
        return painted
