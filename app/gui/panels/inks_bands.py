"""The part of the Inks task that proposes bands for a quick capture."""

from functools import partial

from PySide6.QtWidgets import QWidget

from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.capture import CapturePanel
from inkprism.app.gui.widgets import Text, button, column
from inkprism.app.workflows.bands import BandChoice, choose_bands

_ADVICE = "Mark one region for each ink. Inkprism proposes a few bands that still tell them apart."


class BandsPage(QWidget):
    """Shows a proposal only while its document and regions are unchanged."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self._choice: BandChoice | None = None
        self._chosen_for: object = None
        self.hint = Text(_ADVICE, "hint")
        self.propose_button = button("Propose bands", self._propose, primary=True)
        self.use_button = button("Use them for the next capture", self._use)
        self.setLayout(column(self.hint, self.propose_button, self.use_button))
        panel.workspace.regions_changed.connect(panel.refresh)

    def refresh(self) -> None:
        document = self._panel.document
        if not document or self._chosen_for != (document.cube, document.regions):
            self._choice = self._chosen_for = None
        self._panel.finding.setText(self._choice.finding if self._choice else "")
        self.propose_button.setEnabled(bool(document and len(document.regions) > 1) and not self._panel.busy)
        self.use_button.setVisible(bool(self._choice and self._choice.wavelengths_nm))

    def _propose(self) -> None:
        if document := self._panel.document:
            marked = document.cube, document.regions

            def keep(choice: BandChoice) -> None:
                self._choice, self._chosen_for = choice, marked

            self._panel.run(
                "Choosing bands", self._panel.filed(partial(choose_bands, *marked)), keep, document
            )

    def _use(self) -> None:
        capture = self._panel.workspace.panels[CapturePanel.title]
        if self._choice and isinstance(capture, CapturePanel):
            capture.set_bands(self._choice.wavelengths_nm)
            self._panel.workspace.task_wanted.emit(capture.title)
