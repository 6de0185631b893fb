"""The test of whether two groups of stroke segments are two inks."""

from dataclasses import dataclass

import numpy as np

from inkprism.analysis.inks.stroke_segments import Segments, upper_median
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.analysis.inks.variation import COVARIANCE_SAMPLES, fit_within_ink_model, thickness_effects
from inkprism.core.arrays import Array, Floats, Mask

_MAD_TO_SD = 1.4826  # of a normal distribution


@dataclass(frozen=True, eq=False)
class Discriminant:
    """The linear discriminant between two groups of segments, and how well it separates them.

    Parameters
    ----------
    strength
        The gap between the groups along the discriminant, in standard deviations within them.
    required_strength
        The strength that distinguishes two inks, given the amount of writing and the angle.
    angle_degrees
        Between the groups' mean spectra, adjusted to equal covariates.
    decision_margin
        The smallest ratio of observed to required, over all the checks: 1 or more means two inks.
    coefficients, offset
        The score ``coefficients @ (spectrum, covariates) - offset`` is -1/2 at the first group's median
        and 1/2 at the second's.
    score_sd
        The standard deviation of a typical segment's score.
    """

    strength: float
    required_strength: float
    angle_degrees: float
    decision_margin: float
    coefficients: Floats
    offset: float
    score_sd: float


def discriminant_between(segments: Segments, first: Array, second: Array) -> Discriminant:
    """Return `fit_discriminant` for two groups of segments, given by index. Neither may be empty."""
    both = np.concatenate([first, second])
    return fit_discriminant(segments.subset(both), np.arange(len(both)) >= len(first))


def fit_discriminant(
    segments: Segments, in_second: Mask, nuisance_effects: Floats | None = None
) -> Discriminant:
    """Test whether two groups of segments are different inks.

    Spectra are corrected for covariates and whitened by `fit_within_ink_model`. With group means ``m``,
    pooled covariance ``S`` and nuisance effects as the rows of ``N``, segments are projected on Fisher's
    direction ``w``. From the medians ``c`` and robust variances ``v`` of the projections, in ``k``
    channels::

        w          ∝ (S + N'N)^-1 (m_2 - m_1)
        strength^2 = (c_2 - c_1)^2 / ((v_1 + v_2) / 2 + |N w|^2) - k (1/n_1 + 1/n_2)

    The last term is what sampling error alone contributes. The groups are two inks if all these hold:

    1. The strength and the spectral angle each reach ``minimum + a / min(n_1, n_2) + b / (n_1 + n_2)``.
    2. The projections are bimodal, unlike gradual fading, or else the strength is overwhelming.
    3. The difference also shows in the integrated spectra, which blur cannot change.
    4. The smaller group forms strokes, and not specks or blobs.

    Parameters
    ----------
    segments
        Both groups.
    in_second
        True for the second group. Neither group may be empty.
    nuisance_effects
        (effect, channel): one standard deviation of each further difference that one ink could show.
        Thickness and error in the covariate correction are always allowed for.

    Returns
    -------
    Discriminant

    References
    ----------
    R. A. Fisher, "The use of multiple measurements in taxonomic problems", Annals of Eugenics 7, 1936.
    The nuisance terms and the four checks are this project's own.
    """
    model = fit_within_ink_model(segments, in_second)
    groups = np.stack([~in_second, in_second])
    weights = groups * segments.precision / (groups @ segments.precision)[:, None]
    covariates = weights @ segments.covariates
    spectra = weights @ segments.spectra - (covariates - covariates.mean(axis=0)) @ model.slopes
    whitened = model.whiten(segments)
    thickness = thickness_effects(spectra.mean(axis=0), covariates[:, 0], segments.has_paper)
    slope_error = THRESHOLDS.slope_error_fraction * (covariates[1] - covariates[0])[:, None] * model.slopes
    effects = [thickness, slope_error]
    if nuisance_effects is not None:
        effects.append(nuisance_effects)
    nuisance = np.vstack(effects) @ model.whitening
    direction = _fisher_direction(segments, in_second, whitened, weights @ whitened, nuisance)

    projection = whitened @ direction
    low, high = (upper_median(projection[group]) for group in groups)
    gap = max(high - low, 1e-9)
    smoothed = segments.smooth(projection)
    smaller_size = int(groups.sum(axis=1).min())
    nuisance_variance = np.square(nuisance @ direction).sum()
    # Smoothing reveals a faint difference, but blurs a short stroke into those it touches. So try both.
    strength = max(
        _strength(segments, groups, projection, THRESHOLDS.min_variance, nuisance_variance),
        _strength(segments, groups, smoothed, _min_smoothed_variance(smaller_size), nuisance_variance),
    )
    angle_degrees = _angle_degrees(*spectra)

    min_strength, min_angle_degrees = _minimum_gap(segments, smaller_size, covariates[:, 0])
    # An angle that falls short is expressed as a higher required strength, so that one figure is reported.
    required_strength = max(min_strength, strength * min_angle_degrees / max(angle_degrees, 1e-3))
    margin = strength / required_strength
    if strength < THRESHOLDS.valley_exempt_ratio * min_strength:
        margin = min(margin, THRESHOLDS.max_valley_ratio / max(_valley_ratio((smoothed - low) / gap), 1e-3))
    integrated_difference = np.diff(weights @ segments.integrated_spectra, axis=0)[0]
    confirmed = _confirmed_fraction(spectra[1] - spectra[0], integrated_difference, thickness)
    if (
        confirmed < THRESHOLDS.min_confirmed_fraction
        and confirmed * angle_degrees < THRESHOLDS.max_blur_angle_degrees
    ):
        margin = min(margin, THRESHOLDS.unconfirmed_margin * confirmed)
    if not _forms_strokes(segments, groups[groups.sum(axis=1).argmin()]):
        margin = 0.0

    coefficients = model.whitening @ direction / gap
    return Discriminant(
        strength=strength,
        required_strength=float(required_strength),
        angle_degrees=angle_degrees,
        decision_margin=float(margin),
        coefficients=np.concatenate([coefficients, -model.slopes @ coefficients]),
        offset=(low + high) / 2 / gap,
        score_sd=1 / gap,
    )


