"""Reading scans and photographs in PNG, JPEG and BMP, and what all pictures share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import BmpImagePlugin, ExifTags, ImageFile, JpegImagePlugin, PngImagePlugin

from inkprism.core.arrays import Array
from inkprism.core.cube import Kind, processing_in
from inkprism.core.errors import InputError
from inkprism.core.formats.draft import Draft
from inkprism.core.formats.limits import check_size
from inkprism.core.formats.options import ReadOptions
from inkprism.core.png import MM_PER_INCH

# Not `Image.open`, whose limit on pixels is below that of a large scan and can only be changed for everyone.
_DECODERS: dict[bytes, Callable[[IO[bytes]], ImageFile.ImageFile]] = {
    b"\x89P": PngImagePlugin.PngImageFile,
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
}
_PNG_DEPTH_OFFSET = 24
_HIGHEST_SCREEN_DPI = 96.5
# For each EXIF orientation: whether to swap rows with columns, then the steps along rows and columns.
_ORIENTATIONS = {
    2: (False, 1, -1, "mirrored left to right"),
    3: (False, -1, -1, "turned by 180°"),
    4: (False, -1, 1, "mirrored top to bottom"),
    5: (True, 1, 1, "mirrored about its diagonal"),
    6: (True, 1, -1, "turned 90° clockwise"),
    7: (True, -1, -1, "mirrored about its other diagonal"),
    8: (True, -1, 1, "turned 90° anticlockwise"),
}


def read(path: Path, options: ReadOptions) -> Draft:
    """Decode a picture at its full depth, upright."""
    notes = []
    with path.open("rb") as file:
        if _opened(path, file).format == "PNG":
            _opened(path, file).verify()  # decoding alone skips the checksums of the pixels
        is_deep = _is_16_bit_png(file)
        image = _opened(path, file)
        has_alpha = image.has_transparency_data
        if is_deep and (has_alpha or image.mode != "I;16"):  # Pillow would cut these to 8 bits
            from imagecodecs import png_decode

            pixels = png_decode(path.read_bytes())
        elif is_deep:
            pixels = np.asarray(image)
        else:
            is_grey = image.mode in ("1", "L", "LA")
            mode = ("L" if is_grey else "RGB") + ("A" if has_alpha else "")
            pixels = np.asarray(image if image.mode == mode else image.convert(mode))
        image.load()
        exif = image.getexif()
        is_photograph = ExifTags.Base.FocalLength in exif.get_ifd(ExifTags.IFD.Exif)
    if image.mode == "CMYK":
        notes.append("CMYK was converted to red, green and blue, without a colour profile.")
    if getattr(image, "n_frames", 1) > 1:
        notes.append("The file holds several frames, of which this is the first.")
    draft = picture(path, np.atleast_3d(pixels), notes, has_alpha=has_alpha, is_palette=image.mode == "P")
    turn_upright(draft, exif.get(ExifTags.Base.Orientation))
    read_resolution(draft, image.info.get("dpi"), is_photograph=is_photograph)
    draft.simulated = any(
        "simulated data" in str(text).lower() for text in getattr(image, "text", {}).values()
    )
    if processing := processing_in([str(getattr(image, "text", {}).get("Description", ""))]):
        draft.notes.append(processing)
    draft.details["Format"] = f"{image.format}, {pixels.dtype.name}"
    return draft


def stored_layout(path: Path) -> tuple[tuple[int, int], np.dtype[Any]]:
    """Return a picture's stored rows and columns and the type of its samples, without decoding it."""
    with path.open("rb") as file:
        image = _opened(path, file)
        return (image.height, image.width), np.dtype(np.uint16 if _is_16_bit_png(file) else np.uint8)


def picture(
    path: Path,
    pixels: Array,
    notes: list[str],
    *,
    white: float | None = None,
    has_alpha: bool = False,
    is_palette: bool = False,
) -> Draft:
    """Return the draft of (row, column, channel) pixels, with any transparent part laid on white."""
    white = white or np.iinfo(pixels.dtype).max
    if has_alpha:
        pixels, alpha = pixels[..., :-1], pixels[..., -1:]
        if alpha.min() < white:
            blend = white - (white - pixels.astype(np.float32)) * (alpha / np.float32(white))
            pixels = np.rint(blend).astype(pixels.dtype)
            notes.append("Transparent parts are shown on white.")
    if is_palette and is_grey(pixels):
        pixels = pixels[..., :1]
    return Draft(np.moveaxis(pixels, -1, 0), [path], Kind.PICTURE, scale=1 / white, notes=notes)


def is_grey(pixels: Array) -> bool:
    """Tell whether all channels of (row, column, channel) pixels are the same."""
    return all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in range(1, pixels.shape[-1]))


def turn_upright(draft: Draft, orientation: Any) -> None:
    """Apply an EXIF or TIFF orientation. Values that the standard does not define are passed over."""
    if orientation in _ORIENTATIONS:
        is_swapped, row_step, column_step, how = _ORIENTATIONS[orientation]
        pixels = draft.source[:, :, :]
        draft.source = (pixels.swapaxes(1, 2) if is_swapped else pixels)[:, ::row_step, ::column_step]
        draft.notes.append(f"The picture was {how}, as its orientation tag asks.")


def read_resolution(draft: Draft, dpi: tuple[float, float] | None, *, is_photograph: bool = False) -> None:
    """Take the pixel size from a stated resolution, unless that says nothing about the document."""
    across, down = map(float, dpi or (0, 0))
    if not 1 < across < math.inf:
        return
    if is_photograph or across <= _HIGHEST_SCREEN_DPI:
        whose = "a camera's" if is_photograph else "a program's"
        draft.notes.append(f"The stated {across:.0f} dpi is {whose} default, so the scale is unknown.")
    elif not math.isclose(across, down, rel_tol=0.005):
        draft.notes.append(f"The pixels are not square ({across:.0f} × {down:.0f} dpi), so no scale is used.")
    else:
        # PNG and BMP store whole pixels per metre, which turns 300 dpi into 299.9994.
        draft.pixel_size_mm = MM_PER_INCH / (round(across) if abs(across - round(across)) < 0.02 else across)


def _opened(path: Path, file: IO[bytes]) -> ImageFile.ImageFile:
    file.seek(0)
    decoder = _DECODERS.get(file.read(2))
    if decoder is None:
        raise InputError(f"{path} is not a PNG, JPEG, BMP or TIFF picture.")
    file.seek(0)
    image = decoder(file)
    check_size(path, (1, image.height, image.width))
    return image


def _is_16_bit_png(file: IO[bytes]) -> bool:
    file.seek(0)
    start = file.read(_PNG_DEPTH_OFFSET + 1)
    return start.startswith(b"\x89PNG") and start[-1] == 16
