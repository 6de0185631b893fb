"""Setting users' text in a PDF, as text."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab import rl_config
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Image, Paragraph, SimpleDocTemplate, Table

from inkprism.core.progress import Progress
from inkprism.resources import resource_path

_MARGIN = 20 * mm
_WIDTH = A4[0] - 2 * _MARGIN - 12
_QUIET = "#555555"
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"fontName": "Inter-Bold", "fontSize": 18, "leading": 23, "spaceAfter": 8},
    "heading": {
        "fontName": "Inter-Bold",
        "fontSize": 12.5,
        "leading": 16,
        "spaceBefore": 16,
        "keepWithNext": True,
    },
    "subheading": {"fontName": "Inter-Bold", "fontSize": 10, "spaceBefore": 10, "keepWithNext": True},
    "body": {},
    "small": {"fontSize": 7.5, "leading": 10.5, "textColor": _QUIET},
    "label": {"fontSize": 8.5, "leading": 11.5, "textColor": _QUIET},
    "cell": {"fontSize": 8.5, "leading": 11.5},
}


def text(words: str, style: str = "body", *, is_transcription: bool = False) -> Any:
    """Return a paragraph. In a transcription, what stands in square brackets is underlined as doubtful."""
    markup = escape(printable(words)).replace("\n", "<br/>")
    if is_transcription:
        markup = re.sub(r"\[[^\[\]<]*\]", r"<u>\g<0></u>", markup)
    usual = {"fontName": "Inter-Regular", "fontSize": 9.5, "leading": 13.5, "spaceAfter": 4}
    return Paragraph(markup, ParagraphStyle(style, **usual | _STYLES[style]))


def facts(rows: Iterable[tuple[str, str]]) -> Any:
    """Return a table of names and values."""
    style = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("LINEBELOW", (0, 0), (-1, -1), 0.25, "#cccccc")]
    style += [("LEFTPADDING", (0, 0), (-1, -1), 0)]
    cells = [[text(name, "label"), text(value, "cell")] for name, value in rows]
    return Table(cells, (0.25 * _WIDTH, 0.75 * _WIDTH), style=style, splitInRow=1, spaceAfter=6)


def picture(path: Path) -> Any:
    """Return a picture that fits the page."""
    return Image(str(path), _WIDTH, 190 * mm, kind="proportional")


def printable(words: str) -> str:
    """Spell out as [U+4E2D] what the font lacks, so that nothing is dropped."""
    words = unicodedata.normalize("NFC", words).replace("\r\n", "\n").replace("\t", " ")
    return "".join(
        c if c == "\n" or (ord(c) in _glyphs() and c >= " ") else f"[U+{ord(c):04X}]" for c in words
    )


def write_pdf(path: Path, story: list[Any], title: str, footer: str, stamp: str, progress: Progress) -> None:
    """Set a story on numbered A4 pages, each with a footer and any stamp."""

    class NumberedCanvas(Canvas):  # type: ignore[misc]
        def showPage(self) -> None:  # noqa: N802
            self.setFont("Inter-Regular", 7.5)
            self.setFillColor(_QUIET)
            self.drawString(_MARGIN + 6, 12 * mm, printable(footer))
            self.drawRightString(A4[0] - _MARGIN - 18, 12 * mm, f"Page {self.getPageNumber()} of ")
            self.doForm("pages")
            self.setFont("Inter-Bold", 10)
            self.setFillColor("#be3c00")
            self.drawRightString(A4[0] - _MARGIN - 6, A4[1] - 13 * mm, stamp)
            super().showPage()

        def save(self) -> None:
            pages = self.getPageNumber() - 1
            self.beginForm("pages")
            self.setFont("Inter-Regular", 7.5)
            self.drawString(A4[0] - _MARGIN - 18, 12 * mm, str(pages))
            self.endForm()
            super().save()

    rl_config.useA85 = False  # pictures are several times quicker as binary
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    document, parts = SimpleDocTemplate(str(path), pagesize=A4, title=title, **margins), len(story)
    # ReportLab takes each part off the story as it sets it.
    document.afterFlowable = lambda _: progress.report(max(0, 1 - len(story) / parts), "Setting the report")
    document.build(story, canvasmaker=NumberedCanvas)


@cache
def _glyphs() -> frozenset[int]:
    for name in ("Inter-Bold", "Inter-Regular"):
        with resource_path(f"fonts/{name}.ttf").open("rb") as file:
            pdfmetrics.registerFont(font := TTFont(name, file))
    return frozenset(font.face.charToGlyph)
