"""What an ink examination takes and returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from inkprism.core.arrays import Bytes, Floats
from inkprism.core.errors import InputError

METHODS = ("whitened", "khan")
MOST_INKS = 6
PAPER = 0
UNASSIGNED = 255


class Outcome(StrEnum):
    """What was observed. `IMPOSED` means that the count was given rather than found."""

    DISTINGUISHED = "distinguished"
    NOT_DISTINGUISHED = "not_distinguished"
    INCONCLUSIVE = "inconclusive"
    IMPOSED = "imposed"


@dataclass(frozen=True)
class InkParameters:
    """How to segment.

    Parameters
    ----------
    method
        One of `METHODS`.
    inks
        How many inks to impose. With None, "whitened" counts them and "khan" assumes two.
    seed
        For the methods' random choices.
    """

    method: str = "whitened"
    inks: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"There is no ink method “{self.method}”. Choose {' or '.join(METHODS)}.")
        if self.inks is not None and not 1 <= self.inks <= MOST_INKS:
            raise InputError(f"The number of inks must be from 1 to {MOST_INKS}, not {self.inks}.")
        if self.seed < 0:
            raise InputError(f"The seed must not be negative, as {self.seed} is.")


@dataclass(frozen=True, eq=False)
class Ink:
    """One material on the page: a pen's ink, or print.

    Parameters
    ----------
    label
        Its value in the label image.
    pixels
        How many pixels bear that label.
    mean, spread
        Mean and standard deviation of its stroke interiors in each band, in the cube's units.
    looks_printed
        Whether much of it lies in long straight rules. A hint only: it decides nothing.
    """

    label: int
    pixels: int
    mean: Floats
    spread: Floats
    looks_printed: bool = False


@dataclass(frozen=True)
class Separation:
    """How two inks differ.

    Parameters
    ----------
    first, second
        Their labels.
    strength
        The gap between them, in standard deviations of their own variation.
    angle_degrees
        The angle between their absorption spectra, at equal thickness.
    telling_bands
        Indices of the bands in which they differ most clearly, the clearest first.
    """

    first: int
    second: int
    strength: float
    angle_degrees: float
    telling_bands: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class InkResult:
    """The inks of a page or region.

    Parameters
    ----------
    labels
        The page, with 0 for paper, 1 to k for inks and 255 for ink left unassigned.
    inks
        Largest first, or in the order of the marks that trained them.
    reason
        Completes "Inconclusive, because ..."; otherwise empty.
    separations
        One for each pair of inks that has enough writing to measure.
    paper
        The spectrum of the paper beside the writing; None where it is masked out.
    aside
        Materials that the examiner has set aside.
    print_reviewed
        Whether the examiner has said which materials, if any, are print.
    edge_left_out
        Whether a material along the page's border was taken for the sheet's edge, and left unassigned.
    """

    labels: Bytes
    inks: tuple[Ink, ...]
    outcome: Outcome
    reason: str = ""
    separations: tuple[Separation, ...] = ()
    paper: Floats | None = None
    aside: tuple[Ink, ...] = ()
    print_reviewed: bool = False
    edge_left_out: bool = False


@dataclass(frozen=True, eq=False)
class Entry:
    """One side of a comparison.

    Parameters
    ----------
    mean, spread
        Mean and standard deviation over its strokes in each band compared, in its cube's units.
    strokes
        How many stroke segments were measured. With none, `mean` and `spread` are NaN.
    """

    mean: Floats
    spread: Floats
    strokes: int


@dataclass(frozen=True, eq=False)
class Comparison:
    """How two marked entries compare.

    Parameters
    ----------
    reason
        Completes "Inconclusive, because ..."; otherwise empty.
    strength
        The gap between the entries, in standard deviations of their own variation; 0 if not measured.
    threshold
        The strength needed to distinguish them.
    telling_band
        Index, among the bands compared, of the one in which they differ most clearly; None if not measured.
    wavelengths_nm
        Of the bands compared, where known.
    """

    outcome: Outcome
    reason: str
    strength: float
    threshold: float
    telling_band: int | None
    wavelengths_nm: tuple[float, ...] | None
    entries: tuple[Entry, Entry]


def set_aside(result: InkResult, labels: Sequence[int]) -> InkResult:
    """Leave out some materials, such as print, and restate the finding among the rest.

    Parameters
    ----------
    result
        A segmentation.
    labels
        The materials to leave out. An empty list records that the examiner saw no print.

    Returns
    -------
    InkResult
        The remaining inks keep their labels.

    Raises
    ------
    InputError
        If a label is not one of the result's materials.
    """
    unknown = set(labels) - {ink.label for ink in (*result.inks, *result.aside)}
    if unknown:
        known = ", ".join(str(ink.label) for ink in result.inks) or "none"
        raise InputError(f"There is no material {min(unknown)} to set aside. Those found are: {known}.")
    kept = tuple(ink for ink in result.inks if ink.label not in labels)
    outcome, reason = result.outcome, result.reason
    if result.inks and not kept:
        outcome, reason = Outcome.INCONCLUSIVE, "every material was set aside"
    elif outcome is Outcome.DISTINGUISHED and len(kept) == 1:
        outcome = Outcome.NOT_DISTINGUISHED
    relabel = np.arange(256, dtype=np.uint8)
    relabel[list(labels)] = PAPER
    return replace(
        result,
        labels=relabel[result.labels],
        inks=kept,
        outcome=outcome,
        reason=reason,
        separations=tuple(s for s in result.separations if not {s.first, s.second} & set(labels)),
        aside=(*result.aside, *(ink for ink in result.inks if ink.label in labels)),
        print_reviewed=True,
    )
