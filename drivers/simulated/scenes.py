"""The documents and calibration objects that can be laid under the simulated camera."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from inkprism.core.arrays import Floats
from inkprism.core.errors import InputError
from inkprism.drivers.simulated import materials
from inkprism.drivers.simulated.handwriting import scribble, write
from inkprism.drivers.simulated.sheet import VIEW_MM, Scene, Sheet

Size = tuple[int, int]
"""Columns and rows."""

CHART_GRID = (4, 6)
_NOTE = (
    "Received from Mr J. Hale the sum",
    "of five hundred pounds, to be paid",
    "back in full by the end of June,",
    "together with interest at 12 per",
    "cent for every month.",
)


def _cheque(size: Size, *, altered: bool) -> Scene:
    sheet = Sheet(size, materials.CHEQUE_PAPER, seed=1)
    with sheet.press(None, materials.SECURITY_TINT) as plate:
        x = np.linspace(-5, VIEW_MM[0] + 5, 300)
        for phase in np.linspace(0, 2 * np.pi, 14, endpoint=False):
            for middle_mm, swing_mm in ((11, 8), (69, 6)):
                wave = swing_mm * np.sin(x / 9 + phase) * (0.75 + 0.25 * np.cos(x / 17 - phase))
                plate.line(x + 1j * (middle_mm + wave), 0.16)
    with sheet.press("print", materials.PRINT) as plate:
        plate.text("Northgate Mutual Bank", 8, 13, 5.6, bold=True)
        plate.text("14 Harbour Street, Easthaven", 8, 18.5, 2.8)
        plate.text("40-17-62", 128, 9, 3)
        for label, x_mm, y_mm, end_mm in (("Date", 96, 21, 143), ("Pay", 8, 35, 97), ("Sum", 8, 48, 97)):
            plate.text(label, x_mm, y_mm - 0.6, 3.2)
            plate.line([complex(x_mm + 9, y_mm), complex(end_mm, y_mm)])
        plate.line([8 + 60j, 97 + 60j])
        plate.line([107 + 34j, 143 + 34j, 143 + 47j, 107 + 47j, 107 + 34j], 0.3)
        plate.text("£", 101.5, 42.8, 6, bold=True)
        plate.line([88 + 73j, 143 + 73j])
        plate.text("R. ASHWORTH", 88, 77.4, 2.8)
        plate.text("SPECIMEN  ·  NOT NEGOTIABLE", 8, 77.4, 2.6)
        plate.text("000417    40 1762    31926819", 8, 89, 4.4)
    entries: tuple[tuple[str, float, float, float], ...] = (
        ("12 May 2026", 107, 19.2, 4.6),
        ("Martin Fielding", 20, 31.8, 5.8),
        ("Seven hundred and fifty", 19, 44.6, 5.8),
        ("pounds only ~", 10, 56.6, 5.8),
        ("750.00", 117.5, 43.6, 7.0),
        ("R. Ashworth", 92, 70.6, 7.6),
    )
    sheet.pen("pen", materials.BLUE, [s for entry in entries for s in write(*entry, sheet.random)])
    if altered:
        sheet.pen("added digit", materials.OTHER_BLUE, write("9", 112.6, 43.6, 7.2, sheet.random))
    sheet.scene.boxes |= {"amount": sheet.box(108.2, 35.2, 33.6, 10.6), "digit": sheet.box(111.5, 36, 6.9, 9)}
    return sheet.with_patch()


def _note(size: Size, first: Floats, second: Floats | None) -> Scene:
    sheet = Sheet(size, materials.PAPER, seed=2)
    lines = [write(text, 9, 17 + 15.5 * row, 6.2, sheet.random) for row, text in enumerate(_NOTE)]
    if second is None:
        sheet.pen("pen", first, [stroke for line in lines for stroke in line])
    else:
        sheet.pen("pen", first, [stroke for line in lines[:3] for stroke in line])
        sheet.pen("added clause", second, [stroke for line in lines[3:] for stroke in line])
    sheet.scene.boxes |= {"opening": sheet.box(5, 7, 141, 46), "clause": sheet.box(5, 54, 126, 32)}
    return sheet.with_patch()


def _obliterated(size: Size) -> Scene:
    sheet = Sheet(size, materials.PAPER, seed=3)
    entries = (
        ("Transfer the balance to", 9, 22),
        ("account", 9, 44),
        ("58203947", 52, 44),
        ("by Friday.", 9, 66),
    )
    strokes = [stroke for entry in entries for stroke in write(*entry, 7.5, sheet.random)]
    sheet.pen("pen", materials.OTHER_BLACK, strokes)
    sheet.pen("marker", materials.MARKER, [scribble(49, 35, 46, 11, sheet.random)], width_mm=1.7)
    sheet.scene.boxes["entry"] = sheet.box(46, 32, 54, 17)
    return sheet.with_patch()


def _thin_cheque(size: Size, *, turned_over: bool) -> Scene:
    sheet = Sheet(size, materials.CHEQUE_PAPER, seed=9)
    lines = (
        "Pay to the order of",
        "Harbour Trading",
        "for deposit only",
        "account 58203947",
        "M. Fielding",
    )
    strokes = [
        write(line, 14 + 5 * (row % 2), 15 + 16 * row, 7, sheet.random) for row, line in enumerate(lines)
    ]
    sheet.pen("pen", materials.OTHER_BLACK, [stroke for line in strokes for stroke in line])
    sides = [_cheque(size, altered=True), sheet.with_patch()]
    return replace(sides[turned_over], behind=sides[not turned_over])


def _chart(size: Size) -> Scene:
    sheet = Sheet(size, materials.grey(0.05), seed=4)
    chart = sheet.scene.boxes["chart"] = sheet.box(6, 6, 123, 82)
    for cell, reflectance in zip(chart.cells(*CHART_GRID, share=0.88), materials.CHART, strict=True):
        sheet.tile(cell, reflectance)
    return sheet.with_patch()


def _control_card(size: Size) -> Scene:
    sheet = Sheet(size, materials.PAPER, seed=5)
    lines = [write("The quick brown fox jumps", 12, y_mm, 7, sheet.random) for y_mm in (21, 45, 69)]
    sheet.pen("pen", materials.BLUE, lines[0] + lines[1])
    sheet.pen("other pen", materials.OTHER_BLUE, lines[2])
    sheet.scene.boxes["card"] = sheet.box(6, 6, 138, 72)
    return sheet.with_patch()


def _target(size: Size) -> Scene:
    sheet = Sheet(size, materials.PAPER, seed=6)
    pitch_mm = max(6, 9 * sheet.scene.pixel_size_mm)
    with sheet.press("print", materials.PRINT) as plate:
        for x_mm in np.arange(pitch_mm / 2, VIEW_MM[0], pitch_mm):
            for y_mm in np.arange(pitch_mm / 2, VIEW_MM[1], pitch_mm):
                plate.dot(complex(*sheet.random.normal((x_mm, y_mm), pitch_mm / 10)), pitch_mm / 6)
    return sheet.scene


SCENES: dict[str, Callable[[Size], Scene]] = {
    "cheque": partial(_cheque, altered=True),
    "unaltered-cheque": partial(_cheque, altered=False),
    "thin-cheque": partial(_thin_cheque, turned_over=False),
    "thin-cheque-back": partial(_thin_cheque, turned_over=True),
    "blue-inks": partial(_note, first=materials.BLUE, second=materials.OTHER_BLUE),
    "black-inks": partial(_note, first=materials.BLACK, second=materials.OTHER_BLACK),
    "single-ink": partial(_note, first=materials.BLUE, second=None),
    "obliterated": _obliterated,
    "chart": _chart,
    "control-card": _control_card,
    "target": _target,
    "white-sheet": lambda size: Sheet(size, materials.grey(0.9), seed=7, roughness=0.001).scene,
    "empty-stage": lambda size: Sheet(size, materials.grey(0.05), seed=8).with_patch(),
}
"""How to build each scene at a size. To add a scene, add it here."""


def make_scene(name: str, size: Size = (752, 480)) -> Scene:
    """Build a scene, always the same for one name and size (columns, rows)."""
    if name not in SCENES:
        raise InputError(f"There is no scene called “{name}”. Choose from: {', '.join(SCENES)}.")
    return SCENES[name](size)
