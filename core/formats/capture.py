"""The capture file: untouched counts, with all that is needed to derive reflectance from them."""

import itertools
import math
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np

from inkprism.core.arrays import Array, Floats
from inkprism.core.calibration import Window
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.files import flush_to_disk
from inkprism.core.formats.hdf5_files import (
    HDF5_LAYOUT,
    check_format,
    create_hdf5,
    open_hdf5,
    read_array,
    reading,
)
from inkprism.core.formats.profile import read_profile, write_profile
from inkprism.core.formats.sources import Remembered
from inkprism.core.profile import Profile

FORMAT = "inkprism-capture"
FORMAT_VERSION = 1
_CHUNK_SHAPE = (64, 256)
_STRIP_PIXELS = 800_000  # small enough for the processor's cache
_INDEX_BYTES = 2**18  # generous room for what HDF5 adds to a band
_NEVER_WRITTEN = 2**16 - 1  # reads as clipped, so a lost chunk is never taken for black
_READINGS = ("wavelength", "exposure_s", "white_counts", "time_s")


def mark_nxdata(data: h5py.Group, signal: str) -> None:
    """Label ``/entry/data`` so that NeXus viewers show `signal` as a stack, along any ``wavelength``."""
    data.file.attrs["default"] = "entry"
    data.parent.attrs.update(NX_class="NXentry", default="data")
    data.attrs.update(NX_class="NXdata", signal=signal)
    data[signal].attrs["interpretation"] = "image"
    if "wavelength" in data:
        data.attrs.update(axes=["wavelength", ".", "."], wavelength_indices=0)
        data["wavelength"].attrs["units"] = "nm"


class CaptureWriter:
    """Writes a capture band by band, under a name of its own, so that a crash keeps what was finished.

    Parameters
    ----------
    path
        The name that the finished capture will have. `partial_path` lies beside it.
    profile
        The calibration of exactly the bands to come.
    patch_in_view
        Whether each band's white level is measured in its own frames, or taken from the profile.
    """

    def __init__(self, path: Path, profile: Profile, *, patch_in_view: bool) -> None:
        self.bands_done = 0
        self._profile = profile
        self.partial_path = _claim_partial_name(path)
        self._file = create_hdf5(self.partial_path, libver=HDF5_LAYOUT, rdcc_nbytes=0)
        try:
            self._reserve(_stored_bytes(profile))
            self._lay_out(patch_in_view)
        except BaseException:
            self.close()
            raise

    def add_band(
        self,
        frames: Sequence[Array],
        wavelength_nm: float,
        exposure_s: float,
        white_counts: float,
        time_s: float,
    ) -> None:
        """Store the next band's frames and readings, and only then count it as finished."""
        padded = np.prod(np.ceil(np.divide(frames[0].shape, _CHUNK_SHAPE)) * _CHUNK_SHAPE)
        self._reserve(len(frames) * int(padded) * 2)
        for name, value in zip(_READINGS, (wavelength_nm, exposure_s, white_counts, time_s), strict=True):
            _append(self._data[name], value)
        for index, counts in enumerate(frames):
            _append(self._data["repeats" if index else "counts"], counts)
        self._file.flush()
        self._file.attrs.modify("bands_done", self.bands_done + 1)
        self._file.flush()
        self.bands_done += 1

    def close(self) -> None:
        """Close the file. One that holds no band is removed."""
        if not self._file:
            return
        self._file.flush()
        size = self._file.id.get_filesize()
        self._file.close()
        if self.bands_done:
            os.truncate(self.partial_path, size)
        else:
            self.partial_path.unlink()

    def publish(self, path: Path) -> None:
        """Give the closed file its final name, once all of it is on the disk."""
        flush_to_disk(self.partial_path)
        self.partial_path.replace(path)

    def _lay_out(self, patch_in_view: bool) -> None:
        page_shape = self._profile.setup.page_shape
        self._file.attrs.update(
            format=FORMAT,
            format_version=FORMAT_VERSION,
            creator=f"Inkprism {version('inkprism')}",
            bands_planned=len(self._profile.wavelengths_nm),
            bands_done=0,
            simulated=int(self._profile.setup.simulated),
            patch_in_view=int(patch_in_view),
        )
        entry = self._file.create_group("entry")
        entry["start_time"] = np.bytes_(datetime.now().astimezone().isoformat(timespec="seconds"))
        entry["title"] = np.bytes_("Simulated data" if self._profile.setup.simulated else "Capture")
        self._data = entry.create_group("data")
        for name in ("counts", "repeats"):
            self._data.create_dataset(
                name,
                (0, *page_shape),
                np.uint16,
                maxshape=(None, *page_shape),
                chunks=(1, *map(min, _CHUNK_SHAPE, page_shape)),
                fletcher32=True,
                fillvalue=_NEVER_WRITTEN,
            )
        for name in _READINGS:
            self._data.create_dataset(name, (0,), float, maxshape=(None,), chunks=(1,), fletcher32=True)
        mark_nxdata(self._data, "counts")
        calibration = entry.create_group("calibration")
        calibration.attrs["NX_class"] = "NXcollection"
        write_profile(calibration, self._profile)
        self._file.flush()

    def _reserve(self, size_bytes: int) -> None:
        # HDF5 ruins a file if one of its own writes fails, so a full disk must be met here first.
        self._file.flush()
        with self.partial_path.open("r+b") as file:
            file.seek(self._file.id.get_filesize())
            file.write(bytes(size_bytes + _INDEX_BYTES))


