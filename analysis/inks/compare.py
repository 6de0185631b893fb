"""Comparing two marked entries, on one page or on two."""

from inkprism.analysis.inks.results import Comparison
from inkprism.core.arrays import Mask
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress


def compare_entries(
    cube_a: Cube, mask_a: Mask, cube_b: Cube, mask_b: Mask, *, progress: Progress = SILENT
) -> Comparison:
    """Say whether the inks of two entries can be told apart."""
    raise NotImplementedError
