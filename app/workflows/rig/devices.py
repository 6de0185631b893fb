"""Checking on real devices, outside a capture."""

from contextlib import closing
from dataclasses import dataclass

from inkprism.core.progress import SILENT, Progress
from inkprism.drivers.connect import make_filter
from inkprism.drivers.devices import REAL_TIME, Identity, Tuning


@dataclass(frozen=True)
class TunedFilter:
    """A filter's account of itself and of where it went."""

    identity: Identity
    range_nm: tuple[float, float]
    settings: dict[str, str]
    tuning: Tuning


def tune_filter(spec: str, wavelength_nm: float, progress: Progress = SILENT) -> TunedFilter:
    """Connect to a filter, leave it settled at a wavelength, and release it."""
    with closing(make_filter(spec)) as device:
        device.open(progress)
        tuning = device.tune(wavelength_nm)
        REAL_TIME.sleep(max(0, tuning.settled_at_s - REAL_TIME.monotonic()))
        return TunedFilter(device.identity, device.range_nm, device.settings, tuning)
