"""The list of materials found, in which the examiner says which are print."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLabel, QWidget

from inkprism.analysis.inks import MOST_INKS
from inkprism.app.gui.theme import swatch
from inkprism.app.gui.widgets import Text, button, column, group, row
from inkprism.app.workflows.inks.count import InksResult
from inkprism.core.colour import ink_colour


class Materials(QWidget):
    """One line a material, with a box to set it aside."""

    reviewed = Signal(object)  # the labels that are print, or None if that is undecided again

    def __init__(self) -> None:
        super().__init__()
        self.print_boxes: dict[int, QCheckBox] = {}
        self._lines: dict[int, tuple[QWidget, QLabel, Text]] = {}
        layout = column(spacing=5)
        for label in range(1, MOST_INKS + 1):
            colour = QLabel(pixmap=swatch(ink_colour(label)).pixmap(12))
            name, size = QLabel(), Text(role="hint")
            name.setMinimumWidth(66)
            size.setWordWrap(False)
            size.setAlignment(Qt.AlignmentFlag.AlignVCenter)
            box = self.print_boxes[label] = QCheckBox("Print")
            box.setToolTip("Set this material aside, so that only pens are compared")
            box.clicked.connect(lambda: self.reviewed.emit(self._ticked() or None))
            parts = row(colour, name, size, box)
            parts.setStretch(2, 1)
            line = group(parts)
            self._lines[label] = (line, name, size)
            layout.addWidget(line)
        self.no_print_button = button("None of them is print", lambda: self.reviewed.emit([]))
        self._advice = group(
            column(
                Text("Tick what is printed or typed, to compare only pens.", "hint"),
                self.no_print_button,
                spacing=5,
            )
        )
        layout.addWidget(self._advice)
        self.setLayout(layout)

    def show_result(self, result: InksResult | None) -> None:
        inks = {ink.label: ink for ink in result.found.inks} if result else {}
        aside = (result.request.set_aside or ()) if result else ()
        for label, (line, name, size) in self._lines.items():
            line.setVisible(label in inks)
            self.print_boxes[label].setChecked(label in aside)
            if result and (ink := inks.get(label)):
                name.setText(result.name_of(ink))
                size.setText(f"{ink.pixels:,} px, with lines" if ink.looks_printed else f"{ink.pixels:,} px")
                size.setToolTip("It includes printed lines" if ink.looks_printed else "")
                self.print_boxes[label].setEnabled(result.is_adjustable)
        is_undecided = bool(result and result.is_adjustable and result.request.set_aside is None)
        self._advice.setVisible(is_undecided and len(inks) > 1)

    def _ticked(self) -> list[int]:
        return [label for label, box in self.print_boxes.items() if box.isChecked()]
