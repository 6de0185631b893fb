"""How the spectrum of one ink varies along its strokes, with thickness, and between captures."""

from dataclasses import dataclass

import numpy as np

from inkprism.analysis.inks.stroke_segments import Segments, upper_median
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.core.arrays import Floats, Mask

COVARIANCE_SAMPLES = 3000  # plenty for twenty channels
_NOMINAL_CHANNELS = 16  # derivatives are scaled to this many, so that they do not depend on the sampling


@dataclass(frozen=True, eq=False)
class WithinInkModel:
    """A linear model of the variation within one ink.

    Parameters
    ----------
    slopes
        (covariate, channel): the regression of spectra on covariates.
    whitening
        (channel, channel): turns the residuals into uncorrelated variables of unit variance.
    """

    slopes: Floats
    whitening: Floats

    def whiten(self, segments: Segments) -> Floats:
        """Return ``(spectra - covariates @ slopes) @ whitening``."""
        return segments.spectra @ self.whitening - segments.covariates @ (self.slopes @ self.whitening)


def fit_within_ink_model(segments: Segments, in_second: Mask | None = None) -> WithinInkModel:
    """Estimate the variation within an ink from adjacent segments, which nearly always share one.

    With spectra ``x``, covariates ``z`` and precisions ``p``, each adjacent pair gives a difference
    ``((x, z)_i - (x, z)_j) / sqrt(1/p_i + 1/p_j)``. Their covariance ``C``, plus a prior from pixel noise,
    gives::

        slopes    = (C_zz + ridge)^-1 C_zx
        whitening = (C_xx - C_xz slopes + min_spectral_sd^2 I)^(-1/2)

    The fit is reweighted twice to discount outlying pairs, which join two inks.

    Parameters
    ----------
    segments
        Of any number of inks.
    in_second
        A division into two groups. Pairs that cross it are ignored.

    Returns
    -------
    WithinInkModel
    """
    pairs = segments.adjacent
    if in_second is not None:
        pairs = pairs[:, np.equal(*in_second[pairs])]
    first, second = pairs[:, :: 1 + pairs.shape[1] // COVARIANCE_SAMPLES]
    channels = segments.spectra.shape[1]
    differences = np.hstack([part[first] - part[second] for part in (segments.spectra, segments.covariates)])
    differences /= np.sqrt(1 / segments.precision[first] + 1 / segments.precision[second])[:, None]
    prior_pairs = THRESHOLDS.covariance_prior_pairs
    prior = segments.noise_covariance * prior_pairs / (prior_pairs + len(differences))

    def fit(weights: Floats) -> WithinInkModel:
        covariance = (differences.T * weights) @ differences / (weights.sum() + 1) + prior
        c_zz, c_zx = covariance[channels:, channels:], covariance[channels:, :channels]
        slopes = np.linalg.solve(c_zz + np.diag(THRESHOLDS.covariate_ridge * np.diag(c_zz) + 1e-9), c_zx)
        variances, axes = np.linalg.eigh(covariance[:channels, :channels] - c_zx.T @ slopes)
        whitening = axes / np.sqrt(np.maximum(variances, 0) + THRESHOLDS.min_spectral_sd**2)
        return WithinInkModel(slopes, whitening)

    model = fit(np.ones(len(differences)))
    for _ in range(2 if len(differences) else 0):
        residuals = (differences[:, :channels] - differences[:, channels:] @ model.slopes) @ model.whitening
        squared = np.square(residuals).sum(axis=1) + 1e-9
        model = fit(np.minimum(1, THRESHOLDS.outlier_pair_ratio * upper_median(squared) / squared) ** 2)
    return model


def thickness_effects(spectrum: Floats, densities: Floats, has_paper: bool) -> Floats:
    """Return the changes that a difference of thickness may plausibly make to one ink's spectrum.

    Absorption saturates, which bends each band by some function of its own density: the first three
    powers of ``spectrum - 1``. Dye that lies thick also absorbs at slightly other wavelengths: the
    spectrum's derivative. All scale with the log ratio of the densities. Adjacent segments differ too
    little in thickness for these effects to be learnt from them.

    Parameters
    ----------
    spectrum
        Normalised to a mean of 1.
    densities
        The two mean optical densities.
    has_paper
        Without paper to divide by, dim light also passes for density and flattens the spectrum.

    Returns
    -------
    Floats
        (effect, channel): one standard deviation of each nuisance effect.
    """
    centred = spectrum - 1
    shift = np.gradient(spectrum) * len(spectrum) / _NOMINAL_CHANNELS
    gain = THRESHOLDS.saturation_gain if has_paper else THRESHOLDS.saturation_gain_without_paper
    effects = np.stack([gain * centred, 2 * centred**2, centred**3, shift])
    log_ratio = np.hypot(np.log(densities[0] / densities[1]), THRESHOLDS.min_log_density_ratio)
    return THRESHOLDS.thickness_effect_sd * log_ratio * (effects - effects.mean(axis=1, keepdims=True))


def capture_effects(spectrum: Floats, has_paper: bool) -> Floats:
    """Return the changes that a second capture may plausibly make to one ink's spectrum.

    Focus and flare act like thickness, a wider passband adds a share of the second derivative, and
    calibration adds an independent error to each channel.

    Parameters
    ----------
    spectrum, has_paper
        As for `thickness_effects`.

    Returns
    -------
    Floats
        (effect, channel): one standard deviation of each nuisance effect.
    """
    channels = len(spectrum)
    focus = thickness_effects(spectrum, np.array([1, THRESHOLDS.capture_density_ratio]), has_paper)
    curvature = np.gradient(np.gradient(spectrum))
    passband = THRESHOLDS.capture_smoothing_sd * curvature * (channels / _NOMINAL_CHANNELS) ** 2
    calibration = THRESHOLDS.capture_error_radians * np.sqrt(channels) * np.eye(channels)
    return np.vstack([focus, passband, calibration])
