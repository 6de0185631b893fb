"""A rig profile in HDF5: as a file of its own, and as a group inside every capture."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from inkprism.core.calibration import Box, Darks, Flat
from inkprism.core.formats.hdf5_files import (
    HDF5_LAYOUT,
    check_format,
    create_hdf5,
    open_hdf5,
    read_array,
    reading,
)
from inkprism.core.profile import Check, Profile, Setup

FORMAT = "inkprism-profile"
FORMAT_VERSION = 1
_PER_BAND = ("wavelengths_nm", "exposures_s", "frames", "patch_reflectance", "white_rates")


def save_profile(path: Path, profile: Profile) -> None:
    """Write a profile as a file of its own."""
    with create_hdf5(path, libver=HDF5_LAYOUT) as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION)
        write_profile(file, profile)


def load_profile(path: Path) -> Profile:
    """Read what `save_profile` wrote."""
    with reading(path, "rig profile"), open_hdf5(path) as file:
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
