"""Small parts that panels are built from. All of them show text as text, never as markup."""

import html
from collections.abc import Callable, Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from inkprism.app.gui.theme import icon


class Text(QLabel):
    """A wrapping label that hides while it is empty.

    Parameters
    ----------
    role
        Its look: "title", "heading", "hint", "finding", "warning", "error", or plain.
    """

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumWidth(1)  # or one long file name would widen the whole panel
        self.setProperty("role", role)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text)
        if self.parent() or not text:
            self.setVisible(bool(text))

    def say(self, text: str, role: str) -> None:
        """Change both the text and the look."""
        self.setProperty("role", role)
        self.style().polish(self)
        self.setText(text)


class Fold(QWidget):
    """Settings that stay folded away until they are wanted. Add rows to `form`."""

    def __init__(self, title: str = "Expert settings") -> None:
        super().__init__()
        self.toggle = QToolButton()
        self.toggle.setText(title)
        self.toggle.setProperty("role", "fold")
        self.toggle.setCheckable(True)
        self.toggle.setIconSize(QSize(12, 12))
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.toggled.connect(self._unfold)
        self._content = QWidget()
        self.form = form()
        self._content.setLayout(self.form)
        self.setLayout(column(self.toggle, self._content, spacing=2))
        self._unfold(False)

    def _unfold(self, unfolded: bool) -> None:
        self.toggle.setIcon(icon("down" if unfolded else "right"))
        self._content.setVisible(unfolded)


class Choice(QComboBox):
    """A drop-down list of (text, data) that long texts do not widen."""

    def __init__(self, options: Iterable[tuple[str, object]] = ()) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        for text, data in options:
            self.addItem(text, data)


def button(text: str, action: Callable[[], object], *, primary: bool = False) -> QPushButton:
    """Return a button. Each panel has one `primary` one."""
    result = QPushButton(text)
    result.setProperty("role", "primary" if primary else "")
    result.clicked.connect(lambda: action())
    return result


def icon_button(name: str, tip: str, action: Callable[[], object]) -> QToolButton:
    """Return a small button that shows a bundled icon."""
    result = QToolButton()
    result.setIcon(icon(name))
    result.setIconSize(QSize(18, 18))
    result.setToolTip(tip)
    result.setAccessibleName(tip)
    result.clicked.connect(lambda: action())
    return result


def form(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    """Return labelled rows."""
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for label, field in rows:
        layout.addRow(label, field)
    return layout


def row(*parts: QWidget | QLayout | None, spacing: int = 6) -> QHBoxLayout:
    """Return parts side by side. None is a stretch."""
    layout = QHBoxLayout()
    _fill(layout, parts, spacing)
    return layout


def column(*parts: QWidget | QLayout | None, spacing: int = 8) -> QVBoxLayout:
    """Return parts one above the other. None is a stretch."""
    layout = QVBoxLayout()
    _fill(layout, parts, spacing)
    return layout


def group(layout: QLayout) -> QWidget:
    """Return a layout as one widget, to be hidden or disabled as a whole."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def plain_tip(text: str) -> str:
    """Return a tool tip that shows `text` as it is."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>"


def _fill(layout: QHBoxLayout | QVBoxLayout, parts: Iterable[QWidget | QLayout | None], spacing: int) -> None:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
