"""The Codes task: check a print, enrol a printer, generate a template, or plan a code's size."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QSpinBox

from inkprism.analysis.codes.channel import FAMILIES
from inkprism.analysis.codes.model import CodeModel
from inkprism.app.gui.choices import PathChoice
from inkprism.app.gui.examination_page import ExaminationPage
from inkprism.app.gui.panel import Panel
from inkprism.app.gui.plot import ChartView
from inkprism.app.gui.widgets import Choice, Text, button, column, form, group
from inkprism.app.workflows.codes import plan as code_plan
from inkprism.app.workflows.codes.check import CHECK, CodeResult
from inkprism.app.workflows.codes.enrol import enrol_codes
from inkprism.app.workflows.codes.templates import generate_code
from inkprism.app.workflows.codes.wording import Enrolled
from inkprism.app.workflows.examples.scans import code_example
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress

_HINTS = (
    "Open a picture of the print, then choose its printer's model and its digital template.",
    "Name templates CODE.png, and their pictures CODE_1.png and so on. Five genuine pictures are the least.",
    "Keep the key and the template secret: either is enough to print the code.",
    "A channel is the mean and spread of black, then of white; a copy's ends with the share of dots flipped.",
)


class CodesPanel(Panel):
    """Leads with consistent, inconsistent or unreadable."""

    title = "Codes"
    order = 70
    operations = (CHECK.name,)

    def build(self) -> None:
        self._said = ["", "", "", ""]
        self._plan: code_plan.Plan | None = None
        self.pages = self.add_pages("Check", "Enrol", "Generate", "Plan")
        self.hint, self.chart = Text(role="hint"), ChartView()

        self.checking = ExaminationPage(self, CHECK, "Check", _HINTS[0])
        self.model, self.template = (self.checking.form.fields[name] for name in ("model", "template"))
        self.example_button = button("Try a simulated forgery", self._example)

        self.folders = {name: PathChoice(name) for name in ("Templates", "Genuine prints", "Copies, if any")}
        self.enrol_button = button("Enrol…", self._enrol, primary=True)

        self.key, self.serial = QLineEdit(), QLineEdit(placeholderText="Optional")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.sizes = {
            "Dots a side": QSpinBox(minimum=16, maximum=512, value=64),
            "Pixels a dot": QSpinBox(minimum=1, maximum=24, value=2),
            "Printer's dpi": QSpinBox(minimum=72, maximum=9600, value=1200),
        }
        self.generate_button = button("Generate…", self._generate, primary=True)

        self.channels = {"Original": QLineEdit(code_plan.ORIGINAL), "Copy": QLineEdit(code_plan.COPY)}
        self.family = Choice((name.capitalize(), name) for name in FAMILIES)
        self.rates = {
            name: QSpinBox(minimum=1, maximum=100, value=power, prefix="1e-")
            for name, power in (("Originals rejected", 16), ("Copies accepted", 6))
        }
        self.plan_button = button("How many dots?", self._make_plan, primary=True)
        layouts = (
            column(self.checking, self.example_button),
            column(form(*self.folders.items()), self.enrol_button),
            column(
                form(("Secret key", self.key), ("Serial", self.serial), *self.sizes.items()),
                self.generate_button,
            ),
            column(form(*self.channels.items(), ("Law", self.family), *self.rates.items()), self.plan_button),
        )
        self._pages = [group(layout) for layout in layouts]
        for widget in (self.chart, self.hint, *self._pages):
            self.body.addWidget(widget)
        self.workspace.case_switched.connect(self._forget_example)

    def refresh(self) -> None:
        shown = self.pages.currentIndex()
        for index, page in enumerate(self._pages):
            page.setVisible(index == shown)
            page.setEnabled(not self.busy)
        self.finding.setText(self._said[shown])
        self.hint.setText(_HINTS[shown] if shown else "")
        self.chart.show_chart(self._plan.chart() if self._plan and shown == 3 else None)
        if shown == 0:
            self.checking.refresh()
        self.example_button.setVisible(self.result is None and self.offers_examples)

    def show_result(self, result: CodeResult) -> None:
        self.pages.setCurrentIndex(0)
        self.checking.form.show_request(result.request)

    def _forget_example(self) -> None:
        for choice in (self.model, self.template):
            if choice.path and self.session.is_example([choice.path]):
                choice.choose(None)

    def _enrol(self) -> None:
        templates, originals, copies = (folder.path for folder in self.folders.values())
        if not (templates and originals):
            self.fail(InputError("Choose the folders of templates and of genuine prints first."))
        elif path := self.ask_output("Save the model", "Printer.h5", "Code models (*.h5)"):

            def done(enrolled: tuple[CodeModel, list[str]]) -> None:
                self._said[1] = Enrolled.of(enrolled[0]).error_rates
                self.notice.say("\n".join(enrolled[1][:5]), "warning")
                self.model.choose(path)

            self.write(
                "Enrolling",
                lambda p: enrol_codes(path, templates, originals, copies, force=True, progress=p),
                done,
            )

    def _generate(self) -> None:
        key, serial = self.key.text(), self.serial.text()
        dots, dot_px, dpi = (box.value() for box in self.sizes.values())
        if path := self.ask_output("Save the template", "Template.png", "Pictures (*.png)"):
            work = partial(generate_code, path, key, dots, dot_px, dpi, serial, force=True)
            self.write("Generating", lambda _: work(), partial(self._said.__setitem__, 2))

    def _make_plan(self) -> None:
        texts, family = [field.text() for field in self.channels.values()], self.family.currentData()
        alpha, beta = (float(f"1e-{box.value()}") for box in self.rates.values())

        def work(progress: Progress) -> code_plan.Plan:
            original, copy = (code_plan.parse_channel(text, family) for text in texts)
            return code_plan.plan_code(original, copy, alpha, beta)

        def keep(plan: code_plan.Plan) -> None:
            self._plan, self._said[3] = plan, plan.finding

        self.run("Planning", work, keep)

    def _example(self) -> None:
        def examine(files: tuple[Path, Path, Path]) -> None:
            self.model.choose(files[0])
            self.template.choose(files[1])
            self.open_made_example(files[2], lambda _: self.checking.run())

        self.run("Making an example", partial(code_example, self.session.new_scratch(example=True)), examine)


PANEL = CodesPanel
