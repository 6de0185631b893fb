"""Reading TIFF: a picture, a page of a scanned document, or a stack of bands."""

import json
import logging
import math
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from inkprism.core.arrays import Array
from inkprism.core.errors import InputError
from inkprism.core.formats.band_names import wavelength_in
from inkprism.core.formats.draft import Draft, in_nanometres
from inkprism.core.formats.limits import check_loadable, check_size
from inkprism.core.formats.marks import MARKS_KEY, apply_marks
from inkprism.core.formats.options import ReadOptions, chosen_page
from inkprism.core.formats.pictures import picture, read_resolution, turn_upright
from inkprism.core.formats.sources import DecodedBands, MappedArray, Transposed, Unchanged
from inkprism.core.wavelengths import MOST_BANDS

_INCHES_PER_UNIT = {tifffile.RESUNIT.INCH: 1.0, tifffile.RESUNIT.CENTIMETER: 1 / 2.54}
_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)

# What tifffile only logs is checked here, and reported in one message.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read(path: Path, options: ReadOptions) -> Draft:
    """Read grey pages as bands, and anything else as one picture."""
    with _opened(path) as (tiff, pages):
        first = pages[0]
        marks = json.loads(first.description)[MARKS_KEY] if f'"{MARKS_KEY}"' in first.description else None
        is_stack = _stated_pages(tiff, len(pages)) > 1 and all(_is_band(page) for page in pages)
        if (marks and _is_band(first)) or (is_stack and options.page is None):
            draft = _stack(path, tiff, pages)
        else:
            first = pages[chosen_page(path, len(pages), options)]
            draft = _single_page(path, first)
        draft.details["Format"] = f"TIFF, {draft.source.dtype.name}"
        if marks:
            apply_marks(draft, marks, path)
            return draft
        turn_upright(draft, first.tags.valueof("Orientation"))
        if first.resolutionunit in _INCHES_PER_UNIT and "XResolution" in first.tags:
            across, down = (count / _INCHES_PER_UNIT[first.resolutionunit] for count in first.resolution)
            read_resolution(
                draft, (across, down), is_photograph="FocalLength" in first.tags.valueof("ExifTag", {})
            )
        return draft


def stored_layout(path: Path) -> tuple[tuple[int, int], np.dtype[Any]]:
    """Return a single picture's stored rows and columns and the type of its samples, without decoding it."""
    with _opened(path) as (_, pages):
        if len(pages) > 1:
            raise InputError(f"{path} has {len(pages)} pages, so it is not the image of one band.")
        page = pages[0]
        is_8_bit = page.bitspersample == 1 or page.photometric == PHOTOMETRIC.PALETTE
        return (page.imagelength, page.imagewidth), np.dtype(np.uint8) if is_8_bit else page.dtype


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, list[Any]]]:
    """Yield the file and its pages, without thumbnails and masks, having checked that all are there."""
    # Without the flags, tifffile would follow a microscope's metadata into other files.
    with tifffile.TiffFile(path, is_ome=False, is_mmstack=False, is_ndtiff=False, is_scanimage=False) as tiff:
        if len(tiff.pages) > 2 * MOST_BANDS:
            raise InputError(
                f"{path} is too large: it has {len(tiff.pages)} pages, and the limit is {MOST_BANDS:,}."
            )
        every_page: list[Any] = list(tiff.pages)
        pages = [page for page in every_page if not page.is_reduced and not page.is_mask]
        if not pages:
            raise InputError(f"{path} holds no full-size picture. It is cut short, or a camera's raw file.")
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        (next_page,) = struct.unpack(tiff.tiff.offsetformat, tiff.filehandle.read(tiff.tiff.offsetsize))
        for page in pages:
            check_size(path, (page.samplesperpixel, page.imagelength, page.imagewidth))
            ends = [start + count for start, count in zip(page.dataoffsets, page.databytecounts, strict=True)]
            if next_page or len(ends) < math.prod(page.chunked) or max(ends) > tiff.filehandle.size:
                raise InputError(f"{path} is cut short or damaged: some of its pixels or pages are missing.")
            if page.dtype is None or page.imagedepth > 1:
                raise InputError(f"{path} holds a kind of TIFF sample that Inkprism does not read.")
        yield tiff, pages


def _stated_pages(tiff: Any, pages: int) -> int:
    """ImageJ and tifffile may describe only the first page of a stack; the others follow its pixels."""
    shaped = (tiff.shaped_metadata or [{}])[0]
    truncated = math.prod(shaped["shape"]) // tiff.pages[0].size if shaped.get("truncated") else 1
    return max(pages, truncated, int((tiff.imagej_metadata or {}).get("images", 1)))


def _is_band(page: Any) -> bool:
    return page.samplesperpixel == 1 and page.bitspersample > 1 and page.photometric in _GREY


