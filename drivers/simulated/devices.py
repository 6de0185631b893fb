"""A filter and a camera that share one simulated stage."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from inkprism.core.arrays import Array
from inkprism.core.errors import DeviceError, InputError
from inkprism.core.progress import SILENT, Progress
from inkprism.drivers.devices import REAL_TIME, Clock, Frame, Identity, Sensor, Tuning
from inkprism.drivers.rig import Rig
from inkprism.drivers.simulated.faults import Fault, Faults
from inkprism.drivers.simulated.optics import FULL_LIGHT, electrons_per_second, form_image
from inkprism.drivers.simulated.scenes import Size, make_scene

SPEC = "simulated"
DEFAULT_SIZE = (752, 480)
SMALLEST_SIZE, LARGEST_SIZE = (96, 64), (2448, 2048)
SETTLING_S = 0.05

_MOST_KEPT_BYTES = 2**29
_SATURATION_COUNTS = 4095
_ELECTRONS_PER_COUNT = 4.0
_OFFSET_COUNTS = 64
_READ_NOISE_ELECTRONS = 7.0
_DARK_ELECTRONS_PER_S = 60.0
_HOT_SHARE = 1e-4
_PIXELS_READ_PER_S = 2e8
_BLOCK_PIXELS = 2**17  # small enough to stay in the processor's cache


class InstantClock:
    """A clock whose sleeps take no time."""

    def __init__(self) -> None:
        self._now_s = 0.0

    def monotonic(self) -> float:
        return self._now_s

    def sleep(self, seconds: float, /) -> None:
        self._now_s += seconds


class Stage:
    """The lamps, and whatever lies under them.

    Attributes
    ----------
    capped
        Whether the lens cap is on.
    lamp_drift
        How far the lamps' brightness wanders either way, over 20 seconds.
    """

    def __init__(self, size: Size, scene: str) -> None:
        self.size = size
        self.capped = False
        self.lamp_drift = 0.005
        self.name: str | None = None
        self._images: dict[float, Array] = {}
        self.place(scene)

    def place(self, scene: str) -> None:
        """Lay one of `SCENES` in view, and uncap the lens."""
        if scene != self.name:
            self.scene, self.name, self._images = make_scene(scene, self.size), scene, {}
        self.capped = False

    def prepare(self, wavelengths_nm: Iterable[float], progress: Progress = SILENT) -> None:
        """Work out these bands' optics now, which light does in no time, so that a sweep need not wait."""
        wanted = list(wavelengths_nm)[: _MOST_KEPT_BYTES // (2 * self.size[0] * self.size[1])]
        images = {}
        for index, nm in enumerate(wanted):
            progress.report(index / len(wanted), "Preparing the simulated document")
            images[nm] = self.image(nm)
        self._images = images

    def image(self, wavelength_nm: float) -> Array:
        """Return the light on the sensor; see `form_image`."""
        if wavelength_nm in self._images:
            return self._images[wavelength_nm]
        image = form_image(self.scene, wavelength_nm)
        if len(self._images) <= 1:  # keep the latest for a live view, but leave prepared bands alone
            self._images = {wavelength_nm: image}
        return image

    def brightness(self, time_s: float) -> float:
        """Return the lamps' output, which is 1 on average."""
        return 0.0 if self.capped else 1 + self.lamp_drift * float(np.sin(2 * np.pi * time_s / 20))


class SimulatedFilter:
    """A liquid-crystal filter that fades from its old passband to the new one as it settles."""

    identity = Identity("Simulated filter", "SIM-F1", simulated=True)
    range_nm = (400.0, 720.0)

    def __init__(self, clock: Clock, faults: Faults) -> None:
        self.settings: dict[str, str] = {}
        self.is_open = False
        self._clock, self._faults = clock, faults
        self._from_nm = self._to_nm = 550.0
        self._settled_at_s = -np.inf

    def open(self, progress: Progress = SILENT) -> None:
        if self._faults.strikes(Fault.PORT_BUSY):
            raise DeviceError("The filter's port is in use. Close the other program, then try again.")
        self.is_open = True

    def close(self) -> None:
        self.is_open = False

    def tune(self, wavelength_nm: float) -> Tuning:
        if self._faults.strikes(Fault.FILTER_UNPLUGGED):
            self.is_open = False
        if not self.is_open:
            raise DeviceError("The filter is not connected. Check its cable, then try again.")
        if not self.range_nm[0] <= wavelength_nm <= self.range_nm[1]:
            raise DeviceError(f"The filter covers 400–720 nm, so it cannot reach {wavelength_nm:g} nm.")
        if self._faults.strikes(Fault.FILTER_TIMEOUT):
            self._clock.sleep(1)
            raise DeviceError("The filter did not answer. Check its power and cable, then try again.")
        if not self._faults.strikes(Fault.WAVELENGTH_REFUSED):
            self._from_nm, self._to_nm = self._to_nm, wavelength_nm
            self._settled_at_s = self._clock.monotonic() + SETTLING_S
        if self._faults.strikes(Fault.GARBLED_REPLY):
            raise DeviceError("The filter's reply was garbled. Check its cable, then try again.")
        return Tuning(self._to_nm, SETTLING_S, self._settled_at_s)

    def passed(self, start_s: float, exposure_s: float) -> list[tuple[float, float]]:
        """Return each wavelength passed during an exposure, and for how many seconds."""
        at_start_s, at_end_s = (max(0, self._settled_at_s - t) for t in (start_s, start_s + exposure_s))
        stale_s = (at_start_s**2 - at_end_s**2) / (2 * SETTLING_S)
        return [(self._to_nm, exposure_s - stale_s), *([(self._from_nm, stale_s)] if stale_s else [])]


class SimulatedCamera:
    """A 12-bit camera with shot, read and dark noise, uneven and hot pixels, and a readout time."""

    identity = Identity("Simulated camera", "SIM-C1", simulated=True)

    def __init__(
        self, stage: Stage, filter: SimulatedFilter, clock: Clock, faults: Faults, seed: int
    ) -> None:
        columns, rows = stage.size
        self.sensor = Sensor(rows, columns, _SATURATION_COUNTS, 0.0, (2e-5, 10.0))
        self.settings: dict[str, str] = {}
        self.is_open = False
        self._stage, self._filter, self._clock, self._faults = stage, filter, clock, faults
        self._exposure_s = 0.01
        self._exposed: tuple[list[tuple[float, float]], float, float] | None = None
        pixels, factory = rows * columns, np.random.default_rng(0)  # the same sensor every time
        self._response = 1 + 0.006 * factory.standard_normal(pixels, np.float32)
        self._dark_rate = _DARK_ELECTRONS_PER_S * (0.5 + factory.random(pixels, np.float32))
        hot = factory.choice(pixels, round(_HOT_SHARE * pixels), replace=False)
        self._dark_rate[hot] = factory.uniform(4e3, 8e4, len(hot))
        # Fresh noise for five megapixels takes longer than a band, so frames draw stretches of one supply.
        self._random = np.random.default_rng(seed)
        self._noise = self._random.standard_normal(2**21, np.float32)

    def open(self, progress: Progress = SILENT) -> None:
        if self._faults.strikes(Fault.CAMERA_IN_USE):
            raise DeviceError("The camera is in use. Close the other program, then try again.")
        self.is_open = True

    def close(self) -> None:
        self.is_open, self._exposed = False, None

    def set_exposure(self, exposure_s: float) -> float:
        self._check_connected()
        self._exposure_s = round(float(np.clip(exposure_s, *self.sensor.exposure_range_s)), 6)
        return self._exposure_s

    def expose(self) -> None:
        self._check_connected()
        start_s = self._clock.monotonic()
        brightness = self._stage.brightness(start_s) / (2 if self._faults.strikes(Fault.LAMP_OUT) else 1)
        light = [
            (nm, brightness * s) for nm, s in self._filter.passed(start_s, self._exposure_s) if brightness
        ]
        self._clock.sleep(self._exposure_s)
        readout_s = 0.005 + self._response.size / _PIXELS_READ_PER_S
        self._exposed = light, self._exposure_s, self._clock.monotonic() + readout_s

    def read(self) -> Frame:
        if self._faults.strikes(Fault.CAMERA_UNPLUGGED):
            self.is_open = False
        self._check_connected()
        exposed, self._exposed = self._exposed, None
        if exposed is None or self._faults.strikes(Fault.FRAME_DROPPED):
            raise DeviceError("No frame arrived from the camera. Check its cable, then try again.")
        light, exposure_s, ready_at_s = exposed
        counts = self._counts(light, exposure_s)
        self._clock.sleep(max(0, ready_at_s - self._clock.monotonic()))
        return Frame(counts, exposure_s)

    def _counts(self, light: list[tuple[float, float]], exposure_s: float) -> Array:
        images = [
            (self._stage.image(nm).ravel(), electrons_per_second(nm) * s / FULL_LIGHT) for nm, s in light
        ]
        counts = np.empty(self._response.size, np.uint16)
        for first in range(0, counts.size, _BLOCK_PIXELS):
            block = slice(first, first + _BLOCK_PIXELS)
            electrons = self._dark_rate[block] * exposure_s
            for image, scale in images:
                electrons += image[block] * np.float32(scale) * self._response[block]
            start = self._random.integers(self._noise.size - _BLOCK_PIXELS)
            electrons += np.sqrt(electrons + _READ_NOISE_ELECTRONS**2) * self._noise[start:][: electrons.size]
            electrons *= 1 / _ELECTRONS_PER_COUNT
            electrons += _OFFSET_COUNTS + 0.5
            counts[block] = electrons.clip(0, _SATURATION_COUNTS, out=electrons)
        return counts.reshape(self.sensor.rows, self.sensor.columns)

    def _check_connected(self) -> None:
        if not self.is_open:
            raise DeviceError("The camera is not connected. Check its cable, then try again.")


@dataclass(frozen=True, kw_only=True)
class SimulatedRig(Rig):
    """A rig whose stage and faults can be arranged from code."""

    stage: Stage
    faults: Faults


def simulated_rig(
    scene: str = "cheque", size: Size = DEFAULT_SIZE, clock: Clock = REAL_TIME, seed: int = 0
) -> SimulatedRig:
    """Return an unopened rig with a scene in view. `size` is columns and rows; `seed` sets only the noise."""
    if not all(
        low <= side <= high for low, side, high in zip(SMALLEST_SIZE, size, LARGEST_SIZE, strict=True)
    ):
        smallest, largest, asked = (f"{x}x{y}" for x, y in (SMALLEST_SIZE, LARGEST_SIZE, size))
        raise InputError(f"The simulated camera takes sizes from {smallest} to {largest}, not {asked}.")
    stage, faults = Stage(size, scene), Faults()
    filter = SimulatedFilter(clock, faults)
    camera = SimulatedCamera(stage, filter, clock, faults, seed)
    return SimulatedRig(filter, camera, SPEC, SPEC, clock, stage=stage, faults=faults)
