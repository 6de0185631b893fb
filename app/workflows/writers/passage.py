"""Which writing on a page is meant: all of it, that in a region, or that in one ink."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from inkprism.analysis.inks import UNASSIGNED, segment_inks
from inkprism.analysis.page.mask import text_mask
from inkprism.analysis.writers.gallery import checked_name
from inkprism.analysis.writers.samples import Handwriting, Sample
from inkprism.app.engine.request import Excerpt
from inkprism.app.engine.result import Result
from inkprism.core.arrays import Bytes, Mask
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.files import known_sha256
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region


@dataclass(frozen=True, eq=False)
class InkLabels(Excerpt):
    """The labels of an ``inks`` result, as its overlay shows them, and the document that they are of.

    `region_name` is that of the region that was counted, if it was not the whole page.
    """

    labels: Bytes = field(repr=False)
    hashes: tuple[str, ...]
    page: int | None
    region_name: str | None

    @classmethod
    def of(cls, result: Result[Any]) -> Self:
        from inkprism.app.workflows.inks.count import InksResult

        if not isinstance(result, InksResult):
            raise InputError(f"Labels come from a result of “inks”, not of “{result.provenance.operation}”.")
        (source,) = result.provenance.inputs
        page, region = source.read_options.get("page"), result.request.region
        return cls(
            result.provenance.id, result.labels, tuple(source.hashes), page, region.name if region else None
        )

    @classmethod
    def load(cls, folder: str) -> Self:
        from inkprism.app.workflows.loading import load_result

        return cls.of(load_result(folder))

    def are_of(self, cube: Cube) -> bool:
        is_same_page = (self.labels.shape, self.page) == (cube.page_shape, cube.read_options.get("page"))
        return is_same_page and self.hashes == tuple(known_sha256(file) for file in cube.files)


@dataclass(frozen=True, eq=False)
class Passage:
    """Some writing of a page.

    Parameters
    ----------
    ink
        A label of `labels`; or without them, of the whole page's inks as the default method counts them.
        A region only narrows that ink down, so the number means what it means in the overlay.
    """

    cube: Cube
    region: Region | None = None
    ink: int | None = None
    labels: InkLabels | None = None

    @property
    def ink_name(self) -> str:
        """Labels that were counted in a region have numbers of their own, and end at its edge."""
        counted_in = self.labels and self.labels.region_name
        return f"ink {self.ink} (as counted in “{counted_in}”)" if counted_in else f"ink {self.ink}"

    def mask(self, progress: Progress = SILENT) -> Mask:
        cube = self.cube
        within = self.region.mask(cube.page_shape) if self.region else True
        if self.ink is None:
            if self.labels:
                raise InputError("Labels were given, but not which ink to take from them.")
            return text_mask(cube, progress) & within
        if self.labels and not self.labels.are_of(cube):
            raise InputError(f"The labels that were given are of another document than {cube.name}.")
        labels = self.labels.labels if self.labels else segment_inks(cube, progress=progress).labels
        found = [label for label in np.flatnonzero(np.bincount(labels.ravel())) if 0 < label < UNASSIGNED]
        if self.ink not in found:
            known = ", ".join(map(str, found)) or "none"
            raise InputError(f"{cube.name} has no {self.ink_name}. Those labelled are: {known}.")
        mask = np.equal(labels, self.ink) & within
        if self.region and not mask.any():
            raise InputError(f"None of {self.ink_name} of {cube.name} lies in “{self.region.name}”.")
        return mask

    def sample(self, writer: str, progress: Progress = SILENT) -> Sample:
        """Return it as known writing."""
        cube, writing = self.cube, Handwriting.on(self.mask(progress))
        if writing.is_blank:
            raise InputError(f"{cube.name}: no writing was found.")
        parts = Path(cube.name).stem, self.region and self.region.name, self.ink and f"ink {self.ink}"
        name = ", ".join(str(part) for part in parts if part).replace("/", "-")
        source = "; ".join(f"{file.name} {known_sha256(file)}" for file in cube.files)
        return replace(
            Sample.of(checked_name(writer), name, writing), source=source, simulated=cube.simulated
        )
