import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkprism.core.errors import DeviceError, InputError
from inkprism.drivers.connect import find_devices, make_camera
from inkprism.drivers.devices import Sensor

pytest.importorskip("genicam")

from inkprism.drivers.genicam.buffers import unpack
from tests.drivers.camera_emulator import pack

MAKES = {
    "timestamps": (),
    "trigger only": ("TimestampLatch",),
    "free-running": ("TimestampLatch", "TriggerSelector", "TriggerMode", "TriggerSource", "TriggerSoftware"),
}


@pytest.fixture(params=MAKES)
def any_make(request, genicam_camera):
    for name in MAKES[request.param]:
        del genicam_camera.features[name]
    return genicam_camera


def shoot(camera, exposure_s):
    camera.set_exposure(exposure_s)
    camera.expose()
    return camera.read()


def is_fresh(frame):
    """The emulator's usual scene gives ten counts a millisecond."""
    return (frame.counts == round(frame.exposure_s * 1e4)).all()


def test_the_camera_is_made_linear(genicam_camera, opened):
    camera = opened(genicam_camera.spec)
    wanted = {"ExposureAuto": "Off", "GainAuto": "Off", "Gamma": 1, "Gain": 0, "PixelFormat": "Mono12"}
    wanted |= {"TriggerSelector": "FrameStart", "TriggerMode": "On", "TriggerSource": "Software"}
    assert {name: genicam_camera[name] for name in wanted} == wanted
    assert camera.sensor == Sensor(12, 16, 4095, 0, pytest.approx((20e-6, 10)))
    assert camera.settings == {"PixelFormat": "Mono12", "BlackLevel": "2.0"}


def test_a_camera_with_a_second_stream(genicam_camera, opened, monkeypatch):
    fetch = genicam_camera.try_fetch
    monkeypatch.setattr(genicam_camera, "try_fetch", lambda **given: [fetch(**given), None])
    assert is_fresh(shoot(opened(genicam_camera.spec), 0.02))


def test_gamma_behind_a_switch_is_switched_off(genicam_camera, opened):
    genicam_camera.features["GammaEnable"] = True
    genicam_camera.deaf_to = {"Gamma"}
    opened(genicam_camera.spec)
    assert not genicam_camera["GammaEnable"]


@pytest.mark.parametrize("name", ["ExposureAuto", "GainAuto", "Gamma"])
def test_a_camera_that_stays_non_linear_is_refused(genicam_camera, opened, name):
    genicam_camera.deaf_to = {name}
    with pytest.raises(DeviceError, match=f"keeps {name} at"):
        opened(genicam_camera.spec)
    assert not genicam_camera.is_held


@pytest.mark.parametrize(
    ("features", "options", "exposure_s"),
    [
        ({"ExposureTime": (5000.0, 20.0, 1e7)}, "", 0.00124),
        ({"ExposureTime": (5000, 100, 999_910, 70)}, "", 0.00122),
        ({"ExposureTimeAbs": (5000.0, 20.0, 1e6)}, "", 0.001234),
        ({"ExposureTimeRaw": (50, 1, 4095, 1)}, ";exposure_tick_us=20", 0.00124),
        ({"ExposureTimeRaw": (50, 1, 4095, 1), "ExposureTimeBaseAbs": (20.0, 1.0, 99.0)}, "", 0.00124),
    ],
)
def test_makers_names_for_exposure(genicam_camera, opened, features, options, exposure_s):
    del genicam_camera.features["ExposureTime"]
    genicam_camera.features |= features
    camera = opened(genicam_camera.spec + options)
    frame = shoot(camera, np.float32(0.001234))
    assert frame.exposure_s == pytest.approx(exposure_s)
    assert is_fresh(frame)


def test_exposure_ticks_are_never_guessed(genicam_camera, opened):
    del genicam_camera.features["ExposureTime"]
    genicam_camera.features["ExposureTimeRaw"] = (50, 1, 4095, 1)
    with pytest.raises(InputError, match="exposure_tick_us"):
        opened(genicam_camera.spec)


def test_an_exposure_that_does_not_stick_is_reported_as_it_is(genicam_camera, opened):
    genicam_camera.deaf_to = {"ExposureTime"}
    assert shoot(opened(genicam_camera.spec), 0.001).exposure_s == pytest.approx(0.005)


@pytest.mark.parametrize(
    ("name", "feature", "options", "held", "gain_db"),
    [
        ("Gain", (7.0, 0.0, 24.0), ";gain_db=6.5", 6.5, 6.5),
        ("GainAbs", (7.0, 1.0, 24.0), "", 1, 1),
        ("GainRaw", (400, 300, 850, 1), "", 300, 0),
        ("GainRaw", (400, 300, 850, 1), ";gain_db=3.6;gain_step_db=0.036", 400, 3.6),
    ],
)
def test_makers_names_for_gain(genicam_camera, opened, name, feature, options, held, gain_db):
    del genicam_camera.features["Gain"]
    genicam_camera.features[name] = feature
    assert opened(genicam_camera.spec + options).sensor.gain_db == pytest.approx(gain_db)
    assert genicam_camera[name] == held


