"""The decision thresholds and tuning constants of writer identification."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """Every value that decides a finding about a writer, and where it comes from.

    "Empirical" marks a value chosen while the method was developed on the handwriting of
    ``benchmarks/writers.py`` (ICFHR 2012, CSAFE, CEDAR). No derivation or sweep is recorded for it.
    Lengths are in units of the writing's size, `Trace.size_px`. The descriptors' geometry is not here,
    because stored galleries depend on it.
    """

    # How much writing is needed
    least_path_px: int = 10
    """A shorter pen path is a blank page. By convention: it is a speck."""
    least_text_length: int = 180
    """The least text, questioned or known, on which a writer is named: about ten words. Empirical."""
    fewest_writers: int = 3
    """The smallest gallery. A z-score needs two other writers to have a spread."""

    # Naming a writer
    least_correlation_uncalibrated: float = 0.83
    """The corrected correlation needed where a gallery is too small to set a threshold. Empirical."""
    least_correlation: float = 0.75
    """The corrected correlation needed besides the score, or the only hand of some style would be named for
    any other. Tuned on eight galleries of 24 to 136 of the benchmark's writers."""
    lowest_score_threshold: float = 1.15
    """The floor of a gallery's own threshold: a few dozen writers seldom include two that are alike, but
    the population does. Tuned on the same eight galleries."""
    absent_score_quantile: float = 0.99
    """The threshold is at least this quantile of absent writers' best scores: a chosen 1% error rate."""
    absent_score_sigmas: float = 2.5
    """It is also this many standard deviations above their mean: the 0.6% tail of a normal law."""
    fewest_writers_to_calibrate: int = 20
    """Fewer give neither a threshold nor likelihood ratios. A judgement, not a measured limit."""

    # The score
    z_score_cap: float = 12
    """A higher cohort z-score adds nothing more to the score. Empirical."""
    z_score_divisor: float = 15
    """The cohort z-score that counts as much as a correlation of 1. Empirical."""
    prior_cohort_std: float = 0.04
    """The usual spread of other writers' cosines, towards which a small cohort's is shrunk. Empirical."""
    least_reliability: float = 0.25
    """The floor of split-half reliability, or a scrap of writing would be corrected into anyone's.
    Empirical."""
    total_scatter_weight: float = 0.5
    """Its square weights the total scatter beside the within-writer scatter in whitening. Empirical."""
    whitening_ridge: float = 0.5
    """Regularises the whitening, as a share of the mean eigenvalue. Empirical."""
    smaller_zoom: float = 0.87
    """The query is also described at this scale, as its size is only an estimate. Empirical."""
    larger_zoom: float = 1.15
    """And at this one, the reciprocal of `smaller_zoom`."""

    # Ranking short text
    outline_weight: float = 0.75
    """The outlines' share of the blended z-score. Empirical."""
    reranked_writers: int = 5
    """How many leaders are re-ranked by matching outlines point by point. Empirical."""
    rerank_weight: float = 30
    """The z-score that one unit of that match is worth. Empirical."""
    rerank_known_length: float = 600
    """Known samples are matched until they hold this much text. It bounds the time."""
    rerank_size_penalty: float = 0.012
    """Taken off the match per unit of ln(known points), as more points match better by chance. Empirical."""

    # Recognising the same ink twice
    identical_cosine: float = 0.99
    """Above this a query is an enrolled sample, however short. It allows for rounding to 8 bits."""
    duplicate_correlation: float = 1.5
    """One hand's corrected correlation is near 1, so much more means shared ink. The margin is empirical."""
    layout_check_cosine: float = 0.5
    """Above this cosine, two samples' layouts are compared. Empirical."""
    duplicate_layout_correlation: float = 0.6
    """Above this, two layouts are of one sheet. Empirical."""

    # Likelihood ratios
    calibration_length_ratio: float = 1.8
    """A trial calibrates a query if their amounts of text are within this factor. Empirical."""
    calibration_length_quantile: float = 0.8
    """A longer query is calibrated as if at this quantile of the trials' lengths. Empirical."""

    # Preparing the writing
    least_rule_length: float = 18
    """A straight run this long is a printed line, being longer than a word. Empirical."""
    least_rule_length_px: int = 60
    """The same limit, for very small writing. Empirical."""
    most_rule_crossed_share: float = 0.3
    """Strokes are taken to cross under this share of a line, which gives its thickness. Empirical."""
    most_skew_degrees: float = 12
    """The steepest lines that are levelled. It bounds the search."""
    least_line_length: float = 50
    """A shorter line does not show which way is level. Empirical."""

    # Learning the codebooks
    codebook_text_length: float = 10_000
    """How much text the codebooks are learnt from. It bounds the time."""
    relearn_growth: float = 1.5
    """They are learnt again once the gallery has grown by this factor, so the total time stays linear."""

    # The papers' methods. The papers leave these open, so they are our choices.
    som_side: int = 15
    """Neurons along each side of the self-organising map."""
    som_steps: int = 20_000
    """Descriptors that the map is trained on."""
    least_character_area_share: float = 0.25
    """A connected component under this share of the median area is a dot or a speck."""
    rbf_most_centres: int = 600
    """Radial basis units. It bounds the time."""
    rbf_ridge: float = 0.1
    """The ridge penalty on their output weights."""
    bpn_hidden_units: int = 100
    """The width of the back-propagation network."""
    bpn_weight_decay: float = 0.5
    """The L2 penalty on its weights."""


THRESHOLDS = Thresholds()
