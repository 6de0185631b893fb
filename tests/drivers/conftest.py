"""Emulated devices for the real drivers. Each has a `spec` that reaches it."""

from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import serial

from inkprism.drivers.connect import make_camera, make_filter
from tests.drivers import filter_emulators


@pytest.fixture(autouse=True)
def no_real_producers(monkeypatch):
    """A real GenTL producer would broadcast on the network."""
    monkeypatch.delenv("GENICAM_GENTL64_PATH", raising=False)


@pytest.fixture
def cable_kind():
    """Parametrise a test with this name to choose its cable."""
    return "terminal"


@pytest.fixture
def plugged_in(cable_kind, tmp_path, monkeypatch):
    with ExitStack() as cables:

        def plug_in(emulator):
            if cable_kind == "terminal" and filter_emulators.HAS_TERMINALS:
                emulator.cable = filter_emulators.TerminalCable(emulator, tmp_path)
            else:
                emulator.cable = filter_emulators.MemoryCable(emulator, serial.Serial)
                monkeypatch.setattr(serial, "Serial", emulator.cable.port_class)
            emulator.cable.plug_in()
            cables.callback(emulator.cable.pull_out)
            emulator.spec = f"{emulator.kind}:{emulator.cable.port}"
            return emulator

        yield plug_in


@pytest.fixture
def varispec(plugged_in):
    return plugged_in(filter_emulators.VariSpecEmulator())


@pytest.fixture
def kurios(plugged_in):
    return plugged_in(filter_emulators.KuriosEmulator())


@pytest.fixture(params=["varispec", "kurios"])
def serial_filter(request, plugged_in):
    return request.getfixturevalue(request.param)


@pytest.fixture
def genicam_camera(tmp_path, monkeypatch):
    pytest.importorskip("genicam")
    from tests.drivers.camera_emulator import CameraEmulator

    cti = tmp_path / "acme.cti"
    cti.touch()
    camera = CameraEmulator(cti)
    monkeypatch.setattr("inkprism.drivers.genicam.producers.Harvester", camera.harvester)
    return camera


@pytest.fixture
def viky_cti():
    """The simulated producer in the genicam package, which makes no network calls."""
    cti = Path(pytest.importorskip("genicam").__file__).with_name("viky.cti")
    if not cti.exists():
        pytest.skip("This build of genicam has no simulated producer.")
    return cti


@pytest.fixture
def opened():
    """Opens the device that a spec names, and closes it after the test."""
    with ExitStack() as devices:

        def open_device(spec, *clock):
            device = make_camera(spec) if spec.startswith("genicam") else make_filter(spec, *clock)
            devices.enter_context(closing(device)).open()
            return device

        yield open_device
