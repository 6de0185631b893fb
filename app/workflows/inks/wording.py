"""Ink findings in words. They state what was observed, and never an opinion."""

from collections.abc import Sequence

from inkprism.analysis.inks import Comparison, Ink, InkResult, Outcome, Separation
from inkprism.core.cube import Cube, Kind

_NUMBERS = ("No", "One", "Two", "Three", "Four", "Five", "Six")
_BANDS_NAMED = 3
_EDGE = " Marks along the border, which look like the sheet's edge, were left unassigned."
INK_LIMITS = (
    "Different inks can respond alike over the range examined, and fading or stains can change one ink. "
    "A difference says nothing of intent or date."
)
_ALIKE = "Different inks can respond alike; other methods may separate them."


def material_name(ink: Ink, result: InkResult) -> str:
    """Return "Ink 2", or "Material 2" while it may still be print."""
    is_ink = result.print_reviewed and ink not in result.aside
    return f"{'Ink' if is_ink else 'Material'} {ink.label}"


def ink_finding(result: InkResult, cube: Cube) -> str:
    """Return the finding of a segmentation."""
    count = len(result.inks)
    number = _NUMBERS[count] if count < len(_NUMBERS) else str(count)
    over = _range_of(cube.wavelengths_nm, cube.bands, cube.kind)
    if result.outcome is Outcome.INCONCLUSIVE:
        return f"Inconclusive, because {result.reason}."
    if result.outcome is Outcome.IMPOSED:
        groups = "one group" if count == 1 else f"{number.lower()} groups"
        return (
            f"The writing was divided into {groups} as instructed. "
            "That is no evidence of how many inks there are."
        )
    aside = ""
    if result.aside:
        labels = _listed([str(ink.label) for ink in sorted(result.aside, key=lambda ink: ink.label)])
        aside = f" Set aside as print: {'materials' if len(result.aside) > 1 else 'material'} {labels}."
    remarks = aside + (_EDGE if result.edge_left_out else "")
    if result.outcome is Outcome.NOT_DISTINGUISHED:
        return f"No second ink was distinguished {over}.{remarks} {_ALIKE}"
    if result.print_reviewed:
        return f"{number} inks were distinguished {over}.{remarks}"
    return f"{number} materials, which may include print, were distinguished {over}.{remarks}"


def separation_sentence(separation: Separation, cube: Cube) -> str:
    """Return how strongly, and where, two inks differ."""
    bands = [cube.band_name(band) for band in separation.telling_bands[:_BANDS_NAMED]]
    where = f", most clearly at {_listed(bands)}" if bands else ""
    return (
        f"{separation.first} and {separation.second} differ by {separation.strength:.1f} times "
        f"their own variation{where}."
    )


def comparison_finding(comparison: Comparison, names: tuple[str, str], kind: Kind) -> str:
    """Return the finding of a comparison between two named entries."""
    first, second = (f"“{name}”" for name in names)
    if comparison.outcome is Outcome.INCONCLUSIVE:
        return f"Inconclusive, because {comparison.reason}."
    if comparison.outcome is Outcome.DISTINGUISHED:
        where = telling_band_name(comparison, kind)
        return (
            f"{first} and {second} were distinguished: they differ by {comparison.strength:.1f} times "
            f"the variation within each{f', most clearly at {where}' if where else ''}."
        )
    over = _range_of(comparison.wavelengths_nm, len(comparison.entries[0].mean), kind)
    return f"{first} was not distinguished from {second} {over}. {_ALIKE}"


def telling_band_name(comparison: Comparison, kind: Kind) -> str:
    """Return the name of the band in which two entries differ most, or nothing."""
    band = comparison.telling_band
    if band is None:
        return ""
    if comparison.wavelengths_nm:
        return f"{comparison.wavelengths_nm[band]:.0f} nm"
    return ("red", "green", "blue")[band] if kind is Kind.PICTURE else f"band {band + 1}"


def _range_of(wavelengths_nm: Sequence[float] | None, bands: int, kind: Kind) -> str:
    if wavelengths_nm:
        return f"over {wavelengths_nm[0]:.0f}–{wavelengths_nm[-1]:.0f} nm"
    return "in red, green and blue" if kind is Kind.PICTURE else f"over {bands} bands of unknown wavelength"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
