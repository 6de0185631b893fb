import numpy as np
import pytest

from inkprism.core.formats.envi_header import DATA_TYPES


@pytest.fixture
def counts():
    """(band, row, column), with unequal sides and a different number in each cell."""
    return np.arange(1, 3 * 7 * 11 + 1, dtype=np.uint16).reshape(3, 7, 11) * 41


@pytest.fixture(scope="session")
def write_envi():
    """Writes a pair by hand and returns its header. A key set to None is left out."""

    def write(header, cube, data=".raw", more="", **keys):
        values = {
            "samples": cube.shape[2],
            "lines": cube.shape[1],
            "bands": cube.shape[0],
            "data_type": {name: code for code, name in DATA_TYPES.items()}[cube.dtype.str[1:]],
            "interleave": "bsq",
            "byte_order": int(cube.dtype.str[0] == ">"),
        } | keys
        lines = [f"{key.replace('_', ' ')} = {value}\n" for key, value in values.items() if value is not None]
        header.write_text("ENVI\n" + "".join(lines) + more, encoding="utf-8")
        order = {"bil": (1, 0, 2), "bip": (1, 2, 0)}.get(str(values["interleave"]).lower(), (0, 1, 2))
        padding = b"\xff" * (values.get("header_offset") or 0)
        header.with_name(header.stem + data).write_bytes(padding + cube.transpose(order).tobytes())
        return header

    return write
