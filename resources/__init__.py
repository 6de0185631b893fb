"""Fonts, icons, the theme and reference tables."""

from pathlib import Path


def resource_path(name: str) -> Path:
    """Return the location of a bundled file, such as ``"fonts/Inter-Regular.ttf"``."""
    return Path(__file__).parent / name
