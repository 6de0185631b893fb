"""Proposing the few bands that keep marked inks apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from inkprism.analysis.inks.compare import compare_entries
from inkprism.analysis.inks.results import Outcome
from inkprism.analysis.inks.strokes import find_strokes
from inkprism.analysis.inks.writing import density_of, read_writing
from inkprism.core.arrays import Floats, Mask
from inkprism.core.cube import ChosenBands, Cube
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

FEWEST_BANDS, MOST_BANDS = 5, 10
_MOST_CANDIDATES = 40
_VARIANCE_FLOOR = 0.002**2  # no share of an ink's density repeats better than this


@dataclass(frozen=True)
class BandProposal:
    """Band indices in ascending order; or none, with a `reason` to follow "because"."""

    bands: tuple[int, ...]
    reason: str = ""


def propose_bands(cube: Cube, marks: Sequence[Mask], progress: Progress = SILENT) -> BandProposal:
    """Choose bands by forward selection, until `compare_entries` distinguishes every two marks with them."""
    if len(marks) < 2:
        raise InputError("Mark an example of each ink first: at least two regions, one for each.")
    if not _all_distinguished(cube, marks, progress.part(0, 0.4)):
        return BandProposal((), "the marked inks are not all distinguished even with every band")
    densities = [_piece_densities(cube, mark, progress.part(0.4, 0.5)) for mark in marks]
    usable = np.flatnonzero(np.isfinite(np.vstack(densities)).mean(axis=0) > 0.9)
    candidates = usable[:: len(usable) // _MOST_CANDIDATES + 1].tolist()
    densities = [pieces[np.isfinite(pieces[:, candidates]).all(axis=1)] for pieces in densities]

    def separation(bands: Sequence[int]) -> float:
        return min(_separation(one[:, bands], other[:, bands]) for one, other in combinations(densities, 2))

    chosen = list(max(combinations(candidates, 2), key=separation, default=()))
    while len(chosen) < min(MOST_BANDS, len(candidates)):
        progress.report(0.5 + 0.5 * len(chosen) / MOST_BANDS, "Choosing bands")
        chosen.append(max(sorted({*candidates} - {*chosen}), key=lambda band: separation([*chosen, band])))
        if len(chosen) >= FEWEST_BANDS:
            bands = sorted(chosen)
            wavelengths_nm = cube.wavelengths_nm and tuple(cube.wavelengths_nm[band] for band in bands)
            few = replace(cube, source=ChosenBands(cube.source, bands), wavelengths_nm=wavelengths_nm)
            if _all_distinguished(few, marks, progress.part(1, 1)):
                return BandProposal(tuple(bands))
    return BandProposal((), f"no choice of {FEWEST_BANDS} to {MOST_BANDS} bands kept the marked inks apart")


def _all_distinguished(cube: Cube, marks: Sequence[Mask], progress: Progress) -> bool:
    return all(
        compare_entries(cube, one, cube, other, progress=progress).outcome is Outcome.DISTINGUISHED
        for one, other in combinations(marks, 2)
    )


def _piece_densities(cube: Cube, mark: Mask, progress: Progress) -> Floats:
    """Return the optical density of each piece of stroke, as (piece, band)."""
    writing = read_writing(cube, find_strokes(cube, mark, progress), progress)
    light = [np.bincount(writing.piece, band) for band in cube.values(writing.stored)]
    return density_of(light / np.bincount(writing.piece) / writing.paper).T[writing.pieces.sound]


def _separation(first: Floats, second: Floats) -> float:
    """Return the Mahalanobis distance between two inks' spectral shapes, which pen pressure leaves alone."""
    shapes = [pieces / np.maximum(pieces.sum(axis=1, keepdims=True), 1e-3) for pieces in (first, second)]
    spread = sum(np.cov(shape.T) for shape in shapes) / 2 + _VARIANCE_FLOOR * np.eye(first.shape[1])
    gap = shapes[0].mean(axis=0) - shapes[1].mean(axis=0)
    return float(np.sqrt(gap @ np.linalg.solve(spread, gap)))
