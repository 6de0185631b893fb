"""A camera with what the simulated GenTL producer lacks: exposure, gain, triggers, deep pixels and faults.

Its features are real GenApi nodes over registers. It stands in for `harvesters.core.Harvester`.
"""

import struct
import time
from types import SimpleNamespace

import numpy as np
from genicam import genapi, gentl

PIXEL_FORMATS = {
    "Mono8": 0x01080001,
    "Mono10": 0x01100003,
    "Mono10Packed": 0x010C0004,
    "Mono12": 0x01100005,
    "Mono12Packed": 0x010C0006,
    "Mono16": 0x01100007,
    "Mono10p": 0x010A0046,
    "Mono12p": 0x010C0047,
    "RGB8": 0x02180014,
}
COMMAND = object()


def standard_features():
    """A list is an enumeration, now at its first entry. A tuple is a number: (now, least, most[, step])."""
    return {
        "PixelFormat": list(PIXEL_FORMATS),
        "ExposureTime": (5000.0, 20.0, 1e7),
        "ExposureAuto": ["Continuous", "Off"],
        "Gain": (7.0, 0.0, 24.0),
        "GainAuto": ["Continuous", "Off"],
        "Gamma": (0.8, 0.25, 4.0),
        "BlackLevel": (2.0, 0.0, 10.0),
        "TriggerSelector": ["AcquisitionStart", "FrameStart"],
        "TriggerMode": ["Off", "On"],
        "TriggerSource": ["Line0", "Software"],
        "TriggerSoftware": COMMAND,
        "TimestampLatch": COMMAND,
        "TimestampLatchValue": (0, 0, 2**62, 1),
    }