def _angle_degrees(first: Floats, second: Floats) -> float:
    cosine = first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-30)
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def _minimum_gap(segments: Segments, smaller_size: int, densities: Floats) -> tuple[float, float]:
    """Return the least strength, and the least angle in degrees, for groups of these sizes."""
    strength = (
        THRESHOLDS.min_strength
        + THRESHOLDS.strength_small_group_penalty / smaller_size
        + THRESHOLDS.strength_small_sample_penalty / len(segments)
    )
    angle_degrees = (
        THRESHOLDS.min_angle_degrees
        + THRESHOLDS.angle_small_group_penalty_degrees / smaller_size
        + THRESHOLDS.angle_small_sample_penalty_degrees / len(segments)
    )
    if not segments.has_paper:
        paper_colour_degrees = np.degrees(THRESHOLDS.min_density_gap_without_paper / densities.mean())
        angle_degrees = max(angle_degrees, paper_colour_degrees)
    return strength, angle_degrees


def _min_smoothed_variance(smaller_size: int) -> float:
    """Return the variance floor after smoothing. It rises to 1 for a group too small to average over."""
    floor = THRESHOLDS.min_smoothed_variance
    return floor + (1 - floor) * min(1, THRESHOLDS.smoothing_min_segments / smaller_size)


def _fisher_direction(
    segments: Segments, in_second: Mask, whitened: Floats, means: Floats, nuisance: Floats
) -> Floats:
    """Return the unit discriminant. The pooled covariance adds the variation between distant strokes."""
    sample = slice(None, None, 1 + len(segments) // COVARIANCE_SAMPLES)
    residuals = whitened[sample] - means[in_second[sample].astype(int)]
    residuals = residuals * np.sqrt(segments.precision[sample, None])
    channels = whitened.shape[1]
    prior = THRESHOLDS.discriminant_prior_per_channel * channels
    covariance = (residuals.T @ residuals + prior * np.eye(channels)) / (len(residuals) + prior)
    direction = np.linalg.solve(covariance + nuisance.T @ nuisance, means[1] - means[0])
    return direction / (np.linalg.norm(direction) + 1e-12)


def _strength(
    segments: Segments, groups: Mask, projection: Floats, min_variance: float, nuisance_variance: float
) -> float:
    """Return the gap between the groups' medians over their robust spread. Each group counts equally."""
    sizes = groups.sum(axis=1)
    medians, variances, precisions = np.empty((3, 2))
    for index, group in enumerate(groups):
        values, precision = projection[group], segments.precision[group]
        medians[index], precisions[index] = upper_median(values), upper_median(precision)
        variances[index] = _MAD_TO_SD**2 * upper_median((values - medians[index]) ** 2 * precision)
    pooled = max(sizes @ variances / sizes.sum(), min_variance)
    prior = THRESHOLDS.variance_prior_segments
    variances = np.maximum((sizes * variances + prior * pooled) / (sizes + prior), min_variance)
    squared = (medians[1] - medians[0]) ** 2 / (np.mean(variances / precisions) + nuisance_variance)
    sampling_bias = segments.spectra.shape[1] * (1 / sizes).sum()
    return float(np.sqrt(max(0, squared - sampling_bias)))


def _confirmed_fraction(difference: Floats, integrated_difference: Floats, thickness: Floats) -> float:
    """Return the generalised least squares slope of one difference on the other, discounting thickness."""
    ridge = (THRESHOLDS.confirmation_ridge * np.linalg.norm(difference) + 1e-9) ** 2
    weights = np.linalg.solve(thickness.T @ thickness + ridge * np.eye(len(difference)), difference)
    return float(weights @ integrated_difference / (weights @ difference + 1e-30))


def _valley_ratio(position: Floats) -> float:
    """Return the lowest histogram count between two groups, which lie at 0 and 1, over the lower peak."""
    counts = [int(np.sum(np.abs(position - centre) < 1 / 8)) for centre in np.linspace(0, 1, 9)]
    return min(counts[2:7]) / max(1, min(max(counts[:2]), max(counts[-2:])))


def _forms_strokes(segments: Segments, group: Mask) -> bool:
    """Return whether a group's segments touch each other, unlike dirt or blobs within other strokes."""
    ends = group[segments.adjacent]
    inside = np.count_nonzero(ends[0] & ends[1])
    outside = np.count_nonzero(ends[0] ^ ends[1])
    is_blobs = outside > THRESHOLDS.max_boundary_ratio * (inside + 1)
    is_specks = inside < THRESHOLDS.min_adjacent_pairs and group.mean() < THRESHOLDS.min_speck_fraction
    return not (is_blobs or is_specks)
