"""Comparing two marked entries, on one page or on two."""

from itertools import product

import numpy as np

from inkprism.analysis.inks import describe
from inkprism.analysis.inks.discriminant import Discriminant, fit_discriminant
from inkprism.analysis.inks.grouping import group_segments
from inkprism.analysis.inks.layout import is_ruled
from inkprism.analysis.inks.resampling import on_shared_wavelengths
from inkprism.analysis.inks.results import Comparison, Entry, Outcome
from inkprism.analysis.inks.strokes import find_strokes
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.analysis.inks.variation import capture_effects
from inkprism.analysis.inks.writing import Writing, channels_of, read_writing, reason_unusable
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.progress import SILENT, Progress

_ORDINALS = ("first", "second")


class _InconclusiveError(Exception):
    """Carries the reason why the entries cannot be compared."""


def compare_entries(
    cube_a: Cube, mask_a: Mask, cube_b: Cube, mask_b: Mask, *, progress: Progress = SILENT
) -> Comparison:
    """Say whether the inks of two entries can be told apart.

    Each entry's stroke segments are clustered, to set aside printed rules and stray marks. The entries
    are distinguished if each remaining material of one differs from each of the other by Fisher's linear
    discriminant; `discriminant.fit_discriminant` has the equations. A difference counts for less if the
    papers' colours could explain it or, between two captures, if focus or calibration could.

    Parameters
    ----------
    cube_a, cube_b
        The documents. They may be the same, or differ in paper, light, resolution and bands.
    mask_a, mask_b
        The entries, each the size of its page. They may take in paper and printed rules.

    Returns
    -------
    Comparison
        Its figures are those of the least distinct pair of materials.
    """
    one_capture = cube_a.is_read_like(cube_b)  # one file may hold several pages, each captured apart
    try:
        cubes = _on_shared_bands(cube_a, cube_b)
        writings = _read_entries(cubes, (mask_a, mask_b), progress.part(0, 0.7))
    except _InconclusiveError as error:
        unmeasured = Entry(np.full(cube_a.bands, np.nan), np.full(cube_a.bands, np.nan), 0)
        return Comparison(
            Outcome.INCONCLUSIVE,
            str(error),
            0,
            THRESHOLDS.min_strength,
            None,
            cube_a.wavelengths_nm,
            (unmeasured, unmeasured),
        )
    materials = [_materials(writing, progress.part(0.7, 0.9)) for writing in writings]
    tests = [(_test_groups(writings, groups, one_capture), groups) for groups in product(*materials)]
    weakest, groups = min(tests, key=lambda found: found[0].strength / found[0].required_strength)

    outcome, reason = Outcome.INCONCLUSIVE, ""
    if all(test.decision_margin >= 1 for test, _ in tests):
        outcome = Outcome.DISTINGUISHED
    elif len(tests) > 1:
        mixed = "first" if len(materials[0]) > 1 else "second"
        reason = f"the {mixed} entry holds more than one material; mark the strokes of one alone"
    elif weakest.strength >= weakest.required_strength:
        reason = "the entries shade into each other, as fading or a stain can make one ink do"
    else:
        outcome = Outcome.NOT_DISTINGUISHED

    first, second = zip(cubes, writings, groups, strict=True)
    densities = [
        describe.normalised_densities(cube, writing, writing.pixels_of(group))
        for cube, writing, group in (first, second)
    ]
    return Comparison(
        outcome,
        reason,
        weakest.strength,
        weakest.required_strength,
        next(iter(describe.most_discriminating_bands(*densities)), None),
        cubes[0].wavelengths_nm,
        (describe.describe_entry(*first), describe.describe_entry(*second)),
    )


def _on_shared_bands(first: Cube, second: Cube) -> tuple[Cube, Cube]:
    if (first.kind is Kind.PICTURE) != (second.kind is Kind.PICTURE):
        raise _InconclusiveError("an ordinary picture cannot be compared with a spectral cube")
    if first.wavelengths_nm == second.wavelengths_nm and first.bands == second.bands:
        return first, second
    if first.wavelengths_nm is None or second.wavelengths_nm is None:
        raise _InconclusiveError("the bands of the two documents cannot be paired without their wavelengths")
    resampled = on_shared_wavelengths(first, second)
    if resampled is None:
        raise _InconclusiveError(f"the two documents share fewer than {THRESHOLDS.min_bands} wavelengths")
    return resampled


def _read_entries(cubes: tuple[Cube, Cube], masks: tuple[Mask, Mask], progress: Progress) -> list[Writing]:
    """Measure both entries, in the bands that are usable in both."""
    strokes, writings = [], []
    for index, (cube, mask) in enumerate(zip(cubes, masks, strict=True)):
        strokes.append(find_strokes(cube, mask, progress.part(index / 2, index / 2 + 0.2)))
        if not strokes[index].ink.any():
            raise _InconclusiveError(f"no writing was found in the {_ORDINALS[index]} entry")
        writings.append(read_writing(cube, strokes[index], progress.part(index / 2 + 0.2, index / 2 + 0.5)))
    if not np.array_equal(writings[0].bands, writings[1].bands):
        shared = np.intersect1d(writings[0].bands, writings[1].bands)
        writings = [
            read_writing(c, s, progress.part(1, 1), shared) for c, s in zip(cubes, strokes, strict=True)
        ]
    for ordinal, writing in zip(_ORDINALS, writings, strict=True):
        if reason := reason_unusable(writing, THRESHOLDS.min_entry_segments):
            raise _InconclusiveError(f"in the {ordinal} entry {reason}")
    if writings[0].segments.has_paper != writings[1].segments.has_paper:
        raise _InconclusiveError("the paper is masked out around one entry and not around the other")
    return writings


def _materials(writing: Writing, progress: Progress) -> list[Array]:
    """Return the segment indices of each material in an entry, without stray marks or printed rules."""
    groups = group_segments(writing.segments, None, progress)
    groups = [group for group in groups if not is_ruled(writing, writing.pixels_of(group))] or groups
    min_size = THRESHOLDS.min_material_fraction * sum(map(len, groups))
    return [group for group in groups if len(group) >= min_size]


def _test_groups(writings: list[Writing], groups: tuple[Array, ...], one_capture: bool) -> Discriminant:
    """Test one material of each entry, with paper colour and capture as further nuisance effects."""
    first, second = (writing.segments.subset(group) for writing, group in zip(writings, groups, strict=True))
    both = first.concatenate(second)
    tints = [_paper_tint(writing, group) for writing, group in zip(writings, groups, strict=True)]
    nuisance = THRESHOLDS.paper_tint_fraction * (tints[0] - tints[1])[None] / both.density.mean()
    if not one_capture:
        nuisance = np.vstack([nuisance, capture_effects(both.spectra.mean(axis=0), both.has_paper)])
    return fit_discriminant(both, np.arange(len(both)) >= len(first), nuisance)


def _paper_tint(writing: Writing, group: Array) -> Floats:
    """Return the optical density of the paper beside some segments, less its mean over channels."""
    density = -np.log(
        [writing.paper[np.ix_(channel, group)].mean() for channel in channels_of(writing.bands)]
    )
    return density - density.mean()
