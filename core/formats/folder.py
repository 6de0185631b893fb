"""Reading a folder that holds one image for each band."""

from pathlib import Path
from types import ModuleType

import numpy as np

from inkprism.core.arrays import Array
from inkprism.core.errors import InputError
from inkprism.core.formats import pictures
from inkprism.core.formats.band_names import band_series
from inkprism.core.formats.draft import Draft, listed
from inkprism.core.formats.limits import check_size, decoding
from inkprism.core.formats.opening import IMAGE_SUFFIXES
from inkprism.core.formats.options import ReadOptions
from inkprism.core.formats.sources import DecodedBands, Unchanged


def images_in(folder: Path) -> list[Path]:
    """Return the images in a folder, without hidden files such as those that macOS leaves."""
    named = (file for file in folder.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES)
    return [file for file in named if file.is_file() and not file.name.startswith(".")]


def read(folder: Path, options: ReadOptions) -> Draft:
    """Check that the images agree, and decode each when its band is first needed."""
    notes: list[str] = []
    images = images_in(folder)
    if len(images) < 2:
        found = f"only one image, {images[0].name}" if images else "no PNG, TIFF, JPEG or BMP images"
        raise InputError(f"{folder} is not a folder of band images: it holds {found}. Name a file instead.")
    images, wavelengths_nm = band_series(folder, images, notes)
    layouts = [_layout(image) for image in images]
    for image, layout in zip(images, layouts, strict=True):
        if layout != layouts[0]:
            raise InputError(
                f"{folder} has bands of unequal size or depth: {images[0].name} is {layouts[0]}, "
                f"but {image.name} is {layout}."
            )
    files = [Unchanged(image) for image in images]
    first = _picture(files[0])
    first_band = {0: _band(first)}  # handed over once, so that it is not held twice
    shape, first_notes = (len(images), *first.source.shape[1:]), first.notes
    check_size(folder, shape)

    def decode(band: int) -> Array:
        if band in first_band:
            return first_band.pop(band)
        image = _picture(files[band])
        if _turns(image.notes) != _turns(first_notes):
            raise InputError(f"{images[band]} is tagged with another orientation than {images[0].name}.")
        return _band(image)

    notes.append(f"The bands are, in order: {listed([image.name for image in images], 40)}.")
    return Draft(
        DecodedBands(folder, shape, first.source.dtype, decode),
        images,
        wavelengths_nm=wavelengths_nm,
        pixel_size_mm=first.pixel_size_mm,
        notes=notes + first.notes,
        details={"Format": f"Folder of band images, {first.details['Format']}"},
        simulated=first.simulated,
    )


def _turns(notes: list[str]) -> list[str]:
    return [note for note in notes if "orientation" in note]


def _reader(image: Path) -> ModuleType:
    with image.open("rb") as file:
        if file.read(2) not in (b"II", b"MM"):
            return pictures
    from inkprism.core.formats import tiff

    return tiff


def _layout(image: Path) -> str:
    with decoding(image):
        (rows, columns), dtype = _reader(image).stored_layout(image)
    return f"{rows} rows × {columns} columns of {dtype.name}"


def _picture(file: Unchanged) -> Draft:
    with decoding(file.path):
        file.check()
        return _reader(file.path).read(file.path, ReadOptions())


def _band(image: Draft) -> Array:
    channels = image.source[:, :, :]
    if not pictures.is_grey(np.moveaxis(channels, 0, -1)):
        raise InputError(
            f"{image.files[0]} is in colour, so it is not the image of one band. "
            "Open it by itself, or take it out of the folder."
        )
    return channels[0]
