"""A camera's GenApi features, under whichever names its maker gave them."""

from typing import Any

from genicam import genapi

from inkprism.core.errors import DeviceError, InputError
from inkprism.drivers.genicam import SATURATION_COUNTS

# What makes counts proportional to light, and exposures ours to choose.
_LINEAR = {
    "ExposureAuto": "Off",
    "GainAuto": "Off",
    "BlackLevelAuto": "Off",
    "ExposureMode": "Timed",
    "GammaEnable": False,
    "GammaEnabled": False,
    "LUTEnable": False,
    "SharpeningEnable": False,
    "SharpnessEnabled": False,
    "TestPattern": "Off",
    "TestImageSelector": "Off",
    "AcquisitionMode": "Continuous",
}
# What a camera remembers from other programs, and would spoil saved darks and flat fields.
_REMEMBERED = (
    *("BlackLevel", "BlackLevelAbs", "BlackLevelRaw", "DigitalShift"),
    *("OffsetX", "OffsetY", "ReverseX", "ReverseY", "BinningHorizontal", "BinningVertical"),
)
_LATCHES = {"TimestampLatch": "TimestampLatchValue", "GevTimestampControlLatch": "GevTimestampValue"}


class Features:
    """Sets a camera up through its node map, trusting only what reads back."""

    def __init__(self, node_map: Any, camera_name: str) -> None:
        self._node_map = node_map
        self._name = camera_name

    def value(self, name: str) -> Any:
        """Return a feature's value, or None if the camera does not offer it."""
        node = self._node(name)
        return node.value if node and genapi.is_readable(node) else None

    def make_linear(self) -> None:
        """Turn off automatic functions, gamma and whatever else alters the counts."""
        for name, wanted in _LINEAR.items():
            self._insist(name, wanted)
        if self.value("GammaEnable") is None and self.value("GammaEnabled") is None:
            self._insist("Gamma", 1.0)
        self._offer("AcquisitionFrameRateEnable", False)  # a set rate caps the exposure

    def choose_pixel_format(self, chosen: str | None) -> None:
        """Select the chosen pixel format, or else the best that the camera has."""
        node = self._node("PixelFormat")
        offered = [name for name in SATURATION_COUNTS if node and name in node.symbolics]
        if not offered:
            raise DeviceError(f"{self._name} has no monochrome pixel format. Use a monochrome camera.")
        if chosen not in (None, *offered):
            raise InputError(f"{self._name} has no pixel format {chosen}. Choose {' or '.join(offered)}.")
        self._insist("PixelFormat", chosen or offered[0])

    def choose_trigger(self, wanted: bool) -> bool:
        """Select one software trigger a frame if wanted and possible, or else free running. Say which."""
        selector = self._node("TriggerSelector")
        for trigger in selector.symbolics if selector else ("",):
            self._offer("TriggerSelector", trigger)
            self._offer("TriggerMode", "Off")
        if selector and not any(self._offer("TriggerSelector", t) for t in ("FrameStart", "ExposureStart")):
            return False
        self._offer("TriggerMode", "On")  # some cameras hide the source until then
        wanted = wanted and self._node_map.has_node("TriggerSoftware")
        if wanted and self._offer("TriggerSource", "Software") and self._offer("TriggerMode", "On"):
            return True
        self._insist("TriggerMode", "Off")
        return False

    def trigger(self) -> None:
        """Start one frame."""
        self._node_map.get_node("TriggerSoftware").execute()

    def timestamp(self) -> int | None:
        """Return the camera's own clock, if it can be read."""
        for latch, reading in _LATCHES.items():
            if node := self._node(latch):
                node.execute()
                return self._node_map.get_node(reading).get_value(False, True)
        return None

    def set_gain(self, gain_db: float | None, step_db: float | None) -> float:
        """Set the gain, by default as near 0 dB as the camera goes, and return what reads back."""
        self._offer("GainSelector", "All")
        if node := self._node("Gain") or self._node("GainAbs"):
            origin, step_db = 0, 1
        elif (node := self._node("GainRaw")) and (step_db or not gain_db):
            origin, step_db = node.min, step_db or 1
        elif gain_db:
            need = "counts gain in its own steps: give gain_step_db" if node else "has no gain: omit gain_db"
            raise InputError(f"{self._name} {need}.")
        else:
            return 0.0
        least_db, most_db = (node.min - origin) * step_db, (node.max - origin) * step_db
        if gain_db and not least_db <= gain_db <= most_db:
            raise InputError(f"{self._name} takes gain_db from {least_db:g} to {most_db:g}.")
        return float((_set_nearest(node, origin + (gain_db or 0) / step_db) - origin) * step_db)

    def exposure_control(self, tick_us: float | None) -> "ExposureControl | None":
        """Return the means to set the exposure, if the camera has any."""
        if node := self._node("ExposureTime") or self._node("ExposureTimeAbs"):
            return ExposureControl(node, 1e-6)
        if not (node := self._node("ExposureTimeRaw")):
            return None
        if not (tick_us := tick_us or self.value("ExposureTimeBaseAbs")):
            raise InputError(
                f"{self._name} counts exposure in its own ticks. Give exposure_tick_us, from its manual."
            )
        return ExposureControl(node, tick_us * 1e-6)

    def remembered(self) -> dict[str, str]:
        """Return the settings that we leave alone, but that a calibration depends on."""
        return {name: str(value) for name in _REMEMBERED if (value := self.value(name)) is not None}

    def _node(self, name: str) -> Any:
        node = self._node_map.get_node(name) if self._node_map.has_node(name) else None
        return node if node and genapi.is_available(node) else None

    def _offer(self, name: str, wanted: Any) -> bool:
        """Set a feature if the camera allows it, and say whether it now has that value."""
        node = self._node(name)
        if not node or not genapi.is_readable(node):
            return False
        if isinstance(node, genapi.IEnumeration):
            is_allowed = wanted in node.symbolics
        else:
            is_allowed = not isinstance(wanted, str)
        if node.value != wanted and is_allowed and genapi.is_writable(node):
            node.value = type(node.value)(wanted)
        return bool(node.get_value(False, True) == wanted)

    def _insist(self, name: str, wanted: Any) -> None:
        if self.value(name) is not None and not self._offer(name, wanted):
            raise DeviceError(
                f"{self._name} keeps {name} at {self.value(name)}, but measuring needs {wanted}. "
                "Load its factory settings in its maker's viewer, then connect again."
            )


class ExposureControl:
    """A camera's exposure feature, in seconds."""

    def __init__(self, node: Any, unit_s: float) -> None:
        self._node = node
        self._unit_s = unit_s
        self.range_s: tuple[float, float] = (node.min * unit_s, node.max * unit_s)

    def set(self, exposure_s: float) -> float:
        """Ask for an exposure, and return the one that the camera then reports."""
        return _set_nearest(self._node, exposure_s / self._unit_s) * self._unit_s


def _set_nearest(node: Any, wanted: float) -> float:
    """Write the nearest value that a numeric node allows, and return what the camera then holds."""
    if genapi.is_writable(node):
        is_whole = isinstance(node, genapi.IInteger)
        least, most = node.min, node.max
        nearest = min(max(float(wanted), least), most)
        if is_whole or node.has_inc():
            nearest = least + min(round((nearest - least) / node.inc), (most - least) // node.inc) * node.inc
        node.value = int(nearest) if is_whole else float(nearest)
    return float(node.get_value(False, True))  # past GenApi's cache, which holds what we wrote
