"""The Calibrate task's choice of filter and camera."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from inkprism.app.gui import dialogs
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.widgets import Choice, button, column, form, row
from inkprism.app.workflows.rig.choosing import make_rig
from inkprism.core.progress import Progress
from inkprism.drivers.rig import Rig
from inkprism.drivers.simulated.devices import SPEC

if TYPE_CHECKING:
    from inkprism.drivers.connect import Found


class DeviceChoice(QWidget):
    """Two lists of device names, which can also be typed, with their options."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self.filter, self.camera = Choice([(SPEC, None)]), Choice([(SPEC, None)])
        for box in (self.filter, self.camera):
            box.setEditable(True)
        self.find_button = button("Find devices", self._find)
        self.find_button.setToolTip("GigE camera drivers search the local network")
        driver = button("Camera driver…", self._ask_producer)
        self.setLayout(
            column(form(("Filter", self.filter), ("Camera", self.camera)), row(self.find_button, driver))
        )

    def rig_maker(self) -> Callable[[], Rig]:
        """Return the slow work of making the rig that is chosen now."""
        names = self.filter.currentText().strip(), self.camera.currentText().strip()
        return partial(make_rig, *names, scene="empty-stage")

    def _ask_producer(self) -> None:
        if path := dialogs.ask_file(self, "Choose the camera's GenTL producer", "GenTL producers (*.cti)"):
            self._find(path)

    def _find(self, producer: Path | None = None) -> None:
        def work(progress: Progress) -> "Found":
            from inkprism.drivers.connect import find_devices

            return find_devices(True, producer)

        self._panel.run("Looking for devices", work, self._offer)

    def _offer(self, found: "Found") -> None:
        from inkprism.drivers.connect import FILTERS

        filters = [f"{kind}:{port.name}" for port in found.ports for kind in FILTERS]
        for box, names in ((self.filter, filters), (self.camera, [camera.spec for camera in found.cameras])):
            box.addItems([name for name in names if box.findText(name) < 0])
        counts = f"Serial ports found: {len(found.ports)}. Cameras found: {len(found.cameras)}."
        self._panel.notice.say(" ".join([counts, *found.notes]), "hint")
