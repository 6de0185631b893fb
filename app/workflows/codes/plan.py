"""How many dots a code needs, by the paper's model."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from inkprism.analysis.codes.channel import Channel
from inkprism.app.figures.chart import Chart
from inkprism.app.figures.overlays import Curve
from inkprism.core.arrays import Floats
from inkprism.core.colour import ink_colour
from inkprism.core.errors import InputError

ORIGINAL, COPY = "80,35,170,35", "84,37,165,38,0.02"
_CAUTION = "These are the model's figures, for independent dots. Real captures do far worse."


@dataclass(frozen=True, eq=False)
class Plan:
    """The dots needed, if any number will do, and the `roc` there: rows of log10 β by `log10_alphas`."""

    dots: int | None
    log10_alphas: Floats
    roc: Floats

    @property
    def finding(self) -> str:
        if self.dots is None:
            return f"No code of up to 512 × 512 dots reaches those rates. {_CAUTION}"
        side = math.ceil(self.dots**0.5)
        return f"The model needs {self.dots:,} dots, or {side} × {side}. {_CAUTION}"

    def chart(self) -> Chart | None:
        if self.dots is None:
            return None
        known, low, _, high = -self.roc[:, ::-1]
        curves = [
            Curve("Copy's channel known", ink_colour(5), known),
            Curve("Estimated (95% of estimates)", ink_colour(2), (low + high) / 2, (low - high) / 2),
        ]
        return Chart(
            curves,
            "−log₁₀ of originals rejected",
            (-self.log10_alphas[::-1]).tolist(),
            "−log₁₀ of misses",
        )

    def to_record(self) -> dict[str, Any]:
        """Return the plan ready for JSON."""
        curves = dict(zip(("known", "low", "mean", "high"), self.roc.tolist(), strict=False))
        return {
            "dots": self.dots,
            "finding": self.finding,
            "log10_alpha": self.log10_alphas.tolist(),
            "log10_beta": curves,
        }


def plan_code(original: Channel, copy: Channel, alpha: float, beta: float, observed_dots: int = 3000) -> Plan:
    """Size a code for rates of rejecting originals and accepting copies, estimated from `observed_dots`."""
    from inkprism.analysis.codes.theory import RatioTest, dots_needed, roc

    if not (1e-100 <= min(alpha, beta) <= max(alpha, beta) <= 0.1 and observed_dots >= 100):
        raise InputError("Give rates from 1e-100 to 0.1, and at least 100 observed dots.")
    dots = dots_needed(original, copy, math.log10(alpha), math.log10(beta), observed_dots)
    if dots is None:
        return Plan(None, np.empty(0), np.empty(0))
    log10_alphas = np.linspace(math.log10(alpha), -0.7, 12)
    return Plan(dots, log10_alphas, roc(RatioTest(original, copy, dots), log10_alphas, observed_dots))


def parse_channel(text: str, family: str = "gaussian") -> Channel:
    """Read black mean, black spread, white mean, white spread and, for a copy, the share of dots flipped."""
    try:
        numbers = [float(number) for number in text.split(",")]
        black, black_spread, white, white_spread, flipped = [*numbers, 0] if len(numbers) == 4 else numbers
    except ValueError:
        raise InputError(f"“{text}” is not a channel such as {ORIGINAL} or {COPY}.") from None
    return Channel(black, black_spread, white, white_spread, flipped, family)
