"""The front door, as docs/python.md describes it."""

import inspect
import json
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest

import inkprism
from inkprism.analysis.inks.thresholds import THRESHOLDS

FUNCTIONS = [name for name in inkprism.__all__ if inspect.isfunction(getattr(inkprism, name))]


@pytest.fixture(scope="module")
def counted(captured):
    return inkprism.examine_inks(str(captured("cheque")))


def test_importing_it_loads_no_library():
    code = "import sys, inkprism; print(inkprism.__version__, *{'numpy', 'cv2', 'PySide6'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [version("inkprism")]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_documents_its_parameters_and_what_it_returns(name):
    function = getattr(inkprism, name)
    parameters, _, returns = inspect.getdoc(function).partition("Returns\n-------")
    described = {
        word for line in parameters.splitlines() if not line.startswith(" ") for word in line.split(", ")
    }
    assert (set(inspect.signature(function).parameters) - described, bool(returns)) == (set(), True)


def test_a_cube_is_like_an_array(captured):
    cube = inkprism.open_cube(str(captured("cheque")))
    assert cube.shape == np.asarray(cube).shape == (33, 480, 752)
    np.testing.assert_array_equal(np.array(cube, np.float64)[7], cube.band(7))
    assert (cube.nearest_band(724), cube.nearest_band(396)) == (32, 0)
    for outside_nm in (850, 365, float("nan")):
        with pytest.raises(inkprism.InputError, match="covers only 400–720 nm"):
            cube.nearest_band(outside_nm)


def test_an_array_of_ones_own_is_examined_and_stored(captured, tmp_path):
    values = np.asarray(inkprism.open_cube(captured("control-card")))
    cube = inkprism.Cube(values, inkprism.Kind.REFLECTANCE, np.arange(400, 721, 10))
    result = inkprism.compare_inks(cube, (30, 30, 690, 120), cube, np.array([30, 270, 620, 120]))
    result.export(str(tmp_path))
    loaded = inkprism.load_result(str(tmp_path))
    assert (loaded.outcome, loaded.comparison.strength) == ("distinguished", result.comparison.strength)


def test_a_result_is_stored_whole(counted, tmp_path):
    counted.adjusted(set_aside=[np.int64(2)]).export(tmp_path)
    loaded = inkprism.load_result(tmp_path)
    assert loaded.finding.startswith("Two inks")
    again = loaded.adjusted(set_aside=None)
    assert (again.finding, again.provenance) == (counted.finding, counted.provenance)
    np.testing.assert_array_equal(again.labels, counted.labels)
    np.testing.assert_array_equal([ink.spread for ink in again.inks], [ink.spread for ink in counted.inks])
    with pytest.raises(inkprism.InputError, match="pixels of cheque"):
        loaded.request.document.band(0)


def test_only_presentation_can_be_adjusted(counted):
    for settings, said in (
        ({"method": "khan"}, "Examine the document again"),
        ({"set_aside": [9]}, "no material 9"),
    ):
        with pytest.raises(inkprism.InputError, match=said):
            counted.adjusted(**settings)


def test_provenance_has_the_thresholds_and_the_libraries(counted):
    provenance = json.loads(json.dumps(counted.to_record()))["provenance"]
    assert provenance["thresholds"]["inks"].keys() == vars(THRESHOLDS).keys()
    assert all(
        provenance["versions"][name] == version(name)
        for name in ("inkprism", "scipy", "scikit-learn", "h5py")
    )


@pytest.mark.parametrize("name", ["data.npz", "result.json"])
def test_a_damaged_result_gets_a_message(counted, tmp_path, name):
    counted.export(tmp_path)
    whole = (tmp_path / name).read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:100] + bytes(200) + whole[300:]):
        (tmp_path / name).write_bytes(damaged)
        with pytest.raises(inkprism.InputError, match="damaged"):
            inkprism.load_result(tmp_path)


def test_a_result_from_a_newer_release_is_refused(counted, tmp_path):
    counted.export(tmp_path)
    record = json.loads((tmp_path / "result.json").read_bytes())
    record["provenance"]["data_version"] += 1
    (tmp_path / "result.json").write_text(json.dumps(record))
    with pytest.raises(inkprism.InputError, match="newer"):
        inkprism.load_result(tmp_path)


def test_forcing_an_export_leaves_nothing_of_the_one_before(captured, tmp_path):
    inkprism.separate_sides(captured("thin-cheque"), captured("thin-cheque-back")).export(tmp_path)
    written = inkprism.separate_sides(captured("thin-cheque")).export(tmp_path, force=True)
    assert sorted(tmp_path.iterdir()) == sorted(written)
