"""Pen paths for text, in a hand that slants, wavers, joins some letters and varies its pressure."""

from dataclasses import dataclass

import numpy as np

from inkprism.core.arrays import Array, Floats

SPACING_MM = 0.03
"""The distance between the points of a stroke."""

# The baseline is y = 0, small letters reach 4 and tall ones 8. The pen curves through each run of points,
# turns sharply at "|" and lifts at ";".
_GLYPHS = {
    "a": "3,3.4 2,4 .5,2.8 0,.9 .9,0 2.3,1.4 3.1,3.8|3,1.2 3.5,0 4.4,.7",
    "b": ".6,8 .3,4 .1,0|.5,2.4 1.9,3.9 3,2.8 2.5,.8 1.2,0 .2,.5",
    "c": "2.7,3.4 1.9,4 .5,3 0,1.1 1.2,0 3.2,.9",
    "d": "2.9,3.3 1.9,3.9 .4,2.7 0,.9 .9,0 2.3,1.4 3.1,4.5 3.4,8|3,3.5 3,1 3.5,0 4.4,.7",
    "e": ".2,1.6 1.8,2.2 2.6,3.3 1.8,4 .5,3 .2,1.1 1.3,0 3.3,.9",
    "f": "3,7.2 2.3,8 1.3,6.8 1,2 .7,-2.6;-.3,3.4 1.2,3.6 2.8,3.9",
    "g": "3,3.4 2,4 .5,2.9 .1,1.1 1,.3 2.3,1.5 3.1,3.8|2.9,0 2.3,-3 1,-3.9 .2,-2.9 1.4,-1.2 4,.5",
    "h": ".7,8 .4,4 .2,0|.9,2.5 2.2,3.9 3,3 3,1 3.5,0 4.4,.7",
    "i": ".5,3.9 .2,1.2 .7,0 1.8,.8;.7,5.8 .95,6.1",
    "j": "1.2,3.9 1,0 .5,-3 -.6,-3.9 -1.3,-2.8;1.3,5.8 1.55,6.1",
    "k": ".6,8 .4,4 .2,0;2.9,4.2 1.7,2.8 .5,2|1.5,1.4 2.6,.1 3.6,.4",
    "l": ".3,1.8 1.5,5 1.7,7.4 1,7.9 .4,5.5 .3,1.6 .9,0 2.1,.8",
    "m": ".3,3.9 .3,2 .1,0|.8,2.6 1.9,3.9 2.5,2.8 2.4,.1|3.1,2.7 4.2,3.9 4.8,2.9 4.8,1 5.3,0 6.2,.7",
    "n": ".3,3.9 .3,2 .1,0|.9,2.6 2.2,3.9 2.9,2.9 2.9,1 3.4,0 4.3,.7",
    "o": "1.9,4 .6,3.2 0,1.3 1,0 2.5,.9 2.9,2.9 2,4 1.2,3.5",
    "p": ".5,4 .3,0 0,-3.8|.3,.5 1,3 2.2,3.9 3.1,2.7 2.4,.7 .7,.1",
    "q": "3,3.4 2,4 .5,2.8 0,.9 .9,0 2.3,1.4 3.1,3.8|2.8,0 2.6,-3.8|3.8,-2.4",
    "r": ".3,3.9 .4,2 .2,0|.7,2.4 1.6,3.8 2.8,3.8",
    "s": "2.5,3.5 1.6,4 .5,3.2 1.2,2.1 2.3,1.1 1.5,0 0,.4",
    "t": "1.2,6.8 .9,3.5 .8,1 1.5,0 2.7,.7;-.4,3.9 1.2,4.1 2.9,4.3",
    "u": ".4,3.9 .1,1.4 .8,0 2.2,1.3 3,3.9|2.9,1.2 3.4,0 4.3,.7",
    "v": "0,3.9 .7,2 1.3,0|2.3,2 3,4.1",
    "w": ".2,3.9 .2,1.3 .9,0 1.9,1.3 2.4,3.1|2.6,.9 3.4,0 4.4,1.7 4.6,4",
    "x": "0,3.9 1.5,2 2.9,0;3,4 1.4,2 0,0",
    "y": ".4,3.9 .2,1.6 .9,.3 2.2,1.5 3,3.9|2.8,0 2.2,-3 1,-3.9 .2,-2.9 1.4,-1.2 3.9,.5",
    "z": ".2,3.8 1.5,3.9 2.9,3.9|1.5,2 0,0|1.5,.1 3.1,0",
    "A": "0,0 1.5,4.2 3,8|3.8,4 4.6,0;.6,2.8 2.5,3.1 4.8,3.3",
    "E": "4,7.2 2.8,8 1,7 1.1,5.2 2.8,4.4|.8,3.5 0,1.5 1.5,0 4.4,1",
    "F": "1,7.8 .8,4 .5,0;.2,7.6 2.6,7.9 5,8.2;.3,4 2,4.2 3.6,4.4",
    "H": ".8,8 .6,4 .3,0;4.5,8 4.2,4 4,0;-.2,3.7 2.4,4 5,4.4",
    "J": "3.2,8 3.1,4 2.6,.8 1.2,-.2 0,1.2;1,7.8 3,8 5,8.2",
    "M": "0,0 .7,4 1.4,8|2.2,5 3,2.2|4.3,5.2 5.6,8|5.7,4 5.9,0",
    "P": ".9,7.8 .7,4 .4,0;.1,7.3 2.4,8 4.2,6.6 3.2,4.3 .8,3.6",
    "R": ".9,7.8 .7,4 .4,0;0,7.2 2.4,8 4.1,6.7 3,4.7 .9,4.1|2.4,2.6 3.7,.4 4.8,0",
    "S": "4.2,7 3,8 1,7.1 1,5.2 3.2,3.4 3.7,1.3 2,0 0,1",
    "T": "2.6,7.8 2.4,4 2.1,0;-.2,7.5 2.6,7.9 5.4,8.2",
    "0": "2.4,7 .8,5.9 0,2.8 .6,.4 2,.2 3.4,2.4 3.6,5.6 2.6,7 1.6,6.5",
    "1": "0,5.2 1,6.1 1.8,7|1.6,3.5 1.4,0",
    "2": ".3,5.5 1.6,7 3.3,6.2 2.8,3.6 0,0|1.8,.3 3.8,.1",
    "3": ".4,6.1 1.9,7 3.3,6 2.7,4.4 1.4,3.8|3.1,3.2 3.4,1.3 1.7,0 0,.8",
    "4": "1.8,7 .9,4.4 0,2.2|2,2.2 4.2,2.4;3.1,5.2 2.9,2.5 2.7,-.2",
    "5": "1,7 .7,5.4 .4,3.9|2,4.4 3.4,3.1 3,.9 1.5,0 0,.8;1,6.9 2.4,7 3.9,7.2",
    "6": "3.1,7 1.3,5.7 .1,2.7 .7,.4 2.3,.2 3.4,2 2.4,3.6 .4,2.4",
    "7": "0,6.8 2,6.9 3.9,7|2.4,3.6 1.2,0",
    "8": "3.2,6.2 2,7 .6,5.9 1.6,3.9 3.2,1.9 1.8,0 .1,1.3 1.5,3.6 3.3,5.9",
    "9": "3.4,6.3 2.2,7 .5,6 .3,4.2 1.6,3.7 3,5 3.5,6.8|3.1,3.4 2.6,0",
    ".": ".4,0 .65,.3",
    ",": ".7,.5 .5,-.5 0,-1.3",
    "/": "3,7.6 1.5,3.5 0,-.6",
    "-": "0,3 1.4,3.2 2.8,3.1",
    "~": "0,2.4 6,2.9 14,2.2 24,2.7 34,2.5",
}
_ENDS_WITH_TAIL = set("acdeghilmntuy")
_TAKES_A_JOIN = set("eilmnpruvwy")


