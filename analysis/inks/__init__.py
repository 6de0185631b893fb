"""Telling inks apart by their spectra."""

from inkprism.analysis.inks.compare import compare_entries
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
from inkprism.analysis.inks.segment import label_from_marks, segment_inks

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
