"""Making a code's digital template, and reading templates and pictures of prints."""

from pathlib import Path

import numpy as np

from inkprism.analysis.codes.template import draw_template, generate_template, read_template
from inkprism.app.engine.arguments import PathLikeText
from inkprism.app.engine.outputs import staged
from inkprism.core.arrays import Floats, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.formats import open_cube
from inkprism.core.png import MM_PER_INCH, write_png


def generate_code(
    path: PathLikeText,
    key: str,
    dots: int = 64,
    dot_px: int = 2,
    dpi: int = 1200,
    serial: str = "",
    *,
    force: bool = False,
) -> str:
    """Write a print-ready copy detection pattern.

    Parameters
    ----------
    path
        The PNG file to write. Keep it as secret as the key.
    key, serial
        The secret, and public text that gives another pattern under it.
    dots, dot_px, dpi
        Dots a side, printer pixels a dot, and the printer's resolution.
    force
        Replace an earlier file.

    Returns
    -------
    str
        How to print it.
    """
    path = Path(path)
    if path.suffix.lower() != ".png" or not (1 <= dot_px <= 24 and 72 <= dpi <= 9600):
        raise InputError(f"{path}: a template is a .png file, of 1–24 pixels a dot at 72–9600 dpi.")
    picture = draw_template(generate_template(key, (dots, dots), serial), dot_px)
    with staged(path.parent, [path.name], force=force) as scratch:
        write_png(scratch / path.name, picture, MM_PER_INCH / dpi)
    dot_mm = dot_px * MM_PER_INCH / dpi
    return f"Print {path} at {dpi} dpi, unscaled: {dots * dot_mm:.2f} mm across, in {dot_mm:.4f} mm dots."


def open_template(path: Path) -> Mask:
    """Read a digital template."""
    return read_template(grey_of(open_cube(path)), str(path))


def grey_of(cube: Cube) -> Floats:
    """Return the mean of some bands, from 0 to 1; clipped pixels are white."""
    bands = range(0, cube.bands, 1 + cube.bands // 9)
    grey = np.asarray(np.mean([cube.band(band) for band in bands], axis=0), np.float32)
    if cube.kind is not Kind.PICTURE:
        grey /= max(float(np.percentile(np.nan_to_num(grey[::3, ::3]), 99.5)), 1e-6)
    return np.nan_to_num(grey, nan=1).clip(0, 1)
