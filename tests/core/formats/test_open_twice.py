import shutil

import h5py
import numpy as np
import pytest

from inkprism.app.workflows.calibrate.bench import simulator_profile
from inkprism.app.workflows.convert import convert
from inkprism.core.errors import InputError
from inkprism.core.formats import open_cube
from inkprism.core.formats.profile import save_profile
from inkprism.core.formats.sources import Remembered


@pytest.fixture(params=["capture", "converted"])
def stored(request, captured, tmp_path):
    """``stored(scene)`` is an HDF5 file of a scene."""
    if request.param == "capture":
        return captured
    return lambda scene: convert(open_cube(captured(scene)), tmp_path / f"{scene}.h5").files[0]


def test_a_file_copied_over_an_open_one_gives_its_own_pixels(stored, tmp_path):
    first, second = stored("cheque"), stored("single-ink")
    still_open = open_cube(shutil.copyfile(first, tmp_path / "page.h5"))
    before = still_open.band(3)
    after = open_cube(shutil.copyfile(second, tmp_path / "page.h5")).band(3)
    np.testing.assert_array_equal(after, open_cube(second).band(3))
    assert np.nanmax(np.abs(after - before)) > 0.3


@pytest.mark.parametrize("locking", [None, False])
def test_a_file_that_a_script_has_open_too(stored, tmp_path, locking):
    path = shutil.copyfile(original := stored("cheque"), tmp_path / "page.h5")
    with h5py.File(path, locking=locking):
        np.testing.assert_array_equal(open_cube(path).band(3), open_cube(original).band(3))


@pytest.mark.parametrize("most_bytes", [0, Remembered.MOST_BYTES])
def test_a_window_is_the_same_whatever_was_read_before(captured, monkeypatch, most_bytes):
    monkeypatch.setattr(Remembered, "MOST_BYTES", most_bytes)
    cubes = [open_cube(captured("cheque")) for _ in range(6)]
    window = slice(100, 300, 3), slice(500, 40, -7), slice(2, 9, 3)
    first = cubes[0].window(*window)
    for cube in reversed(cubes):
        np.testing.assert_allclose(cube.band(5)[window[:2]], first[1], atol=1e-2)
    np.testing.assert_array_equal(cubes[0].window(*window), first)


def test_a_profile_is_not_taken_for_a_document(tmp_path):
    save_profile(tmp_path / "rig.h5", simulator_profile((376, 240), (500, 600)))
    with pytest.raises(InputError, match="a rig's profile"):
        open_cube(tmp_path / "rig.h5")
