"""The decision thresholds and tuning constants of show-through removal."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """Every value that decides a finding about show-through, and where it comes from.

    "Empirical" marks a value chosen while the method was developed on the sheets that
    ``benchmarks/showthrough.py`` uses in tuning (DIBCO 2017, CREMMA, Kawakami and Kudo, and simulated
    mixtures). No derivation or sweep is recorded for it. Densities are natural logarithms, and pixels are
    those of the working size. The grids that are searched stay beside their searches.
    """

    # Whether the two sides are registered
    least_agreeing_tiles: int = 5
    """Registration is confirmed if this many tiles agree, plus the share below. Empirical."""
    least_agreeing_share: float = 0.2
    """Of the tiles tried. It is set above what unrelated pages reach by chance. Empirical."""
    tile_agreement_px: float = 1.0
    """A tile agrees if the others predict it this well, in pixels of the finest level. Empirical."""
    tile_search_px: int = 6
    """How far each tile is searched, at each level. Empirical."""
    control_point_error_px: float = 1.5
    """The assumed standard error of an examiner's control point. A judgement."""
    warps_refined: int = 3
    """How many distinct warps of each coarse search are refined. It bounds the time."""
    fewest_matches: int = 4
    """With fewer matched tiles no warp is fitted: three fix an affine map, and one tests it."""
    least_tile_detail: float = 1.2
    """A tile is tried if a row's worth of its pixels have this much standardised detail. Empirical."""
    least_tile_correlation: float = 0.12
    """A lower peak is no match. Empirical."""
    least_peak_curvature: float = 0.003
    """Per px². A flatter peak is a ridge, as a ruled line gives. Empirical."""
    least_match_error_px: float = 0.15
    """The standard error of the best matches. Empirical."""
    broad_bend_std: float = 0.005
    """The prior size of broad waves in the sheet, as a share of its side. Empirical."""
    broad_bend_length: float = 0.25
    """Their correlation length, likewise. Empirical."""
    cockle_std: float = 0.0008
    """The prior size of cockles, likewise. Empirical."""
    cockle_length: float = 0.07
    """Their correlation length, likewise. Empirical."""
    affine_std: float = 0.03
    """The prior size of the affine correction: about one step of the coarse search."""

    # Telling strokes from faint marks, for registration
    least_ink_share_of_darkest: float = 0.63
    """Ink is at least this share of a side's darkest strokes, whatever Otsu's threshold. Empirical."""
    least_ink_share_of_other_side: float = 0.8
    """And this share of the other side's threshold, as a side may hold only ghosts. Empirical."""
    ink_weight_in_faint: float = 0.25
    """Pictures leave no bare paper, so this much of all detail counts as faint marks. Empirical."""

    # The leak model
    most_leak: float = 0.8
    """The largest share of the other side's density. Near 1 the sides cannot be told apart."""
    haze_width: float = 3.5
    """The wide part of the paper's point spread, in multiples of the narrow part. Empirical."""
    leak_rounds: int = 3
    """How often each side is estimated from the other as last cleaned. Empirical."""
    patch_px: float = 2.5
    """The Gaussian width of the smallest soaked patch that is followed. Empirical."""
    patch_tolerance: float = 4.0
    """A residual over this multiple of the sheet's unevenness is this side's own ink. Empirical."""
    patch_noise_sigmas: float = 2.5
    """That tolerance is widened by this multiple of the paper's noise. Empirical."""
    stroke_share_of_darkest: float = 0.3
    """A stroke is at least this share of a side's darkest ink, in density. Empirical."""
    stroke_noise_sigmas: float = 5.0
    """And at least this multiple of the paper's noise. Empirical."""
    most_band_gain: float = 2.5
    """The most by which one band's leak may exceed the grey picture's. Empirical."""

    # The paper, in optical density from its lightest part
    darkest_paper_density: float = 0.3
    """A broad area up to this dark is paper. Empirical."""
    lightest_picture_density: float = 0.5
    """From this dark it is a picture or a backdrop. Empirical."""
    white_backdrop_density: float = 0.08
    """An area lighter by this much is a backdrop. Empirical."""

    # The outcome of two sides
    least_ghost_density: float = 0.004
    """Nothing shows through if the darkest ghost is fainter: one grey level in 255."""
    least_reflectance: float = 0.004
    """Black has no finite density, so it is raised to one grey level in 255."""
    least_control_span_px: int = 10
    """Control points closer than this fix no rotation or scale. A judgement."""
    least_crossing_density: float = 0.1
    """Fainter ink, of under 10% contrast, is not flagged at a crossing. A judgement."""

    # One side alone. These were chosen on the simulated thin cheque only.
    fewest_bands: int = 4
    """Three ink directions and a ghost need four."""
    one_side_stroke_share: float = 0.45
    """Writing is a stroke from this share of its 90th percentile of density. Empirical."""
    faint_noise_multiple: float = 6.0
    """A faint mark exceeds this multiple of the 35th percentile of absolute density. Empirical."""
    least_faint_density: float = 0.005
    """Plus this density, for a page without noise. Empirical."""
    most_ghost_sharpness: float = 0.12
    """A ghost's fine detail is under this share of its density. Empirical."""
    fewest_spectrum_pixels: int = 50
    """The pixels needed for the spectrum of the ghost, and for those of the inks. A judgement."""
    least_ghost_area_share: float = 0.002
    """Faint marks on less of the page are dirt, unless the examiner marks them. Empirical."""
    least_ink_variance_share: float = 0.0001
    """An ink direction needs this share of the first one's variance. Empirical."""
    least_spectral_angle_degrees: float = 4.0
    """A ghost nearer than this to the inks' subspace may be writing. Empirical."""
    most_abundance_multiple: float = 1.5
    """At most this multiple of the darkest faint marks is removed. Empirical."""

    # MISEP
    ica_training_pixels: int = 5000
    """The pixels that MISEP and linear ICA are trained on. It bounds the time."""
    misep_hidden_units: int = 10
    """The sigmoids in each output function, as in the paper."""
    misep_iterations: int = 400
    """The limit on L-BFGS steps. It bounds the time."""


THRESHOLDS = Thresholds()
