"""A rig profile in HDF5: as a file of its own, and as a group inside every capture."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from inkprism.core.arrays import Array
from inkprism.core.calibration import Box, Darks, Flat
from inkprism.core.errors import InputError
from inkprism.core.profile import Check, Profile, Setup

FORMAT = "inkprism-profile"
FORMAT_VERSION = 1
# The oldest HDF5 layout that checksums its own structure. Later ones cannot be opened after a crash.
HDF5_LAYOUT = ("v108", "v108")
MOST_ARRAY_BYTES = 2**31
_PER_BAND = ("wavelengths_nm", "exposures_s", "frames", "patch_reflectance", "white_rates")


def save_profile(path: Path, profile: Profile) -> None:
    """Write a profile as a file of its own."""
    with h5py.File(path, "w", libver=HDF5_LAYOUT) as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION)
        write_profile(file, profile)


def load_profile(path: Path) -> Profile:
    """Read what `save_profile` wrote."""
    with reading(path, "rig profile"), h5py.File(path, "r", locking=False) as file:
        check_format(file, FORMAT, FORMAT_VERSION)
        return read_profile(file)


def write_profile(group: h5py.Group, profile: Profile) -> None:
    """Write a profile into a group, every part of it under a checksum."""
    record = {
        "created": profile.created.isoformat(timespec="seconds"),
        "setup": asdict(profile.setup),
        "filter_spec": profile.filter_spec,
        "camera_spec": profile.camera_spec,
        "patch": asdict(profile.patch),
        "pixel_size_mm": profile.pixel_size_mm,
        "checks": [asdict(check) for check in profile.checks],
    }
    arrays = {name: getattr(profile, name) for name in _PER_BAND} | {
        "record": np.array([json.dumps(record).encode()]),
        "dark_exposures_s": profile.darks.exposures_s,
        "dark_counts": profile.darks.counts,
        "hot_pixels": profile.darks.hot_pixels,
        "flat_shading": profile.flat and profile.flat.shading,
        "flat_response": profile.flat and profile.flat.response,
        "alignments": profile.alignments,
    }
    for name, array in arrays.items():
        if array is not None:
            group.create_dataset(name, data=array, fletcher32=True)


def read_profile(group: h5py.Group) -> Profile:
    """Undo `write_profile`. Call it inside `reading`."""
    record = json.loads(read_array(group, "record", 1)[0])
    setup = Setup(**record["setup"])
    bands = len(group["wavelengths_nm"])
    per_band: dict[str, Any] = {name: read_array(group, name, bands) for name in _PER_BAND}
    dark_exposures_s = read_array(group, "dark_exposures_s", None)
    flat = None
    if "flat_shading" in group:
        flat = Flat(
            read_array(group, "flat_shading", bands, None, None),
            read_array(group, "flat_response", *setup.page_shape),
        )
    profile = Profile(
        created=datetime.fromisoformat(record["created"]),
        setup=setup,
        filter_spec=record["filter_spec"],
        camera_spec=record["camera_spec"],
        patch=Box(**record["patch"]),
        darks=Darks(
            dark_exposures_s,
            read_array(group, "dark_counts", len(dark_exposures_s), *setup.page_shape),
            read_array(group, "hot_pixels", None, 2),
        ),
        flat=flat,
        alignments=read_array(group, "alignments", bands, 3) if "alignments" in group else None,
        pixel_size_mm=record["pixel_size_mm"],
        checks=tuple(Check(**check) for check in record["checks"]),
        **per_band,
    )
    if not (profile.patch.fits(setup.page_shape) and all((array > 0).all() for array in per_band.values())):
        raise ValueError("its calibration holds impossible values")
    return profile


def read_array(group: h5py.Group, name: str, *shape: int | None) -> Array:
    """Return a whole dataset, if it has the shape given; None stands for any length."""
    dataset = group[name]
    fits = dataset.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, dataset.shape, strict=True)
    )
    if not fits or dataset.nbytes > MOST_ARRAY_BYTES:
        raise ValueError(f"its “{name}” has the wrong size")
    return dataset[()]


def check_format(file: h5py.File, name: str, version: int) -> None:
    """Refuse a file of another format, or of a later version. Call it inside `reading`."""
    if file.attrs.get("format") != name:
        raise ValueError("it is another kind of HDF5 file")
    if file.attrs["format_version"] > version:
        raise ValueError("it was saved by a newer Inkprism; please update")


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a missing, foreign or damaged file raises into one clear message."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path} is not a usable {kind}: {error}.") from error
    except (OSError, KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is not a {kind} ({error}).") from error