def _stack(path: Path, tiff: Any, pages: list[Any]) -> Draft:
    first = pages[0]
    for number, page in enumerate(pages, 1):
        if (page.shape, page.dtype) != (first.shape, first.dtype):
            raise InputError(
                f"{path} has bands of unequal size or depth: page 1 is {_layout(first)}, but page "
                f"{number} is {_layout(page)}. To open one page as a picture, add --page and its number."
            )
    imagej = tiff.imagej_metadata or {}
    if sum(imagej.get(axis, 1) > 1 for axis in ("channels", "slices", "frames")) > 1:
        raise InputError(f"{path} is a stack over more than one of channels, slices and time, not one cube.")
    shape = (_stated_pages(tiff, len(pages)), first.imagelength, first.imagewidth)
    check_size(path, shape)
    start = first.dataoffsets[0]
    is_one_block = all(
        page.is_final
        and page.photometric == PHOTOMETRIC.MINISBLACK
        and page.dataoffsets[0] == start + i * first.nbytes
        for i, page in enumerate(pages)
    )
    if is_one_block and start + shape[0] * first.nbytes <= tiff.filehandle.size:
        draft = Draft(MappedArray(path, start, first.dtype.newbyteorder(tiff.byteorder), shape), [path])
    elif shape[0] > len(pages):
        raise InputError(f"{path} is cut short: it states {shape[0]} pages, and holds {len(pages)}.")
    else:
        file, indices = Unchanged(path), [page.index for page in pages]
        draft = Draft(
            DecodedBands(path, shape, first.dtype, lambda band: _decode(file, indices[band])), [path]
        )
    labels = imagej.get("Labels") or [page.tags.valueof("PageName") or page.description for page in pages]
    named_nm = [wavelength_in(str(label)) for label in labels]
    if len(named_nm) > 1 and None not in named_nm:
        draft.wavelengths_nm = in_nanometres(named_nm, "nm", draft.notes)
    if f'"{MARKS_KEY}"' not in first.description:
        draft.notes.append(f"The {shape[0]} pages are taken as the bands of one document.")
    return draft


def _layout(page: Any) -> str:
    return f"{page.imagelength} rows × {page.imagewidth} columns of {page.dtype.name}"


def _decode(file: Unchanged, index: int) -> Array:
    file.check()
    with tifffile.TiffFile(file.path, is_ome=False, is_scanimage=False) as tiff:
        return _samples(tiff.pages[index])[..., 0]


def _samples(page: Any) -> Array:
    """Return a page as (row, column, sample), with larger numbers brighter."""
    planes = page.asarray(squeeze=False)[:, 0]
    samples = np.moveaxis(planes[..., 0], 0, -1) if len(planes) > 1 else planes[0]
    if page.photometric == PHOTOMETRIC.MINISWHITE and samples.dtype.kind in "bu":
        samples[..., 0] = ~samples[..., 0] if samples.dtype == bool else _white(page) - samples[..., 0]
    return samples


def _white(page: Any) -> int:
    return 2 ** int(np.max(page.bitspersample)) - 1


def _single_page(path: Path, page: Any) -> Draft:
    has_alpha = tuple(page.extrasamples) in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
    channels = page.samplesperpixel - has_alpha
    if (page.photometric in _GREY and channels > 1) or (page.photometric == PHOTOMETRIC.RGB and channels > 3):
        return _samples_as_bands(path, page)
    is_jpeg_colour = page.photometric == PHOTOMETRIC.YCBCR and page.compression in (6, 7)
    if (
        page.photometric not in (*_GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE, PHOTOMETRIC.SEPARATED)
        and not is_jpeg_colour
    ):
        model = getattr(page.photometric, "name", page.photometric)
        raise InputError(f"{path} uses the colour model {model}. Save it as grey or RGB.")
    check_loadable(path, page.nbytes)
    pixels = _samples(page)
    notes: list[str] = []
    white: float = _white(page)
    if page.photometric == PHOTOMETRIC.PALETTE:
        palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        return picture(
            path, palette.astype(np.uint8)[pixels[..., 0].astype(np.uint16)], notes, is_palette=True
        )
    if pixels.dtype == bool:
        return picture(path, pixels * np.uint8(255), notes)
    if pixels.dtype.kind != "u" or page.bitspersample > 16:
        brightest = float(pixels[np.isfinite(pixels)].max(initial=0))
        white = 1.0 if brightest <= 1 else brightest
        notes.append(f"The file does not say which number is white, so {white:g} is taken.")
    if page.photometric == PHOTOMETRIC.SEPARATED:
        light = 1 - pixels[..., :4] / np.float32(white)
        pixels, has_alpha = np.rint(light[..., :3] * light[..., 3:] * white).astype(pixels.dtype), False
        notes.append("CMYK was converted to red, green and blue, without a colour profile.")
    if has_alpha and page.extrasamples[0] == EXTRASAMPLE.ASSOCALPHA and pixels[..., -1].min() < white:
        pixels, has_alpha = pixels[..., :-1] + (white - pixels[..., -1:]), False
        notes.append("Transparent parts are shown on white.")
    return picture(path, pixels, notes, white=white, has_alpha=has_alpha)


def _samples_as_bands(path: Path, page: Any) -> Draft:
    """Read a page with one sample for each band, as remote-sensing programs write."""
    if page.is_final:
        stored = MappedArray(
            path, page.dataoffsets[0], page.dtype.newbyteorder(page.parent.byteorder), page.shape
        )
        draft = Draft(Transposed(stored, tuple(page.axes.index(axis) for axis in "SYX")), [path])
    else:
        check_loadable(path, page.nbytes)
        draft = Draft(np.moveaxis(_samples(page), -1, 0), [path])
    metadata = page.tags.valueof("GDAL_METADATA", "")
    stated = sorted(
        (int(band), nm)
        for band, nm in re.findall(r'(?i)name="wavelength" sample="(\d+)"[^>]*>([\d.]+)<', metadata)
    )
    if stated:
        unit = re.search(r'(?i)name="wavelength_units"[^>]*>([^<]*)<', metadata)
        draft.wavelengths_nm = in_nanometres([nm for _, nm in stated], unit[1] if unit else "", draft.notes)
    if "GDAL_NODATA" in page.tags:
        draft.ignore_value = float(page.nodata)
        draft.notes.append(f"Samples of {draft.ignore_value:g} are not data, as the file states.")
    return draft
