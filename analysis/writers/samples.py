"""A piece of handwriting, as a gallery keeps it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inkprism.analysis.writers.rules import without_rules
from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.analysis.writers.trace import Trace, size_of, thinned, trace_of
from inkprism.core.arrays import Mask
from inkprism.core.errors import InputError

_PNG_SETTINGS = (cv2.IMWRITE_PNG_BILEVEL, 1, cv2.IMWRITE_PNG_COMPRESSION, 4)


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

    def first_rows(self, length: float) -> "Handwriting":
        """Return the top of the writing, down to where it holds about `length` of text."""
        points = self.trace.points
        rows = int(points[min(len(points) - 1, int(length * self.trace.size_px)), 1]) + 1
        return Handwriting(self.ink[:rows], self.path[:rows], self.corner)

    @cached_property
    def trace(self) -> Trace:
        return trace_of(self.path)

    @property
    def is_blank(self) -> bool:
        return len(self.trace.points) < THRESHOLDS.least_path_px


@dataclass(frozen=True)
class Sample:
    """Known writing.

    Parameters
    ----------
    png, path_png
        Its ink and the pen's path, black on white. Both are empty in an anonymous gallery.
    size_px, length
        Those of its `Trace`.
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
        """Decode the pictures."""
        if not self.png:
            raise InputError("A sample of an anonymous gallery holds no picture.")
        ink, path = (cv2.imdecode(np.frombuffer(png, np.uint8), 0) == 0 for png in (self.png, self.path_png))
        return Handwriting(ink, path)
