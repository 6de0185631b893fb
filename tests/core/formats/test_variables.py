"""MATLAB, NumPy and other programs' HDF5."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from inkprism.core.cube import Kind
from inkprism.core.errors import InputError
from inkprism.core.formats import AmbiguousFileError, ReadOptions, hdf5, open_cube

NM = (450.0, 550.0, 650.0)


def save_matlab_73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file[name] = np.atleast_2d(array).T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


SAVERS = {
    "v5.mat": savemat,
    "v7.mat": lambda path, arrays: savemat(path, arrays, do_compression=True),
    "v73.mat": save_matlab_73,
    "a.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "a.h5": save_hdf5,
}


@pytest.fixture(params=SAVERS)
def save(request, tmp_path):
    def write(**arrays):
        SAVERS[request.param](tmp_path / request.param, arrays)
        return tmp_path / request.param

    return write


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_stored_wavelengths_show_the_band_axis(save, counts, axis):
    cube = open_cube(save(data=np.moveaxis(counts, 0, axis), wavelength=np.float32([0.45, 0.55, 0.65])))
    assert cube.wavelengths_nm == NM
    assert_array_equal(cube.stored(), counts)
    assert_array_equal(cube.spectrum(5, 9), counts[:, 5, 9])


def test_a_line_of_writing_beside_its_truth(save):
    line = np.random.default_rng(0).integers(0, 256, (81, 627, 33), np.uint8)
    path = save(HSI=line, GT=line[..., 0])
    for options in (ReadOptions(), ReadOptions(range(400, 721, 10))):
        cube = open_cube(path, options)
        assert_array_equal(cube.window(), np.moveaxis(line, 2, 0))
        assert (cube.kind, cube.wavelengths_nm) == (Kind.COUNTS, options.wavelengths_nm)
    with pytest.raises(InputError, match="33 bands, but 31 wavelengths"):
        open_cube(path, ReadOptions(range(400, 701, 10)))
    with pytest.raises(AmbiguousFileError):  # as many as it has rows
        open_cube(path, ReadOptions(range(380, 781, 5)))


@pytest.mark.parametrize("shape", [(9, 9, 9), (31, 43, 58), (60, 160, 149)])
def test_asks_for_a_band_axis_that_the_shape_does_not_show(save, shape):
    array = np.random.default_rng(0).integers(0, 2, shape, np.uint8)
    path = save(data=array)
    with pytest.raises(AmbiguousFileError, match=f"--band-axis last for {shape[2]} bands") as asked:
        open_cube(path)
    assert asked.value.option == "band_axis"
    for axis, (_, value) in enumerate(asked.value.choices):
        assert_array_equal(
            open_cube(path, ReadOptions(band_axis=value)).stored(), np.moveaxis(array, axis, 0)
        )


def test_asks_when_the_wavelengths_fit_two_axes(save):
    with pytest.raises(AmbiguousFileError) as asked:
        open_cube(save(data=np.ones((3, 20, 3)), wavelengths=np.array(NM)))
    assert [value for _, value in asked.value.choices] == ["first", "last"]


def test_asks_between_cubes(save, counts):
    path = save(page=counts, white=counts + 1)
    with pytest.raises(AmbiguousFileError, match="--variable white"):
        open_cube(path)
    assert_array_equal(open_cube(path, ReadOptions(variable="white")).stored(), counts + 1)
    with pytest.raises(InputError, match="It has: page, white"):
        open_cube(path, ReadOptions(variable="dark"))


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"data": np.ones((3, 7, 11)), "wavelengths": np.array([450, 550])}, "2 wavelengths"),
        ({"data": np.ones((3, 7, 11), complex)}, "not real numbers"),
        ({"data": np.ones((2, 3, 4, 5))}, "2 × 3 × 4 × 5"),
        ({"spectrum": np.ones(9)}, "no array of rows"),
    ],
)
def test_refusals(save, arrays, cause):
    with pytest.raises(InputError, match=cause):
        open_cube(save(**arrays))


def test_a_file_cut_short(save, counts):
    path = save(data=counts)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=f"{path.name}.*cut short"):
        open_cube(path)


def test_a_cube_inside_a_matlab_structure(tmp_path, counts):
    savemat(tmp_path / "a.mat", {"scan": {"data": np.moveaxis(counts, 0, 2), "lambda": NM, "by": "me"}})
    cube = open_cube(tmp_path / "a.mat")
    assert cube.wavelengths_nm == NM
    assert_array_equal(cube.stored(), counts)


def test_numpy_layouts(tmp_path, counts):
    layouts = (
        counts,
        np.asfortranarray(counts),
        counts.astype(">f4"),
        np.moveaxis(counts, 0, 2),
        counts[None],
    )
    for number, array in enumerate(layouts):
        np.save(tmp_path / f"{number}.npy", array)
        assert_array_equal(open_cube(tmp_path / f"{number}.npy").stored(), counts)
    np.save(tmp_path / "plane.npy", counts[0])
    assert_array_equal(open_cube(tmp_path / "plane.npy").stored(), counts[:1])


def test_numpy_objects_and_short_files_are_refused(tmp_path, counts):
    np.save(tmp_path / "a.npy", counts.astype(object))
    with pytest.raises(InputError, match="object values"):
        open_cube(tmp_path / "a.npy")
    np.save(tmp_path / "a.npy", counts)
    (tmp_path / "a.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-2])
    with pytest.raises(InputError, match="588 bytes, but its header describes 590"):
        open_cube(tmp_path / "a.npy")


@pytest.mark.parametrize("style", ["nexus", "labels", "scale"])
def test_hdf5_that_states_its_axes(tmp_path, style):
    array = np.arange(27).reshape(3, 3, 3)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["scan/data"], file["scan/wavelength"] = array, np.divide(NM, 1e9)
        file["scan/wavelength"].attrs["units"] = "m"
        if style == "nexus":
            file["scan/dark"] = array * 0
            file["scan"].attrs.update(signal="data", axes=[".", "wavelength", "."])
        elif style == "labels":
            file["scan/data"].dims[1].label = "Band"
        else:
            file["scan/wavelength"].make_scale()
            file["scan/data"].dims[1].attach_scale(file["scan/wavelength"])
    cube = open_cube(tmp_path / "a.h5")
    assert cube.wavelengths_nm == NM
    assert_array_equal(cube.stored(), np.moveaxis(array, 1, 0))


def test_hdf5_attributes(tmp_path, counts):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["data"] = counts.astype(">u2")
        file["data"].attrs.update(wavelengths=NM, scale_factor=0.001, add_offset=1, _FillValue=41)
    cube = open_cube(tmp_path / "a.h5")
    assert cube.wavelengths_nm == NM
    assert_allclose(cube.window(), np.where(counts == 41, np.nan, counts / 1000 + 1), rtol=1e-6)


@pytest.mark.parametrize("how", ["link", "virtual", "raw"])
def test_hdf5_that_points_at_other_files_is_refused(tmp_path, counts, how):
    other = tmp_path / "other.h5"
    save_hdf5(other, {"data": counts})
    with h5py.File(tmp_path / "a.h5", "w") as file:
        if how == "link":
            file["scan/data"] = h5py.ExternalLink(other, "data")
        elif how == "virtual":
            layout = h5py.VirtualLayout(counts.shape, counts.dtype)
            layout[:] = h5py.VirtualSource(other, "data", counts.shape)
            file.create_virtual_dataset("data", layout)
        else:
            file.create_dataset("data", counts.shape, counts.dtype, external=[(other, 0, counts.nbytes)])
    with pytest.raises(InputError, match=r"a\.h5 points at other files"):
        open_cube(tmp_path / "a.h5")


@pytest.mark.parametrize("large_chunk_pixels", [1, 1000])
def test_a_damaged_chunk_is_refused_when_met(tmp_path, counts, monkeypatch, large_chunk_pixels):
    monkeypatch.setattr(hdf5, "_LARGE_CHUNK_PIXELS", large_chunk_pixels)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        dataset = file.create_dataset("data", data=counts, chunks=(1, 7, 11), compression="gzip")
        offset = dataset.id.get_chunk_info(2).byte_offset
    with (tmp_path / "a.h5").open("r+b") as file:
        file.seek(offset + 20)
        file.write(b"damage")
    cube = open_cube(tmp_path / "a.h5")
    assert_array_equal(cube.band(1), counts[1])
    with pytest.raises(InputError, match=r"a\.h5 is damaged"):
        cube.band(2)


def test_hdf5_size_limit_and_unwritten_chunks(tmp_path):
    for name, shape in (("page.h5", (16, 6000, 8400)), ("vast.h5", (16, 10**5, 10**5))):
        with h5py.File(tmp_path / name, "w") as file:
            file.create_dataset("data", shape, "u2", chunks=(1, 100, 100))
    assert "never written" in " ".join(open_cube(tmp_path / "page.h5").notes)
    with pytest.raises(InputError, match="too large"):
        open_cube(tmp_path / "vast.h5")


def test_hdf5_with_an_unknown_compression(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("data", (3, 7, 11), "u2", compression=32015, allow_unknown_filter=True)
    with pytest.raises(InputError, match="Save it with gzip"):
        open_cube(tmp_path / "a.h5")
