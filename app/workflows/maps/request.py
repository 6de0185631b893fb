"""Which map to compute."""

from dataclasses import dataclass
from typing import Annotated

from inkprism.app.engine.arguments import parse_numbers
from inkprism.app.engine.request import Option, Request
from inkprism.app.figures.views import bands_at
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.regions import Region

KINDS = {
    "mnf": "Minimum noise fraction",
    "pca": "Principal components",
    "ratio": "Band ratio",
    "difference": "Band difference",
    "angle": "Spectral angle",
    "anomaly": "Anomaly",
    "unmix": "Read under an obliteration",
}
FITTED = ("mnf", "pca", "anomaly")
OF_TWO_BANDS = ("ratio", "difference")


@dataclass(frozen=True, kw_only=True)
class MapRequest(Request):
    """A map of a whole page."""

    document: Annotated[Cube, Option("a spectral cube", metavar="CUBE")]
    kind: Annotated[str, Option("the map", "Map", "KIND", choices=KINDS)]
    region: Annotated[
        Region | None,
        Option(
            "what to fit on; the reference ink for angle; the obliteration for unmix", nothing="Whole page"
        ),
    ] = None
    bands: Annotated[
        tuple[float, ...] | None,
        Option(
            "for ratio and difference: two wavelengths in nm, or band numbers from 1 if there are none",
            metavar="A,B",
            nothing="For a ratio, such as 720, 560",
            parse=parse_numbers,
        ),
    ] = None
    writing_only: Annotated[bool, Option("fit on the writing, not the paper", "Fit on the writing")] = False
    writing: Annotated[
        Region | None,
        Option(
            "for unmix: uncovered strokes of the hidden ink",
            "Hidden ink",
            nothing="None is visible",
            expert=True,
        ),
    ] = None
    layer: Annotated[int | None, Option("the component to show in map.png", expert=True, adjustable=True)] = (
        None
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        kind, name = self.kind, self.document.name
        if kind == "angle" and not self.region:
            raise InputError("A spectral angle needs a region around the reference ink.")
        if kind == "unmix" and not self.region:
            raise InputError("Unmixing needs a region around the obliterated entry.")
        if kind in OF_TWO_BANDS and not len(self.band_indices) == len(set(self.band_indices)) == 2:
            raise InputError(f"A band {kind} needs two different bands of {name}. Write them as A,B.")
        if self.bands and kind not in OF_TWO_BANDS:
            raise InputError("Only a ratio or a difference takes two bands; the other maps use them all.")
        if self.writing and kind != "unmix":
            raise InputError("Only unmixing takes a region of uncovered writing.")
        if self.writing_only and kind not in FITTED:
            raise InputError("Only PCA, MNF and anomaly maps can be fitted on the writing alone.")

    @property
    def band_indices(self) -> list[int]:
        return bands_at(self.document, self.bands or ())
