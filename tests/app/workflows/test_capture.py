import shutil
import subprocess
import sys
import time
from dataclasses import replace
from itertools import pairwise

import h5py
import numpy as np
import pytest

from inkprism.app.workflows.calibrate.bench import simulator_profile
from inkprism.app.workflows.capture import capture, capture_simulated
from inkprism.app.workflows.rig.choosing import DEFAULT_BANDS_NM
from inkprism.core.errors import CancelledError, DeviceError, InputError
from inkprism.core.formats import open_cube
from inkprism.core.progress import Progress
from inkprism.drivers.simulated import InstantClock, simulated_rig
from inkprism.drivers.simulated.faults import Fault
from inkprism.drivers.simulated.scenes import CHART_GRID, make_scene

SIZE = (376, 240)
BANDS = (450.0, 500.0, 550.0, 600.0, 650.0, 700.0)


@pytest.fixture(scope="module")
def profile():
    return simulator_profile(SIZE, BANDS).for_bands(BANDS)


def chart_rig():
    return simulated_rig("chart", SIZE, InstantClock())


def chart_error(cube):
    scene = make_scene("chart", cube.page_shape[::-1])
    cells = scene.boxes["chart"].cells(*CHART_GRID, share=0.4)
    errors = [
        np.mean((np.nan_to_num(cube.band(index), nan=1) - scene.reflectance(nm))[cell.window])
        for index, nm in enumerate(cube.wavelengths_nm)
        for cell in cells
    ]
    return np.sqrt(np.mean(np.square(errors)))


def kept_in(folder):
    (path,) = folder.iterdir()
    assert path.name != "page.h5"
    assert "page" in path.name
    return open_cube(path)


def test_reflectance_matches_the_charts_truth(captured):
    cube = open_cube(captured("chart"))
    assert cube.wavelengths_nm == DEFAULT_BANDS_NM
    assert cube.simulated
    assert cube.complete
    assert chart_error(cube) < 0.02


def test_a_sweep_that_does_not_wait_for_the_filter_gives_a_wrong_cube(tmp_path, profile):
    rig = chart_rig()
    tune = rig.filter.tune
    rig.filter.tune = lambda nm: replace(tune(nm), settled_at_s=0)
    hasty = capture(tmp_path / "hasty.h5", profile, rig=rig, patch_in_view=False)
    assert chart_error(open_cube(hasty.path)) > 0.05


def test_the_white_patch_corrects_lamp_drift(tmp_path, profile):
    errors = {}
    for patch_in_view in (True, False):
        rig = chart_rig()
        rig.stage.brightness = lambda time_s: 0.92
        result = capture(tmp_path / f"{patch_in_view}.h5", profile, rig=rig, patch_in_view=patch_in_view)
        errors[patch_in_view] = chart_error(open_cube(result.path))
    assert errors[True] < 0.01 < 0.02 < errors[False]


def test_stock_h5py_reads_a_nexus_stack(captured):
    with h5py.File(captured("cheque")) as file:
        entry = file[file.attrs["default"]]
        data = entry[entry.attrs["default"]]
        counts = data[data.attrs["signal"]]
        assert data.attrs["NX_class"] == "NXdata"
        assert (counts.shape, counts.dtype, counts.fletcher32) == ((33, 480, 752), np.uint16, True)
        assert data[data.attrs["axes"][0]][:].tolist() == list(DEFAULT_BANDS_NM)
        assert counts[16].max() <= 4095


@pytest.mark.skipif(not shutil.which("h5dump"), reason="needs h5dump")
def test_h5dump_reads_it(captured):
    command = ["h5dump", "-d", "/entry/data/wavelength", captured("cheque")]
    assert "400, 410" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_changed_byte_is_noticed(captured, tmp_path):
    path = shutil.copy(captured("cheque"), tmp_path)
    with h5py.File(path) as file:
        offset = file["entry/data/counts"].id.get_chunk_info(0).byte_offset
    with open(path, "r+b") as file:  # noqa: PTH123
        file.seek(offset + 10)
        file.write(b"\xff\xff")
    with pytest.raises(InputError, match="damaged"):
        open_cube(path).band(0)


def test_cancelling_keeps_the_finished_bands(tmp_path, profile):
    progress = Progress()
    with pytest.raises(CancelledError, match="kept in"):
        capture(
            tmp_path / "page.h5",
            profile,
            rig=chart_rig(),
            progress=progress,
            on_band=lambda _: progress.cancel(),
        )
    cube = kept_in(tmp_path)
    assert cube.wavelengths_nm == BANDS[: cube.bands]
    assert cube.complete == (cube.bands == len(BANDS))
    assert chart_error(cube) < 0.02


