"""A piece of handwriting, as a gallery keeps it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inkprism.analysis.writers.codebook import Codebook, Residuals
from inkprism.analysis.writers.descriptors import Descriptors, describe_outline, describe_path
from inkprism.analysis.writers.trace import Trace, size_of, thinned, trace_of, without_rules
from inkprism.core.arrays import Array, Floats, Mask

ENOUGH_TEXT = 180
"""The shortest path, in units of the writing's size, on which a writer is named: about ten words."""

SHORT_TEXT = 260
WHOLE, HALVES, SHORT, SHORT_HALVES, OUTLINE = 0, slice(1, 3), 3, slice(4, 6), 6
"""The rows of `encode`."""

_PNG_SETTINGS = (cv2.IMWRITE_PNG_BILEVEL, 1, cv2.IMWRITE_PNG_COMPRESSION, 4)
_STRIP_WIDTH = 12
_TO_BYTES = 1500


@dataclass(frozen=True, eq=False)
class Handwriting:
    """Ink without ruled lines, and its `path`, both cropped. `corner` is their top left row and column."""

    ink: Mask
    path: Mask
    corner: tuple[int, int] = (0, 0)

    @classmethod
    def on(cls, page: Mask) -> "Handwriting":
        """Take the handwriting from a text mask."""
        page = np.ascontiguousarray(without_rules(np.ascontiguousarray(page), size_of(page)))
        x, y, width, height = cv2.boundingRect(page.view(np.uint8))
        ink = np.ascontiguousarray(page[y : y + max(height, 1), x : x + max(width, 1)])
        return cls(ink, thinned(ink), (y, x))

    def opening(self, length: float) -> "Handwriting":
        """Return the first rows, which hold about so much text."""
        points = self.trace.points
        rows = int(points[min(len(points) - 1, int(length * self.trace.size_px)), 1]) + 1
        return Handwriting(self.ink[:rows], self.path[:rows], self.corner)

    @cached_property
    def trace(self) -> Trace:
        return trace_of(self.path)

    @property
    def is_blank(self) -> bool:
        return len(self.trace.points) < 10


@dataclass(frozen=True)
class Sample:
    """Known writing.

    Parameters
    ----------
    png, path_png
        Its ink and the pen's path, black on white.
    source
        The file that it came from, with its SHA-256.
    is_reference
        It teaches what handwriting is usual, but its writer is never a candidate.
    """

    writer: str
    name: str
    png: bytes
    path_png: bytes
    size_px: float
    length: float
    source: str = ""
    is_reference: bool = False
    simulated: bool = False

    @classmethod
    def of(cls, writer: str, name: str, writing: Handwriting) -> "Sample":
        """Keep some handwriting under a writer's name."""
        png, path_png = (
            cv2.imencode(".png", (~mask).view(np.uint8), _PNG_SETTINGS)[1].tobytes()
            for mask in (writing.ink, writing.path)
        )
        return cls(writer, name, png, path_png, writing.trace.size_px, writing.trace.length)

    @property
    def label(self) -> str:
        return f"{self.writer}/{self.name}"

    def handwriting(self) -> Handwriting:
        ink, path = (cv2.imdecode(np.frombuffer(png, np.uint8), 0) == 0 for png in (self.png, self.path_png))
        return Handwriting(ink, path)


@dataclass(frozen=True, eq=False)
class Encoder:
    """The codebooks of pen paths and of ink outlines, and the size of writing that the latter expects."""

    paths: Codebook
    outlines: Codebook
    usual_size_px: float

    def encode(self, writing: Handwriting) -> Array:
        """Return int8 vectors of the path and its halves, the same of a short part, and the outline."""
        trace, path = writing.trace, describe_path(writing.trace)
        residuals = self.paths.residuals(path)
        everything = np.ones(len(path.chosen), bool)
        short = path.chosen >= len(trace.points) - SHORT_TEXT * trace.size_px
        outline = self.outlines.residuals(describe_outline(writing.ink, self.usual_size_px)).vector()
        parts = [whole_and_halves(trace, path, residuals, part) for part in (everything, short)]
        return np.rint(np.clip(_TO_BYTES * np.vstack([*parts, outline]), -127, 127)).astype(np.int8)


def whole_and_halves(
    trace: Trace, path: Descriptors, residuals: Residuals, part: Mask | bool = True
) -> Floats:
    """Return the vectors of some points, and of the alternate upright strips that they lie in."""
    is_even = trace.levelled()[path.chosen, 0] // _STRIP_WIDTH % 2 == 0
    sides = (np.ones_like(is_even), is_even, ~is_even)
    return np.stack([residuals.vector(np.flatnonzero(side & part)) for side in sides])
