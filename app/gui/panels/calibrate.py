"""The Calibrate task: five steps from two devices to a dated profile."""

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QSpinBox

from inkprism.app.engine.rig import UNSAVED_CALIBRATION
from inkprism.app.gui import dialogs
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.calibrate_devices import DeviceChoice
from inkprism.app.gui.panels.calibrate_exposure import ExposurePage
from inkprism.app.gui.panels.capture import CapturePanel
from inkprism.app.gui.panels.capture_live import LiveView
from inkprism.app.gui.widgets import Text, button, column, form, group, row
from inkprism.app.workflows.calibrate.bench import CAPPED, INSTRUCTIONS, Bench, box_of, parse_exposures
from inkprism.core.calibration import Box
from inkprism.core.errors import InputError
from inkprism.core.formats.certificate import read_certificate, white_reflectance
from inkprism.core.progress import Progress
from inkprism.core.regions import Region
from inkprism.core.wavelengths import parse_wavelengths
from inkprism.drivers.simulated import SimulatedRig
from inkprism.drivers.simulated.materials import PATCH_REFLECTANCE

_TABLES = "Tables (*.csv *.txt *.tsv);;All files (*)"
_STEPS = {
    "Rig": f"Choose the devices, and focus with the live view. {INSTRUCTIONS['empty-stage']}",
    "White": "Check the outline of the white patch, or draw another rectangle inside it.",
    "Expose": "",
    "Correct": "",
    "Check": "Use the live view to draw a rectangle around the chart's cells, or the card's three lines.",
}