@pytest.mark.parametrize(
    ("options", "message"), [("gain_db=30", "from 0 to 24"), ("pixel_format=mono16", "Choose Mono8")]
)
def test_settings_the_camera_lacks(genicam_camera, opened, options, message):
    genicam_camera.features["PixelFormat"] = ["RGB8", "Mono8"]
    with pytest.raises(InputError, match=message):
        opened(f"{genicam_camera.spec};{options}")


@pytest.mark.parametrize("padding_bytes", [0, 3])
@pytest.mark.parametrize(
    ("pixel_format", "saturation"),
    [("Mono8", 255), ("Mono16", 65472)]
    + [(f"Mono{bits}{packing}", 2**bits - 1) for bits in (10, 12) for packing in ("", "p", "Packed")],
)
def test_pixel_formats(genicam_camera, opened, pixel_format, saturation, padding_bytes):
    counts = np.random.default_rng(0).integers(saturation + 1, size=(5, 7))
    genicam_camera.scene = lambda start_s, end_s: counts
    genicam_camera.padding_bytes = padding_bytes
    camera = opened(f"{genicam_camera.spec};pixel_format={pixel_format}")
    assert camera.sensor.saturation_counts == saturation
    np.testing.assert_array_equal(shoot(camera, 0.001).counts, counts)


@pytest.mark.parametrize(
    ("pixel_format", "data", "pixels"),
    [
        ("Mono12p", "bc3a12", [0xABC, 0x123]),
        ("Mono12Packed", "ab3c12", [0xABC, 0x123]),
        ("Mono10p", "ff03100080", [0x3FF, 0, 1, 0x200]),
        ("Mono10Packed", "ff1300", [0x3FF, 1]),
    ],
)
def test_packed_bytes_worked_by_the_standard(pixel_format, data, pixels):
    assert unpack(np.frombuffer(bytes.fromhex(data), "u1"), pixel_format, 1, len(pixels)).tolist() == [pixels]


@given(st.sampled_from(["Mono10p", "Mono12p", "Mono10Packed", "Mono12Packed"]), *[st.integers(1, 9)] * 2)
def test_packed_frames_of_any_size(pixel_format, rows, columns):
    counts = np.random.default_rng(rows).integers(1024, size=(rows, columns))
    data = np.frombuffer(pack(counts, pixel_format), "u1")
    np.testing.assert_array_equal(unpack(data, pixel_format, rows, columns), counts)
    with pytest.raises(DeviceError, match="part of a frame"):
        unpack(data[:-1], pixel_format, rows, columns)


def test_saturation_follows_the_frames_not_the_setting(genicam_camera, opened):
    genicam_camera.delivers = "Mono8"
    camera = opened(genicam_camera.spec)
    assert camera.sensor.saturation_counts == 255
    genicam_camera.delivers = "Mono12"
    with pytest.raises(DeviceError, match="changed the size or format"):
        shoot(camera, 0.001)


def test_saturation_below_the_format(genicam_camera, opened):
    assert opened(genicam_camera.spec + ";saturation_counts=4000").sensor.saturation_counts == 4000


@pytest.mark.parametrize("options", ["", ";trigger=off", ";trigger_margin_ms=1"])
def test_all_light_is_gathered_within_expose(any_make, opened, options):
    gathered = []
    any_make.scene = lambda *times_s: gathered.append(times_s) or np.zeros(any_make.shape)
    camera = opened(any_make.spec + options)
    for _ in range(3):
        called_s = time.monotonic()
        camera.expose()
        returned_s = time.monotonic()
        camera.read()
        assert called_s <= gathered[-1][0] < gathered[-1][1] <= returned_s


def test_a_margin_lets_expose_return_before_the_readout(genicam_camera, opened):
    exposed = []
    genicam_camera.readout_s = 0.3
    genicam_camera.scene = lambda *times_s: exposed.append(times_s) or np.zeros(genicam_camera.shape)
    camera = opened(genicam_camera.spec.replace("timeout_ms=50", "trigger_margin_ms=1"))
    exposed.clear()
    camera.expose()
    assert not exposed
    camera.read()
    assert exposed


def test_a_camera_that_applies_exposures_late(genicam_camera, opened):
    genicam_camera.exposure_lag_frames = 1
    camera = opened(genicam_camera.spec + ";exposure_lag_frames=1")
    assert all(is_fresh(shoot(camera, exposure_s)) for exposure_s in (0.001, 0.003, 0.003, 0.002))


@pytest.mark.parametrize("fault", ["drop", "late"])
def test_a_lost_frame_is_reported_and_never_turns_up(genicam_camera, opened, fault):
    del genicam_camera.features["TimestampLatch"]
    camera = opened(genicam_camera.spec)
    genicam_camera.inject(fault)
    with pytest.raises(DeviceError, match="no complete frame in time"):
        shoot(camera, 0.003)
    assert is_fresh(shoot(camera, 0.00002))


