"""All that calibration learns about one rig."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from inkprism.core.arrays import Array, Floats
from inkprism.core.calibration import Alignment, Box, Darks, Flat, Window
from inkprism.core.errors import InputError

FURTHEST_FROM_CALIBRATED_NM = 10


@dataclass(frozen=True)
class Setup:
    """The devices and settings that a calibration holds for."""

    filter: str
    filter_settings: dict[str, str]
    camera: str
    camera_settings: dict[str, str]
    rows: int
    columns: int
    saturation_counts: int
    gain_db: float
    simulated: bool

    @property
    def page_shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    def describe(self) -> dict[str, str]:
        """Return each fact in words. Two setups with the same description can share a calibration."""
        return {
            "Filter": self.filter,
            "Filter settings": _listed(self.filter_settings),
            "Camera": self.camera,
            "Camera settings": _listed(self.camera_settings),
            "Frame": f"{self.columns}×{self.rows} pixels, clipping at {self.saturation_counts}",
            "Gain": f"{self.gain_db:.1f} dB",
        }


@dataclass(frozen=True)
class Check:
    """One test of a calibration against a known object."""

    name: str
    passed: bool
    finding: str

    def __str__(self) -> str:
        return f"{self.name}: {'passed' if self.passed else 'FAILED'}. {self.finding}"


@dataclass(frozen=True, eq=False)
class Profile:
    """A rig's calibration. Each array has one entry per band, in ascending wavelength.

    Parameters
    ----------
    filter_spec, camera_spec
        Where to find the devices, such as ``"varispec:COM3"``.
    frames
        How many frames are averaged.
    patch, patch_reflectance
        The white patch's place in the frame, and its certified reflectance.
    white_rates
        The patch's counts above dark, per second of exposure.
    alignments
        Rows of scale, x shift and y shift; see `Alignment`.
    """

    created: datetime
    setup: Setup
    filter_spec: str
    camera_spec: str
    wavelengths_nm: Floats
    exposures_s: Floats
    frames: Array
    patch: Box
    patch_reflectance: Floats
    white_rates: Floats
    darks: Darks
    flat: Flat | None = None
    alignments: Floats | None = None
    pixel_size_mm: float | None = None
    checks: tuple[Check, ...] = ()

    def for_bands(self, wavelengths_nm: Sequence[float]) -> "Profile":
        """Return the calibration of other bands, interpolated between the calibrated ones."""
        known, wanted = self.wavelengths_nm, np.unique(wavelengths_nm).astype(float)
        gaps = np.abs(wanted[:, None] - known)
        unknown = (
            (gaps.min(axis=1) > FURTHEST_FROM_CALIBRATED_NM) | (wanted < known[0]) | (wanted > known[-1])
        )
        if unknown.any():
            raise InputError(
                f"The profile has {len(known)} bands from {known[0]:g} to {known[-1]:g} nm, which do not "
                f"cover {name_bands(wanted[unknown])}. Choose other bands, or calibrate for these."
            )
        weights = np.array([np.interp(wanted, known, band) for band in np.eye(len(known))]).T

        def between(values: Floats) -> Floats:
            return np.tensordot(weights, values, 1).astype(values.dtype)

        return replace(
            self,
            wavelengths_nm=wanted,
            exposures_s=np.exp(between(np.log(self.exposures_s))),
            frames=self.frames[gaps.argmin(axis=1)],
            patch_reflectance=between(self.patch_reflectance),
            white_rates=np.exp(between(np.log(self.white_rates))),
            flat=self.flat and Flat(between(self.flat.shading), self.flat.response),
            alignments=None if self.alignments is None else between(self.alignments),
        )

    def signal(self, frames: Sequence[Array], band: int, exposure_s: float, window: Window) -> Floats:
        """Return the mean of a window's frames, less dark and over the flat field; NaN where any clipped."""
        signal: Floats = frames[0].astype(np.float32)
        for frame in frames[1:]:
            signal += frame
        if len(frames) > 1:
            signal /= len(frames)
        signal -= self.darks.at(exposure_s, window)
        if self.flat:
            signal /= self.flat.at(band, window)
        for counts in frames:
            np.copyto(signal, np.nan, where=counts >= self.setup.saturation_counts)
        self.darks.mend(signal, window)
        return signal

    def reflectance(
        self,
        read: Callable[[Window], Sequence[Array]],
        band: int,
        exposure_s: float,
        white_counts: float,
        window: Window,
    ) -> Floats:
        """Return a window of the page as reflectance.

        Parameters
        ----------
        read
            Gives a window of each of the band's raw frames.
        white_counts
            The white patch's level above dark in those frames.
        """
        alignment = Alignment() if self.alignments is None else Alignment(*self.alignments[band].tolist())
        source = alignment.source_of(window, self.setup.page_shape)
        signal = self.signal(read(source), band, exposure_s, source)
        signal *= float(self.patch_reflectance[band] / white_counts)
        return alignment.resample(signal, source, window)

    def age_at(self, moment: datetime) -> str:
        """Return the calibration's age in words, such as "3 days"."""
        minutes = max(0, int((moment - self.created).total_seconds() // 60))
        for unit, length in (("day", 1440), ("hour", 60), ("minute", 1)):
            if count := minutes // length:
                return f"{count} {unit}{'s' * (count > 1)}"
        return "under a minute"


def _listed(settings: dict[str, str]) -> str:
    return ", ".join(map(" ".join, sorted(settings.items()))) or "none"


def name_bands(wavelengths_nm: Sequence[float] | Floats) -> str:
    """Return "400, 410 nm", or a summary of a long list."""
    if len(wavelengths_nm) > 8:
        return f"{len(wavelengths_nm)} bands from {min(wavelengths_nm):g} to {max(wavelengths_nm):g} nm"
    return ", ".join(f"{nm:g}" for nm in wavelengths_nm) + " nm"