@dataclass(frozen=True)
class Stroke:
    """One touch of the pen: points as x + iy in mm, and the pressure at each, which is usually near 1."""

    points_mm: Array
    pressure: Floats


def write(
    text: str, x_mm: float, baseline_mm: float, height_mm: float, random: np.random.Generator
) -> list[Stroke]:
    """Return the strokes of one line, whose tall letters are `height_mm` high. "~" is a long flourish."""
    paths: list[list[Array]] = []
    tail: list[Array] | None = None
    x = 0.0
    for letter in text:
        if letter == " ":
            x, tail = x + random.uniform(2.6, 3.6), None
            continue
        width, height = random.normal(1.08, 0.05), random.normal(1, 0.05)
        first, *others = (
            [x + width * run.real + 1j * height * run.imag for run in _runs(part, random)]
            for part in _GLYPHS[letter].split(";")
        )
        x = max(run.real.max() for path in (first, *others) for run in path)
        x += 0.25 if letter in _ENDS_WITH_TAIL else 0.1 if letter == "f" else 1.0
        if tail and letter in _TAKES_A_JOIN and random.random() < 0.85:
            if letter in "el":  # their loops carry straight on
                tail[-1] = np.concatenate([tail[-1][:-1], first.pop(0)])
            else:
                tail[-1] = np.append(tail[-1], first[0][0])
            tail += first
        else:
            paths.append(tail := first)
        paths += others
        tail = tail if letter in _ENDS_WITH_TAIL else None

    phase, climb = random.uniform(0, 2 * np.pi), random.normal(0.004, 0.004)
    strokes = []
    for path in paths:
        points = np.concatenate([_curve(run) for run in path])
        up = points.imag + 0.25 * np.sin(points.real / 9 + phase) + climb * points.real
        placed = (points.real + 0.27 * points.imag - 1j * up) * height_mm / 8 + complex(x_mm, baseline_mm)
        strokes.append(pressed(placed, random))
    return strokes


