"""Separating the two sides of a sheet, given a scan of each."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from inkprism.analysis.showthrough import almeida
from inkprism.analysis.showthrough.density import densities_of, find_crossings, reduction_for
from inkprism.analysis.showthrough.leak import (
    Leak,
    find_leaks,
    ink_behind,
)
from inkprism.analysis.showthrough.marks import Marks
from inkprism.analysis.showthrough.paper import above_paper, without_ghost_in_paper
from inkprism.analysis.showthrough.planes import both_sides, sample
from inkprism.analysis.showthrough.registration import register
from inkprism.analysis.showthrough.results import Outcome, Separation, Side
from inkprism.analysis.showthrough.thresholds import THRESHOLDS
from inkprism.analysis.showthrough.warp import Lookup
from inkprism.core.arrays import Floats
from inkprism.core.cube import Cube
from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

Pages = Sequence[tuple[Floats, Floats]]  # what `above_paper` returns for each side
METHODS = ("leak", "misep", "ica")
MOST_PIXELS, FEWEST_SIDE_PX = 80_000_000, 48


def separate(
    front: Cube,
    back: Cube,
    method: str = "leak",
    points: Sequence[tuple[complex, complex]] = (),
    progress: Progress = SILENT,
) -> Separation:
    """Register two sides, as scanned, and find what each shows of the other.

    Parameters
    ----------
    front, back
        Scans or cubes. The back is not mirrored.
    method
        "leak" for the model in `leak`; "misep" or "ica" for those in `almeida`.
    points
        Two or more places, as x + iy, on the front and their partners on the back, in place of the search.
    progress
        For reports and cancellation.

    Returns
    -------
    Separation
        The density to remove from each side. It is zero if the sides do not register, or nothing shows
        through.
    """
    cubes = front, back
    _check(cubes, method, points)
    reduction = max(map(reduction_for, cubes))
    progress.report(0, "Reading both sides")
    bands = both_sides(lambda side: densities_of(cubes[side], reduction, progress))
    greys = both_sides(lambda side: bands[side].mean(axis=0))
    sizes = front.pixel_size_mm, back.pixel_size_mm
    scale = sizes[0] / sizes[1] if sizes[0] and sizes[1] else 1
    control = np.array(points, complex).reshape(-1, 2) / reduction
    fit = register(Marks.of_both(greys), control, scale, progress.part(0.1, 0.4))
    unchanged = tuple(Side.unchanged(cube) for cube in cubes)
    if not (fit.confirmed or points):
        return Separation(Outcome.NOT_REGISTERED, unchanged)

    warps = fit.warp, fit.warp.inverse(greys[1].shape)
    lookups = both_sides(lambda side: warps[side].lookup(greys[side].shape))
    pages = both_sides(lambda side: above_paper(greys[side]))
    if bands[0].shape[0] != bands[1].shape[0]:  # a grey scan of one side and a colour scan of the other
        bands = greys[0][None], greys[1][None]
    if method == "leak":
        leaks = find_leaks(pages, lookups, progress.part(0.4, 0.8))
        removed = _removed_by_leak(bands, pages, leaks, lookups, progress.part(0.8, 1))
    else:
        removed = _removed_by_ica(method, bands, pages, lookups, progress.part(0.4, 1))
    cleaned = both_sides(lambda side: pages[side][0] - removed[side].mean(axis=0))
    fit = replace(fit, error_px=fit.error_px and fit.error_px * reduction)
    darkest_ghost = max(np.percentile(sample(pages[side][0] - cleaned[side]), 99.9) for side in (0, 1))
    if darkest_ghost < THRESHOLDS.least_ghost_density:
        return Separation(Outcome.NOTHING_THROUGH, unchanged, fit)

    def describe(side: int) -> Side:
        overlap, behind = lookups[side].inside(greys[1 - side].shape), lookups[side](cleaned[1 - side])
        each_band = np.broadcast_to(removed[side], (cubes[side].bands, *overlap.shape))
        return Side(
            each_band, overlap, find_crossings(cleaned[side], behind) & overlap, reduction, lookups[side]
        )

    sides = both_sides(describe)
    pairs = [(pair[0], lookups[0](pair[1])) for pair in ((pages[0][0], pages[1][0]), cleaned)]
    scatter = 1 - np.exp(
        -np.array([[sample(one)[sample(sides[0].overlap)] for one in pair] for pair in pairs])
    )
    return Separation(Outcome.SEPARATED, sides, fit, scatter)


def _check(cubes: tuple[Cube, Cube], method: str, points: Sequence[tuple[complex, complex]]) -> None:
    if method not in METHODS:
        raise InputError(f"There is no method called “{method}”. Choose from: {', '.join(METHODS)}.")
    for cube, places in zip(cubes, np.array(points, complex).reshape(-1, 2).T, strict=True):
        if min(cube.page_shape) < FEWEST_SIDE_PX or cube.rows * cube.columns > MOST_PIXELS:
            raise InputError(
                f"{cube.name}: a side needs {FEWEST_SIDE_PX} pixels across, and at most 80 megapixels."
            )
        if not all(0 <= place.real <= cube.columns and 0 <= place.imag <= cube.rows for place in places):
            raise InputError(f"A control point lies outside {cube.name}.")
        if len(places) and np.abs(places - places[0]).max() < THRESHOLDS.least_control_span_px:
            raise InputError("Give at least two control points, well apart.")
    front, back = cubes
    are_scans = {front.bands, back.bands} <= {1, 3} and not (front.wavelengths_nm or back.wavelengths_nm)
    if not are_scans and (front.bands, front.wavelengths_nm) != (back.bands, back.wavelengths_nm):
        raise InputError(f"{front.name} and {back.name} have different bands. Capture both sides alike.")


def _removed_by_leak(
    bands: tuple[Floats, Floats],
    pages: Pages,
    leaks: tuple[Leak, Leak],
    lookups: tuple[Lookup, Lookup],
    progress: Progress,
) -> tuple[Floats, Floats]:
    """Give each band its own ghost and its own gain, as paper is more translucent in the red."""

    def of_band(side: int, observed: tuple[Floats, Floats]) -> Floats:
        own, other = leaks[side], leaks[1 - side]
        other_ink = observed[1 - side] - other.band_gain(observed[1 - side], other.removed) * other.removed
        removed = own.share * own.spread.ghost_of(ink_behind(lookups[side], other_ink))
        return own.band_gain(observed[side], removed) * removed

    return _each_band(bands, pages, of_band, (leaks[0].removed, leaks[1].removed), progress)


def _removed_by_ica(
    method: str,
    bands: tuple[Floats, Floats],
    pages: Pages,
    lookups: tuple[Lookup, Lookup],
    progress: Progress,
) -> tuple[Floats, Floats]:
    """Train MISEP or linear ICA on the grey pictures, and unmix every band with that model."""
    greys = [grey for grey, _ in pages]
    overlaps = both_sides(lambda side: lookups[side].inside(greys[1 - side].shape))
    training = [1 - np.exp(-density[overlaps[0]]) for density in (greys[0], lookups[0](greys[1]))]
    if not training[0].size:
        raise InputError("With these control points the two sides do not overlap.")
    model = almeida.train_misep(training[0], training[1], progress) if method == "misep" else None
    matrix = np.eye(2) if model else almeida.linear_ica(training[0], training[1])

    def of_band(side: int, observed: tuple[Floats, Floats]) -> Floats:
        own, other = 1 - np.exp(-observed[side]), 1 - np.exp(-lookups[side](observed[1 - side]))
        darkness = (
            model.unmix(own, other)[0] if model else matrix[side, side] * own + matrix[side, 1 - side] * other
        )
        return (
            (observed[side] + np.log(np.maximum(1 - darkness, THRESHOLDS.least_reflectance))) * overlaps[side]
        ).astype(np.float32)

    return _each_band(bands, pages, of_band, (np.zeros(1, np.float32),) * 2, progress)


def _each_band(
    bands: tuple[Floats, Floats],
    pages: Pages,
    work: Callable[[int, tuple[Floats, Floats]], Floats],
    ghosts: tuple[Floats, Floats],
    progress: Progress,
) -> tuple[Floats, Floats]:
    """Replace each band's density by what `work` finds to remove from it."""

    def replace_band(band: int) -> None:
        observed = both_sides(lambda s: without_ghost_in_paper(bands[s][band], ghosts[s], pages[s][1])[0])
        bands[0][band], bands[1][band] = both_sides(lambda side: work(side, observed))

    for band in range(len(bands[0])):
        progress.report(band / len(bands[0]), "Removing the show-through")
        replace_band(band)
    return bands
