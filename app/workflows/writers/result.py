"""What a search of a gallery and a comparison of two writings share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import numpy as np

from inkprism.analysis.inks import MOST_INKS
from inkprism.analysis.inks import thresholds as inks
from inkprism.analysis.page import thresholds as page
from inkprism.analysis.writers.gallery import Gallery
from inkprism.analysis.writers.identify import Identification
from inkprism.analysis.writers.samples import Handwriting
from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.app.engine.examination import Change
from inkprism.app.engine.request import LatestResult, Option, Request
from inkprism.app.engine.result import CROP_MARGIN_PX, NOT_STORED, Display, Result
from inkprism.app.engine.stored import Stored
from inkprism.app.figures.overlays import Overlay
from inkprism.app.figures.pictures import write_page
from inkprism.app.figures.views import Plate, page_of
from inkprism.app.workflows.writers.galleries import open_gallery
from inkprism.app.workflows.writers.passage import InkLabels, Passage
from inkprism.app.workflows.writers.wording import rates_sentences
from inkprism.core.arrays import Array
from inkprism.core.colour import ink_colour
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.files import known_sha256
from inkprism.core.progress import Progress
from inkprism.core.regions import Region

WRITER_THRESHOLDS = {"writers": THRESHOLDS, "page": page.THRESHOLDS, "inks": inks.THRESHOLDS}
_SUPPORT = "Most similar strokes", ink_colour(6)


@dataclass(frozen=True, kw_only=True)
class WriterRequest(Request):
    """A gallery, and some questioned writing."""

    gallery: Annotated[Path, Option("the known writing", metavar="GALLERY.h5")]
    document: Annotated[Cube, Option("the questioned writing", metavar="IMAGE")]
    region: Annotated[Region | None, Option("only this", "Examine", nothing="Whole page")] = None
    ink: Annotated[
        int | None,
        Option("only this material, as “inks” labels the page", limits=(1, MOST_INKS), nothing="All writing"),
    ] = None
    labels: Annotated[
        InkLabels | None,
        Option(
            "the results of “inks” that --ink refers to; by default the case's latest, or the whole page's",
            metavar="DIR",
            parse=InkLabels.load,
        ),
    ] = None

    @property
    def passage(self) -> Passage:
        return Passage(self.document, self.region, self.ink, self.labels)

    def building_on(self, latest: LatestResult) -> Self:
        if self.ink is None or self.labels or not (counted := latest("inks", self.document)):
            return self
        return replace(self, labels=InkLabels.of(counted))


WriterRequestT = TypeVar("WriterRequestT", bound=WriterRequest)


@dataclass(frozen=True, eq=False, kw_only=True)
class WriterResult(Result[WriterRequestT]):
    """The answer about some questioned writing.

    Attributes
    ----------
    share_of_text_needed
        How much text there was; 1 is just enough to name a writer.
    overlay
        The strokes that are most like the first writer's.
    gallery_rates
        The gallery's errors on its own samples.
    from_pictures
        The numbers that were taken from the gallery's pictures, so that replay can do without those.
    """

    FILES = ("overlay.png",)
    TELLS_OF_OTHERS = True

    share_of_text_needed: float
    overlay: Overlay | None = field(repr=False)
    gallery_rates: dict[str, Any] = field(repr=False)
    from_pictures: dict[str, Array] | None = field(default=None, repr=False)
    gallery: Gallery | None = field(default=None, repr=False, metadata=NOT_STORED)

    def describe(self) -> str:
        passage = self.request.passage
        only = f" Only {passage.ink_name} was examined." if passage.ink else ""
        return self.observation() + only

    def observation(self) -> str:
        """Return what was found about the writing."""
        raise NotImplementedError

    @property
    def error_rates(self) -> str:
        return " ".join(rates_sentences(self.gallery_rates)) if self.gallery_rates else ""

    @property
    def uses_simulated_references(self) -> bool:
        return bool(self.gallery and any(sample.simulated for sample in self.gallery.samples))

    def keys(self) -> dict[str, Any]:
        return {"share_of_text_needed": self.share_of_text_needed, "gallery_rates": self.gallery_rates}

    def display(self, cube: Cube) -> Display:
        return Display(self.overlay if cube is self.request.document else None)

    def plates(self, progress: Progress) -> list[Plate]:
        cube, region = self.request.document, self.request.region
        pictures = {"Questioned writing": page_of(cube, progress)}
        if self.overlay:
            pictures["What was measured"] = self.overlay.paint(page_of(cube, progress))
        crop = region.window(cube.page_shape, CROP_MARGIN_PX) if region else ...
        return [Plate(caption, pixels[crop], cube.pixel_size_mm) for caption, pixels in pictures.items()]

    def write_pictures(self, folder: Path, progress: Progress) -> None:
        cube = self.request.document
        write_page(folder / "overlay.png", page_of(cube, progress), cube, self.overlay)

    def keep_file(self, parameter: str, target: Path) -> None:
        """A case keeps the gallery's numbers, and none of its names or writing."""
        from inkprism.analysis.writers.storage import save_gallery

        path = self.request.gallery
        if not self.gallery and known_sha256(path) != self.provenance.files[parameter].sha256:
            raise InputError(f"{path} has changed since it was examined.")
        save_gallery(target, (self.gallery or open_gallery(path)).anonymous())


@lru_cache(maxsize=1)
def rates_of(gallery: Gallery) -> dict[str, Any]:
    """Return a gallery's error rates, without their curves."""
    return {k: v for k, v in gallery.model.trials.report().items() if k != "curves"} if gallery.model else {}


def support_overlay(
    writing: Handwriting, found: Identification, page_shape: tuple[int, int]
) -> Overlay | None:
    """Return how much each stroke added to the first writer's score."""
    if found.support is None:
        return None
    strength, (top, left), (rows, columns) = (
        np.zeros(page_shape, np.float32),
        writing.corner,
        writing.ink.shape,
    )
    strength[top : top + rows, left : left + columns] = found.support
    return Overlay.of_strength(strength, *_SUPPORT)


def released_overlay(stored: Stored) -> Overlay | None:
    """Release 0.1.0 kept the overlay only painted on the page, so take the page away again."""
    from inkprism.app.figures.figure import stamp_simulated

    cube, painted = stored.documents[0], stored.picture("overlay.png")
    if not cube.files or painted.ndim == 2 or stored.settings.get("method", "default") != "default":
        return None
    bare = np.atleast_3d(stamp_simulated(page_of(cube)) if cube.simulated else page_of(cube))
    touched = np.nonzero((painted != bare).any(axis=2))
    change, full_change = (
        np.subtract(to, bare[touched], dtype=float) for to in (painted[touched], _SUPPORT[1])
    )
    strength = np.zeros(cube.page_shape, np.float32)
    strength[touched] = (change * full_change).sum(axis=1) / np.maximum(np.square(full_change).sum(axis=1), 1)
    return Overlay.of_strength(strength, *_SUPPORT) if strength.any() else None


def _took_an_ink_in_a_region(record: Mapping[str, Any]) -> bool:
    given = record["provenance"]["parameters"]
    passage = (
        given["passages"][0] if "passages" in given else given | {"region": record["provenance"]["regions"]}
    )
    return bool(passage["ink"] and passage["region"])


INK_IN_A_REGION = Change(
    "An ink's number is that of the overlay, whatever the region.", _took_an_ink_in_a_region
)
