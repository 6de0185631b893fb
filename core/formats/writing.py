"""Writing a cube as HDF5, ENVI, TIFF or NumPy without loss, a block of rows at a time."""

import json
import math
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from inkprism.core.arrays import Array
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InkprismError, InputError
from inkprism.core.formats.envi_header import DATA_TYPES
from inkprism.core.formats.marks import MARKS_KEY, marks_of
from inkprism.core.progress import SILENT, Progress

WRITTEN_FORMATS = {".h5": "HDF5", ".hdr": "ENVI", ".tif": "TIFF", ".npy": "NumPy"}
_ALSO_SPELT = {".hdf5": ".h5", ".tiff": ".tif"}
_CHUNK_ROWS, _CHUNK_SAMPLES = 64, 2**14
_MOST_BLOCK_SAMPLES = 2**24
_CLASSIC_TIFF_BYTES = 2**32 - 2**26


def written_files(path: Path) -> list[Path]:
    """Return the files that `write_cube` would write, `path` last."""
    return [path.with_suffix(".img"), path] if _suffix(path) == ".hdr" else [path]


def left_behind(cube: Cube, path: Path) -> list[str]:
    """Return what is known about a cube but has no place in a path's format."""
    if _suffix(path) != ".npy":
        return []
    facts = {
        "that the data is simulated": cube.simulated,
        "that the capture is incomplete": not cube.complete,
        "the wavelengths": cube.wavelengths_nm,
        "the pixel size": cube.pixel_size_mm,
        "which numbers are not data": not _is_scaled(cube)
        and (cube.saturation, cube.ignore_value) != (None, None),
    }
    return [fact for fact, is_known in facts.items() if is_known]


def write_cube(
    cube: Cube, path: Path, sources: Sequence[tuple[str, str]] = (), progress: Progress = SILENT
) -> None:
    """Write a cube as (band, row, column), in the format that the path's extension names.

    Stored numbers are kept, unless the cube has a scale: then its values are written, with NaN for what
    is not data.

    Parameters
    ----------
    cube
        What to write.
    path
        Ending in .h5, .hdr, .tif or .npy. A file that is already there is replaced.
    sources
        The name and SHA-256 of each file that the cube came from, to be recorded.
    progress
        For reports and cancellation.
    """
    write = {".h5": _write_hdf5, ".hdr": _write_envi, ".tif": _write_tiff, ".npy": _write_numpy}[
        _suffix(path)
    ]
    marks = marks_of(cube) | {"sources": sources}
    dtype = np.dtype(np.uint8) if cube.source.dtype == bool else cube.source.dtype
    if _is_scaled(cube):
        dtype = np.promote_types(dtype, np.float32)
        marks |= {"scale": 1.0, "saturation": None, "ignore_value": None}
    needed, free = math.prod(cube.source.shape) * dtype.itemsize, shutil.disk_usage(path.parent).free
    if needed > free:  # HDF5 copes badly with a disk that fills under it
        raise InkprismError(
            f"{path.name} needs {needed / 1e6:,.0f} MB, but its disk has {free / 1e6:,.0f} MB free."
        )
    write(cube, path, dtype.newbyteorder("<"), marks, progress)


def _suffix(path: Path) -> str:
    suffix = _ALSO_SPELT.get(path.suffix.lower(), path.suffix.lower())
    if suffix not in WRITTEN_FORMATS:
        endings = ", ".join(f"{ending} ({name})" for ending, name in WRITTEN_FORMATS.items())
        raise InputError(f"{path} does not name a format that Inkprism writes. End it in one of {endings}.")
    return suffix


def _is_scaled(cube: Cube) -> bool:
    return cube.scale != 1 and cube.kind is not Kind.PICTURE


