"""The task for examinations that no other task offers. It is there only if there are any."""

from collections.abc import Sequence
from typing import Any

from inkprism.app.engine.result import Result
from inkprism.app.gui.examination_page import ExaminationPage
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.widgets import Choice
from inkprism.app.gui.workspace import Workspace


class OtherPanel(Panel):
    """A list of examinations, and the page of the chosen one."""

    title = "Other"
    order = 72

    def __init__(self, workspace: Workspace, operations: Sequence[str]) -> None:
        self.operations = tuple(operations)
        super().__init__(workspace)

    def build(self) -> None:
        catalogue = self.session.catalogue
        self.choice = Choice((catalogue.examination(name).title, name) for name in self.operations)
        self.choice.currentIndexChanged.connect(self.refresh)
        self.body.insertWidget(0, self.choice)
        self.pages = {
            name: ExaminationPage(
                self, catalogue.examination(name), "Examine", f"This will {catalogue[name].summary}."
            )
            for name in self.operations
        }
        for page in self.pages.values():
            self.body.addWidget(page)

    def refresh(self) -> None:
        for name, page in self.pages.items():
            page.setVisible(name == self.choice.currentData())
        self.pages[self.choice.currentData()].refresh()

    def show_result(self, result: Result[Any]) -> None:
        self.choice.setCurrentIndex(self.choice.findData(result.provenance.operation))
        self.pages[result.provenance.operation].form.show_request(result.request)
