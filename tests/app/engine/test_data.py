"""Properties of storing and comparing data."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from inkprism.app.engine.codec import read_data, write_data
from inkprism.app.engine.differences import differences
from inkprism.app.engine.privacy import without_folders
from inkprism.core.arrays import Array


@dataclass(frozen=True)
class Thing:
    array: Array
    number: float
    turn: complex
    name: str
    maybe: Array | None


ARRAYS = arrays.arrays(
    st.sampled_from(["?", "u1", "i4", "f4", "c8"]), arrays.array_shapes(min_side=0, max_side=4)
)
THINGS = st.builds(
    Thing, ARRAYS, st.floats(), st.complex_numbers(allow_nan=False), st.text(), st.none() | ARRAYS
)
FOLDERS = st.lists(st.text("ab ._,é", min_size=1).map(lambda name: f"Z{name}Z"), min_size=1, max_size=3)


@given(st.lists(THINGS, max_size=3))
def test_data_comes_back_exactly(things):
    with TemporaryDirectory() as folder:
        write_data(Path(folder, "data.npz"), {"things": things}, {})
        loaded = read_data(Path(folder, "data.npz"), {"things": list[Thing]}, None)["things"]
    np.testing.assert_equal([vars(thing) for thing in loaded], [vars(thing) for thing in things])
    assert [thing.array.dtype for thing in loaded] == [thing.array.dtype for thing in things]


@given(arrays.arrays("f4", st.integers(1, 40), elements=st.floats(0.125, 1, width=32)), st.data())
def test_one_changed_band_differs_and_rounding_does_not(spectrum, data):
    changed, band = spectrum.copy(), data.draw(st.integers(0, len(spectrum) - 1))
    changed[band] += data.draw(st.sampled_from([0.01, -0.01, np.nan]))
    assert list(differences(spectrum, spectrum * np.float32(1.0001))) == []
    assert len(list(differences(spectrum, changed))) == 1


@given(FOLDERS, FOLDERS)
def test_no_folder_survives_in_a_message(known, unknown):
    path, other = Path(*known, "a b.h5"), Path(*unknown, "c.h5")
    assert (
        without_folders(f"{path.absolute()} is empty. So is {path}.", [path])
        == "a b.h5 is empty. So is a b.h5."
    )
    assert "Z" not in without_folders(f"{path} is not {other}.", [path])