def pack(counts, pixel_format):
    """Lay a run of pixels out as the Pixel Format Naming Convention and GigE Vision say."""
    pixels = [int(pixel) for pixel in counts.ravel()]
    if pixel_format.endswith("Packed"):
        low = int(pixel_format[4:6]) - 8
        data = bytearray()
        for first, second in zip(pixels[::2], [*pixels[1::2], 0], strict=False):
            data += bytes([first >> low, first % 2**low | second % 2**low << 4, second >> low])
        return bytes(data[: -(-len(pixels) * 3 // 2)])
    bits = int(pixel_format[4:6])
    stream = sum(pixel << bits * index for index, pixel in enumerate(pixels))
    return stream.to_bytes(-(-len(pixels) * bits // 8), "little")


class CameraEmulator:
    """`faults` maps the number of a frame, counted from 0, to what goes wrong with it.

    ``drop``, ``late`` (held until the next frame), ``stale`` (the one before is sent again, at once),
    ``slow_stale`` (likewise, but just ahead of this one) or ``unplug``.
    """

    serial = "CAM42"

    def __init__(self, cti):
        self.spec = f"genicam:{self.serial};cti={cti};timeout_ms=50"
        self.features = standard_features()
        self.registers = None
        self.deaf_to = set()
        self.shape = (12, 16)
        self.padding_bytes = 0
        self.delivers = None  # a pixel format other than the one chosen
        self.exposure_lag_frames = 0
        self.readout_s = 0.001
        self.scene = lambda start_s, end_s: np.full(self.shape, round((end_s - start_s) * 1e4))
        self.faults = {}
        self.frames = 0
        self.plugged_in = True
        self.in_use_elsewhere = self.is_held = False
        self._acquiring = False
        self._queue, self._held_back, self._exposures_s, self._previous = [], [], [], None

    def inject(self, fault, after_frames=0):
        self.faults[self.frames + after_frames] = fault

    def plug_in(self):
        self.plugged_in, self._acquiring = True, False
        self._queue, self._held_back = [], []

    def __getitem__(self, name):
        feature = self.features.get(name)
        if feature is None:
            return None
        (value,) = struct.unpack("<d" if _is_float(feature) else "<q", self.registers[name])
        return feature[value] if isinstance(feature, list) else value

    # As a Harvester.

    def harvester(self, logger):
        facts = {"vendor": "Acme", "model": "Mono 1", "serial_number": self.serial, "id_": "device-0"}
        return SimpleNamespace(
            add_file=lambda path: None,
            update=lambda: None,
            reset=lambda: None,
            device_info_list=[SimpleNamespace(property_dict=facts)] if self.plugged_in else [],
            image_acquirers=[],
            create=self._create,
        )

    def _create(self, index, config):
        if self.in_use_elsewhere or self.is_held:
            raise gentl.AccessDeniedException("GenTL exception: access denied")
        self.is_held = True
        self.registers = self.registers or {name: _start(feature) for name, feature in self.features.items()}
        self._port = _Registers(self)
        node_map = genapi.NodeMap()
        node_map.load_xml_from_string(_description(self.features))
        node_map.connect(self._port, "Device")
        self.remote_device = SimpleNamespace(node_map=node_map)
        self.device = SimpleNamespace(
            is_open=lambda: self.is_held, close=lambda: setattr(self, "is_held", False)
        )
        return self

    # As an ImageAcquirer.

    def __exit__(self, *exception):
        self.check_cable()
        self.device.close()

    def is_acquiring(self):
        return self._acquiring

    def start(self):
        self.check_cable()
        self._acquiring = True
        if self["TriggerMode"] != "On":
            self._shoot(time.monotonic() - 0.002)  # the sensor was already running

    def stop(self):
        self._acquiring = False
        self.check_cable()
        self._queue, self._held_back = [], []

    def try_fetch(self, timeout, is_raw):
        assert timeout > 0, "harvesters would wait for ever"
        if self._acquiring and self["TriggerMode"] != "On" and not self._queue:
            self._shoot(time.monotonic())
        if not self._queue or self._queue[0][0] > time.monotonic():
            time.sleep(timeout)
            return None
        return self._buffer(*self._queue.pop(0)[1:])

    # As a camera.

    def check_cable(self):
        if not self.plugged_in:
            raise gentl.IoException("GenTL exception: communication error")

    def written(self, name):
        if name == "TimestampLatch":
            self.registers["TimestampLatchValue"] = struct.pack("<q", time.perf_counter_ns())
        if name == "TriggerSoftware" and self._acquiring and self["TriggerSource"] == "Software":
            self._shoot(time.monotonic())

    def _shoot(self, start_s):
        fault = self.faults.pop(self.frames, None)
        self.frames += 1
        exposure_us = self["ExposureTime"] or self["ExposureTimeAbs"] or 20 * (self["ExposureTimeRaw"] or 50)
        self._exposures_s = [*self._exposures_s, exposure_us / 1e6][-1 - self.exposure_lag_frames :]
        end_s = start_s + self._exposures_s[0]
        frame = (end_s + self.readout_s, start_s, end_s, time.perf_counter_ns())
        self._queue += self._held_back
        self._held_back = [frame] if fault == "late" else []
        if fault in ("stale", "slow_stale") and self._previous:
            self._queue.append((frame[0] if fault == "slow_stale" else 0, *self._previous[1:]))
        self.plugged_in &= fault != "unplug"
        if fault not in ("drop", "late") and self.plugged_in:
            self._queue.append(frame)
        self._previous = frame

    def _buffer(self, start_s, end_s, timestamp):
        pixel_format = self.delivers or self["PixelFormat"]
        counts = self.scene(start_s, end_s)
        runs = counts if self.padding_bytes else [counts]
        if pixel_format.endswith(("p", "Packed")):
            runs = [pack(run, pixel_format) for run in runs]
        else:
            runs = [run.astype("u1" if pixel_format == "Mono8" else "<u2").tobytes() for run in runs]
        data = bytearray().join(run + b"\xff" * self.padding_bytes for run in runs)
        return SimpleNamespace(
            raw_buffer=data,
            pixel_format=PIXEL_FORMATS[pixel_format],
            height=counts.shape[0],
            width=counts.shape[1],
            padding_x=self.padding_bytes,
            image_offset=0,
            timestamp=timestamp,
            parent=SimpleNamespace(queue_buffer=lambda buffer: np.frombuffer(data, "u1").fill(0xEE)),
        )


class _Registers(genapi.AbstractPort):
    def __init__(self, camera):
        super().__init__()
        self._camera = camera
        self._names = list(camera.features)

    def get_access_mode(self):
        return genapi.EAccessMode.RW

    def read(self, address, length):
        self._camera.check_cable()
        return self._camera.registers[self._names[address // 8]]

    def write(self, address, value):
        self._camera.check_cable()
        name = self._names[address // 8]
        if name in self._camera.deaf_to:
            return
        if name == "ExposureTime" and _is_float(self._camera.features[name]):
            value = struct.pack("<d", round(struct.unpack("<d", value)[0] / 20) * 20)  # whole sensor lines
        self._camera.registers[name] = bytes(value)
        self._camera.written(name)


def _is_float(feature):
    return isinstance(feature, tuple) and isinstance(feature[0], float)


def _start(feature):
    now = feature[0] if isinstance(feature, tuple) else feature is True
    return struct.pack("<d" if _is_float(feature) else "<q", now)


def _description(features):
    nodes = ""
    for index, (name, feature) in enumerate(features.items()):
        value = f"<pValue>{name}Register</pValue>"
        if feature is COMMAND:
            kind, body = "Command", f"{value}<CommandValue>1</CommandValue>"
        elif isinstance(feature, bool):
            kind, body = "Boolean", value
        elif isinstance(feature, list):
            entries = (f'<EnumEntry Name="{e}"><Value>{n}</Value></EnumEntry>' for n, e in enumerate(feature))
            kind, body = "Enumeration", "".join(entries) + value
        else:
            limits = zip(("Min", "Max", "Inc"), feature[1:], strict=False)
            kind = "Float" if _is_float(feature) else "Integer"
            body = value + "".join(f"<{tag}>{limit}</{tag}>" for tag, limit in limits)
        register = "FloatReg" if _is_float(feature) else "IntReg"
        nodes += (
            f'<{kind} Name="{name}">{body}</{kind}><{register} Name="{name}Register">'
            f"<Address>{8 * index}</Address><Length>8</Length><AccessMode>RW</AccessMode>"
            f"<pPort>Device</pPort><Endianess>LittleEndian</Endianess></{register}>"
        )
    guid = "00000000-0000-0000-0000-000000000001"
    return (
        '<RegisterDescription xmlns="http://www.genicam.org/GenApi/Version_1_1" ModelName="Mono1" '
        'VendorName="Acme" StandardNameSpace="None" SchemaMajorVersion="1" SchemaMinorVersion="1" '
        'SchemaSubMinorVersion="0" MajorVersion="1" MinorVersion="0" SubMinorVersion="0" '
        f'ProductGuid="{guid}" VersionGuid="{guid}"><Category Name="Root"/>{nodes}<Port Name="Device"/>'
        "</RegisterDescription>"
    )