@pytest.mark.parametrize("fault", ["stale", "slow_stale"])
def test_timestamps_unmask_stale_frames(genicam_camera, opened, fault):
    camera = opened(genicam_camera.spec)
    genicam_camera.inject(fault)
    assert is_fresh(shoot(camera, 0.003))


def test_without_timestamps_a_frame_sooner_than_its_exposure_is_stale(genicam_camera, opened):
    del genicam_camera.features["TimestampLatch"]
    camera = opened(genicam_camera.spec)
    genicam_camera.inject("stale")
    assert is_fresh(shoot(camera, 0.2))


def test_without_timestamps_a_frame_too_many_needs_reconnecting(genicam_camera, opened):
    del genicam_camera.features["TimestampLatch"]
    camera = opened(genicam_camera.spec)
    genicam_camera.inject("slow_stale")
    for _ in range(2):
        with pytest.raises(DeviceError, match="not asked for"):
            shoot(camera, 0.003)
    camera.open()
    assert is_fresh(shoot(camera, 0.003))


def test_timestamps_on_another_clock_are_ignored(genicam_camera, opened):
    genicam_camera.deaf_to = {"TimestampLatch"}
    genicam_camera.features["TimestampLatchValue"] = (2**61, 0, 2**62, 1)
    assert is_fresh(shoot(opened(genicam_camera.spec), 0.003))


def test_unplugging_and_plugging_in_again(any_make, opened):
    camera = opened(any_make.spec)
    any_make.inject("unplug")
    with pytest.raises(DeviceError, match="Check its cable"):
        shoot(camera, 0.001)
    assert not any_make.is_held
    with pytest.raises(DeviceError, match="CAM42 was not found"):
        camera.open()
    any_make.plug_in()
    camera.open()
    assert is_fresh(shoot(camera, 0.001))


def test_unplugging_between_frames(genicam_camera, opened):
    camera = opened(genicam_camera.spec)
    genicam_camera.plugged_in = False
    with pytest.raises(DeviceError, match="stopped responding"):
        camera.set_exposure(0.001)


def test_a_camera_in_use_elsewhere(genicam_camera, opened):
    genicam_camera.in_use_elsewhere = True
    with pytest.raises(DeviceError, match=r"is in use\. Close the program"):
        opened(genicam_camera.spec)
    genicam_camera.in_use_elsewhere = False
    opened(genicam_camera.spec)


# Through real harvesters and a real producer.


def test_a_listed_camera_opens_and_keeps_ctrl_c_ours(viky_cti, opened):
    listed = find_devices(True, viky_cti).cameras
    assert [(camera.serial, camera.simulated) for camera in listed] == [("0", True), ("1", True), ("2", True)]
    handler = signal.getsignal(signal.SIGINT)
    camera = opened(listed[1].spec + ";fixed_exposure_ms=10")
    assert signal.getsignal(signal.SIGINT) is handler
    assert (camera.identity.serial, camera.identity.simulated) == ("1", True)
    assert camera.sensor == Sensor(400, 400, 255, 0, (0.01, 0.01))


def test_looking_for_cameras_leaves_an_open_one_working(viky_cti, opened):
    spec = f"genicam:0;cti={viky_cti};fixed_exposure_ms=10"
    camera = opened(spec)
    assert "already in use" in find_devices(True, viky_cti).notes[0]
    with pytest.raises(DeviceError, match="already in use"):
        opened(spec)
    assert shoot(camera, 0.01).counts.max() == 255


@pytest.mark.parametrize(
    ("serial", "error", "message"),
    [
        ("0", InputError, "no exposure setting"),
        ("9", DeviceError, r"camera 9 was not found.*Found: .*Viky \(2\)"),
        ("", DeviceError, "several cameras"),
    ],
)
def test_a_failed_connection_releases_the_producer(viky_cti, serial, error, message):
    with pytest.raises(error, match=message):
        make_camera(f"genicam:{serial};cti={viky_cti}").open()
    assert len(find_devices(True, viky_cti).cameras) == 3


def test_the_search_path_is_followed(genicam_camera, tmp_path, monkeypatch, opened):
    (tmp_path / "second.CTI").touch()
    monkeypatch.setenv("GENICAM_GENTL64_PATH", os.pathsep.join(["", str(tmp_path / "gone"), str(tmp_path)]))
    assert len(find_devices(True).cameras) == 2
    assert opened("genicam:").identity.serial == "CAM42"


def test_a_file_that_is_no_producer(tmp_path):
    cti = tmp_path / "wrong.cti"
    with pytest.raises(InputError, match="does not exist"):
        make_camera(f"genicam:;cti={cti}").open()
    cti.write_text("not a library")
    with pytest.raises(DeviceError, match="its maker's 64-bit one"):
        make_camera(f"genicam:;cti={cti}").open()
    assert "its maker's 64-bit one" in find_devices(True, cti).notes[0]


def test_harvesters_leaves_warning_filters_alone():
    check = "import warnings, inkprism.drivers.genicam.buffers, inkprism.drivers.genicam.producers;"
    check += "assert ('once', None, Warning, None, 0) not in warnings.filters"
    subprocess.run([sys.executable, "-c", check], check=True)
