"""Capturing a document."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from inkprism.app.engine.arguments import PathLikeText
from inkprism.app.engine.outputs import check_outputs
from inkprism.app.engine.provenance import Provenance, provenance_of
from inkprism.app.workflows.calibrate.bench import simulator_profile
from inkprism.app.workflows.capture.recording import BandListener, Recording
from inkprism.app.workflows.rig.choosing import DEFAULT_BANDS_NM, rig_of
from inkprism.core.errors import InputError
from inkprism.core.formats.capture import open_capture
from inkprism.core.profile import Profile, name_bands
from inkprism.core.progress import SILENT, Progress
from inkprism.drivers.devices import REAL_TIME, Clock
from inkprism.drivers.rig import Rig
from inkprism.drivers.simulated import SimulatedRig, simulated_rig
from inkprism.drivers.simulated.devices import DEFAULT_SIZE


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
    calibration_age: str
    warnings: tuple[str, ...]
    provenance: Provenance
    parameters: dict[str, Any]

    @property
    def finding(self) -> str:
        where = " on the simulated rig" if self.provenance.simulated else ""
        return (
            f"Captured {name_bands(self.wavelengths_nm)}{where}, "
            f"with a calibration {self.calibration_age} old."
        )

    def to_record(self) -> dict[str, Any]:
        """Return all but the timings, ready for JSON."""
        return {
            "file": self.path.name,
            "finding": self.finding,
            "bands": len(self.wavelengths_nm),
            "wavelengths_nm": self.wavelengths_nm,
            "lamp_drift": self.lamp_drift,
            "calibration_age": self.calibration_age,
            "complete": True,
            "simulated": self.provenance.simulated,
            "warnings": self.warnings,
            "provenance": self.provenance.to_record(self.parameters),
        }


def capture_simulated(
    path: PathLikeText,
    scene: str = "cheque",
    *,
    size: tuple[int, int] = DEFAULT_SIZE,
    wavelengths_nm: Sequence[float] = DEFAULT_BANDS_NM,
    clock: Clock = REAL_TIME,
    progress: Progress = SILENT,
    force: bool = False,
    on_band: BandListener | None = None,
) -> CaptureResult:
    """Calibrate the simulated rig, then capture one of its scenes.

    Parameters
    ----------
    path
        The HDF5 file to write.
    scene
        Such as "cheque", "blue-inks" or "thin-cheque"; ``inkprism capture --help`` lists them.
    size
        Columns and rows.
    wavelengths_nm
        The bands. By default, 400 to 720 nm in steps of 10.
    clock
        Waits as long as real devices would, unless it is the simulator's `InstantClock`.
    progress
        Reports, and cancels.
    force
        Replace a file at `path`, unless that is a capture.
    on_band
        Called as each band is stored.

    Returns
    -------
    CaptureResult
        With `path`, `finding` and the timings.
    """
    path = Path(path)
    check_outputs([path], force=force)
    rig = simulated_rig(scene, size, clock)
    rig.check_reach(wavelengths_nm)
    started_s = time.perf_counter()
    profile = simulator_profile(size, wavelengths_nm, progress.part(0, 0.3))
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
        raise InputError(f"The profile failed its check, so calibrate again. {failed[0].finding}")
    rig = rig or rig_of(profile)
    with rig.opened(progress.part(0, 0)):
        rig.check_setup(profile.setup)
        if wavelengths_nm is not None:
            rig.check_reach(wavelengths_nm)
            profile = profile.for_bands(wavelengths_nm)
        if isinstance(rig, SimulatedRig):
            rig.stage.prepare(profile.wavelengths_nm.tolist(), progress.part(0, 0.05))
        recording = Recording(path, profile, patch_in_view, on_band)
        seconds = recording.run(rig, progress.part(0.05, 1), force)
    cube = open_capture(path)
    parameters = {
        "wavelengths_nm": profile.wavelengths_nm.tolist(),
        "filter": rig.filter_spec,
        "camera": rig.camera_spec,
        "calibrated": profile.created.isoformat(timespec="seconds"),
        "patch_in_view": patch_in_view,
    } | ({"scene": rig.stage.name} if isinstance(rig, SimulatedRig) else {})
    provenance = provenance_of("capture", cube)  # the hash seals the raw frames
    warnings = list(cube.notes)
    if clipped_nm := recording.clipped_nm:
        warnings.insert(0, f"Part of the page is clipped at {name_bands(clipped_nm)}, and has no data there.")
    return CaptureResult(
        path,
        cube.wavelengths_nm or (),
        seconds,
        recording.device_seconds,
        0.0,
        recording.lamp_drift if patch_in_view else None,
        profile.age_at(datetime.now().astimezone()),
        tuple(warnings),
        provenance,
        parameters,
    )
