"""The wording of findings about printed codes."""

from dataclasses import dataclass
from typing import Self

from inkprism.analysis.codes.check import Outcome
from inkprism.analysis.codes.model import CodeModel
from inkprism.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Enrolled:
    """What a finding tells of its model: the enrolled pictures' scores, the threshold, and its errors."""

    genuine: Floats
    copies: Floats
    threshold: float
    genuine_rejected: int
    copies_accepted: int
    simulated: bool

    @classmethod
    def of(cls, model: CodeModel) -> Self:
        return cls(model.genuine, model.copies, model.threshold, *model.errors(), model.simulated)

    @property
    def error_rates(self) -> str:
        """Those that the enrolment supports, and no lower ones."""
        copies = "No copies were enrolled, so the rate of accepting them is unknown."
        if len(self.copies):
            copies = f"Enrolled copies accepted: {_rate(self.copies_accepted, len(self.copies))}."
        return (
            f"Held-out genuine prints rejected: {_rate(self.genuine_rejected, len(self.genuine))}. {copies}"
        )


def code_finding(outcome: Outcome, reason: str) -> str:
    """Return the finding of a check."""
    if outcome is Outcome.UNREADABLE:
        return f"Unreadable, because {reason}. That is no evidence of a copy."
    if outcome is Outcome.INCONSISTENT:
        return f"The print is inconsistent with the enrolled genuine prints, because {reason}."
    return "The print is consistent with the enrolled genuine prints. A good enough copy would be too."


def _rate(errors: int, trials: int) -> str:
    """With Wilson's upper bound."""
    z = 1.96
    bound = (errors + z**2 / 2 + z * (errors * (1 - errors / trials) + z**2 / 4) ** 0.5) / (trials + z**2)
    return f"{errors} of {trials}, so the true rate may be up to {bound:.0%}"
