"""The print-and-scan channel of Mai Hoang, Sawaya and Bas (ICIP 2014), and its estimation by EM."""

from dataclasses import dataclass, replace

import numpy as np

from inkprism.core.arrays import Array, Floats
from inkprism.core.errors import InputError

FAMILIES = ("gaussian", "lognormal")
PARAMETERS = ("black_mean", "black_spread", "white_mean", "white_spread")
_LEVELS = np.arange(256.0)


@dataclass(frozen=True)
class Channel:
    """The grey levels, 0 to 255, of black and of white dots.

    ``P(level | colour) = (1 - flipped) f(level | colour) + flipped f(level | other colour)``.

    Parameters
    ----------
    flipped
        The share of dots that an opponent misreads, and so prints in the wrong colour.
    family
        Truncated "gaussian", or "lognormal" with that median and about that spread.
    """

    black_mean: float
    black_spread: float
    white_mean: float
    white_spread: float
    flipped: float = 0.0
    family: str = "gaussian"

    def __post_init__(self) -> None:
        if not (np.isfinite(self.values).all() and min(self.values[1::2]) > 0 and 0 <= self.flipped < 0.5):
            raise InputError("A channel needs spreads above 0, and under half of its dots flipped.")
        if self.family not in FAMILIES or (self.family == "lognormal" and min(self.values) <= 0):
            raise InputError("A channel is gaussian, or lognormal with means above 0.")

    @property
    def values(self) -> Floats:
        """`PARAMETERS`, in order."""
        return np.array([getattr(self, name) for name in PARAMETERS], float)

    def with_values(self, values: Array) -> "Channel":
        return replace(self, **dict(zip(PARAMETERS, values.tolist(), strict=True)))

    def components(self) -> Floats:
        """Return the (printed colour, level) log-probabilities."""
        means, spreads = self.values.reshape(2, 2).T[..., None]
        logs = -0.5 * ((_LEVELS - means) / spreads) ** 2
        if self.family == "lognormal":
            logs = -0.5 * (np.log((_LEVELS + 0.5) / means) * means / spreads) ** 2 - np.log(_LEVELS + 0.5)
        return logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)

    def log_probabilities(self) -> Floats:
        """Return the (template's colour, level) log-probabilities."""
        own = self.components()
        if not self.flipped:
            return own
        return np.logaddexp(own + np.log1p(-self.flipped), own[::-1] + np.log(self.flipped))

    def scores(self) -> Floats:
        """Return the (parameter, colour, level) derivatives of `log_probabilities` (Fisher scores)."""
        moved = [
            [self.with_values(self.values + sign * step).log_probabilities() for sign in (1, -1)]
            for step in 1e-4 * np.eye(4)
        ]
        return np.array([(up - down) / 2e-4 for up, down in moved])

    def draw(self, dots: int, random: np.random.Generator) -> Array:
        """Return the (colour, level) counts of so many dots, half of each colour."""
        return np.array(
            [random.multinomial(dots // 2, row / row.sum()) for row in np.exp(self.log_probabilities())]
        )


def estimate(counts: Array, start: Channel, unknown: tuple[str, ...] = PARAMETERS) -> Channel:
    """Fit a channel by expectation-maximisation, the printed colour of each dot being the hidden variable.

    Parameters
    ----------
    counts
        Dots by (template's colour, grey level).
    start
        The first guess, which also gives the family and the known parameters.
    unknown
        The names to fit: any of `PARAMETERS`, and "flipped".

    Returns
    -------
    Channel
        The maximum-likelihood estimate.

    References
    ----------
    Mai Hoang, Sawaya and Bas, "Image model and printed document authentication: a theoretical analysis",
    ICIP 2014.
    """
    channel, free = start, [index for index, name in enumerate(PARAMETERS) if name in unknown]
    for _ in range(200):
        as_intended = counts * np.exp(
            channel.components() + np.log1p(-channel.flipped) - channel.log_probabilities()
        )
        printed = as_intended + (counts - as_intended)[::-1]
        # A truncated distribution has no closed form, so the M step is one of Fisher scoring.
        pure = replace(channel, flipped=0)
        scores, expected = (
            pure.scores()[free],
            np.exp(pure.log_probabilities()) * printed.sum(axis=1, keepdims=True),
        )
        information = np.einsum("acv,bcv,cv->ab", scores, scores, expected) + 1e-9 * np.eye(len(free))
        step, values = np.linalg.solve(information, np.einsum("acv,cv->a", scores, printed)), channel.values
        values[free] = np.clip(values[free] + np.clip(step, -10, 10), 1, 400)
        moved, channel = np.abs(values - channel.values).max(), channel.with_values(values)
        if "flipped" in unknown:
            channel = replace(
                channel, flipped=float(np.clip(1 - as_intended.sum() / counts.sum(), 1e-6, 0.49))
            )
        if moved < 1e-4:
            break
    return channel
