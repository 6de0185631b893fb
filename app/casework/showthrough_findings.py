"""The wording of findings about show-through."""

from inkprism.analysis.showthrough.results import Outcome, Separation

_UNCHANGED = {
    Outcome.NOT_REGISTERED: "Neither page shows the other: they are not one sheet, or nothing shows through.",
    Outcome.NOTHING_THROUGH: "No show-through was found.",
    Outcome.SAME_SPECTRUM: "The faint marks have the spectrum of this side's ink, so they may be writing.",
}


def separation_finding(found: Separation) -> str:
    """Return what was done to the pages."""
    if found.outcome is not Outcome.SEPARATED:
        return f"{_UNCHANGED[found.outcome]} Nothing was changed."
    caution = "Check strokes at the flagged crossings against the original."
    if found.fit is None:
        return f"Faint marks unlike the writing in spectrum were removed; pale ink may be too. {caution}"
    registered = "by the control points alone"
    if found.fit.confirmed and found.fit.error_px is not None:
        registered = f"to {found.fit.error_px:.1f} pixels"
    apart = max(1 - side.overlap.mean() for side in found.sides)
    untouched = f" Up to {apart:.0%} of a side has nothing behind it, and is unchanged." * bool(apart >= 0.01)
    return f"The sides were registered {registered}, and the show-through was removed.{untouched} {caution}"
