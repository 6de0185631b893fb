"""The wording of findings about writers."""

from collections.abc import Mapping
from typing import Any

from inkprism.analysis.writers.identify import Candidate, Identification, Outcome
from inkprism.analysis.writers.samples import ENOUGH_TEXT


def writer_finding(found: Identification, writers: int) -> str:
    """Return the finding of a search among so many writers."""
    if found.outcome is Outcome.RANKED:
        return f"“{found.candidates[0].writer}” ranks first. Someone does, even if nobody fits."
    if found.outcome is Outcome.TOO_LITTLE_TEXT:
        return _too_little(found) + " The ranking is only a lead." * bool(found.candidates) + _twin(found)
    if found.outcome is Outcome.NONE:
        return (
            f"None of the {writers} enrolled writers is similar enough to be a candidate. "
            f"That does not exclude them.{_twin(found)}"
        )
    first = found.candidates[0]
    rivals = "".join(
        f" “{other.writer}” also passes the threshold." for other in found.candidates[1:] if other.passes
    )
    remarks = rivals + _ratio(first) + _twin(found)
    return f"“{first.writer}” is a candidate among {writers} enrolled writers.{remarks}"


def pair_finding(found: Identification, known: Candidate | None) -> str:
    """Return the finding of a comparison of two documents, of which the second is `known`."""
    if found.outcome is Outcome.TOO_LITTLE_TEXT or known is None:
        return _too_little(found)
    if known.sample.length < ENOUGH_TEXT:
        return "There is too little text in the second document to compare the writers."
    likeness = "as similar as" if known.passes else "less similar than"
    return f"The two writings are {likeness} a candidate's must be.{_ratio(known)}{_twin(found)}"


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


def _too_little(found: Identification) -> str:
    share = min(found.length / ENOUGH_TEXT, 0.99)
    return f"There is too little text to name a writer: {share:.0%} of what is needed."


def _ratio(candidate: Candidate) -> str:
    if candidate.log10_lr is None:
        return " No likelihood ratio can be calibrated."
    ratio = float(f"{10 ** abs(candidate.log10_lr):.2g}")
    more = "more" if candidate.log10_lr >= 0 else "less"
    return (
        f" Such a score is about {ratio:g} times {more} likely from one writer than from two in this gallery."
    )


def _twin(found: Identification) -> str:
    return (
        f" This very writing is enrolled as “{found.twin.label}”, so the score is no evidence."
        if found.twin
        else ""
    )
