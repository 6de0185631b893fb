import h5py
import numpy as np
import pytest
from scipy.io import savemat


def test_the_keys_that_scripts_depend_on(inkprism, tmp_path):
    savemat(tmp_path / "a.mat", {"HSI": np.ones((8, 20, 3))})
    expected = {
        "rows": 8,
        "columns": 20,
        "bands": 3,
        "wavelengths_nm": None,
        "complete": True,
        "simulated": False,
    }
    assert inkprism("info", tmp_path / "a.mat", "--json").json.items() >= expected.items()
    given = inkprism("info", tmp_path / "a.mat", "--wavelengths", "400:600:100")
    assert "3, 400 nm to 600 nm" in given.out
    assert "given by the user" in given.out


def test_an_ambiguous_file_names_the_option(inkprism, tmp_path):
    np.save(tmp_path / "a.npy", np.ones((5, 6, 7)))
    asked = inkprism("info", tmp_path / "a.npy")
    assert asked.status == 2
    assert "--band-axis middle for 6 bands" in asked.err
    assert inkprism("info", tmp_path / "a.npy", "--band-axis", "middle", "--json").json["bands"] == 6


@pytest.mark.parametrize(
    "suffix", [".hdr", ".raw", ".mat", ".h5", ".npy", ".npz", ".png", ".tif", ".pdf", ".docx"]
)
@pytest.mark.parametrize("content", [None, b"", b"Dear Sir,\n" * 40])
def test_a_missing_empty_or_foreign_file_gets_one_message(inkprism, tmp_path, suffix, content):
    path = tmp_path / f"exhibit{suffix}"
    if content is not None:
        path.write_bytes(content)
    run = inkprism("info", path)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert path.name in run.err


def test_verify_finds_a_damaged_chunk(inkprism, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        dataset = file.create_dataset("data", data=np.ones((3, 8, 20)), chunks=(1, 8, 20), fletcher32=True)
        offset = dataset.id.get_chunk_info(2).byte_offset
    assert inkprism("info", tmp_path / "a.h5", "--verify").status == 0
    with (tmp_path / "a.h5").open("r+b") as file:
        file.seek(offset)
        file.write(b"\1")
    assert "damaged" in inkprism("info", tmp_path / "a.h5", "--verify").err
