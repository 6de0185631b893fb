"""Saying whether a questioned print is consistent with the genuine ones."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from inkprism.analysis.codes.measures import dot_features, fidelity_of, has_glare, level_counts
from inkprism.analysis.codes.model import CodeModel
from inkprism.analysis.codes.register import Pattern, find_pattern
from inkprism.analysis.codes.thresholds import THRESHOLDS
from inkprism.core.arrays import Floats, Mask
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

METHODS = ("default", "iid")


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
    """Find a template's pattern in a picture, and judge the print.

    By default a print passes if ``fidelity >= model.threshold`` and, where the model has a network,
    ``mean log odds >= model.odds_threshold``. By "iid" it passes if
    ``Σ ln P_original(level | dot) / P_copy(level | dot) > 0``. A print that fails is unreadable, not
    inconsistent, if glare, blur or low resolution could explain that.

    Parameters
    ----------
    model
        The enrolled printing process.
    template
        True for the white dots.
    grey
        The picture, from 0 for black to 1 for white.
    method
        One of `METHODS`.
    progress
        For cancellation.

    Returns
    -------
    CodeCheck
        Its score is the fidelity of `fidelity_of`, or for "iid" the log-likelihood ratio.

    References
    ----------
    For "iid": Mai Hoang, Sawaya and Bas, "Image model and printed document authentication: a theoretical
    analysis", ICIP 2014.
    """
    if method not in METHODS:
        raise InputError(f"There is no method called “{method}”. Choose from: {', '.join(METHODS)}.")
    if method == "iid" and model.copy_channel is None:
        raise InputError("The method iid needs a model that was enrolled with copies.")
    if template.size < THRESHOLDS.least_dots_share * model.fewest_dots:
        raise InputError("The template has fewer dots than those enrolled, so their thresholds do not hold.")
    pattern = find_pattern(grey, template, progress)
    if pattern is None:
        return CodeCheck(
            Outcome.UNREADABLE, "this template's pattern was not found: it is another code, or too unclear"
        )
    score, misread = fidelity_of(pattern)
    discrepancy = ""
    if method == "iid" and model.copy_channel:
        log_ratios = model.original_channel.log_probabilities() - model.copy_channel.log_probabilities()
        score = float(np.sum(level_counts(pattern) * log_ratios))
        if score <= 0:
            discrepancy = "its grey levels fit the copies better, if dots are independent"
    elif score < model.threshold:
        discrepancy = "it holds less of the template's detail than the genuine prints"
    elif model.network and model.network.log_odds(dot_features(pattern)).mean() < model.odds_threshold:
        discrepancy = "its dots are more like those of the known copies"
    if defect := _picture_defect(model, pattern, has_failed=bool(discrepancy)):
        return CodeCheck(Outcome.UNREADABLE, defect, score, pattern, misread)
    outcome = Outcome.INCONSISTENT if discrepancy else Outcome.CONSISTENT
    return CodeCheck(outcome, discrepancy, score, pattern, misread)


def _picture_defect(model: CodeModel, pattern: Pattern, *, has_failed: bool) -> str:
    """Return why the picture supports no conclusion, or "".

    A poor picture lowers the score, so a print that failed needs a better picture than one that passed.
    """
    least_pixels_per_dot = THRESHOLDS.least_pixels_per_dot
    if has_failed:
        least_pixels_per_dot = THRESHOLDS.least_resolution_share * model.least_pixels_per_dot
    if pattern.is_cut_off:
        return "part of the pattern is outside the picture"
    if pattern.pixels_per_dot < least_pixels_per_dot:
        return f"it has only {pattern.pixels_per_dot:.1f} pixels a dot"
    if has_failed and has_glare(pattern):
        return "glare hides part of the pattern"
    if has_failed and pattern.sharpness < model.least_sharpness:
        return "the picture is more blurred than those enrolled"
    return ""
