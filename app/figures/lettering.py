"""Text on exported pictures, in the bundled font so that it is the same on every machine."""

from functools import cache

from PIL import ImageFont

from inkprism.resources import resource_path


@cache
def font(size_px: int, *, bold: bool = False) -> ImageFont.FreeTypeFont:
    """Return the bundled font."""
    with resource_path(f"fonts/Inter-{'Bold' if bold else 'Regular'}.ttf").open("rb") as file:
        return ImageFont.truetype(file, size_px)


def wrapped(text: str, face: ImageFont.FreeTypeFont, width_px: float) -> list[str]:
    """Break text at spaces into lines no wider than `width_px`."""
    lines: list[str] = []
    for word in text.split():
        if lines and face.getlength(f"{lines[-1]} {word}") <= width_px:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
