"""The decision thresholds and tuning constants of the maps and of unmixing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """The numbers that shape a map, or decide whether two inks can be unmixed.

    *Assumed* marks a judgement of what is plausible, which was not measured. Unmixing has been tried only
    on the simulated obliteration. Density is optical density, in natural logarithms.
    """

    # Maps.
    max_missing_fraction: float = 0.5
    """A band that lacks data in more of the fitted pixels than this is left out. Assumed."""
    min_variance_fraction: float = 1e-7
    """Of the largest variance. float32 resolves no less, so smaller variances are rounding."""
    noise_sample_pixels: int = 50_000
    """About this many pixels estimate the noise for MNF. Assumed: noise is alike across the page."""
    scatter_tail_percent: float = 0.002
    """Left outside each end of a scatter plot's axes. One added stroke may be 0.01% of the page."""

    # Unmixing.
    min_transmittance: float = 0.01
    """Anything darker than this share of the paper's light is noise. Assumed."""
    paper_percentile: float = 60
    """Pixels near the cover that are lighter than this percentile are paper. Assumed."""
    ink_core_fraction: float = 0.7
    """An ink's spectrum comes from the pixels with this share of its region's peak density. Assumed."""
    min_ink_density: float = 0.15
    """A region paler than this in every band holds no ink. Assumed."""
    min_cover_density_range: float = 0.3
    """Unless the writing is marked, the cover's density must vary this much over the bands. Assumed."""
    min_unmixing_angle_degrees: float = 8
    """Between the two weighted spectra. Noise grows as 1 / sin(angle): sevenfold here. Assumed."""


THRESHOLDS = Thresholds()
