"""A monochrome GenICam camera."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from inkprism.core.errors import DeviceError, InputError
from inkprism.core.progress import SILENT, Progress
from inkprism.drivers.devices import Frame, Identity, Sensor
from inkprism.drivers.genicam import SATURATION_COUNTS, needing_genicam
from inkprism.drivers.options import Options, number, one_of, whole_number

if TYPE_CHECKING:
    from inkprism.drivers.genicam.buffers import Image
    from inkprism.drivers.genicam.features import ExposureControl, Features

_RECONNECT = "Check its cable and power, then connect again."
_FIRST_EXPOSURE_S = 0.01
_FIRST_FRAME_ATTEMPTS = 3


@dataclass(eq=False)
class GenICamCamera:
    """A `Camera` reached through its maker's GenTL producer. The page on connecting a rig has the options."""

    title: ClassVar[str] = "GenICam camera"
    options: ClassVar[Options] = {
        "cti": Path,
        "pixel_format": one_of(*SATURATION_COUNTS),
        "gain_db": number(-100, 100),
        "gain_step_db": number(0.0001, 10),
        "saturation_counts": whole_number(1, 65535),
        "exposure_tick_us": number(0.0001, 100_000),
        "fixed_exposure_ms": number(0.001, 60_000),
        "exposure_lag_frames": whole_number(0, 10),
        "trigger": one_of("auto", "off"),
        "trigger_margin_ms": number(0, 10_000),
        "timeout_ms": number(10, 60_000),
    }

    serial: str = ""
    cti: Path | None = None
    pixel_format: str | None = None
    gain_db: float | None = None
    gain_step_db: float | None = None
    saturation_counts: int | None = None
    exposure_tick_us: float | None = None
    fixed_exposure_ms: float | None = None
    exposure_lag_frames: int = 0
    trigger: str = "auto"
    trigger_margin_ms: float | None = None
    timeout_ms: float = 2000

    def __post_init__(self) -> None:
        self._held: ExitStack | None = None
        self._exposure_control: ExposureControl | None = None
        self._exposure_s = 0.0
        self._exposed_s: float | None = None  # the exposure of the frame that awaits `read`
        self._name = f"The camera {self.serial}".strip()

    @property
    def identity(self) -> Identity:
        return self._identity

    @property
    def sensor(self) -> Sensor:
        return self._sensor

    @property
    def settings(self) -> dict[str, str]:
        return dict(self._settings)

    def open(self, progress: Progress = SILENT) -> None:
        """Connect, turn off whatever would alter the counts, and take a trial frame."""
        self.close()
        self._held = ExitStack()
        try:
            with needing_genicam(), self._connected():
                self._connect(self._held, progress)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Release the camera and its producer."""
        held, self._held = self._held, None
        if held:
            held.close()

    def set_exposure(self, exposure_s: float) -> float:
        """Ask for an exposure, and return the nearest that the camera accepted."""
        with self._connected():
            if self._exposure_control:
                if self._exposed_s is not None:
                    self._stream.wait()  # some cameras would apply it to the frame under way
                previous_s, self._exposure_s = self._exposure_s, self._exposure_control.set(exposure_s)
                if self._exposure_s != previous_s:
                    self._lagging_frames = self.exposure_lag_frames
            return self._exposure_s

    def expose(self) -> None:
        """Gather one frame's light, all of it after this call begins and before it returns."""
        with self._connected():
            self._exposed_s = None
            while self._lagging_frames:
                self._stream.request(self._exposure_s)
                self._checked(self._stream.take())
                self._lagging_frames -= 1
            self._stream.request(self._exposure_s)
            # Only the frame's arrival proves that a rolling shutter or a late trigger has finished.
            if self._stream.triggered and self.trigger_margin_ms is not None:
                self._stream.wait(self._exposure_s + self.trigger_margin_ms / 1000)
            else:
                self._stream.wait()
            self._exposed_s = self._exposure_s

    def read(self) -> Frame:
        """Return the frame of the last `expose`. After a lost frame the camera can expose again."""
        with self._connected():
            exposure_s, self._exposed_s = self._exposed_s, None
            if exposure_s is None:
                raise DeviceError(f"{self._name} has no frame to read. Expose one first.")
            image = self._checked(self._stream.take())
        if (image.pixel_format, image.counts.shape) != self._layout:
            raise DeviceError(f"{self._name} changed the size or format of its frames. Connect again.")
        return Frame(image.counts, exposure_s)

    def _connect(self, held: ExitStack, progress: Progress) -> None:
        from inkprism.drivers.genicam.features import Features
        from inkprism.drivers.genicam.producers import held_camera
        from inkprism.drivers.genicam.stream import Stream

        progress.report(0, "Looking for the camera")
        self._identity, acquirer = held.enter_context(held_camera(self.serial, self.cti))
        self._name = f"The camera {self._identity}"
        progress.report(0.5, "Setting up the camera")
        features = Features(acquirer.remote_device.node_map, self._name)
        features.make_linear()
        features.choose_pixel_format(self.pixel_format)
        triggered = features.choose_trigger(self.trigger == "auto")
        gain_db = features.set_gain(self.gain_db, self.gain_step_db)
        exposure_range_s = self._prepare_exposure(features)
        self._stream = Stream(acquirer, features, triggered, self.timeout_ms / 1000)

        # A camera may send another format than the one it accepted, so the facts come from a frame.
        trials = (self._stream.first_frame(self._exposure_s, progress) for _ in range(_FIRST_FRAME_ATTEMPTS))
        image = self._checked(next(filter(None, trials), None))
        self._layout = (image.pixel_format, image.counts.shape)
        limits = (self.saturation_counts, features.value("PixelDynamicRangeMax"))
        saturation_counts = min([SATURATION_COUNTS[image.pixel_format], *filter(None, limits)])
        rows, columns = image.counts.shape
        self._sensor = Sensor(rows, columns, saturation_counts, gain_db, exposure_range_s)
        self._settings = {"PixelFormat": image.pixel_format} | features.remembered()
        progress.report(1, "The camera is ready")

    def _prepare_exposure(self, features: "Features") -> tuple[float, float]:
        self._exposed_s = None
        self._lagging_frames = self.exposure_lag_frames
        self._exposure_control = features.exposure_control(self.exposure_tick_us)
        if self._exposure_control:
            self._exposure_s = self._exposure_control.set(_FIRST_EXPOSURE_S)
            return self._exposure_control.range_s
        if not self.fixed_exposure_ms:
            raise InputError(
                f"{self._name} has no exposure setting. If its exposure is fixed, "
                "state it by adding, for example, ;fixed_exposure_ms=10 after its serial number."
            )
        self._exposure_s = self.fixed_exposure_ms / 1000
        return self._exposure_s, self._exposure_s

    def _checked(self, image: "Image | None") -> "Image":
        if not image:
            raise DeviceError(
                f"{self._name} sent no complete frame in time. Check its cable; "
                "for a GigE camera, lower its packet size or enable jumbo frames."
            )
        return image

    @contextmanager
    def _connected(self) -> Iterator[None]:
        if not self._held:
            raise DeviceError(f"{self._name} is not connected. {_RECONNECT}")
        from inkprism.drivers.genicam.producers import GENICAM_ERRORS

        try:
            yield
        except GENICAM_ERRORS as error:
            self.close()
            raise DeviceError(
                f"{self._name} stopped responding ({type(error).__name__}). {_RECONNECT}"
            ) from error
