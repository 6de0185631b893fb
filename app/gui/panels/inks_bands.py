"""The part of the Inks task that proposes bands for a quick capture."""

from PySide6.QtWidgets import QWidget

from inkprism.app.gui.panel import Panel
from inkprism.app.gui.panels.capture import CapturePanel
from inkprism.app.gui.widgets import Text, button, column
from inkprism.app.workflows.inks.bands import BANDS, BandsResult

_ADVICE = "Mark one region for each ink. Inkprism proposes a few bands that still tell them apart."


class BandsPage(QWidget):
    """Shows the current document's latest proposal, and the regions that it is for."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self.hint = Text(role="hint")
        self.propose_button = button("Propose bands", self._propose, primary=True)
        self.use_button = button("Use them for the next capture", self._use)
        self.setLayout(column(self.hint, self.propose_button, self.use_button))
        panel.workspace.regions_changed.connect(panel.refresh_if_seen)

    @property
    def result(self) -> BandsResult | None:
        found = self._panel.document.results.get(BANDS.name) if self._panel.document else None
        return found if isinstance(found, BandsResult) else None

    def refresh(self) -> None:
        document, result = self._panel.document, self.result
        self._panel.finding.setText(result.finding if result else "")
        self.hint.setText(result.scope if result else _ADVICE)
        self.propose_button.setEnabled(bool(document and len(document.regions) > 1) and not self._panel.busy)
        self.use_button.setVisible(bool(result and result.wavelengths_nm))

    def _propose(self) -> None:
        if document := self._panel.document:
            self._panel.examine(BANDS, lambda: {"document": document.cube, "marks": document.regions})

    def _use(self) -> None:
        capture = self._panel.workspace.panels[CapturePanel.title]
        if self.result and isinstance(capture, CapturePanel):
            capture.set_bands(self.result.wavelengths_nm)
            self._panel.workspace.task_wanted.emit(capture.title)
