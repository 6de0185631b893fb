"""Finding and holding cameras through GenTL producers, the makers' ``.cti`` drivers."""

import logging
import os
import signal
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from genicam import genapi, gentl

from inkprism.core.errors import DeviceError, InputError
from inkprism.drivers.devices import Identity

with warnings.catch_warnings():  # importing harvesters replaces the program's warning filters
    from harvesters.core import Harvester, ParameterKey, ParameterSet

GENICAM_ERRORS = (genapi.GenericException, gentl.GenericException)
_SEARCH_PATH = f"GENICAM_GENTL{8 * struct.calcsize('P')}_PATH"
_SIMULATORS = ("viky", "tlsimu")
_IN_USE = (gentl.ResourceInUseException, gentl.AccessDeniedException, gentl.BusyException)

# A producer can be loaded once in a process: a second user of it would see no cameras.
_loaded = threading.Lock()
# Left to itself, harvesters prints tracebacks.
_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())


def producer_files(cti: Path | None) -> list[Path]:
    """Return the chosen producer, or else those on the GenICam search path."""
    if cti:
        if not cti.is_file():
            raise InputError(f"The camera driver {cti} does not exist. Choose the camera maker's .cti file.")
        return [cti.absolute()]
    folders = [Path(name.strip('"')) for name in os.environ.get(_SEARCH_PATH, "").split(os.pathsep) if name]
    files = [file.absolute() for folder in folders for file in sorted(folder.glob("*.[cC][tT][iI]"))]
    if not files:
        raise DeviceError(
            f"No camera driver was found through {_SEARCH_PATH}. "
            "Install the camera maker's GenTL producer, or choose its .cti file."
        )
    return list(dict.fromkeys(files))


def discover(file: Path) -> list[Identity]:
    """List one producer's cameras, without opening them. GigE producers broadcast to do so."""
    with _harvester(file) as harvester:
        return [_identity(device, file) for device in harvester.device_info_list]


@contextmanager
def held_camera(serial: str, cti: Path | None) -> Iterator[tuple[Identity, Any]]:
    """Yield a camera's identity and image acquirer. An empty `serial` means the only camera."""
    files = producer_files(cti)
    if not serial and len(files) > 1:
        seen = {camera.serial: camera for file in files for camera in discover(file)}
        if len(seen) != 1:
            raise not_found(serial, list(seen.values()))
        (serial,) = seen
    others: list[Identity] = []
    for file in files:
        with _harvester(file) as harvester:
            cameras = [_identity(device, file) for device in harvester.device_info_list]
            matches = [index for index, camera in enumerate(cameras) if serial in ("", camera.serial)]
            # A camera that two network cards can reach is listed twice.
            if len({cameras[index] for index in matches}) == 1:
                with _acquirer(harvester, matches[0], cameras[matches[0]]) as acquirer:
                    yield cameras[matches[0]], acquirer
                return
            others += cameras
    raise not_found(serial, others)


def not_found(serial: str, cameras: list[Identity]) -> DeviceError:
    """Return the error for a camera that is not among those found."""
    found = f" Found: {', '.join(map(str, cameras))}." if cameras else ""
    if cameras and not serial:
        return DeviceError(f"There are several cameras. Name one by its serial number.{found}")
    return DeviceError(
        f"{f'The camera {serial} was not' if serial else 'No camera was'} found. Check its cable and power, "
        f"that no other program is using it, and that the .cti driver is its maker's 64-bit one.{found}"
    )


def _identity(device: Any, file: Path) -> Identity:
    facts = device.property_dict
    model = " ".join(filter(None, (facts.get("vendor"), facts.get("model"))))
    return Identity(model, facts.get("serial_number") or facts["id_"], file.stem.lower() in _SIMULATORS)


@contextmanager
def _harvester(file: Path) -> Iterator[Any]:
    if not _loaded.acquire(blocking=False):
        raise DeviceError("A camera is already in use in Inkprism. Stop its live view or capture first.")
    with ExitStack() as stack:
        stack.callback(_loaded.release)
        harvester = Harvester(logger=_log)
        stack.callback(_despite_faults, harvester.reset)
        harvester.add_file(str(file))
        harvester.update()
        yield harvester


@contextmanager
def _acquirer(harvester: Any, index: int, camera: Identity) -> Iterator[Any]:
    interrupt_handler = signal.getsignal(signal.SIGINT)
    try:
        acquirer = harvester.create(
            index, config=ParameterSet({ParameterKey.ENABLE_AUTO_CHUNK_DATA_UPDATE: False})
        )
    except _IN_USE as error:
        raise DeviceError(
            f"The camera {camera} is in use. Close the program that holds it, such as its maker's viewer, "
            "then connect again."
        ) from error
    finally:
        # harvesters takes Ctrl+C for itself, to destroy the camera in mid-frame.
        if signal.getsignal(signal.SIGINT) is not interrupt_handler:
            signal.signal(signal.SIGINT, interrupt_handler)
    device = acquirer.device
    try:
        yield acquirer
    finally:
        # With the cable out any step may fail, and harvesters would then skip the rest.
        _despite_faults(acquirer.stop)
        _despite_faults(lambda: acquirer.__exit__(None, None, None))
        _despite_faults(lambda: device.is_open() and device.close())
        harvester.image_acquirers.clear()


def _despite_faults(release: Any) -> None:
    with suppress(*GENICAM_ERRORS):
        release()