def scribble(
    x_mm: float, y_mm: float, width_mm: float, height_mm: float, random: np.random.Generator
) -> Stroke:
    """Return a tight zigzag that blots out a rectangle."""
    x = np.arange(x_mm, x_mm + width_mm, 0.55)
    down = np.arange(len(x)) % 2
    corners = x + 1.6 * (1 - down) + 1j * (y_mm + height_mm * down + random.normal(0, 0.35, len(x)))
    return pressed(_curve(corners), random)


def pressed(path_mm: Array, random: np.random.Generator) -> Stroke:
    """Space a path's points evenly, and press harder on downstrokes and less as the pen lifts."""
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(path_mm)))])
    even = np.arange(0, along[-1], SPACING_MM)
    points = np.interp(even, along, path_mm)
    knots = np.arange(0, along[-1] + 2.5, 2.5)
    pressure = np.interp(even, knots, random.normal(1, 0.13, len(knots)))
    pressure *= 1 + 0.22 * np.gradient(points.imag) / SPACING_MM
    is_dot = along[-1] < 0.8
    pressure *= 0.8 / along[-1] if is_dot else np.interp(along[-1] - even, (0, 0.9), (0.45, 1))
    return Stroke(points, pressure)


def _runs(part: str, random: np.random.Generator) -> list[Array]:
    runs: list[Array] = []
    for run in part.split("|"):
        points = np.array([complex(*map(float, point.split(","))) for point in run.split()])
        points += random.normal(0, 0.09, (len(points), 2)) @ (1, 1j)
        runs.append(np.concatenate([runs[-1][-1:], points]) if runs else points)
    return runs


def _curve(points: Array) -> Array:
    """A Catmull–Rom spline through the points."""
    padded = np.concatenate([points[:1], points, points[-1:]])[:, None]
    a, b, c, d = padded[:-3], padded[1:-2], padded[2:-1], padded[3:]
    t = np.linspace(0, 1, 12)
    return (b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2).ravel()