def is_capture(path: Path) -> bool:
    """Return whether a file is a capture, finished or not. Never raises."""
    try:
        with open_hdf5(path) as file:
            return bool(file.attrs.get("format") == FORMAT)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError):
        return _begins_as_capture(path)


def open_capture(path: Path) -> Cube:
    """Open a capture as reflectance, derived on demand from its counts, with NaN where they clipped."""
    with reading(path, "capture"):
        file = open_hdf5(path)
        check_format(file, FORMAT, FORMAT_VERSION)
        done, planned = int(file.attrs["bands_done"]), int(file.attrs["bands_planned"])
        if not done:
            raise InputError(f"{path} is a capture that was interrupted before its first band.")
        profile = read_profile(file["entry/calibration"])
        source = _Reflectance(file["entry/data"], profile, done)
        started = datetime.fromisoformat(file["entry/start_time"][()].decode())
        patch_in_view = bool(file.attrs["patch_in_view"])
    notes = [
        (done < planned, f"The capture was interrupted: it holds {done} of {planned} bands."),
        (not patch_in_view, "No white patch was in view, so lamp drift is not corrected."),
        (profile.flat is None, "The calibration has no flat field, so uneven light is not corrected."),
        (profile.alignments is None, "The calibration does not align the bands; stroke edges may be tinted."),
        *((not check.passed, str(check)) for check in profile.checks),
    ]
    is_small = math.prod(source.shape) * source.dtype.itemsize <= Remembered.MOST_BYTES
    return Cube(
        Remembered(source) if is_small else source,
        Kind.REFLECTANCE,
        wavelengths_nm=tuple(source.wavelengths_nm.tolist()),
        pixel_size_mm=profile.pixel_size_mm,
        name=path.name,
        files=(path,),
        notes=tuple(note for applies, note in notes if applies),
        details=_details(profile, started, source.exposures_s),
        simulated=profile.setup.simulated,
        complete=done == planned,
    )


