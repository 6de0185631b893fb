"""The wording of findings about printed codes."""

from inkprism.analysis.codes.check import CodeCheck, Outcome
from inkprism.analysis.codes.model import CodeModel


def code_finding(check: CodeCheck) -> str:
    """Return the finding of a check."""
    if check.outcome is Outcome.UNREADABLE:
        return f"Unreadable, because {check.reason}. That is no evidence of a copy."
    if check.outcome is Outcome.INCONSISTENT:
        return f"The print is inconsistent with the enrolled genuine prints, because {check.reason}."
    return "The print is consistent with the enrolled genuine prints. A good enough copy would be too."


def model_rates(model: CodeModel) -> str:
    """Return the error rates that the enrolment supports, and no lower ones."""
    rejected, accepted = model.errors()
    copies = "No copies were enrolled, so the rate of accepting them is unknown."
    if len(model.copies):
        copies = f"Enrolled copies accepted: {_rate(accepted, len(model.copies))}."
    return f"Held-out genuine prints rejected: {_rate(rejected, len(model.genuine))}. {copies}"


def _rate(errors: int, trials: int) -> str:
    """With Wilson's upper bound."""
    z = 1.96
    bound = (errors + z**2 / 2 + z * (errors * (1 - errors / trials) + z**2 / 4) ** 0.5) / (trials + z**2)
    return f"{errors} of {trials}, so the true rate may be up to {bound:.0%}"
