"""Writing pictures without loss."""

from collections.abc import Mapping
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from inkprism.core.arrays import Array

MM_PER_INCH = 25.4
_ZLIB_RUN_LENGTH = 3  # several times quicker than zlib's default, and as small on photographs


def write_png(
    path: Path, pixels: Array, pixel_size_mm: float | None = None, text: Mapping[str, str] | None = None
) -> None:
    """Write grey or RGB pixels, of 8 or 16 bits, with their resolution and text fields if given."""
    if pixels.ndim == 3 and (pixels.dtype.itemsize == 2 or not (text or pixel_size_mm)):
        import cv2  # it writes no fields, but is quicker than Pillow, which also lacks 16-bit colour

        cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tofile(path)
        return
    fields = PngInfo()
    for key, value in (text or {}).items():
        fields.add_itxt(key, value)
    dpi = (MM_PER_INCH / pixel_size_mm,) * 2 if pixel_size_mm else None
    Image.fromarray(pixels).save(
        path, "PNG", pnginfo=fields, dpi=dpi, compress_level=1, compress_type=_ZLIB_RUN_LENGTH
    )