class CalibratePanel(Panel):
    """Offers each step once those before it are done."""

    title = "Calibrate"
    order = 20

    def build(self) -> None:
        self.steps = self.add_pages(*_STEPS)
        self.hint, self.warnings = Text(role="hint"), Text(role="warning")

        self.devices = DeviceChoice(self)
        self.bands = QLineEdit(placeholderText="400:720:10, where in reach")
        self.connect_button = button("Connect", self._connect, primary=True)
        self.white = QLineEdit(placeholderText="0.99, or a file")
        self.expose_button = button("Set the exposures", self._expose, primary=True)
        self.exposures = ExposurePage()
        self.again_button = button("Meter again", self._expose)
        self.next_button = button("Next", partial(self.steps.setCurrentIndex, 3), primary=True)
        self.darks_button = button("Take darks", partial(self._step, Bench.with_darks), primary=True)
        self.flat_button = button("Take the flat field", partial(self._step, Bench.with_flat))
        self.align_button = button("Align the bands", partial(self._step, Bench.aligned))
        self.width_mm = QDoubleSpinBox(maximum=5000, decimals=1, suffix=" mm")
        self.scale_button = button("Set the scale", self._scale)
        self.grid = QSpinBox(minimum=1, maximum=30, value=6), QSpinBox(minimum=1, maximum=30, value=4)
        self.chart_button = button("Check the chart", self._check_chart)
        self.card_button = button("Check the control card", self._check_card)
        self.save_button = button("Save the profile…", self._save, primary=True)
        self.live = LiveView(self, self.devices.rig_maker)

        def say(arrangement: str) -> Text:
            return Text(INSTRUCTIONS[arrangement], "hint")

        certificate = form(("Reflectance", row(self.white, button("CSV…", self._ask_certificate))))
        corrections = (say(CAPPED), self.darks_button, say("white-sheet"), self.flat_button, say("target"))
        scale = Text("Give the width of the whole view, read from a ruler.", "hint")
        chart = (say("chart"), form(("Cells across, down", row(*self.grid))), self.chart_button)
        layouts = (
            column(self.devices, form(("Bands", self.bands)), self.connect_button),
            column(certificate, self.expose_button),
            column(self.exposures, row(self.again_button, self.next_button)),
            column(*corrections, self.align_button, scale, row(self.width_mm, self.scale_button)),
            column(*chart, say("control-card"), self.card_button, self.save_button),
        )
        self._pages = [group(layout) for layout in layouts]
        for widget in (self.warnings, self.hint, *self._pages, self.live):
            self.body.addWidget(widget)

    @property
    def bench(self) -> Bench | None:
        """The session's calibration."""
        calibration = self.session.rig.calibration
        return calibration if isinstance(calibration, Bench) else None

    def refresh(self) -> None:
        bench, step = self.bench, self.steps.currentIndex()
        has_profile = bool(bench and bench.profile)
        metered = bench.metered if bench else ()
        for index, is_open in enumerate((True, bool(bench), bool(metered), bool(metered), has_profile)):
            self.steps.setTabEnabled(index, is_open)
            self._pages[index].setVisible(index == step)
            self._pages[index].setEnabled(not self.busy or self.live.running)
        summary = bench.summary if bench else []
        self.finding.setText(
            " ".join((summary[:1], summary[:1], summary[1:2], summary[2:6], summary[6:])[step])
        )
        self.warnings.setText("\n".join(bench.notes) if bench and step < 3 else "")
        self.hint.setText(list(_STEPS.values())[step])
        for action in (self.flat_button, self.align_button, self.scale_button):
            action.setEnabled(has_profile)
        self.live.setVisible(step in (0, 4))
        self.exposures.show_bands(metered)

    def _connect(self) -> None:
        make_rig, text = self.devices.rig_maker(), self.bands.text().strip()
        if self.session.rig.has_unsaved_calibration and not dialogs.confirm_discard(
            self, [UNSAVED_CALIBRATION]
        ):
            return

        def connected(bench: Bench) -> None:
            self._keep(bench, 1)
            self.live.close_document()
            document = self.live.show_cube(bench.view)
            if box := bench.patch:
                document.add_region(Region.rectangle(box.x, box.y, box.width, box.height, "White patch"))
            if isinstance(bench.rig, SimulatedRig):
                self.white.setText(str(PATCH_REFLECTANCE))
                self.width_mm.setValue(bench.rig.stage.scene.pixel_size_mm * bench.setup.columns)

        def work(progress: Progress) -> Bench:
            return Bench.connect(make_rig(), parse_wavelengths(text) if text else None, progress)

        self.run("Connecting", self.session.rig.using(work), connected)

    def _expose(self) -> None:
        page, white = self.exposures, self.white.text()
        patch = self.bench.patch if self.bench and self.steps.currentIndex() > 1 else self._outline()
        target, frames, manual = page.level.value() / 100, page.frames.value(), page.overrides.text()

        def work(bench: Bench, progress: Progress) -> Bench:
            certified, overrides_s = white_reflectance(white, bench.wavelengths_nm), parse_exposures(manual)
            return bench.exposed(
                patch, certified, target=target, overrides_s=overrides_s, frames=frames, progress=progress
            )

        self._step(work, 2)

    def _scale(self) -> None:
        width_mm = self.width_mm.value()
        self._step(lambda bench, _: bench.scaled(bench.setup.columns, width_mm), 4)

    def _check_chart(self) -> None:
        from inkprism.app.workflows.calibrate.checks import (
            ReferenceChart,
            check_chart,
            simulated_references,
        )

        across, down = (box.value() for box in self.grid)
        if self.bench and self.bench.setup.simulated:
            self._step(lambda bench, progress: check_chart(bench, simulated_references(bench)[0], progress))
        elif (box := self._checked_outline()) and (path := dialogs.ask_file(self, "Certificate", _TABLES)):

            def work(bench: Bench, progress: Progress) -> Bench:
                chart = ReferenceChart(box, (down, across), read_certificate(path, bench.wavelengths_nm))
                return check_chart(bench, chart, progress)

            self._step(work)

    def _check_card(self) -> None:
        from inkprism.app.workflows.calibrate.checks import check_card, simulated_references

        if self.bench and self.bench.setup.simulated:
            self._step(lambda bench, progress: check_card(bench, simulated_references(bench)[1], progress))
        elif box := self._checked_outline():
            self._step(lambda bench, progress: check_card(bench, box, progress))

    def _save(self) -> None:
        bench = self.bench
        if bench and (
            path := self.ask_output("Save the profile", f"Rig {date.today()}.h5", "Profiles (*.h5)")
        ):
            self.write("Saving", lambda _: bench.save(path, force=True), lambda _: self._use(bench, path))

    def _use(self, bench: Bench, path: Path) -> None:
        self.session.rig.saved_calibration = bench
        self.notice.say(f"Saved as {path}, and chosen in Capture.", "hint")
        self.live.close_document()
        if isinstance(capture := self.workspace.panels[CapturePanel.title], CapturePanel):
            capture.use_profile(path)

    def _step(self, work: Callable[[Bench, Progress], Bench], then_show: int | None = None) -> None:
        if self.bench:
            step = self.session.rig.using(partial(work, self.bench))
            self.run("Calibrating", step, lambda bench: self._keep(bench, then_show))

    def _keep(self, bench: Bench, step: int | None) -> None:
        self.session.rig.calibration = bench
        self.refresh()
        if step is not None:
            self.steps.setCurrentIndex(step)

    def _outline(self) -> Box | None:
        document = self.live.document
        if not (document and document.regions):
            return None
        return box_of(document.selected_region or document.regions[-1], document.cube.page_shape)

    def _checked_outline(self) -> Box | None:
        box = self._outline()
        if box is None or (self.bench and box == self.bench.patch):
            self.fail(InputError(_STEPS["Check"]))
            return None
        return box

    def _ask_certificate(self) -> None:
        if path := dialogs.ask_file(self, "The white patch's certificate", _TABLES):
            self.white.setText(str(path))


PANEL = CalibratePanel
