"""Comparing two marked entries, on one page or on two."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from inkprism.analysis.inks import describe
from inkprism.analysis.inks.contrast import STRENGTH_NEEDED, Contrast, contrast_of
from inkprism.analysis.inks.grouping import group_pieces
from inkprism.analysis.inks.results import Comparison, Entry, Outcome
from inkprism.analysis.inks.strokes import find_strokes
from inkprism.analysis.inks.variation import capture_effects
from inkprism.analysis.inks.writing import FEWEST_BANDS, Writing, channels_of, obstacle, read_writing
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.progress import SILENT, Progress

FEWEST_STROKES = 3
LEAST_SHARE = 0.1  # a material with less of an entry than this is a stray mark
WIDEST_GAP_NM = 21  # a spectrum is not interpolated between bands further apart
PAPER_DOUBT = 0.3  # the share of a paper's colour that may survive division, as ink does not only filter it
ORDINALS = ("first", "second")


class _InconclusiveError(Exception):
    """Carries the reason."""


def compare_entries(
    cube_a: Cube, mask_a: Mask, cube_b: Cube, mask_b: Mask, *, progress: Progress = SILENT
) -> Comparison:
    """Say whether the inks of two entries can be told apart.

    The masks may take in paper and printed rules. The cubes may be the same, or differ in paper, light,
    resolution and bands; more is then needed to distinguish the entries.
    """
    one_capture = cube_a.is_read_like(cube_b)  # one file may hold several pages, each captured apart
    try:
        cubes = _on_shared_bands(cube_a, cube_b)
        writings = _read(cubes, (mask_a, mask_b), progress.part(0, 0.7))
    except _InconclusiveError as error:
        nothing = Entry(np.full(cube_a.bands, np.nan), np.full(cube_a.bands, np.nan), 0)
        return Comparison(
            Outcome.INCONCLUSIVE,
            str(error),
            0,
            STRENGTH_NEEDED,
            None,
            cube_a.wavelengths_nm,
            (nothing, nothing),
        )
    materials = [_materials(writing, progress.part(0.7, 0.9)) for writing in writings]
    contrasts = [(_contrast(writings, groups, one_capture), groups) for groups in product(*materials)]
    contrast, groups = min(contrasts, key=lambda found: found[0].strength / found[0].needed)

    outcome, reason = Outcome.INCONCLUSIVE, ""
    if all(found.merit >= 1 for found, _ in contrasts):
        outcome = Outcome.DISTINGUISHED
    elif len(contrasts) > 1:
        mixed = ORDINALS[len(materials[0]) == 1]
        reason = f"the {mixed} entry holds more than one material; mark the strokes of one alone"
    elif contrast.strength >= contrast.needed:
        reason = "the entries shade into each other, as fading or a stain can make one ink do"
    else:
        outcome = Outcome.NOT_DISTINGUISHED

    first, second = zip(cubes, writings, groups, strict=True)
    shapes = [describe.absorption_shapes(c, w, np.isin(w.piece, group)) for c, w, group in (first, second)]
    return Comparison(
        outcome,
        reason,
        contrast.strength,
        contrast.needed,
        next(iter(describe.telling_bands(*shapes)), None),
        cubes[0].wavelengths_nm,
        (describe.describe_entry(*first), describe.describe_entry(*second)),
    )


def _read(cubes: tuple[Cube, Cube], masks: tuple[Mask, Mask], progress: Progress) -> list[Writing]:
    """Both entries, measured in the bands that are usable in both."""
    strokes, writings = [], []
    for index, (cube, mask) in enumerate(zip(cubes, masks, strict=True)):
        strokes.append(find_strokes(cube, mask, progress.part(index / 2, index / 2 + 0.2)))
        if not strokes[index].ink.any():
            raise _InconclusiveError(f"no writing was found in the {ORDINALS[index]} entry")
        writings.append(read_writing(cube, strokes[index], progress.part(index / 2 + 0.2, index / 2 + 0.5)))
    if not np.array_equal(writings[0].bands, writings[1].bands):
        shared = np.intersect1d(writings[0].bands, writings[1].bands)
        writings = [
            read_writing(c, s, progress.part(1, 1), shared) for c, s in zip(cubes, strokes, strict=True)
        ]
    for ordinal, writing in zip(ORDINALS, writings, strict=True):
        if reason := obstacle(writing, FEWEST_STROKES):
            raise _InconclusiveError(f"in the {ordinal} entry {reason}")
    if writings[0].pieces.has_paper != writings[1].pieces.has_paper:
        raise _InconclusiveError("the paper is masked out around one entry and not around the other")
    return writings


def _materials(writing: Writing, progress: Progress) -> list[Array]:
    """The groups of pieces that an entry is written in, without stray marks or the rule that it stands on."""
    groups = group_pieces(writing.pieces, None, progress)
    groups = [
        group for group in groups if not describe.is_ruled(writing, np.isin(writing.piece, group))
    ] or groups
    return [group for group in groups if len(group) >= LEAST_SHARE * sum(map(len, groups))]


def _contrast(writings: list[Writing], groups: tuple[Array, ...], one_capture: bool) -> Contrast:
    first, second = (writing.pieces.subset(group) for writing, group in zip(writings, groups, strict=True))
    both = first.joined(second)
    tints = [_tint(writing, group) for writing, group in zip(writings, groups, strict=True)]
    doubt = PAPER_DOUBT * (tints[0] - tints[1])[None] / both.density.mean()
    if not one_capture:
        doubt = np.vstack([doubt, capture_effects(both.spectra.mean(axis=0), both.has_paper)])
    return contrast_of(both, np.arange(len(both)) >= len(first), doubt)


def _tint(writing: Writing, group: Array) -> Floats:
    """The colour of the paper under some pieces, as optical density about its mean."""
    density = -np.log(
        [writing.paper[np.ix_(channel, group)].mean() for channel in channels_of(writing.bands)]
    )
    return density - density.mean()


def _on_shared_bands(first: Cube, second: Cube) -> tuple[Cube, Cube]:
    if (first.kind is Kind.PICTURE) != (second.kind is Kind.PICTURE):
        raise _InconclusiveError("an ordinary picture cannot be compared with a spectral cube")
    if first.wavelengths_nm == second.wavelengths_nm and first.bands == second.bands:
        return first, second
    if first.wavelengths_nm is None or second.wavelengths_nm is None:
        raise _InconclusiveError("the bands of the two documents cannot be paired without their wavelengths")
    one, other = np.array(first.wavelengths_nm), np.array(second.wavelengths_nm)
    choices = one[_covers(other, one)], other[_covers(one, other)]
    shared = min((nm for nm in choices if len(nm) >= FEWEST_BANDS), key=len, default=None)
    if shared is None:
        raise _InconclusiveError(f"the two documents share fewer than {FEWEST_BANDS} wavelengths")
    return _resampled(first, one, shared), _resampled(second, other, shared)


def _covers(held_nm: Floats, wanted_nm: Floats) -> Mask:
    """Which wavelengths are held, to within 1 nm, or lie between two close bands that are."""
    edges = np.concatenate([[-np.inf], held_nm, [np.inf]])
    above = np.searchsorted(edges, wanted_nm)
    low, high = edges[above - 1], edges[above]
    return (high - low <= WIDEST_GAP_NM) | (np.minimum(high - wanted_nm, wanted_nm - low) <= 1)


def _resampled(cube: Cube, held_nm: Floats, wanted_nm: Floats) -> Cube:
    source = _Interpolated(cube, np.interp(wanted_nm, held_nm, np.arange(cube.bands)))
    wavelengths_nm = tuple(wanted_nm.tolist())
    return replace(
        cube, source=source, wavelengths_nm=wavelengths_nm, scale=1, saturation=None, ignore_value=None
    )


@dataclass(frozen=True, eq=False)
class _Interpolated:
    """A source of a cube's values at fractional band indices."""

    cube: Cube
    places: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.places), *self.cube.page_shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32)

    def __getitem__(self, index: tuple[slice, slice, slice], /) -> Array:
        bands, rows, columns = index
        pictures = []
        for place in self.places[bands].tolist():
            around = self.cube.window(rows, columns, slice(int(place), int(np.ceil(place)) + 1))
            pictures.append(around[0] + place % 1 * (around[-1] - around[0]))
        return np.stack(pictures)
