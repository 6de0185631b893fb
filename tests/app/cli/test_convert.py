import hashlib
from dataclasses import replace

import h5py
import numpy as np
import pytest
import spectral.io.envi
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence

from inkprism.app.workflows.convert import convert
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import CancelledError
from inkprism.core.formats import open_cube
from inkprism.core.formats.capture import is_capture
from inkprism.core.progress import Progress

COUNTS = np.arange(3 * 70 * 11, dtype=np.uint16).reshape(3, 70, 11) * 7
CUBE = Cube(COUNTS, Kind.COUNTS, wavelengths_nm=(450, 550.25, 650))
MARKED_SUFFIXES = [".h5", ".hdr", ".tif"]


def read_independently(path):
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            group = file[file.attrs["default"]]["data"]
            return group[group.attrs["signal"]][()]
    if path.suffix == ".tif":
        with Image.open(path) as image:
            return np.stack([np.array(page) for page in ImageSequence.Iterator(image)])
    image = spectral.io.envi.open(path)
    with image.fid:
        assert image.bands.centers == [450, 550, 650]
        return np.array(image.open_memmap(interleave="bsq"))


@pytest.fixture
def source(tmp_path):
    def write(**metadata):
        metadata["wavelength"] = [650, 550, 450]
        spectral.io.envi.save_image(
            tmp_path / "in.hdr", np.dstack(COUNTS), interleave="bil", metadata=metadata
        )
        return tmp_path / "in.hdr"

    return write


@pytest.mark.parametrize("suffix", [*MARKED_SUFFIXES, ".npy"])
@pytest.mark.parametrize("factor", [None, 10000])
def test_other_readers_get_the_numbers_in_ascending_wavelength(inkprism, tmp_path, source, suffix, factor):
    header = source(**({"reflectance scale factor": factor} if factor else {}))
    out = tmp_path / "new folder" / f"wynik ż{suffix}"
    assert inkprism("convert", header, out).status == 0
    expected = COUNTS[::-1].astype("f4") / factor if factor else COUNTS[::-1]
    assert_array_equal(read_independently(out), expected, strict=True)
    assert_array_equal(open_cube(out).window(), expected)


@pytest.mark.parametrize("suffix", MARKED_SUFFIXES)
def test_what_is_known_survives(tmp_path, suffix):
    facts = {
        "pixel_size_mm": 0.0847,
        "saturation": 4095,
        "ignore_value": 7,
        "simulated": True,
        "complete": False,
    }
    cube = replace(CUBE, notes=("A {note}; with = and\nż.",), **facts)
    for name in ("once", "twice"):
        convert(cube, tmp_path / f"{name}{suffix}")
        cube = open_cube(tmp_path / f"{name}{suffix}")
    assert {name: getattr(cube, name) for name in facts} == facts
    assert cube.wavelengths_nm == CUBE.wavelengths_nm
    assert [note for note in cube.notes if note.startswith("Before")] == [
        "Before conversion: A {note}; with = and\nż."
    ]
    assert not is_capture(tmp_path / f"twice{suffix}")


@pytest.mark.parametrize("suffix", MARKED_SUFFIXES)
@pytest.mark.parametrize("bands", [1, 3])
def test_a_picture_stays_a_picture(tmp_path, suffix, bands):
    picture = Cube(COUNTS[:bands], Kind.PICTURE, scale=1 / 65535)
    convert(picture, tmp_path / f"a{suffix}")
    cube = open_cube(tmp_path / f"a{suffix}")
    assert (cube.kind, cube.scale) == (Kind.PICTURE, picture.scale)
    assert_array_equal(cube.stored(), COUNTS[:bands])


def test_numpy_says_what_it_cannot_hold(tmp_path):
    conversion = convert(replace(CUBE, simulated=True), tmp_path / "a.npy")
    assert "does not record that the data is simulated; nor the wavelengths" in conversion.summary


@given(
    st.tuples(*[st.integers(1, 5)] * 3),
    st.sampled_from(["?", "i1", "u1", "i2", "u4", "i8", "u8", "f2", "f4", "f8"]),
    st.sampled_from(MARKED_SUFFIXES),
)
def test_any_shape_and_type_comes_back(tmp_path_factory, shape, dtype, suffix):
    stored = np.random.default_rng(0).uniform(0, 127, shape).astype(dtype)
    if stored.dtype.kind in "iu":
        stored.flat[0] = np.iinfo(dtype).max
    out = tmp_path_factory.mktemp("convert") / f"a{suffix}"
    convert(Cube(stored, Kind.COUNTS), out)
    assert open_cube(out).stored().tolist() == stored.tolist()


def test_the_sources_are_recorded_and_never_replaced(inkprism, tmp_path, source):
    header = source()
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert inkprism("convert", header, header, "--force").status == 2
    assert inkprism("convert", header, tmp_path / "out.hdr").status == 0
    assert "--force" in inkprism("convert", header, tmp_path / "out.hdr").err
    assert inkprism("convert", header, tmp_path / "out.hdr", "--force").status == 0
    assert "End it in one of" in inkprism("convert", header, tmp_path / "out.jpg").err
    for file, content in before.items():
        assert file.read_bytes() == content
        assert hashlib.sha256(content).hexdigest() in (tmp_path / "out.hdr").read_text()


@pytest.mark.parametrize("suffix", [*MARKED_SUFFIXES, ".npy"])
def test_a_cancelled_conversion_leaves_nothing(tmp_path, suffix):
    progress = Progress(lambda fraction, activity: activity == "Writing" and progress.cancel())
    with pytest.raises(CancelledError):
        convert(CUBE, tmp_path / f"a{suffix}", progress=progress)
    assert not list(tmp_path.iterdir())


def test_a_file_from_a_newer_release_is_refused(inkprism, tmp_path):
    convert(CUBE, tmp_path / "a.hdr")
    (tmp_path / "a.hdr").write_text((tmp_path / "a.hdr").read_text().replace("version = 1", "version = 2"))
    assert "newer release" in inkprism("info", tmp_path / "a.hdr").err
