"""Proposing the few bands that keep marked inks apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from inkprism.analysis.inks.compare import compare_entries
from inkprism.analysis.inks.results import Outcome
from inkprism.analysis.inks.strokes import find_strokes
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.analysis.inks.writing import optical_density, read_writing
from inkprism.core.arrays import Floats, Mask
from inkprism.core.cube import ChosenBands, Cube
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress


@dataclass(frozen=True)
class BandProposal:
    """Band indices in ascending order; or none, with a `reason` to follow "because"."""

    bands: tuple[int, ...]
    reason: str = ""


def propose_bands(cube: Cube, marks: Sequence[Mask], progress: Progress = SILENT) -> BandProposal:
    """Choose a few bands with which `compare_entries` still distinguishes every two marked inks.

    This is sequential forward selection, starting from the best pair of bands. Each step adds the band
    that maximises the smallest Mahalanobis distance between two inks,
    ``sqrt((m_1 - m_2)' S^-1 (m_1 - m_2))``. Here ``m`` and ``S`` are the mean and pooled covariance of the
    segments' optical densities in the chosen bands, scaled to sum to 1.

    Parameters
    ----------
    cube
        A capture in many bands.
    marks
        One page-sized mask for each ink.

    Returns
    -------
    BandProposal

    Raises
    ------
    InputError
        If there are fewer than two marks.
    """
    if len(marks) < 2:
        raise InputError("Mark an example of each ink first: at least two regions, one for each.")
    if not _all_distinguished(cube, marks, progress.part(0, 0.4)):
        return BandProposal((), "the marked inks are not all distinguished even with every band")
    densities = [_segment_densities(cube, mark, progress.part(0.4, 0.5)) for mark in marks]
    usable = np.flatnonzero(
        np.isfinite(np.vstack(densities)).mean(axis=0) > THRESHOLDS.candidate_valid_fraction
    )
    candidates = usable[:: len(usable) // THRESHOLDS.max_candidate_bands + 1].tolist()
    densities = [ink[np.isfinite(ink[:, candidates]).all(axis=1)] for ink in densities]

    def separation(bands: Sequence[int]) -> float:
        return min(
            _mahalanobis_distance(one[:, bands], other[:, bands]) for one, other in combinations(densities, 2)
        )

    min_bands, max_bands = THRESHOLDS.min_proposed_bands, THRESHOLDS.max_proposed_bands
    chosen = list(max(combinations(candidates, 2), key=separation, default=()))
    while len(chosen) < min(max_bands, len(candidates)):
        progress.report(0.5 + 0.5 * len(chosen) / max_bands, "Choosing bands")
        chosen.append(max(sorted({*candidates} - {*chosen}), key=lambda band: separation([*chosen, band])))
        if len(chosen) >= min_bands:
            bands = sorted(chosen)
            wavelengths_nm = cube.wavelengths_nm and tuple(cube.wavelengths_nm[band] for band in bands)
            reduced = replace(cube, source=ChosenBands(cube.source, bands), wavelengths_nm=wavelengths_nm)
            if _all_distinguished(reduced, marks, progress.part(1, 1)):
                return BandProposal(tuple(bands))
    return BandProposal((), f"no choice of {min_bands} to {max_bands} bands kept the marked inks apart")


def _all_distinguished(cube: Cube, marks: Sequence[Mask], progress: Progress) -> bool:
    return all(
        compare_entries(cube, one, cube, other, progress=progress).outcome is Outcome.DISTINGUISHED
        for one, other in combinations(marks, 2)
    )


def _segment_densities(cube: Cube, mark: Mask, progress: Progress) -> Floats:
    """Return the optical density of each usable stroke segment, as (segment, band)."""
    writing = read_writing(cube, find_strokes(cube, mark, progress), progress)
    light = [np.bincount(writing.segment_of, band) for band in cube.values(writing.stored)]
    return optical_density(light / np.bincount(writing.segment_of) / writing.paper).T[writing.segments.usable]


def _mahalanobis_distance(first: Floats, second: Floats) -> float:
    """Return the distance between two inks' densities, normalised so that pen pressure cancels."""
    shapes = [ink / np.maximum(ink.sum(axis=1, keepdims=True), 1e-3) for ink in (first, second)]
    floor = THRESHOLDS.min_band_share_sd**2 * np.eye(first.shape[1])
    covariance = sum(np.cov(shape.T) for shape in shapes) / 2 + floor
    gap = shapes[0].mean(axis=0) - shapes[1].mean(axis=0)
    return float(np.sqrt(gap @ np.linalg.solve(covariance, gap)))
