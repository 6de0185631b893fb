"""The wording of findings about writers."""

from collections.abc import Mapping
from typing import Any

WRITER_LIMITS = (
    "A score is a lead for an examiner, not a probability of authorship. Disguise, imitation and age were "
    "not tested. On real handwriting, up to 6% of absent writers were named as candidates."
)


def rates_sentences(rates: Mapping[str, Any]) -> list[str]:
    """Return a gallery's own error rates, from `Trials.report`."""
    ranks = "Ranking cannot be tested until writers have two samples each."
    if rates["queries"]:
        ranks = (
            f"Of {rates['queries']} held-out samples, the writer came first for {rates['top_1']:.1%}, "
            f"within five for {rates['top_5']:.1%} and within ten for {rates['top_10']:.1%}; "
            f"mean average precision {rates['mean_average_precision']:.2f}."
        )
    absent = "With under 20 writers, a fixed threshold is used, whose error rate here is unknown."
    if rates["threshold"] is not None:
        absent = (
            f"The threshold, {rates['threshold']:.2f}, was reached by {rates['absent_accepted']} of "
            f"{rates['absent_queries']} queries whose writer was taken out."
        )
    cost = "Likelihood ratios need 20 writers with two samples each."
    if rates["cllr"] is not None:
        cost = f"The likelihood ratios have a Cllr of {rates['cllr']:.2f} (0 is perfect, 1 useless)."
    return [ranks, absent, cost]


def too_little_sentence(share_of_text_needed: float) -> str:
    """Return how far the questioned writing falls short."""
    return (
        f"There is too little text to name a writer: {min(share_of_text_needed, 0.99):.0%} of what is needed."
    )


def ratio_sentence(log10_lr: float | None) -> str:
    """Return a score's likelihood ratio."""
    if log10_lr is None:
        return "No likelihood ratio can be calibrated."
    ratio, more = float(f"{10 ** abs(log10_lr):.2g}"), "more" if log10_lr >= 0 else "less"
    return (
        f"Such a score is about {ratio:g} times {more} likely from one writer than from two in this gallery."
    )
