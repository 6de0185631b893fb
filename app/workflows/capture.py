"""Capturing a document."""

import errno
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from inkprism.app.workflows.outputs import check_outputs
from inkprism.app.workflows.provenance import Provenance, Recorder
from inkprism.app.workflows.rigs import DEFAULT_BANDS_NM, make_rig, simulator_profile
from inkprism.core.errors import DeviceError, InkprismError, InputError, plain_message
from inkprism.core.formats.capture import CaptureWriter, open_capture
from inkprism.core.profile import Profile, name_bands
from inkprism.core.progress import SILENT, Progress
from inkprism.drivers.devices import REAL_TIME, Clock
from inkprism.drivers.patch import read_patch
from inkprism.drivers.rig import Rig
from inkprism.drivers.simulated import SimulatedRig, simulated_rig
from inkprism.drivers.simulated.devices import DEFAULT_SIZE
from inkprism.drivers.sweep import Band, Step, sweep

QUICK_BANDS_NM = (490.0, 520.0, 550.0, 560.0, 720.0)
"""The five that Khan, Shafait and Mian chose for blue inks."""

MOST_DRIFT = 0.1
_MOST_CLIPPED = 0.001
_MOST_WAITING_BANDS = 4

BandListener = Callable[[Band, float], None]
"""Told of each band once it is stored, with the counts that a perfect white would give in it."""


@dataclass(frozen=True)
class CaptureResult:
    """A finished capture.

    Parameters
    ----------
    seconds
        From the sweep's first tuning command to the file being closed.
    device_seconds
        The sweep's settling and exposures.
    metering_seconds
        Spent calibrating beforehand; 0 with a profile.
    lamp_drift
        The white patch's largest departure from its calibrated level, which has been corrected.
    """

    path: Path
    wavelengths_nm: tuple[float, ...]
    seconds: float
    device_seconds: float
    metering_seconds: float
    lamp_drift: float | None
    warnings: tuple[str, ...]
    provenance: Provenance


def capture_simulated(
    path: Path,
    scene: str = "cheque",
    *,
    size: tuple[int, int] = DEFAULT_SIZE,
    wavelengths_nm: Sequence[float] = DEFAULT_BANDS_NM,
    clock: Clock = REAL_TIME,
    progress: Progress = SILENT,
    force: bool = False,
    on_band: BandListener | None = None,
) -> CaptureResult:
    """Calibrate the simulated rig, then capture one of its scenes. `size` is columns and rows."""
    check_outputs([path], force=force)
    rig = simulated_rig(scene, size, clock)
    rig.check_reach(wavelengths_nm)
    started_s = time.perf_counter()
    profile = simulator_profile(size, tuple(wavelengths_nm), progress.part(0, 0.3))
    metering_seconds = time.perf_counter() - started_s
    result = capture(
        path, profile, wavelengths_nm, rig=rig, progress=progress.part(0.3, 1), force=force, on_band=on_band
    )
    return replace(result, metering_seconds=metering_seconds)


def capture(
    path: Path,
    profile: Profile,
    wavelengths_nm: Sequence[float] | None = None,
    *,
    rig: Rig | None = None,
    patch_in_view: bool = True,
    progress: Progress = SILENT,
    force: bool = False,
    on_band: BandListener | None = None,
) -> CaptureResult:
    """Open a calibrated rig, sweep it into a file, and release it.

    Whatever interrupts the sweep, its finished bands stay in a file beside `path`, which the error names.

    Parameters
    ----------
    wavelengths_nm
        The profile's own bands, unless given.
    rig
        The devices that the profile names, unless given.
    patch_in_view
        If False, white levels come from the profile, and lamp drift goes uncorrected.
    """
    check_outputs([path], force=force)
    if failed := [check for check in profile.checks if not check.passed]:
        raise InputError(f"The profile failed its check, so calibrate again. {failed[0]}")
    rig = rig or make_rig(profile.filter_spec, profile.camera_spec, profile.setup.page_shape[::-1])
    with rig.opened(progress.part(0, 0)):
        rig.check_setup(profile.setup)
        if wavelengths_nm is not None:
            rig.check_reach(wavelengths_nm)
            profile = profile.for_bands(wavelengths_nm)
        if isinstance(rig, SimulatedRig):
            rig.stage.prepare(profile.wavelengths_nm.tolist(), progress.part(0, 0.05))
        recording = _Recording(path, profile, patch_in_view, on_band)
        seconds = recording.run(rig, progress.part(0.05, 1), force)
    cube = open_capture(path)
    parameters = {
        "wavelengths_nm": profile.wavelengths_nm.tolist(),
        "filter": rig.filter_spec,
        "camera": rig.camera_spec,
        "calibrated": profile.created.isoformat(timespec="seconds"),
        "patch_in_view": patch_in_view,
    } | ({"scene": rig.stage.name} if isinstance(rig, SimulatedRig) else {})
    with Recorder("capture", [cube]) as recorder:  # the hash seals the raw frames
        provenance = recorder.finish(parameters)
    clipped = recording.clipped_nm
    warnings = [f"Part of the page is clipped at {name_bands(clipped)}, and has no data there."] * bool(
        clipped
    )
    return CaptureResult(
        path,
        cube.wavelengths_nm or (),
        seconds,
        recording.device_seconds,
        0.0,
        recording.lamp_drift if patch_in_view else None,
        (*warnings, *cube.notes),
        provenance,
    )


def white_counts(profile: Profile, index: int, band: Band) -> float:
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


def steps_of(profile: Profile) -> list[Step]:
    """Return the sweep that a profile describes."""
    columns = (profile.wavelengths_nm, profile.exposures_s, profile.frames)
    return list(map(Step, *(column.tolist() for column in columns)))


class _Recording:
    """One sweep on its way into a file. Bands are checked and stored on a second thread."""

    def __init__(
        self, path: Path, profile: Profile, patch_in_view: bool, on_band: BandListener | None
    ) -> None:
        self.device_seconds = self.lamp_drift = 0.0
        self.clipped_nm: list[float] = []
        self._path, self._profile, self._patch_in_view, self._on_band = path, profile, patch_in_view, on_band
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
            for index, band in enumerate(sweep(rig, steps_of(self._profile), progress)):
                waiting.append(storage.submit(self._store, index, band, started_s))
                while waiting and (waiting[0].done() or len(waiting) > _MOST_WAITING_BANDS):
                    waiting.popleft().result()
        for stored in waiting:
            stored.result()

    def _store(self, index: int, band: Band, started_s: float) -> None:
        if index != self._writer.bands_done:
            return  # an earlier band failed, and its error ends the sweep
        calibrated = float(self._profile.white_rates[index] * band.exposure_s)
        white = white_counts(self._profile, index, band) if self._patch_in_view else calibrated
        time_s = band.exposed_at_s - started_s
        self._writer.add_band(band.frames, band.wavelength_nm, band.exposure_s, white, time_s)
        self.device_seconds += band.device_seconds
        self.lamp_drift = max(self.lamp_drift, abs(white / calibrated - 1))
        if np.mean(band.frames[0][::4, ::4] >= self._profile.setup.saturation_counts) > _MOST_CLIPPED:
            self.clipped_nm.append(band.wavelength_nm)
        if self._on_band:
            self._on_band(band, white / self._profile.patch_reflectance[index])

    def _explained(self, error: InkprismError | OSError) -> InkprismError:
        if isinstance(error, InkprismError):
            return error
        full = error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
        advice = "Free some space, or choose another disk." if full else "Choose another folder."
        return InkprismError(f"{self._path} could not be written. {plain_message(error)} {advice}")
