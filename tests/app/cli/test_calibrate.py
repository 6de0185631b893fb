import io
from dataclasses import replace

import numpy as np
import pytest

from inkprism.app.workflows.calibrate.bench import Bench, parse_exposures
from inkprism.app.workflows.calibrate.checks import check_card, check_chart, simulated_references
from inkprism.app.workflows.capture import capture
from inkprism.app.workflows.rig import choosing
from inkprism.core.calibration import Box
from inkprism.core.errors import InputError
from inkprism.core.formats.profile import load_profile
from inkprism.drivers.simulated import InstantClock, simulated_rig

BANDS = (450, 550, 650, 700, 720)
WHITE = np.full(5, 0.95)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(
        choosing, "simulated_rig", lambda scene, size: simulated_rig(scene, size, InstantClock())
    )


@pytest.fixture
def bench():
    return Bench.connect(choosing.make_rig("simulated", "simulated"), BANDS)


def test_the_whole_bench_passes_and_its_profile_captures(inkprism, tmp_path):
    answer = inkprism("calibrate", tmp_path / "rig.h5", "--simulate", "--json").json
    assert [check["passed"] for check in answer["checks"]] == [True, True]
    assert np.allclose(answer["levels"], 0.72, rtol=0.03)
    assert np.mean(answer["metering_frames"]) <= 3
    assert answer["alignment_error_px"] <= 0.2
    taken = inkprism("capture", tmp_path / "a.h5", "--profile", tmp_path / "rig.h5", "--quick", "--json").json
    assert (taken["bands"], taken["metering_seconds"]) == (5, 0)
    assert "Calibrat" in inkprism("info", tmp_path / "a.h5").out


def test_the_technician_is_told_what_to_arrange(inkprism, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 4))
    devices = ["--filter", "simulated", "--camera", "simulated", "--white", "95%", "--bands", "500,600"]
    manual = ["--exposures", "500=5", "--frames", "2", "--view-width-mm", "188"]
    assert "Cap the lens" in inkprism("calibrate", tmp_path / "rig.h5", *devices, *manual).err
    profile = load_profile(tmp_path / "rig.h5")
    assert profile.exposures_s[0] == pytest.approx(0.005, rel=0.01)
    assert (profile.frames.tolist(), profile.pixel_size_mm) == ([2, 2], 0.25)
    assert inkprism("calibrate", tmp_path / "other.h5", *devices).status == 2


def test_a_clipped_or_marked_patch_is_refused(bench):
    with pytest.raises(InputError, match="clipped"):
        bench.exposed(bench.patch, WHITE, overrides_s={550: 0.2})
    with pytest.raises(InputError, match="dark"):
        bench.exposed(bench.patch, WHITE, overrides_s={450: 0.0001})
    with pytest.raises(InputError, match="marked"):
        bench.exposed(Box(655, 400, 70, 50), WHITE)


def test_a_wrong_certificate_fails_the_chart_and_the_profile_cannot_capture(bench, tmp_path):
    bench = bench.exposed(bench.patch, WHITE * 0.9).with_darks().with_flat()
    failed = check_chart(bench, simulated_references(bench)[0])
    assert "FAILED" in failed.summary[-1]
    with pytest.raises(InputError, match="failed its check"):
        capture(tmp_path / "a.h5", failed.profile)


def test_a_card_without_its_second_ink_fails(bench):
    bench = bench.exposed(bench.patch, WHITE).with_darks().with_flat().aligned()
    card = simulated_references(bench)[1]
    assert check_card(bench, card).profile.checks[0].passed
    assert not check_card(bench, replace(card, height=card.height // 2)).profile.checks[0].passed


def test_a_filter_of_shorter_range_gets_the_bands_it_reaches():
    rig = choosing.make_rig("simulated", "simulated")
    rig.filter.range_nm = (420, 730)
    bench = Bench.connect(rig)
    assert bench.wavelengths_nm[0] == 420
    assert "400, 410 nm" in bench.notes[0]


def test_manual_exposures():
    assert parse_exposures(" 400 = 120,410=80.5 ") == {400: 0.12, 410: 0.0805}
    for text in ("400", "400=0", "400=1,5", "400=nan"):
        with pytest.raises(InputError):
            parse_exposures(text)
