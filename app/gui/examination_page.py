"""All that an examination needs in the window, unless its task has something better."""

from typing import Any

from PySide6.QtWidgets import QWidget

from inkprism.app.engine.examination import Examination
from inkprism.app.engine.result import Result
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.plot import ChartView
from inkprism.app.gui.request_form import RequestForm
from inkprism.app.gui.widgets import Text, button, column


class ExaminationPage(QWidget):
    """The examination's fields and its button, then its result's remarks, chart and export.

    Parameters
    ----------
    verb
        What the button says.
    advice
        What to say while there is no result.
    """

    def __init__(self, panel: Panel, examination: Examination[Any, Any], verb: str, advice: str) -> None:
        super().__init__()
        self._panel, self._examination, self._advice = panel, examination, advice
        self._charted: Result[Any] | None = None
        self.form = RequestForm(panel.workspace, examination)
        self.chart, self.hint = ChartView(), Text(role="hint")
        self.run_button = button(verb, self.run, primary=True)
        self.export_button = button("Export…", self._export)
        self.setLayout(
            column(
                self.chart, self.hint, self.form.usual, self.run_button, self.export_button, self.form.expert
            )
        )

    @property
    def result(self) -> Result[Any] | None:
        document = self._panel.document
        return document.results.get(self._examination.name) if document else None

    def run(self) -> None:
        """Examine the current document."""
        self._panel.examine(self._examination, self.form.values)

    def refresh(self) -> None:
        """Show the current document's result, in the panel's finding too."""
        result, panel = self.result, self._panel
        panel.finding.setText(result.finding if result else "")
        self.hint.setText("\n".join([result.scope, *result.remarks]) if result else self._advice)
        if result is None or result is not self._charted:
            self.chart.show_chart(result.chart() if result else None)
        self._charted = result
        self.run_button.setEnabled(panel.document is not None)
        self.export_button.setVisible(result is not None)
        self.setEnabled(not panel.busy)

    def _export(self) -> None:
        if result := self.result:
            self._panel.export(result, self._examination.name)
