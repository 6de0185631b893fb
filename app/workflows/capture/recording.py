"""One sweep on its way into a capture file."""

import errno
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inkprism.app.engine.outputs import check_outputs
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import DeviceError, InkprismError, InputError, plain_message
from inkprism.core.formats.capture import CaptureWriter
from inkprism.core.profile import Profile
from inkprism.core.progress import Progress
from inkprism.drivers.patch import read_patch
from inkprism.drivers.rig import Rig
from inkprism.drivers.sweep import Band, Step, sweep

MOST_DRIFT = 0.1  # more is a failed lamp or a shadow, which one patch cannot correct
_MOST_CLIPPED = 0.001
_MOST_WAITING_BANDS = 4
_MOST_PREVIEW_SAMPLES = 2**25


@dataclass(frozen=True)
class Arrival:
    """The bands stored so far: a preview of their raw counts, and the file that holds them meanwhile."""

    preview: Cube
    partial_path: Path


BandListener = Callable[[Arrival], object]
"""Called after each band is stored, on the thread that stores."""


def _white_counts(profile: Profile, index: int, band: Band) -> float:
    """Return the white patch's level above dark in a band, and refuse one that cannot be trusted."""
    window = profile.patch.window
    dark = profile.darks.at(band.exposure_s, window)
    readings = [read_patch(counts[window], dark, profile.setup.saturation_counts) for counts in band.frames]
    for reading in readings:
        change = reading.white_counts / (profile.white_rates[index] * band.exposure_s) - 1
        if reading.fault:
            raise DeviceError(f"At {band.wavelength_nm:g} nm the white patch is {reading.fault}.")
        if abs(change) > MOST_DRIFT:
            raise DeviceError(
                f"At {band.wavelength_nm:g} nm the white patch is {abs(change):.0%} "
                f"{'brighter' if change > 0 else 'darker'} than at calibration. "
                "Uncover it and check the lamps, or calibrate again."
            )
    return float(np.mean([reading.white_counts for reading in readings]))


def _steps_of(profile: Profile) -> list[Step]:
    """Return the sweep that a profile describes."""
    columns = (profile.wavelengths_nm, profile.exposures_s, profile.frames)
    return list(map(Step, *(column.tolist() for column in columns)))


class Recording:
    """Sweeps a rig, while a second thread checks each band and stores it."""

    def __init__(
        self, path: Path, profile: Profile, patch_in_view: bool, on_band: BandListener | None
    ) -> None:
        self.device_seconds = self.lamp_drift = 0.0
        self.clipped_nm: list[float] = []
        self._path, self._profile, self._patch_in_view, self._on_band = path, profile, patch_in_view, on_band
        self._stored_nm: list[float] = []
        bands, setup = len(profile.wavelengths_nm), profile.setup
        self._stride = int(np.ceil(np.sqrt(bands * setup.rows * setup.columns / _MOST_PREVIEW_SAMPLES)))
        self._previews = np.empty(
            (bands, *(-(-side // self._stride) for side in setup.page_shape)), np.uint16
        )
        try:
            self._writer = CaptureWriter(path, profile, patch_in_view=patch_in_view)
        except OSError as error:
            raise self._explained(error) from error

    def run(self, rig: Rig, progress: Progress, force: bool) -> float:
        """Sweep, store and name the file. Return the seconds from first tuning to file closed."""
        try:
            started_s = rig.clock.monotonic()
            try:
                self._sweep(rig, started_s, progress)
            finally:
                self._writer.close()
            seconds = rig.clock.monotonic() - started_s
            check_outputs([self._path], force=force)  # another capture may have taken the name meanwhile
            self._writer.publish(self._path)
        except (InkprismError, OSError) as error:
            explained = self._explained(error)
            if done := self._writer.bands_done:
                kept = "The finished band is" if done == 1 else f"The {done} finished bands are"
                explained = type(explained)(f"{explained} {kept} kept in {self._writer.partial_path}.")
            raise explained from error
        return seconds

    def _sweep(self, rig: Rig, started_s: float, progress: Progress) -> None:
        waiting: deque[Future[None]] = deque()
        with ThreadPoolExecutor(1, "store") as storage:
            for index, band in enumerate(sweep(rig, _steps_of(self._profile), progress)):
                waiting.append(storage.submit(self._store, index, band, started_s))
                while waiting and (waiting[0].done() or len(waiting) > _MOST_WAITING_BANDS):
                    waiting.popleft().result()
        for stored in waiting:
            stored.result()

    def _store(self, index: int, band: Band, started_s: float) -> None:
        if index != self._writer.bands_done:
            return  # an earlier band failed, and its error ends the sweep
        if self._stored_nm and band.wavelength_nm <= self._stored_nm[-1]:
            raise InputError(f"The filter rounds two bands to {band.wavelength_nm:g} nm. Space them further.")
        calibrated = float(self._profile.white_rates[index] * band.exposure_s)
        white = _white_counts(self._profile, index, band) if self._patch_in_view else calibrated
        time_s = band.exposed_at_s - started_s
        self._writer.add_band(band.frames, band.wavelength_nm, band.exposure_s, white, time_s)
        self._stored_nm.append(band.wavelength_nm)
        self.device_seconds += band.device_seconds
        self.lamp_drift = max(self.lamp_drift, abs(white / calibrated - 1))
        if np.mean(band.frames[0][::4, ::4] >= self._profile.setup.saturation_counts) > _MOST_CLIPPED:
            self.clipped_nm.append(band.wavelength_nm)
        if self._on_band:
            self._previews[index] = band.frames[0][:: self._stride, :: self._stride]
            self._on_band(Arrival(self._preview(), self._writer.partial_path))

    def _preview(self) -> Cube:
        return Cube(
            self._previews[: len(self._stored_nm)],
            Kind.COUNTS,
            tuple(self._stored_nm),
            saturation=self._profile.setup.saturation_counts,
            name=f"Capturing {self._path.name}",
            simulated=self._profile.setup.simulated,
            complete=False,
        )

    def _explained(self, error: InkprismError | OSError) -> InkprismError:
        if isinstance(error, InkprismError):
            return error
        full = error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
        advice = "Free some space, or choose another disk." if full else "Choose another folder."
        return InkprismError(f"{self._path} could not be written. {plain_message(error)} {advice}")
