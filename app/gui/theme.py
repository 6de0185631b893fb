"""The window's look: neutral dark grey, so that colours in the document can be judged."""

from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from inkprism.core.colour import Rgb
from inkprism.resources import resource_path

CANVAS = "#2e2e2e"
SURFACE = "#232323"
WELL = "#1a1a1a"
LINE = "#3c3c3c"
TEXT = "#e4e4e4"
QUIET = "#a0a0a0"
ACCENT = "#4c9be8"
WARNING = "#f0b44c"
FONT_PX = 13


def apply_theme(application: QApplication) -> None:
    """Give the whole application its font, colours and icon."""
    for weight in ("Regular", "Bold"):
        QFontDatabase.addApplicationFont(str(resource_path(f"fonts/Inter-{weight}.ttf")))
    font = QFont("Inter")
    font.setPixelSize(FONT_PX)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    application.setApplicationName("Inkprism")
    application.setStyle("Fusion")
    application.setFont(font)
    palette = QPalette(QColor("#353535"), QColor(SURFACE))
    role = QPalette.ColorRole
    colours = dict.fromkeys((role.Text, role.WindowText, role.ButtonText, role.HighlightedText), TEXT)
    colours |= {role.Base: WELL, role.Highlight: "#2b5d8f", role.PlaceholderText: "#808080"}
    for part, colour in colours.items():
        palette.setColor(part, QColor(colour))
    for part in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor("#6e6e6e"))
    application.setPalette(palette)
    style = resource_path("theme.qss").read_text(encoding="utf-8")
    application.setStyleSheet(style.replace("@icons", resource_path("icons").as_posix()))
    application.setWindowIcon(icon("inkprism"))


def icon(name: str) -> QIcon:
    """Return a bundled icon."""
    return QIcon(str(resource_path(f"icons/{name}.svg")))


def swatch(colour: Rgb) -> QIcon:
    """Return a small square of one colour, which selection does not tint."""
    square = QPixmap(12, 12)
    square.fill(QColor(*colour))
    result = QIcon(square)
    result.addPixmap(square, QIcon.Mode.Selected)
    return result
