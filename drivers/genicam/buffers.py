"""Turning a producer's buffers into counts."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from genicam import gentl
from harvesters.util.pfnc import Dictionary, dict_by_ints
from numpy.typing import NDArray

from inkprism.core.errors import DeviceError
from inkprism.drivers.genicam import SATURATION_COUNTS
from inkprism.drivers.genicam.features import Features

_POLL_S = 0.001  # harvesters takes 0 to mean for ever
_PACKED_GROUP_BYTES = 30  # a whole number of pixels in every format


@dataclass(frozen=True)
class Image:
    """A frame as it arrived, copied out of its buffer."""

    counts: NDArray[np.uint16]
    pixel_format: str
    timestamp: int | None  # on the camera's clock
    seen_at_s: float  # on ours


def poll(acquirer: Any, features: Features) -> Image | None:
    """Return the next complete frame, if one is waiting, and hand its buffer back."""
    # Raw, because harvesters' own decoding leaves the padding in padded rows.
    buffer = acquirer.try_fetch(timeout=_POLL_S, is_raw=True)
    if isinstance(buffer, list):  # one for each of the camera's streams, of which the first carries pictures
        buffer, *others = buffer
        for other in filter(None, others):
            other.parent.queue_buffer(other)
    if not buffer:
        return None
    seen_at_s = time.perf_counter()
    try:
        code = _fact(buffer, "pixel_format")
        pixel_format = dict_by_ints.get(code, hex(code)) if code else features.value("PixelFormat")
        if pixel_format not in SATURATION_COUNTS:
            raise DeviceError(f"The camera sends {pixel_format} frames. Choose another pixel_format.")
        counts = unpack(
            np.frombuffer(buffer.raw_buffer, np.uint8)[_fact(buffer, "image_offset") or 0 :],
            pixel_format,
            _fact(buffer, "height") or features.value("Height"),
            _fact(buffer, "width") or features.value("Width"),
            _fact(buffer, "padding_x") or 0,
        )
        return Image(counts, pixel_format, _fact(buffer, "timestamp"), seen_at_s)
    finally:
        buffer.parent.queue_buffer(buffer)


def unpack(
    data: NDArray[np.uint8], pixel_format: str, rows: int, columns: int, padding_bytes: int = 0
) -> NDArray[np.uint16]:
    """Return a copy of the pixels in `data`, whose rows each end in `padding_bytes`."""
    bits = {"Mono8": 8, "Mono10p": 10, "Mono12p": 12}.get(
        pixel_format, 12 if "Packed" in pixel_format else 16
    )
    # Unpadded rows run on from each other, even in the middle of a byte.
    runs, run_pixels = (rows, columns) if padding_bytes else (1, rows * columns)
    run_bytes = -(-run_pixels * bits // 8)
    stride = run_bytes + padding_bytes
    if data.size < runs * stride:
        raise DeviceError("The camera sent part of a frame. Check its cable, then connect again.")
    whole_groups = np.zeros((runs, run_bytes + -run_bytes % _PACKED_GROUP_BYTES), np.uint8)
    whole_groups[:, :run_bytes] = data[: runs * stride].reshape(runs, stride)[:, :run_bytes]
    pixels = Dictionary.get_proxy(symbolic=pixel_format).expand(whole_groups.ravel())
    return np.ascontiguousarray(pixels.reshape(runs, -1)[:, :run_pixels].reshape(rows, columns), np.uint16)


def _fact(buffer: Any, name: str) -> Any:
    """Return what a buffer says of itself, or None: producers need not say anything."""
    try:
        return getattr(buffer, name)
    except gentl.GenericException:
        return None
