"""Estimating the paper's own density, so that ink and ghosts are measured above it."""

import numpy as np

from inkprism.analysis.showthrough.marks import density_without_strokes
from inkprism.analysis.showthrough.planes import enlarge, local_ratio, ramp, reduce, sample
from inkprism.analysis.showthrough.thresholds import THRESHOLDS
from inkprism.core.arrays import Floats


def above_paper(density: Floats, is_paper: Floats | None = None) -> tuple[Floats, Floats]:
    """Subtract the paper's slowly varying density, estimated from a morphological opening.

    Parameters
    ----------
    density
        Optical density, from any white.
    is_paper
        The second result of an earlier call, so that all bands use the same areas.

    Returns
    -------
    density : Floats
        Above the paper's.
    is_paper : Floats
        From 1 on paper, with or without strokes, to 0 on a broad dark area or a backdrop.
    """
    background = density_without_strokes(density)
    middle = tuple(
        slice(side // 10, side - side // 10) for side in background.shape
    )  # a backdrop may be whiter
    white = float(np.percentile(sample(background[middle]), 10))
    if is_paper is None:
        is_paper = (
            1
            - ramp(background - white, THRESHOLDS.darkest_paper_density, THRESHOLDS.lightest_picture_density)
        ) * (background > white - THRESHOLDS.white_backdrop_density)
    else:
        is_paper = reduce(is_paper, 4)
    # An opening follows the paper's lightest grain, so move it to the middle of the grain.
    excess = reduce(density, 4) - background
    bare = is_paper * (excess < 2 * np.percentile(sample(excess), 30) + 0.005)
    paper = local_ratio((background + excess) * bare, bare, white, np.sqrt(background.size) / 60 + 2, 0.02, 3)
    return density - enlarge(paper, 4, density.shape), enlarge(is_paper, 4, density.shape)


def without_ghost_in_paper(
    density: Floats, removed: Floats, is_paper: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return what `above_paper` does, without taking a broad ghost for the paper's own tone."""
    ink, is_paper = above_paper(density - removed, is_paper)
    return ink + removed, is_paper
