"""The decision thresholds and tuning constants of the text mask."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """The numbers that decide what is writing. Each field ends with where its value comes from.

    - *Tuned*: adjusted by trial, and not derived. The mask was developed on the 48 DIBCO pages that
      docs/inspect.md reports on, and on simulated cubes.
    - *Assumed*: a judgement of what is plausible, which was not measured.

    Darkness runs from 0 (paper) to 255 (black), and a gradient is its change across two pixels. Guards
    against division by zero, kernel sizes and sample sizes stay beside their code.
    """

    # Cubes whose paper has been masked out.
    max_unmasked_fraction: float = 0.6
    """A cube with data in more of its pixels than this still has its paper. Assumed."""
    max_area_per_outline_px: float = 6
    """What is left is strokes if its area over its outline is no more than this. Assumed."""
    min_outline_complexity: float = 100
    """It is also strokes if outline squared over area exceeds this. A square sheet gives 16. Assumed."""

    # Combining bands.
    spectral_ranges: int = 6
    """Parts of the spectrum that are read. Assumed: a dye absorbs over far more than a sixth of it."""
    max_range_gain: float = 3
    """The most that a part in which the main ink fades is amplified. Tuned."""
    range_noise_factor: float = 4
    """A noisier part is lightened by this multiple of its excess noise. Tuned."""

    # Stroke width and background.
    width_noise_factor: float = 6
    """Dark runs that measure the stroke width must exceed this multiple of the noise. Tuned."""
    width_quantile: float = 0.35
    """Of the runs' lengths; below the median, as oblique runs overstate the width. Tuned."""
    max_stroke_px: int = 10
    """Wider strokes have edges too soft to find, so the picture is reduced. Tuned."""
    reduced_stroke_px: int = 7
    """The stroke width that it is reduced to. Tuned."""
    background_window_strokes: int = 9
    """Anything dark and broader than this many strokes is background. Tuned."""
    min_illumination: float = 0.4
    """Background counts as at least this share of the bright paper, for black surrounds. Tuned."""
    paper_percentile: float = 40
    """The percentile of darkness that is taken as bare paper. Tuned."""

    # Smoothing.
    thin_stroke_px: float = 2
    """Strokes this thin are smoothed least, and not widened. Tuned."""
    thick_stroke_px: float = 4
    """Strokes this thick are smoothed and widened in full. Tuned."""
    thin_blur_px: float = 0.3
    """The Gaussian's standard deviation for thin strokes. Tuned."""
    thick_blur_px: float = 0.7
    """The same for thick strokes. Tuned."""
    blur_px_per_noise: float = 0.05
    """Added for each level of noise. Tuned."""
    max_noise_blur_px: float = 0.4
    """The most that noise adds. Tuned."""

    # Edges. Noise is the page's median gradient, and clutter its upper quartile.
    min_ink_gradient: int = 12
    """The least that is ever taken for writing: 5% of the paper's brightness. Tuned."""
    certain_ink_gradient: int = 60
    """Too steep for the paper's grain, however busy the picture. Tuned."""
    ink_noise_factor: float = 6
    """Between those two, writing must exceed this multiple of the noise. Tuned."""
    min_edge_gradient: float = 5
    """The least gradient of a candidate edge. Tuned."""
    edge_noise_factor: float = 2
    """A candidate edge must also exceed this multiple of the noise. Tuned."""
    gradient_weight_exponent: float = 0.7
    """Otsu's histogram is weighted by this power of the gradient, as grain outnumbers ink. Tuned."""
    strong_edge_fraction: float = 0.88
    """The upper hysteresis threshold, as a share of the main writing's gradient. Tuned."""
    weak_edge_clutter_factor: float = 4
    """The lower hysteresis threshold, as a multiple of the clutter. Tuned."""
    min_weak_edge_fraction: float = 0.2
    """Its floor, on clean paper, as a share of the main writing's gradient. Tuned."""
    max_weak_edge_fraction: float = 0.42
    """Its ceiling, on cluttered paper. Tuned."""
    min_contour_strokes: float = 5
    """A contour shorter than this many stroke widths is a speck. Tuned."""
    min_relative_sharpness: float = 0.85
    """A paler pen must be this sharp, beside the main writing. Tuned."""
    pale_contour_strokes: float = 15
    """Its contour must also be this many stroke widths long, or else stand clear of clutter. Tuned."""
    pale_clutter_factor: float = 6
    """Standing clear means a mean gradient of this multiple of the clutter. Tuned."""

    # Filling strokes.
    min_fill_fraction: float = 0.3
    """No pixel is ink below this share of the edges' median darkness. Tuned."""
    edge_offset_fraction: float = 0.16
    """This share of the gradient puts the boundary a third of a pixel outside the steepest one. Tuned."""
    fallback_threshold_factor: float = 1.3
    """Far from any edge, the threshold is this multiple of the edges' median darkness. Tuned."""
    min_edge_coverage: float = 0.55
    """The share of a mark's border that must be edge; stains have less. Tuned."""
    speck_penalty_strokes: float = 0.7
    """Stroke widths added to each border, so that specks need more. Tuned."""


THRESHOLDS = Thresholds()
