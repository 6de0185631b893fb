"""The Capture task: see the document live, and sweep it into a cube."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit

from inkprism.app.engine.document import Document
from inkprism.app.engine.exhibits import keeping_unfinished
from inkprism.app.gui import dialogs
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.capture_live import LiveView
from inkprism.app.gui.widgets import Choice, Fold, Text, button, form, row
from inkprism.app.workflows.rig.choosing import DEFAULT_BANDS_NM, DOCUMENT_SCENES, QUICK_BANDS_NM, rig_of
from inkprism.core.errors import InputError
from inkprism.core.profile import Profile, name_bands
from inkprism.core.progress import Progress
from inkprism.core.wavelengths import parse_wavelengths
from inkprism.drivers.rig import Rig
from inkprism.drivers.simulated import simulated_rig
from inkprism.drivers.simulated.devices import DEFAULT_SIZE, LARGEST_SIZE

if TYPE_CHECKING:
    from inkprism.app.workflows.capture import CaptureResult
    from inkprism.app.workflows.capture.recording import Arrival

_SIMULATOR = "A model of a filter, a camera and two lamps. For a real rig, calibrate it or open its profile."


class CapturePanel(Panel):
    """Captures on the simulator, or on the rig that a profile calibrates."""

    title = "Capture"
    order = 10

    def build(self) -> None:
        self._sweep: object | None = None  # stands for the capture under way
        self._partial_path: Path | None = None

        self.warnings = Text(role="warning")
        self.rig = Choice([("Simulated rig", "")])
        if remembered := str(self.workspace.settings.value("profile", "")):
            self._list_profile(Path(remembered))
        self.rig.currentIndexChanged.connect(self._load_profile)
        self.profile_button = button("Open…", self._ask_profile)
        self.profile_button.setToolTip("Open a rig's profile")
        self.about_rig = Text(role="hint")
        self.scene = Choice((name.replace("-", " ").capitalize(), name) for name in DOCUMENT_SCENES)
        self.bands = QLineEdit()
        self.bands.setToolTip("A sweep such as 400:720:10, or any list such as 450, 550, 650")
        self.bands.returnPressed.connect(self.capture)
        self.quick_button = button("Quick", partial(self.set_bands, QUICK_BANDS_NM))
        self.quick_button.setToolTip("Five bands that suit blue inks")
        self._form = form(
            ("Rig", row(self.rig, self.profile_button)),
            ("Document", self.scene),
            ("Bands", row(self.bands, self.quick_button)),
        )
        self.save_box = QCheckBox("Keep it after the window closes")
        self.capture_button = button("Capture", self.capture, primary=True)
        self.live = LiveView(self, self._choose_rig)
        self.scene.currentIndexChanged.connect(lambda: self.live.start() if self.live.running else None)
        self.frame_size = Choice((f"{x} × {y}", (x, y)) for x, y in (DEFAULT_SIZE, (1504, 960), LARGEST_SIZE))
        self.patch_in_view = QCheckBox("The white patch is in view")
        self.patch_in_view.setChecked(True)
        self.patch_in_view.setToolTip(
            "Without it, white comes from the profile and lamp drift is not corrected"
        )
        expert = Fold()
        expert.form.addRow("Simulated frame", self.frame_size)
        expert.form.addRow(self.patch_in_view)
        self.body.addWidget(self.warnings)
        self.body.addLayout(self._form)
        for widget in (self.about_rig, self.save_box, self.capture_button, self.live, expert):
            self.body.addWidget(widget)
        self.cancel_button.clicked.connect(self._allow_restart)
        self.workspace.closed.connect(self._stop_if_shown)
        self.workspace.cleared.connect(self._allow_restart)

    def refresh(self) -> None:
        record = self.document.capture if self.document else None
        self.finding.setText(record["finding"] if record else "")
        self.warnings.setText("\n".join(record["warnings"]) if record else "")
        profile, has_profile = self.session.rig.profile, bool(self.rig.currentData())
        self.about_rig.setText(_describe(profile) if profile else "" if has_profile else _SIMULATOR)
        bands = profile.wavelengths_nm.tolist() if profile else DEFAULT_BANDS_NM
        self.bands.setPlaceholderText(f"All {len(bands)}, {bands[0]:g}–{bands[-1]:g} nm")
        self._form.setRowVisible(self.scene, self._is_simulated)
        self.save_box.setVisible(self._is_simulated)
        self.frame_size.setEnabled(not has_profile)
        self.patch_in_view.setEnabled(has_profile)
        for control in (self.rig, self.profile_button, self.scene):
            control.setEnabled(self._sweep is None)
        for action in (self.capture_button, self.live.toggle):
            action.setEnabled(self._sweep is None and (profile is not None or not has_profile))

    def set_bands(self, wavelengths_nm: Sequence[float]) -> None:
        """Make these the bands of the next capture."""
        self.bands.setText(", ".join(f"{nm:g}" for nm in sorted(wavelengths_nm)))
        self.bands.setCursorPosition(0)

    def use_profile(self, path: Path) -> None:
        """Capture with this profile from now on."""
        self.rig.blockSignals(True)
        self._list_profile(path)
        self.rig.blockSignals(False)
        self._load_profile()

    def capture(self) -> None:
        """Sweep the chosen bands into a file, showing each as it arrives, and open the result."""
        if not self.capture_button.isEnabled():
            return
        try:
            bands = parse_wavelengths(self.bands.text()) if self.bands.text().strip() else None
            path = self._choose_path()
        except InputError as error:
            self.fail(error)
            return
        if path is None:
            return
        profile, scene, size = (
            self.session.rig.profile,
            self.scene.currentData(),
            tuple(self.frame_size.currentData()),
        )
        patch_in_view, sweep = self.patch_in_view.isChecked(), object()
        case = self.session.case

        def arrived(arrival: "Arrival") -> None:
            self.worker.post(partial(self._show_arrival, sweep, arrival))

        def work(progress: Progress) -> "CaptureResult":
            from inkprism.app.workflows.capture import capture, capture_simulated

            if profile:
                rig = rig_of(profile, scene)
                take = partial(capture, path, profile, bands, rig=rig, patch_in_view=patch_in_view)
            else:
                take = partial(
                    capture_simulated, path, scene, size=size, wavelengths_nm=bands or DEFAULT_BANDS_NM
                )
            with keeping_unfinished(case, path):
                return take(progress=progress, force=True, on_band=arrived)

        self._sweep, self._partial_path = sweep, None
        self.run("Preparing the rig", self.session.rig.using(work, to_capture=True), self._open)

    def fail(self, error: Exception) -> None:
        """Say what went wrong, and open the bands that were finished."""
        kept, self._partial_path = self._partial_path, None
        if not self.busy:
            self._sweep = None
        if kept:
            self.live.close_document()
            self.workspace.open(kept, then=lambda _: Panel.fail(self, error))
        super().fail(error)
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self.rig.currentData() and not self.session.rig.profile and not self.busy:
            self._load_profile()

    @property
    def _is_simulated(self) -> bool:
        return (
            self.session.rig.profile.setup.simulated
            if self.session.rig.profile
            else not self.rig.currentData()
        )

    def _choose_rig(self) -> Callable[[], Rig]:
        scene = self.scene.currentData()
        if self.session.rig.profile:
            return partial(rig_of, self.session.rig.profile, scene)
        return partial(simulated_rig, scene, tuple(self.frame_size.currentData()))

    def _choose_path(self) -> Path | None:
        name = (
            f"{self.scene.currentData()}.h5" if self._is_simulated else f"{datetime.now():%Y-%m-%d %H%M%S}.h5"
        )
        if self._is_simulated and not self.save_box.isChecked():
            return self.session.new_scratch() / name
        path = dialogs.ask_save(self, "Save the capture as", name, "Captures (*.h5)")
        if path and path.suffix.lower() not in (".h5", ".hdf5"):
            path = path.with_name(f"{path.name}.h5")
        return path if path and self.may_write([path]) else None

    def _ask_profile(self) -> None:
        if path := dialogs.ask_file(self, "Open a rig's profile", "Rig profiles (*.h5);;All files (*)"):
            self.use_profile(path)

    def _list_profile(self, path: Path) -> None:
        if self.rig.findData(str(path)) < 0:
            self.rig.addItem(path.stem, str(path))
        self.rig.setCurrentIndex(self.rig.findData(str(path)))

    def _load_profile(self) -> None:
        name = self.rig.currentData()

        def load(progress: Progress) -> Profile:
            from inkprism.core.formats.profile import load_profile

            return load_profile(Path(name))

        def use(profile: Profile | None) -> None:
            self.session.rig.profile = profile
            self.workspace.settings.setValue("profile", name)

        self.session.rig.profile = None
        if self._sweep is not None:
            return  # a capture is never interrupted for this; the next `showEvent` loads it
        self.run("Reading the profile", load if name else lambda _: None, use)

    def _show_arrival(self, sweep: object, arrival: "Arrival") -> None:
        if sweep is self._sweep:
            document = self.live.show_cube(arrival.preview)
            if self._partial_path is None:
                self.workspace.activate(document)
            self._partial_path = arrival.partial_path

    def _open(self, result: "CaptureResult") -> None:
        def opened(document: Document) -> None:
            self.session.add_capture(document, result.to_record())
            if self._sweep is None and not self.live.running:
                self.live.close_document()
            self.refresh()

        self._sweep = self._partial_path = None
        self.workspace.open(result.path, then=opened)

    def _allow_restart(self) -> None:
        self._sweep = None
        self.refresh()

    def _stop_if_shown(self, document: Document) -> None:
        if self._partial_path and self.live.document is None and not document.cube.files:
            self.cancel_button.click()


def _describe(profile: Profile) -> str:
    setup, age = profile.setup, profile.age_at(datetime.now().astimezone())
    checks = [f"{check.name} {'passed' if check.passed else 'FAILED'}." for check in profile.checks]
    return (
        f"{setup.filter} and {setup.camera}, calibrated {age} ago for {name_bands(profile.wavelengths_nm)}. "
        f"{' '.join(checks) or 'Not checked.'}"
    )


PANEL = CapturePanel
