"""Taking frames through the filter, each one only after the filter has settled."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from inkprism.core.arrays import Array
from inkprism.core.errors import DeviceError
from inkprism.core.progress import SILENT, Progress
from inkprism.drivers.devices import Frame, Tuning
from inkprism.drivers.rig import Rig

ATTEMPTS = 3
READ_BACK_TOLERANCE_NM = 0.5
_LONGEST_NAP_S = 0.2

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """What to take at one wavelength."""

    wavelength_nm: float
    exposure_s: float
    frames: int = 1


@dataclass(frozen=True)
class Band:
    """What was taken at one wavelength, with the values that the devices read back."""

    wavelength_nm: float
    exposure_s: float
    frames: tuple[Array, ...]
    exposed_at_s: float
    settling_s: float

    @property
    def device_seconds(self) -> float:
        """The time that no software could save: settling and exposures."""
        return self.settling_s + self.exposure_s * len(self.frames)


def sweep(rig: Rig, steps: Sequence[Step], progress: Progress = SILENT) -> Iterator[Band]:
    """Yield each step's band in turn.

    The filter starts towards the next band as soon as an exposure ends, so that readout, and whatever the
    caller does with a band, overlap its settling. That tuning also vouches that the filter stayed put during
    the exposure. A band that fails, or is not vouched for, is taken again from its tuning on.

    Raises
    ------
    DeviceError
        If one band fails `ATTEMPTS` times.
    """
    ahead: Tuning | None = None

    def take(step: Step, onward: Iterator[Step]) -> Band:
        nonlocal ahead
        tuning, ahead = ahead, None
        tuning = tuning or tune(rig, step.wavelength_nm)
        rig.camera.set_exposure(step.exposure_s)
        wait_until(rig, tuning.settled_at_s, progress)
        exposed_at_s = rig.clock.monotonic()
        frames: list[Frame] = []
        next_tuning = None
        while len(frames) < step.frames:
            progress.check()
            rig.camera.expose()
            if len(frames) == step.frames - 1:
                # A second try stays here, lest a next band that cannot be reached cost this one too.
                following = next(onward, step)
                confirmed = tune(rig, following.wavelength_nm)
                next_tuning = None if following is step else confirmed
            frames.append(_read(rig))
        if len({frame.exposure_s for frame in frames}) > 1:
            raise DeviceError("The camera changed its exposure by itself. Turn off its automatic functions.")
        ahead = next_tuning
        counts = tuple(frame.counts for frame in frames)
        return Band(tuning.wavelength_nm, frames[0].exposure_s, counts, exposed_at_s, tuning.settling_s)

    for index, step in enumerate(steps):
        progress.report(index / len(steps), f"Capturing {step.wavelength_nm:g} nm")
        yield retried(partial(take, step, iter(steps[index + 1 : index + 2])))


def settle_at(rig: Rig, wavelength_nm: float, progress: Progress = SILENT) -> None:
    """Tune the filter and wait until it has settled."""
    wait_until(rig, retried(lambda: tune(rig, wavelength_nm)).settled_at_s, progress)


def snap(rig: Rig, exposure_s: float) -> Frame:
    """Take one frame wherever the filter is."""

    def take() -> Frame:
        rig.camera.set_exposure(exposure_s)
        rig.camera.expose()
        return _read(rig)

    return retried(take)


def tune(rig: Rig, wavelength_nm: float) -> Tuning:
    """Tune the filter, and refuse a read-back that is not the wavelength asked for."""
    tuning = rig.filter.tune(wavelength_nm)
    if not abs(tuning.wavelength_nm - wavelength_nm) <= READ_BACK_TOLERANCE_NM:
        raise DeviceError(
            f"The filter was sent to {wavelength_nm:g} nm but reports {tuning.wavelength_nm:g} nm. "
            "Switch it off and on, then try again."
        )
    return tuning


def wait_until(rig: Rig, moment_s: float, progress: Progress) -> None:
    """Sleep until a moment on the rig's clock, unless cancelled."""
    while (remaining_s := moment_s - rig.clock.monotonic()) > 0:
        progress.check()
        rig.clock.sleep(min(remaining_s, _LONGEST_NAP_S))


def retried(action: Callable[[], T]) -> T:
    """Repeat an action that a device fails. Devices are not reopened: that may shift a filter's passband."""
    for _ in range(ATTEMPTS - 1):
        with suppress(DeviceError):
            return action()
    return action()


def _read(rig: Rig) -> Frame:
    frame, sensor = rig.camera.read(), rig.camera.sensor
    if frame.counts.shape != (sensor.rows, sensor.columns):
        raise DeviceError("The camera sent a frame of the wrong size. Close any other program that uses it.")
    return frame
