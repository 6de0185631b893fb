"""Reading a page of a PDF as a picture."""

import math
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2 as pdfium

from inkprism.core.arrays import Array
from inkprism.core.errors import InputError
from inkprism.core.formats.draft import Draft
from inkprism.core.formats.limits import check_size
from inkprism.core.formats.options import ReadOptions, chosen_page
from inkprism.core.formats.pictures import is_grey, picture, read_resolution

DRAWN_DPI = 300
_POINTS_PER_INCH = 72
PDFIUM_LOCK = threading.Lock()  # it is not safe to use from two threads, even on different files


def read(path: Path, options: ReadOptions) -> Draft:
    """Draw a page as a viewer would, at the resolution of the scan that fills it if there is one."""
    with PDFIUM_LOCK, path.open("rb") as file:
        try:
            document = pdfium.PdfDocument(file)
        except pdfium.PdfiumError as error:
            if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
                raise InputError(f"{path} needs a password. Save a copy without one.") from error
            raise
        try:
            document.init_forms()
            index = chosen_page(path, len(document), options)
            page = document[index]
            scan_dpi = _scan_dpi(page)
            pixels = _drawn(path, page, scan_dpi or DRAWN_DPI)
        finally:
            document.close()
    how = f"{scan_dpi:.0f} dpi, that of the scan in it" if scan_dpi else f"{DRAWN_DPI} dpi"
    notes = [f"Page {index + 1} of the PDF was drawn at {how}, with any text and annotations."]
    draft = picture(path, pixels[..., :1] if is_grey(pixels) else pixels, notes)
    read_resolution(draft, (scan_dpi or DRAWN_DPI,) * 2)
    draft.details["Format"] = "PDF"
    return draft


def _scan_dpi(page: Any) -> float | None:
    """Return the finest resolution among the images that cover most of the page."""
    resolutions = []
    for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
        a, b, c, d, _, _ = image.get_matrix().get()
        if abs(a * d - b * c) > math.prod(page.get_size()) / 2:
            columns, rows = image.get_px_size()
            resolutions += [columns / math.hypot(a, b), rows / math.hypot(c, d)]
    return max(resolutions) * _POINTS_PER_INCH if resolutions else None


def _drawn(path: Path, page: Any, dpi: float) -> Array:
    columns, rows = (round(points * dpi / _POINTS_PER_INCH) for points in page.get_size())
    check_size(path, (3, rows, columns))
    # The size is rounded up, and one pixel too many would blur the whole scan.
    scale = min(
        (pixels - 0.01) / points for pixels, points in zip((columns, rows), page.get_size(), strict=True)
    )
    bitmap = page.render(scale=scale, rev_byteorder=True)
    pixels = np.array(bitmap.to_numpy()[..., :3])
    bitmap.close()
    return pixels
