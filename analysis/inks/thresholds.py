"""The decision thresholds and tuning constants of the ink methods."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """The numbers that decide an ink finding. Each field ends with where its value comes from.

    - *Tuned*: adjusted by trial on the development data, and not derived. Those data are modelled inks
      on real handwriting, the simulator's scenes, one UWA line and one MS-TEx page; see docs/inks.md.
    - *Assumed*: a judgement of what is plausible, which was not measured.

    A segment is a short length of stroke, and is one sample. Density is optical density, in natural
    logarithms. Guards against division by zero, kernel sizes, iteration counts and sample sizes that only
    bound the running time stay beside their code.
    """

    # Finding strokes. Contrast is 1 - pixel / paper.
    spectral_ranges: int = 4
    """Parts of the spectrum that are searched for strokes. Assumed: dyes absorb broadly."""
    bands_per_range: int = 3
    """Bands summed in each part, against noise. Assumed."""
    min_background_window_px: int = 40
    """Dark marks wider than this window count as background. Assumed."""
    background_windows_per_page: int = 24
    """On a large picture, the window is this fraction of the longer side. Assumed."""
    min_illumination: float = 0.2
    """Background darker than this share of the brightest paper is off the sheet. Tuned."""
    contrast_noise_factor: float = 4
    """Multiples of the paper's spread that a noisy part of the spectrum must exceed. Tuned."""
    min_contrast: float = 0.08
    """Of an ink pixel; a stroke's core needs twice this. Tuned."""
    min_relative_contrast: float = 0.25
    """Marks paler than this share of the main writing are a tint or show-through. Tuned."""
    stroke_edge_fraction: float = 0.3
    """A stroke ends where its contrast falls to this share of its core's. Tuned."""

    # Measuring segments.
    min_bands: int = 3
    """Two bands leave one number once thickness is divided out, too little for a spectral shape."""
    max_channels: int = 20
    """Neighbouring bands are averaged down to this many. Assumed: dyes have broad peaks."""
    min_cell_px: int = 8
    """The least side of the grid cells that cut strokes into segments. Tuned."""
    cell_stroke_widths: float = 2.0
    """The side of those cells, in stroke widths. Tuned."""
    transmittance_offset: float = 0.1
    """Added before the logarithm, so that noise near black stays small. Tuned."""
    max_missing_fraction: float = 0.2
    """A band is dropped if it lacks this much more of its samples than the best band. Assumed."""
    min_valid_paper_fraction: float = 0.8
    """Of the paper beside a segment. Where more is clipped, the rest is biased dark. Assumed."""
    min_segment_length_fraction: float = 0.4
    """A usable segment has the area of a stroke that runs this share of the way across its cell. Tuned."""
    min_segment_width_fraction: float = 0.6
    """That stroke has this share of the typical width. Tuned."""
    max_invalid_pixel_fraction: float = 0.1
    """Of a usable segment, the share that may lack data or lie on the picture's border. Assumed."""

    # Variation within one ink.
    covariance_prior_pairs: int = 20
    """The weight of pixel noise in the within-ink covariance, in pairs of adjacent segments. Tuned."""
    covariate_ridge: float = 1e-3
    """Relative ridge penalty in the regression of spectra on covariates. Assumed."""
    min_spectral_sd: float = 3e-4
    """No normalised spectrum is trusted more closely than this, even without noise. Assumed."""
    outlier_pair_ratio: float = 1.5
    """Pairs beyond this multiple of the median squared distance are down-weighted. Tuned."""
    slope_error_fraction: float = 0.3
    """The share of the correction for covariates that may be wrong. Tuned."""
    thickness_effect_sd: float = 0.15
    """How far a spectrum bends for each unit of log density ratio. Tuned."""
    min_log_density_ratio: float = 0.05
    """The difference in thickness that is always allowed for. Tuned."""
    saturation_gain: float = 2
    """The weight of flattening among the effects of thickness. Tuned."""
    saturation_gain_without_paper: float = 7
    """The same where the paper is masked out, so that dim light passes for density. Tuned."""
    capture_density_ratio: float = 1.3
    """Focus and flare may differ between captures as much as this ratio of thickness. Assumed."""
    capture_smoothing_sd: float = 0.1
    """How far a wider passband may round the peaks, as a share of their curvature. Assumed."""
    capture_error_radians: float = 0.003
    """The difference of no set shape that is allowed between two captures. Tuned."""
    paper_tint_fraction: float = 0.3
    """The share of a paper's colour that may survive division, as ink does not only filter it. Tuned."""

    # The test between two groups of segments. Strength is their gap in standard deviations.
    min_strength: float = 3.55
    """Halving one Gaussian gives about 2.7, and the best of many cuts of one ink about 3.5. Tuned."""
    strength_small_group_penalty: float = 12
    """Added over the smaller group's size, as one blob can explain a small group. Tuned."""
    strength_small_sample_penalty: float = 60
    """Added over the size of both groups, as little writing hides drift. Tuned."""
    min_angle_degrees: float = 0.7
    """The least spectral angle between two inks, however small the noise. Tuned."""
    angle_small_group_penalty_degrees: float = 3
    """Added over the smaller group's size. Tuned."""
    angle_small_sample_penalty_degrees: float = 40
    """Added over the size of both groups. Tuned."""
    min_density_gap_without_paper: float = 0.024
    """With no paper to divide by, the colour of paper and light stays in the ink. Tuned."""
    discriminant_prior_per_channel: int = 10
    """Segments' worth of shrinkage of the pooled covariance to the identity, per channel. Tuned."""
    variance_prior_segments: int = 8
    """Segments' worth of shrinkage of each group's variance to the pooled one. Tuned."""
    min_variance: float = 0.8
    """A floor on the variance of the whitened scores, which is nominally 1. Tuned."""
    min_smoothed_variance: float = 0.4
    """The floor once scores are averaged along strokes. Tuned."""
    smoothing_min_segments: int = 4
    """Averaging is given no credit in a group of this size or less. Tuned."""
    max_valley_ratio: float = 0.8
    """The histogram between two inks must dip to this share of its lower peak. Tuned."""
    valley_exempt_ratio: float = 4
    """No dip is asked for at this multiple of the required strength. Tuned."""
    min_confirmed_fraction: float = 0.75
    """The share of a difference that must remain in the spectra that blur cannot change. Tuned."""
    confirmation_ridge: float = 0.2
    """Regularises the discounting of thickness in that check, relative to the difference. Tuned."""
    unconfirmed_margin: float = 0.4
    """An unconfirmed difference has at most this decision margin, times its confirmed share. Tuned."""
    max_blur_angle_degrees: float = 6
    """Blur and misregistration are taken to explain no larger spectral angle. Tuned."""
    max_boundary_ratio: float = 2
    """A group is blobs if it has over this many outside contacts for each inside one, plus one. Tuned."""
    min_adjacent_pairs: int = 2
    """A group with fewer inside contacts than this is specks, unless it is common. Tuned."""
    min_speck_fraction: float = 0.004
    """The share of all segments from which specks are common. Tuned."""

    # Counting inks.
    min_segments: int = 6
    """Less writing than this is not counted, and a smaller group is not split. Assumed."""
    max_groups: int = 12
    """Splitting stops here, at twice the most inks that are reported. Assumed."""
    split_margin: float = 0.85
    """A split with this decision margin is followed; merging applies the full test later. Tuned."""
    wide_split_margin: float = 0.4
    """The margin that is enough where the gap is wide. Tuned."""
    wide_split_gap_sd: float = 8
    """A wide gap, in standard deviations of the variation along strokes. Tuned."""
    clear_split_priority: float = 2
    """The search for a split ends early at this priority. Tuned."""
    duplicate_split_fraction: float = 0.1
    """Two splits are the same if they differ in this share of the smaller side. Assumed."""
    outlier_seed_ratio: float = 20
    """Further splits start from segments at this multiple of the median squared distance. Tuned."""
    outlier_seed_projection: float = 0.6
    """Such a start takes in the segments that lie this share of the way out to the outlier. Tuned."""
    crossing_contact_fraction: float = 0.25
    """Contacts with two inks, per segment, above which a group may be their crossings. Tuned."""
    crossing_max_offset: float = 0.5
    """A crossing's distance from the line between two spectra, over that line's length. Tuned."""
    min_retained_fraction: float = 0.5
    """A group that keeps less than half its segments in labelling is the fringe of others. Assumed."""
    segment_overlap_fraction: float = 0.4
    """A segment belongs to a mark or label that covers over this share of its pixels. Assumed."""
    example_overlap_fraction: float = 0.5
    """A marked example stands for the group that holds the majority of it."""

    # Labelling pixels. Scores put two inks at -1/2 and 1/2.
    neighbour_correlation: float = 0.96
    """Between the inks of adjacent segments. Assumed."""
    min_log_odds: float = 0.2
    """A segment whose best ink leads by less stays unassigned. Tuned."""
    noisy_score_sd: float = 0.1
    """Above this noise, evidence is passed further along strokes. Tuned."""
    mixed_segment_sd: float = 3
    """A segment this far from both inks, and between them, is labelled pixel by pixel. Assumed."""
    crossing_score_margin: float = 0.12
    """Pixels this near the middle between two inks hold both, and stay unassigned. Tuned."""
    min_score_margin: float = 0.01
    """What is left of that margin where noise is high. Tuned."""
    smoothing_passes_per_variance: float = 300
    """Pixel scores are smoothed this many times for each unit of their variance. Tuned."""
    max_segment_bias: float = 0.3
    """The most that a segment's label adds to the scores of its pixels. Tuned."""
    outlier_sd: float = 6
    """A segment this many times further from its ink than is usual stays unassigned. Tuned."""
    outlier_min_difference: float = 0.15
    """It must also differ this much, as root mean square of normalised density: about 9°. Tuned."""

    # Printed rules and the sheet's edge. Lengths are in grid cells.
    rule_length_cells: int = 10
    """A level or upright run this long is more than a pen makes freehand. Assumed."""
    ruled_fraction: float = 0.2
    """A material with more than this in such runs looks printed. Tuned."""
    edge_zone_fraction: float = 0.15
    """The share of each side of the picture in which an edge may lie. Tuned on six CREMMA scans."""
    edge_length_cells: int = 20
    """An edge runs straight for this far. Tuned on the same scans."""
    edge_length_fraction: float = 0.1
    """It also runs for this share of the picture's longer side. Tuned on the same scans."""
    blot_width_cells: float = 2.5
    """A blot is five strokes wide. Tuned on the same scans."""
    edge_fraction: float = 0.4
    """The share of a material in such lines and blots that makes it an edge. Tuned on the same scans."""

    # Comparing entries and pages.
    min_entry_segments: int = 3
    """An entry with less writing is inconclusive. Assumed."""
    min_material_fraction: float = 0.1
    """A material with less of an entry than this is a stray mark. Assumed."""
    max_interpolation_gap_nm: float = 21
    """Bands 20 nm apart, with 1 nm to spare, are interpolated; no wider. Assumed."""
    wavelength_tolerance_nm: float = 1
    """Bands this close count as the same. Assumed."""
    max_paper_log_ratio_sd: float = 0.03
    """Two calibrations, each within 2%, can differ by this much. Not measured on real papers."""

    # Proposing bands.
    min_proposed_bands: int = 5
    """The fewest bands proposed. Assumed."""
    max_proposed_bands: int = 10
    """The most bands proposed; more would save little capture time. Assumed."""
    max_candidate_bands: int = 40
    """Finer cubes are thinned to this many candidates. Assumed: dyes have broad peaks."""
    candidate_valid_fraction: float = 0.9
    """A candidate band holds data in more than this share of the segments. Assumed."""
    min_band_share_sd: float = 0.002
    """No band's share of an ink's density repeats better than this. Assumed."""

    # The k-means method of Khan, Shafait and Mian (2013).
    khan_mask_wavelength_nm: float = 640
    """The band that is thresholded. From the paper."""
    khan_sauvola_window_px: int = 31
    """Assumed: the paper gives no settings."""
    khan_sauvola_k: float = 0.15
    """Assumed: the paper gives no settings."""
    khan_restarts: int = 10
    """Runs of k-means, of which the best is kept. Assumed."""


THRESHOLDS = Thresholds()