def start_capture(folder, prelude=""):
    code = f"{prelude}\nimport sys\nfrom inkprism.app.cli.main import main\nsys.exit(main(sys.argv[1:]))"
    command = [sys.executable, "-c", code, "capture", folder / "page.h5", "--simulate", "--scene", "chart"]
    return subprocess.Popen([*command, "--size", "376x240"], stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("delay_s", [0.4, 0.63, 0.9])
def test_a_killed_capture_keeps_its_bands_and_is_incomplete(tmp_path, delay_s):
    with start_capture(tmp_path) as process:
        sizes = set()
        while len(sizes) < 6 and process.poll() is None:  # until the file is growing band by band
            sizes.update(path.stat().st_size for path in tmp_path.iterdir())
            time.sleep(0.01)
        time.sleep(delay_s)
        process.kill()
    cube = kept_in(tmp_path)
    assert not cube.complete
    assert chart_error(cube) < 0.02


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_keeps_the_finished_bands(tmp_path):
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000,) * 2)"
    with start_capture(tmp_path, limit) as process:
        assert "Free some space" in process.communicate()[1]
    cube = kept_in(tmp_path)
    assert process.returncode == 1
    assert not cube.complete
    assert chart_error(cube) < 0.02


@pytest.mark.parametrize("times", [1, 1000])
@pytest.mark.parametrize("after", range(len(BANDS)))
@pytest.mark.parametrize("fault", Fault)
def test_no_fault_gives_a_complete_looking_wrong_cube(tmp_path, profile, fault, after, times):
    rig = chart_rig()
    rig.faults.inject(fault, 0 if fault in (Fault.PORT_BUSY, Fault.CAMERA_IN_USE) else after, times)
    try:
        capture(tmp_path / "page.h5", profile, rig=rig)
    except DeviceError:
        assert not (tmp_path / "page.h5").exists()
    assert rig.faults.struck
    for path in tmp_path.iterdir():
        cube = open_cube(path)
        assert cube.complete == (path.name == "page.h5")
        assert cube.wavelengths_nm == BANDS[: cube.bands]
        assert chart_error(cube) < 0.01
    rig.faults.inject(fault, times=0)
    assert open_cube(capture(tmp_path / "again.h5", profile, rig=rig).path).complete


@pytest.mark.parametrize("fault", [Fault.GARBLED_REPLY, Fault.FILTER_TIMEOUT, Fault.FRAME_DROPPED])
def test_a_passing_fault_is_retried(tmp_path, profile, fault):
    rig = chart_rig()
    rig.faults.inject(fault, after=2)
    assert open_cube(capture(tmp_path / "page.h5", profile, rig=rig).path).complete


@pytest.mark.parametrize(
    ("change", "cause"), [({"camera": "Another"}, "camera"), ({"gain_db": 6.0}, "gain"), ({"rows": 9}, "9")]
)
def test_a_profile_for_another_setup_is_refused(tmp_path, profile, change, cause):
    other = replace(profile, setup=replace(profile.setup, **change))
    with pytest.raises(InputError, match=f"(?i){cause}"):
        capture(tmp_path / "page.h5", other, rig=chart_rig())


def test_any_list_of_bands_comes_out_ascending(tmp_path):
    path = tmp_path / "page.h5"
    capture_simulated(path, "chart", size=SIZE, wavelengths_nm=[700, 455.5, 520], clock=InstantClock())
    cube = open_cube(path)
    assert all(one < other for one, other in pairwise(cube.wavelengths_nm))
    assert chart_error(cube) < 0.02


def test_a_capture_is_never_replaced(inkprism, captured):
    run = inkprism("capture", captured("cheque"), "--simulate", "--force")
    assert run.status == 2
    assert "never replaced" in run.err


def test_the_command_reports_its_times(inkprism, tmp_path):
    answer = inkprism("capture", tmp_path / "a.h5", "--simulate", "--quick", "--size", "188x120", "--json")
    assert answer.json["seconds"] >= answer.json["device_seconds"] >= 5 * 0.05
    assert inkprism("info", tmp_path / "a.h5", "--json").json["wavelengths_nm"] == [490, 520, 550, 560, 720]
