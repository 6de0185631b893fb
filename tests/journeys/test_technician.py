from inkprism.app.workflows.rig import choosing
from inkprism.drivers.simulated import InstantClock, simulated_rig
from inkprism.drivers.simulated.faults import Fault


def test_calibrating_past_a_clipped_patch_and_a_pulled_cable(user, tmp_path, monkeypatch):
    monkeypatch.setattr(
        choosing, "simulated_rig", lambda scene, size: simulated_rig(scene, size, InstantClock())
    )
    panel = user.task("Calibrate")
    user.qtbot.keyClicks(panel.bands, "440:720:40")
    with user.qtbot.waitSignal(panel.live.frame_shown, timeout=60_000):
        user.click(panel.live.toggle, wait=False)
    assert "Sharpness" in panel.live.reading.text()
    user.click(panel.connect_button)
    user.click(panel.expose_button)

    user.qtbot.keyClicks(panel.exposures.overrides, "560=300")
    user.click(panel.again_button)
    assert "clipped" in panel.notice.text()
    user.click(panel.next_button)

    faults = panel.bench.rig.faults
    faults.inject(Fault.CAMERA_UNPLUGGED, after=3, times=1000)
    user.click(panel.darks_button)
    assert "cable" in panel.notice.text()
    faults.inject(Fault.CAMERA_UNPLUGGED, times=0)
    for step in ("darks", "flat", "align", "scale", "chart", "card"):
        user.click(getattr(panel, f"{step}_button"))
    assert panel.finding.text().count("passed") == 2

    user.will_choose(tmp_path / "rig.h5")
    user.click(panel.save_button)
    capture = user.task("Capture")
    user.click(capture.capture_button)
    assert user.window.workspace.current.cube.bands == 8
