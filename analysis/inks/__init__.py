"""Telling inks apart by their spectra."""

from importlib import import_module
from typing import TYPE_CHECKING

from inkprism.analysis.inks.results import (
    METHODS,
    MOST_INKS,
    PAPER,
    UNASSIGNED,
    Comparison,
    Entry,
    Ink,
    InkParameters,
    InkResult,
    Outcome,
    Separation,
    set_aside,
)

# The methods need OpenCV, so they load on first use. Reading a result or the thresholds does not.
_MODULE_OF = {"compare_entries": "compare", "label_from_marks": "segment", "segment_inks": "segment"}

if TYPE_CHECKING:
    from inkprism.analysis.inks.compare import compare_entries
    from inkprism.analysis.inks.segment import label_from_marks, segment_inks
else:

    def __getattr__(name):
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


__all__ = [
    "METHODS",
    "MOST_INKS",
    "PAPER",
    "UNASSIGNED",
    "Comparison",
    "Entry",
    "Ink",
    "InkParameters",
    "InkResult",
    "Outcome",
    "Separation",
    "compare_entries",
    "label_from_marks",
    "segment_inks",
    "set_aside",
]
