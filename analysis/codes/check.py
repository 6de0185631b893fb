"""Saying whether a questioned print is consistent with the genuine ones."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from inkprism.analysis.codes.measures import dot_features, fidelity_of, has_glare, level_counts
from inkprism.analysis.codes.model import CodeModel
from inkprism.analysis.codes.register import Pattern, find_pattern
from inkprism.core.arrays import Floats, Mask
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

METHODS = ("default", "iid")
FEWEST_PIXELS_A_DOT = 1.5


class Outcome(StrEnum):
    """What was observed."""

    CONSISTENT = "consistent"
    INCONSISTENT = "inconsistent"
    UNREADABLE = "unreadable"


@dataclass(frozen=True, eq=False)
class CodeCheck:
    """An outcome, with a `reason` to follow "because". A higher `score` is more like a genuine print."""

    outcome: Outcome
    reason: str
    score: float | None = None
    pattern: Pattern | None = field(default=None, repr=False)
    misread: Mask | None = field(default=None, repr=False)


def check_code(
    model: CodeModel, template: Mask, grey: Floats, method: str = "default", progress: Progress = SILENT
) -> CodeCheck:
    """Find a template's pattern in a picture, from 0 for black to 1 for white, and judge the print."""
    if method not in METHODS:
        raise InputError(f"There is no method called “{method}”. Choose from: {', '.join(METHODS)}.")
    if method == "iid" and model.copy_channel is None:
        raise InputError("The method iid needs a model that was enrolled with copies.")
    if template.size < 0.8 * model.fewest_dots:
        raise InputError("The template has fewer dots than those enrolled, so their thresholds do not hold.")
    pattern = find_pattern(grey, template, progress)
    if pattern is None:
        return CodeCheck(
            Outcome.UNREADABLE, "this template's pattern was not found: it is another code, or too unclear"
        )
    score, misread = fidelity_of(pattern)
    fault = "it holds less of the template's detail than the genuine prints" * (score < model.threshold)
    if method == "iid" and model.copy_channel:
        score = float(
            np.sum(level_counts(pattern) * (model.original_channel.law() - model.copy_channel.law()))
        )
        fault = "its grey levels fit the copies better, if dots are independent" * (score <= 0)
    elif (
        model.network
        and not fault
        and model.network.log_odds(dot_features(pattern)).mean() < model.odds_threshold
    ):
        fault = "its dots are more like those of the known copies"
    excuses = {
        "part of the pattern is outside the picture": pattern.is_cut_off,
        f"it has only {pattern.pixels_per_dot:.1f} pixels a dot": pattern.pixels_per_dot
        < (0.9 * model.least_pixels_per_dot if fault else FEWEST_PIXELS_A_DOT),
        "glare hides part of the pattern": fault and has_glare(pattern),
        "the picture is more blurred than those enrolled": fault
        and pattern.sharpness < model.least_sharpness,
    }
    if excuse := next((text for text, holds in excuses.items() if holds), ""):
        return CodeCheck(Outcome.UNREADABLE, excuse, score, pattern, misread)
    return CodeCheck(Outcome.INCONSISTENT if fault else Outcome.CONSISTENT, fault, score, pattern, misread)