def _block_rows(cube: Cube) -> int:
    return max(1, min(cube.rows, _CHUNK_ROWS, _MOST_BLOCK_SAMPLES // (cube.bands * cube.columns)))


def _blocks(cube: Cube, dtype: np.dtype[Any], progress: Progress) -> Iterator[tuple[int, Array]]:
    """Yield each block's first row and its numbers. Rows of all bands read well from any layout."""
    height = _block_rows(cube)
    for top in range(0, cube.rows, height):
        progress.report(top / cube.rows, "Writing")
        stored = cube.stored(rows=slice(top, top + height))
        block = stored.astype(dtype, order="C")
        if _is_scaled(cube):
            block = np.where(np.isnan(cube.values(stored)), np.nan, block / (1 / cube.scale)).astype(dtype)
        yield top, block


def _fill(cube: Cube, path: Path, offset: int, dtype: np.dtype[Any], progress: Progress) -> None:
    """Write the bands one after another into an existing file."""
    with path.open("r+b") as file:
        for top, block in _blocks(cube, dtype, progress):
            for band, rows in enumerate(block):
                file.seek(offset + (band * cube.rows + top) * cube.columns * dtype.itemsize)
                file.write(rows.data)


def _write_numpy(
    cube: Cube, path: Path, dtype: np.dtype[Any], marks: dict[str, Any], progress: Progress
) -> None:
    with path.open("wb") as file:
        layout = {"descr": dtype.str, "fortran_order": False, "shape": (cube.bands, *cube.page_shape)}
        np.lib.format.write_array_header_1_0(file, layout)
        offset = file.tell()
    _fill(cube, path, offset, dtype, progress)


def _write_envi(
    cube: Cube, path: Path, dtype: np.dtype[Any], marks: dict[str, Any], progress: Progress
) -> None:
    # ENVI has no 8-bit signed or 16-bit floating type.
    name = {"i1": "i2", "f2": "f4"}.get(dtype.str[1:], dtype.str[1:])
    size_m = cube.pixel_size_mm and cube.pixel_size_mm / 1e3
    values = {
        "description": f"{{{_title(cube)}}}",
        "samples": cube.columns,
        "lines": cube.rows,
        "bands": cube.bands,
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": {text: code for code, text in DATA_TYPES.items()}[name],
        "interleave": "bsq",
        "byte order": 0,
        "data ignore value": marks["ignore_value"],
        "pixel size": size_m and f"{{{size_m!r}, {size_m!r}, units=Meters}}",
        "wavelength units": cube.wavelengths_nm and "Nanometers",
        "wavelength": cube.wavelengths_nm and "{\n" + ",\n".join(map(str, cube.wavelengths_nm)) + "}",
    }
    # Inside JSON strings, escapes hide the characters that mean something to ENVI.
    escapes = {ord(character): f"\\u{ord(character):04x}" for character in "{};="}
    for key, value in marks.items():
        if key != "wavelengths_nm":
            values[f"{MARKS_KEY} {key}"] = json.dumps(value).translate(escapes)
    data, _ = written_files(path)
    data.write_bytes(b"")
    _fill(cube, data, 0, np.dtype(f"<{name}"), progress)
    lines = [f"{key} = {value}\n" for key, value in values.items() if value is not None]
    path.write_text("".join(["ENVI\n", *lines]), encoding="ascii")


def _write_tiff(
    cube: Cube, path: Path, dtype: np.dtype[Any], marks: dict[str, Any], progress: Progress
) -> None:
    import tifffile

    is_colour = cube.kind is Kind.PICTURE and cube.bands == 3
    shape = (cube.bands, *cube.page_shape)
    per_cm = cube.pixel_size_mm and 10 / cube.pixel_size_mm
    # Without pixels, tifffile lays the file out and says where they belong.
    placed = tifffile.imwrite(
        path,
        shape=shape,
        dtype=dtype,
        byteorder="<",
        bigtiff=math.prod(shape) * dtype.itemsize > _CLASSIC_TIFF_BYTES,
        photometric="rgb" if is_colour else "minisblack",
        planarconfig="separate" if is_colour else None,
        resolution=(per_cm, per_cm) if per_cm else None,
        resolutionunit="centimeter" if per_cm else None,
        description=json.dumps({"shape": shape, "title": _title(cube), MARKS_KEY: marks}),
        metadata=None,
        software="Inkprism",
        returnoffset=True,
    )
    assert placed is not None
    _fill(cube, path, placed[0], dtype, progress)


def _write_hdf5(
    cube: Cube, path: Path, dtype: np.dtype[Any], marks: dict[str, Any], progress: Progress
) -> None:
    from inkprism.core.formats.capture import mark_nxdata
    from inkprism.core.formats.hdf5_files import HDF5_LAYOUT, create_hdf5

    height = _block_rows(cube)
    with create_hdf5(path, libver=HDF5_LAYOUT) as file:
        # Fixed-length text, which unlike the variable kind lies under HDF5's checksums.
        file.attrs[MARKS_KEY] = np.bytes_(json.dumps(marks))
        file["entry/title"] = np.bytes_(_title(cube))
        group = file.create_group("entry/data")
        pixels = group.create_dataset(
            "cube",
            (cube.bands, *cube.page_shape),
            dtype,
            chunks=(1, height, min(cube.columns, _CHUNK_SAMPLES // height)),
            fletcher32=True,
        )
        for axis, label in zip(pixels.dims, ("band", "row", "column"), strict=True):
            axis.label = label
        if cube.wavelengths_nm:
            group.create_dataset("wavelength", data=cube.wavelengths_nm, fletcher32=True)
        mark_nxdata(group, "cube")
        for top, block in _blocks(cube, dtype, progress):
            pixels[:, top : top + height] = block


def _title(cube: Cube) -> str:
    warnings = ["Simulated data. "] * cube.simulated + ["Incomplete capture. "] * (not cube.complete)
    return f"{''.join(warnings)}{cube.kind.value.capitalize()}, converted by Inkprism."
