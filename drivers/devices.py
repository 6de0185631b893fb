"""What a sweep needs of a filter, a camera and a clock. Real and simulated devices both fit."""

import time
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from inkprism.core.progress import SILENT, Progress


class Clock(Protocol):
    """Time, so that tests can run a sweep without waiting."""

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


REAL_TIME: Clock = time


@dataclass(frozen=True)
class Identity:
    """A device as it names itself."""

    model: str
    serial: str
    simulated: bool = False

    def __str__(self) -> str:
        return f"{self.model} ({self.serial})"


@dataclass(frozen=True)
class Tuning:
    """Where a filter went, and when it can be trusted."""

    wavelength_nm: float  # as read back from the device
    settling_s: float
    settled_at_s: float  # on the rig's clock; light gathered earlier belongs to no band


class Filter(Protocol):
    """A tunable filter. Every call returns or raises `DeviceError` within a timeout."""

    def open(self, progress: Progress = SILENT) -> None:
        """Connect, initialise and warm up. The properties are valid from then on."""

    def close(self) -> None:
        """Release the device. Safe to repeat, and after a failure; it can be opened again."""

    @property
    def identity(self) -> Identity: ...

    @property
    def range_nm(self) -> tuple[float, float]: ...

    @property
    def settings(self) -> dict[str, str]:
        """Whatever else changes the light passed, such as a bandwidth mode."""

    def tune(self, wavelength_nm: float) -> Tuning:
        """Send the filter to a wavelength and confirm it, without waiting for it to settle.

        It fails if the filter did not stay as the last call left it.
        """


@dataclass(frozen=True)
class Sensor:
    """A camera's fixed facts, as it is set up."""

    rows: int
    columns: int
    saturation_counts: int
    gain_db: float
    exposure_range_s: tuple[float, float]


@dataclass(frozen=True)
class Frame:
    """Untouched counts, with the exposure that the camera reported."""

    counts: NDArray[np.uint16]
    exposure_s: float


class Camera(Protocol):
    """A monochrome camera. Every call returns or raises `DeviceError` within a timeout.

    Exposing and reading are separate, so that a filter can retune while a frame is read out.
    """

    def open(self, progress: Progress = SILENT) -> None:
        """Connect, and turn off whatever would alter the counts. The properties are valid from then on."""

    def close(self) -> None:
        """Release the device. Safe to repeat, and after a failure; it can be opened again."""

    @property
    def identity(self) -> Identity: ...

    @property
    def sensor(self) -> Sensor: ...

    @property
    def settings(self) -> dict[str, str]:
        """Whatever else changes the counts, such as black level, binning or mirroring."""

    def set_exposure(self, exposure_s: float) -> float:
        """Ask for an exposure, and return the nearest that the camera accepted."""

    def expose(self) -> None:
        """Gather one frame's light, all of it after this call begins and before it returns."""

    def read(self) -> Frame:
        """Wait for the frame of the last `expose`, and return it. Never returns an older frame."""
