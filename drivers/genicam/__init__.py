"""GenICam cameras, through harvesters. Only `camera` can be imported where genicam is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from inkprism.core.errors import DeviceError

# Mono16 is usually a 10- or 12-bit reading shifted up, which never reaches 65535.
SATURATION_COUNTS = {
    "Mono12": 4095,
    "Mono12p": 4095,
    "Mono12Packed": 4095,
    "Mono16": 65472,
    "Mono10": 1023,
    "Mono10p": 1023,
    "Mono10Packed": 1023,
    "Mono8": 255,
}
"""The pixel formats that can be read, best first, and the count at which each clips."""


@contextmanager
def needing_genicam() -> Iterator[None]:
    """Explain a failure to import the modules that need genicam."""
    try:
        yield
    except ImportError as error:
        raise DeviceError(
            "Cameras need the harvesters and genicam packages, which could not be loaded. "
            "Install them with pip; there is no build for Intel Macs."
        ) from error
