"""Digital templates: made from a secret key, drawn for printing, and read back from a picture.

A template is a boolean array with one entry a dot: True for white, False for black.
"""

import hashlib
import unicodedata

import numpy as np

from inkprism.analysis.codes.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Bytes, Floats, Mask
from inkprism.core.errors import InputError

FEWEST_DOTS_A_SIDE = 16
MOST_DOTS_A_SIDE = 512
MARGIN_DOTS = 8


def generate_template(key: str, shape: tuple[int, int], serial: str = "") -> Mask:
    """Return the pattern that a key stands for, half of its dots black.

    The result is the same on every machine and release: it rests on scrypt and SHAKE-256 alone.

    Parameters
    ----------
    key
        The secret. scrypt makes each guess at it costly for someone who holds a print.
    shape
        Dots down and across.
    serial
        Public text, such as a batch number. Each gives an unrelated pattern under the same key.

    Returns
    -------
    Mask
        True for the white dots.
    """
    if not key.strip():
        raise InputError("The secret key is empty.")
    _check_shape(shape, "The pattern")
    salt = _bytes_of(f"inkprism code 1:{shape[0]}x{shape[1]}:{serial}")
    seed = hashlib.scrypt(_bytes_of(key), salt=salt, n=2**14, r=8, p=1)
    dots = shape[0] * shape[1]
    sort_keys = np.frombuffer(hashlib.shake_256(seed).digest(8 * dots), "<u8")
    return (np.argsort(sort_keys, kind="stable") >= dots // 2).reshape(shape)


def draw_template(template: Mask, dot_px: int) -> Bytes:
    """Return the pattern in black and white, inside the clear margin that helps to find it."""
    page = np.pad(template, MARGIN_DOTS, constant_values=True).astype(np.uint8) * 255
    return page.repeat(dot_px, axis=0).repeat(dot_px, axis=1)


def read_template(grey: Floats, name: str = "The template") -> Mask:
    """Read the dots of a digital pattern.

    Parameters
    ----------
    grey
        The pattern, drawn at any whole number of pixels per dot, with or without a margin and a frame.
    name
        What to call it in an error.

    Returns
    -------
    Mask
        True for the white dots.
    """
    dark, light = float(grey.min()), float(grey.max())
    if not light > dark:
        raise InputError(f"{name} is blank, so it is not a template.")
    quarter = (light - dark) / 4
    if ((grey > dark + quarter) & (grey < light - quarter)).mean() > THRESHOLDS.most_template_grey_share:
        raise InputError(f"{name} has shades of grey. A template is the black and white digital pattern.")
    white = grey > dark + 2 * quarter
    for _ in ("margin", "frame"):
        white = white[np.ix_(_varied_span(white), _varied_span(white.T))]
        if not white.size:
            raise InputError(f"{name} holds no pattern of dots, so it is not a template.")
    template = white[:: _dot_px(white), :: _dot_px(white.T)].copy()
    _check_shape(template.shape, name)
    least_share = THRESHOLDS.least_template_colour_share
    if not least_share < template.mean() < 1 - least_share:
        raise InputError(f"{name} is {template.mean():.0%} white. A template has about half its dots black.")
    return template


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if min(shape) < FEWEST_DOTS_A_SIDE or max(shape) > MOST_DOTS_A_SIDE:
        raise InputError(
            f"{name} has {shape[1]} × {shape[0]} dots; each side needs {FEWEST_DOTS_A_SIDE} to "
            f"{MOST_DOTS_A_SIDE}, of a whole number of pixels each."
        )


def _varied_span(white: Mask) -> Array:
    varied = np.flatnonzero(white.any(axis=1) & ~white.all(axis=1))
    return np.arange(varied[0], varied[-1] + 1) if varied.size else varied


def _dot_px(white: Mask) -> int:
    changes = np.flatnonzero((white[1:] != white[:-1]).any(axis=1)) + 1
    return int(np.gcd.reduce([*changes, len(white)]))


def _bytes_of(text: str) -> bytes:
    # Keyboards differ in how they compose accents.
    return unicodedata.normalize("NFC", text).encode("utf-8", "surrogatepass")