class _Reflectance:
    """A cube's source that calibrates each window as it is read."""

    dtype = np.dtype(np.float32)

    def __init__(self, data: h5py.Group, profile: Profile, bands: int) -> None:
        self.shape = (bands, *profile.setup.page_shape)
        self._profile = profile
        self._counts, self._repeats = data["counts"], data["repeats"]
        self._first_repeat = np.concatenate([[0], np.cumsum(profile.frames - 1)])
        self.wavelengths_nm, self.exposures_s, self._white_counts, _ = (
            read_array(data, name, None)[:bands] for name in _READINGS
        )
        held = min(len(self._counts), len(self._white_counts), len(self.exposures_s), len(profile.frames))
        if (
            self._counts.shape[1:] != self.shape[1:]
            or held < bands
            or len(self._repeats) < self._first_repeat[bands]
            or not (self._white_counts > 0).all()
        ):
            raise ValueError("it holds fewer bands than it claims")

    def __getitem__(self, index: tuple[slice, slice, slice], /) -> Floats:
        bands, rows, columns = (range(length)[part] for length, part in zip(self.shape, index, strict=True))
        values = np.empty((len(bands), len(rows), len(columns)), np.float32)
        height = max(1, _STRIP_PIXELS // max(1, len(columns)))

        def fill(part: tuple[int, int]) -> None:
            top, place = part
            spans = rows[top : top + height], columns
            down, across = (slice(min(a[0], a[-1]), max(a[0], a[-1]) + 1) for a in spans)
            strip = self._band(bands[place], (down, across))
            values[place, top : top + height] = strip[:: rows.step, :: columns.step]

        # One strip is calibrated while the next is read.
        parts = itertools.product(range(0, len(rows), height), range(len(bands))) if values.size else ()
        is_worth_threads = len(rows) * len(columns) > _CHUNK_SHAPE[0] * _CHUNK_SHAPE[1]
        each = _helpers_of(os.getpid(), threading.get_ident()).map if is_worth_threads else map
        list(each(fill, parts))
        return values

    def _band(self, band: int, window: Window) -> Floats:
        def read(source: Window) -> list[Array]:
            repeats = range(*self._first_repeat[band : band + 2])
            return [self._counts[band, *source], *(self._repeats[index, *source] for index in repeats)]

        return self._profile.reflectance(read, band, self.exposures_s[band], self._white_counts[band], window)


@lru_cache(maxsize=8)
def _helpers_of(process: int, thread: int) -> ThreadPoolExecutor:
    """Each reader keeps two, since OpenCV leaks a little for every thread that it meets."""
    return ThreadPoolExecutor(2, "calibrate")


def _details(profile: Profile, started: datetime, exposures_s: Floats) -> dict[str, str]:
    checks = ", ".join(f"{c.name.lower()} {'passed' if c.passed else 'FAILED'}" for c in profile.checks)
    return {
        "Captured": f"{started:%Y-%m-%d %H:%M:%S %z}",
        "Calibrated": f"{profile.created:%Y-%m-%d %H:%M %z}, {profile.age_at(started)} before capture",
        "Calibration checks": checks or "none made",
        **profile.setup.describe(),
        "Exposures": f"{exposures_s.min() * 1000:.1f} to {exposures_s.max() * 1000:.1f} ms",
    }


def _append(dataset: h5py.Dataset, value: Array | float) -> None:
    dataset.resize(len(dataset) + 1, axis=0)
    dataset[-1] = value


def _stored_bytes(profile: Profile) -> int:
    flat = (profile.flat.shading, profile.flat.response) if profile.flat else ()
    # Half as much again, for chunks that overhang the arrays.
    return sum(array.nbytes for array in (profile.darks.counts, profile.darks.hot_pixels, *flat)) * 3 // 2


def _claim_partial_name(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        partial = path.with_name(f"{path.stem}.partial{number if number > 1 else ''}{path.suffix}")
        try:
            partial.touch(exist_ok=False)
        except FileExistsError:
            continue
        break
    return partial


def _begins_as_capture(path: Path) -> bool:
    """Recognise a capture that HDF5 cannot open, since a damaged one is still evidence."""
    try:
        with path.open("rb") as file:
            head = file.read(2**14)
    except OSError:
        return False
    return head.startswith(b"\x89HDF") and FORMAT.encode() in head
