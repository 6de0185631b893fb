"""Choosing each band's exposure on the white patch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inkprism.core.arrays import Array
from inkprism.core.calibration import Box, Window
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress
from inkprism.drivers.devices import Frame
from inkprism.drivers.patch import PatchReading, check_outline, read_patch
from inkprism.drivers.rig import Rig
from inkprism.drivers.sweep import settle_at, snap

TARGET_LEVEL = 0.72  # of full scale, which leaves room for paper that is better lit than the patch
LONGEST_EXPOSURE_S = 1.0
TOLERANCE = 0.02
FIRST_GUESS_S = 0.02
_MOST_TRIES = 8


@dataclass(frozen=True, eq=False)
class Metered:
    """One band's exposure, and the white patch as it then looked.

    Parameters
    ----------
    tries
        How many frames it took.
    limit
        "longest" or "shortest" if the exposure could go no further towards the target.
    frame_clipped
        The share of the whole frame that was saturated.
    """

    wavelength_nm: float
    exposure_s: float
    patch_counts: Array
    reading: PatchReading
    tries: int
    limit: str | None
    frame_clipped: float

    @property
    def signal_to_noise(self) -> float:
        """For one pixel of the patch, in one frame."""
        return self.reading.white_counts / max(self.reading.noise_counts, 0.3)  # rounding alone adds 0.3


def meter(
    rig: Rig,
    wavelengths_nm: Sequence[float],
    patch: Box,
    *,
    target: float = TARGET_LEVEL,
    longest_s: float = LONGEST_EXPOSURE_S,
    overrides_s: Mapping[float, float] | None = None,
    progress: Progress = SILENT,
) -> list[Metered]:
    """Find the exposures that bring the white patch to `target`, in ascending wavelength.

    Parameters
    ----------
    overrides_s
        Exposures to use as they are, by wavelength.

    Raises
    ------
    InputError
        If the patch is clipped, dark or marked in any band.
    """
    sensor, overrides_s = rig.camera.sensor, overrides_s or {}
    rig.check_reach(wavelengths_nm)
    check_outline(patch, (sensor.rows, sensor.columns))
    if strays := set(overrides_s) - set(wavelengths_nm):
        raise InputError(f"An exposure was given for {min(strays):g} nm, which is not one of the bands.")
    bands: list[Metered] = []
    black = 0.0
    for index, nm in enumerate(sorted(wavelengths_nm)):
        progress.report(index / len(wavelengths_nm), f"Metering {nm:g} nm")
        settle_at(rig, nm, progress)
        if not bands:
            black = black_level(rig)
        if nm in overrides_s:
            frame, tries, limit = snap(rig, overrides_s[nm]), 1, None
        else:
            guess_s = _guess_s(bands, nm, target)
            frame, tries, limit = expose_for(
                rig, patch.window, 50, target, guess_s, longest_s, black, progress
            )
        counts = frame.counts[patch.window].copy()
        reading = read_patch(counts, black, sensor.saturation_counts)
        if reading.fault:
            raise InputError(f"At {nm:g} nm the white patch is {reading.fault}.")
        clipped = np.count_nonzero(frame.counts >= sensor.saturation_counts) / frame.counts.size
        bands.append(Metered(nm, frame.exposure_s, counts, reading, tries, limit, clipped))
    return bands


def black_level(rig: Rig) -> float:
    """Estimate the camera's offset without capping the lens: the darkest part of the briefest frame."""
    return float(np.percentile(snap(rig, rig.camera.sensor.exposure_range_s[0]).counts[::4, ::4], 20))


def expose_for(
    rig: Rig,
    window: Window,
    percentile: float,
    target: float,
    guess_s: float,
    longest_s: float,
    black: float,
    progress: Progress = SILENT,
) -> tuple[Frame, int, str | None]:
    """Take frames until a percentile of a window is at `target`.

    Returns the last frame, how many were taken, and the limit that was met, if any.
    """
    sensor = rig.camera.sensor
    shortest_s, longest_s = sensor.exposure_range_s[0], min(longest_s, sensor.exposure_range_s[1])
    wanted, exposure_s = target * sensor.saturation_counts, float(np.clip(guess_s, shortest_s, longest_s))
    for tries in range(1, _MOST_TRIES + 1):
        progress.check()
        frame = snap(rig, exposure_s)
        counts = float(np.percentile(frame.counts[window], percentile))
        if abs((counts - black) / wanted - 1) <= TOLERANCE:
            return frame, tries, None
        factor = 0.2 if counts >= sensor.saturation_counts else wanted / max(counts - black, wanted / 30)
        if exposure_s == (longest_s if factor > 1 else shortest_s):
            return frame, tries, "longest" if factor > 1 else "shortest"
        exposure_s = float(np.clip(frame.exposure_s * factor, shortest_s, longest_s))
    raise InputError(
        f"The brightness did not settle in {_MOST_TRIES} frames. Let the lamps warm up, keep out flickering "
        "light, and check that the camera's exposure can be set."
    )


def _guess_s(done: Sequence[Metered], wavelength_nm: float, target: float) -> float:
    """Continue the trend of the last two bands, which is nearly straight on a logarithmic scale."""
    if not done:
        return FIRST_GUESS_S
    ideal_s = [band.exposure_s * target / band.reading.level for band in done[-2:]]
    if len(done) == 1:
        return ideal_s[0]
    onward = (wavelength_nm - done[-1].wavelength_nm) / (done[-1].wavelength_nm - done[-2].wavelength_nm)
    return ideal_s[1] * (ideal_s[1] / ideal_s[0]) ** min(onward, 1)
