"""The decision thresholds and tuning constants of the check of printed codes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """Every value that decides a finding about a code, and where it comes from.

    "Empirical" marks a value chosen while the method was developed on the pictures of
    ``benchmarks/codes.py`` (kirtika01/QR_code, and the simulator). No derivation or sweep is recorded for
    it, and no real pictures were held out.
    """

    # The lowest consistent score, from n genuine prints; see `model.lower_limit`
    fewest_prints: int = 5
    """The genuine prints needed to enrol, and the copies needed for a network. A judgement."""
    below_lowest_sigmas: float = 0.1
    """The limit is at least this many standard deviations under the lowest genuine score. Empirical."""
    below_mean_sigmas: float = 2
    """And this many under their mean, for large n: the 2.3% tail of a normal law."""
    below_mean_small_sample_sigmas: float = 10
    """Divided by n and added to those, as a few prints estimate the spread badly. Empirical."""
    outlier_sigmas: float = 4
    """But it is at most this many robust standard deviations under the median, for large n. Empirical."""
    outlier_small_sample_sigmas: float = 40
    """Divided by n and added to those. Empirical."""
    least_dots_share: float = 0.8
    """A template needs this share of the fewest dots enrolled, as fewer scatter more. A judgement."""

    # When a picture is too poor to judge
    least_pixels_per_dot: float = 1.5
    """Under this, dots alias and nothing is concluded. One pixel is the sampling limit, plus a margin."""
    least_resolution_share: float = 0.9
    """A failing print needs this share of the lowest resolution enrolled, to be inconsistent. Empirical."""
    sharpness_percentile: float = 8
    """It must also be as sharp as this percentile of the enrolled pictures. Empirical."""
    most_cut_off_share: float = 0.02
    """The share of dots that may lie outside the picture. A judgement: about one row of a small code."""
    glare_window_dots: int = 6
    """A square this wide holds a black dot in any random pattern, but for a chance of 2⁻³⁶."""
    glare_level: float = 0.55
    """It is glare if its darkest point is this far from the pattern's black towards its white. Empirical."""
    most_glare_share: float = 0.02
    """The share of the pattern that may lie at the centre of such squares. Empirical."""

    # Finding the pattern
    least_match_sigmas: float = 8
    """A match must exceed chance by this many standard deviations. The search alone lifts a wrong template
    to about five."""
    least_match_share: float = 0.4
    """A small code needs only this share of the sqrt(dots) that a perfect print reaches. Empirical."""
    good_match_correlation: float = 0.35
    """The search stops at a match this good. Empirical."""
    least_refinement_correlation: float = 0.15
    """A guess whose alignment ends below this is dropped. Empirical."""
    most_refinement_shift: float = 0.3
    """So is one whose corners move by this share of the pattern's side. Empirical."""
    least_quadrilateral_fill: float = 0.6
    """A dark patch is tried if it fills this share of its enclosing quadrilateral. Empirical."""
    distortion_scale_dots: float = 8
    """The Gaussian width over which lens and label distortion is estimated. Empirical."""

    # The network that learns from known copies
    network_hidden_units: int = 48
    """Its width, in each fold. Empirical."""
    network_epochs: int = 8
    """Its passes over the training dots. Empirical."""
    network_learning_rate: float = 0.004
    """Adam's initial step. Empirical."""

    # Reading a template
    most_template_grey_share: float = 0.01
    """With more mid-grey pixels, it is a picture of a print. A digital template has none."""
    least_template_colour_share: float = 0.15
    """The least share of black and of white dots. A generated template has half of each."""


THRESHOLDS = Thresholds()
