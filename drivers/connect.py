"""Real devices by name, such as ``kurios:COM3;bandwidth=narrow``.

A spec is a kind, a colon, an address, and any number of ``;option=value``. It is all that a profile
needs to store to reach the same device in the same way.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from serial.tools import list_ports

from inkprism.core.errors import DeviceError, InputError
from inkprism.drivers.devices import REAL_TIME, Camera, Clock, Filter
from inkprism.drivers.genicam import needing_genicam
from inkprism.drivers.genicam.camera import GenICamCamera
from inkprism.drivers.kurios import Kurios
from inkprism.drivers.varispec import VariSpec

# A driver has a `title`, a table of `options`, and takes its address and then those options by name.
FILTERS: dict[str, Any] = {"varispec": VariSpec, "kurios": Kurios}
CAMERAS: dict[str, Any] = {"genicam": GenICamCamera}


@dataclass(frozen=True)
class Port:
    """A serial port. Nothing short of writing to it tells which filter, if any, is there."""

    name: str
    description: str


@dataclass(frozen=True)
class FoundCamera:
    """A camera, and the spec that reaches it."""

    spec: str
    model: str
    serial: str
    simulated: bool


@dataclass(frozen=True)
class Found:
    """What is plugged in, with notes on what could not be searched."""

    ports: tuple[Port, ...]
    cameras: tuple[FoundCamera, ...]
    notes: tuple[str, ...]


def make_filter(spec: str, clock: Clock = REAL_TIME) -> Filter:
    """Return the filter that `spec` names, unopened. Raises `InputError` for a bad spec."""
    driver, address, options = _parse(spec, FILTERS, "filter", "PORT")
    return driver(address, clock, **options)


def make_camera(spec: str) -> Camera:
    """Return the camera that `spec` names, unopened. Raises `InputError` for a bad spec."""
    driver, address, options = _parse(spec, CAMERAS, "camera", "SERIAL")
    return driver(address, **options)


def find_devices(cameras: bool = False, cti: Path | None = None) -> Found:
    """List serial ports, without opening them.

    Parameters
    ----------
    cameras
        Look for cameras too. GigE producers do that by broadcasting on the network.
    cti
        The one producer to ask, in place of those on the GenICam search path.
    """
    ports = tuple(Port(port.device, port.description) for port in sorted(list_ports.comports()))
    try:
        return Found(ports, _find_cameras(cti) if cameras else (), ())
    except DeviceError as error:
        return Found(ports, (), (str(error),))


def _find_cameras(cti: Path | None) -> tuple[FoundCamera, ...]:
    with needing_genicam():
        from inkprism.drivers.genicam.producers import discover, not_found, producer_files

    # Naming the producer spares the others from being loaded at every connection.
    cameras = tuple(
        FoundCamera(f"genicam:{camera.serial};cti={file}", camera.model, camera.serial, camera.simulated)
        for file in producer_files(cti)
        for camera in dict.fromkeys(discover(file))
    )
    if not cameras:
        raise not_found("", [])
    return cameras


def _parse(
    spec: str, drivers: Mapping[str, Any], role: str, address_name: str
) -> tuple[Any, str, dict[str, Any]]:
    device, *settings = (part.strip() for part in spec.split(";"))
    kind, _, address = (part.strip() for part in device.partition(":"))
    driver = drivers.get(kind.lower())
    if not driver:
        forms = " or ".join(f"{name}:{address_name}" for name in drivers)
        raise InputError(f"“{spec}” does not name a {role}. Write {forms}.")
    options: dict[str, Any] = {}
    for setting in filter(None, settings):
        name, _, text = (part.strip() for part in setting.partition("="))
        name = name.lower().replace("-", "_")
        if name not in driver.options:
            known = ", ".join(driver.options)
            raise InputError(f"A {driver.title} has no option “{name}”. Its options are {known}.")
        if name in options or not text:
            raise InputError(f"In “{spec}”, give {name} one value, as {name}=VALUE.")
        try:
            options[name] = driver.options[name](text.strip('"'))
        except ValueError as error:
            raise InputError(f"In “{spec}”, {name} must be {error}.") from error
    return driver, address, options
