"""Opening documents in the formats that cameras, scanners and other programs write."""

from inkprism.core.formats.opening import FILE_PATTERNS, open_cube
from inkprism.core.formats.options import AmbiguousFileError, ReadOptions

__all__ = ["FILE_PATTERNS", "AmbiguousFileError", "ReadOptions", "open_cube"]
