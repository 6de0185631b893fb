"""How much of each side comes through the paper, place by place.

In optical density, a scan is its own ink plus a leak times the ghost: the other side's ink, blurred.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from inkprism.analysis.showthrough.marks import density_without_strokes
from inkprism.analysis.showthrough.planes import (
    blur,
    both_sides,
    enlarge,
    local_ratio,
    ramp,
    reduce,
    sample,
    widen,
)
from inkprism.analysis.showthrough.warp import Lookup
from inkprism.core.arrays import Floats, Mask
from inkprism.core.progress import Progress

MOST_LEAK = 0.8
_SPREADS = {
    "blur_px": (0.4, 0.6, 0.8, 1.0, 1.2, 1.45, 1.75, 2.1, 2.5, 3.1, 3.9, 5.0),
    "haze": (0, 0.2, 0.4, 0.6),
    "saturation": (0, 0.5, 1),
}
_HAZE_WIDTH = 3.5
_DETAIL_PX = 4
_PATCH_PX = 2.5
_PATCH_TOLERANCE = 4  # times the unevenness; anything darker is this side's own ink
_ROUNDS = 3
_PROBE_PX = 400


class Spread(NamedTuple):
    """How paper turns the ink behind it into a ghost.

    Parameters
    ----------
    haze
        The share of the light that scatters `_HAZE_WIDTH` times as far as `blur_px`.
    saturation
        0 if the ghost follows the ink's density, as soaked ink does; 1 if it follows the light absorbed.
    """

    blur_px: float = 1.4
    haze: float = 0.0
    saturation: float = 0.0

    def ghost_of(self, ink_behind: Floats) -> Floats:
        light = blur(cv2.exp(-ink_behind), self.blur_px)
        if self.haze:
            hazy = blur(light, _HAZE_WIDTH * self.blur_px)
            light = cv2.addWeighted(light, 1 - self.haze, hazy, self.haze, 0)
        return (1 - cv2.pow(light, self.saturation)) / self.saturation if self.saturation else -cv2.log(light)


@dataclass(frozen=True, eq=False)
class Leak:
    """What comes through to one side.

    Parameters
    ----------
    share
        Of the ghost's density, at each pixel; 0 where the other side's picture is not behind.
    removed
        The density that this accounts for.
    bare
        From 0 to 1, how surely a pixel is clear of this side's strokes and pictures.
    """

    spread: Spread
    share: Floats
    removed: Floats
    bare: Floats

    def multiple_in(self, seen: Floats, removed: Floats) -> np.float32:
        """Return the multiple of `removed` that leaves bare paper as light over the ghost as beside it."""
        bare, seen, removed = (np.ascontiguousarray(plane[::2, ::2]) for plane in (self.bare, seen, removed))
        is_ghost = ramp(removed / (float(np.percentile(sample(removed), 99)) + 1e-4), 0.2, 0.5)
        contrast = bare * (is_ghost - local_ratio(bare * is_ghost, bare, 0, 3, 1e-3))
        prior = 0.01 * float(np.vdot(is_ghost, removed)) + 1e-9
        return np.float32(
            np.clip((np.vdot(contrast, seen) + prior) / (np.vdot(contrast, removed) + prior), 0, 2.5)
        )


def above_paper(density: Floats, is_paper: Floats | None = None) -> tuple[Floats, Floats]:
    """Return density less the paper's, and from 0 to 1 where there is paper rather than a broad dark area."""
    broad = density_without_strokes(density)
    middle = tuple(slice(side // 10, side - side // 10) for side in broad.shape)  # a backdrop may be whiter
    white = float(np.percentile(sample(broad[middle]), 10))
    if is_paper is None:
        is_paper = (1 - ramp(broad - white, 0.3, 0.5)) * (broad > white - 0.08)
    else:
        is_paper = reduce(is_paper, 4)
    # An opening follows the paper's lightest grain, so move it to the middle of the grain.
    excess = reduce(density, 4) - broad
    bare = is_paper * (excess < 2 * np.percentile(sample(excess), 30) + 0.005)
    paper = local_ratio((broad + excess) * bare, bare, white, np.sqrt(broad.size) / 60 + 2, 0.02, 3)
    return density - enlarge(paper, 4, density.shape), enlarge(is_paper, 4, density.shape)


def find_leaks(
    pages: Sequence[tuple[Floats, Floats]], lookups: tuple[Lookup, Lookup], progress: Progress
) -> tuple[Leak, Leak]:
    """Estimate both leaks from what `above_paper` returns, each from the other side's ink as last cleaned."""
    overlaps = both_sides(lambda side: lookups[side].inside(pages[1 - side][0].shape))
    inks, spreads = [page for page, _ in pages], [Spread(), Spread()]
    leaks: Sequence[Leak] = ()

    def improve(side: int, is_last: bool) -> tuple[Leak, Floats]:
        (seen, is_paper), behind = pages[side], ink_behind(lookups[side], inks[1 - side]) * overlaps[side]
        if is_last:
            seen, is_paper = without_ghost_in_paper(seen, leaks[side].removed, is_paper)
        spreads[side] = _better_spread(seen, behind, spreads[side])
        ghost = spreads[side].ghost_of(behind) * overlaps[side]
        share = _broad_share(seen, ghost, overlaps[side], leaks[side].removed if leaks else None)
        bare = np.zeros_like(seen)
        if is_last:
            share, bare = _with_patches(seen, ghost, share, is_paper)
        leak = Leak(spreads[side], share * overlaps[side], share * ghost, bare)
        return leak, seen - leak.removed

    for done in range(_ROUNDS):
        progress.report(done / _ROUNDS, "Measuring the show-through")
        found = both_sides(partial(improve, is_last=done == _ROUNDS - 1))
        leaks, inks = [leak for leak, _ in found], [ink for _, ink in found]
    return leaks[0], leaks[1]


def ink_behind(lookup: Lookup, ink: Floats) -> Floats:
    """Return the other side's ink as it lies behind this one. A white patch or backdrop casts no ghost."""
    return lookup(np.maximum(ink, np.float32(-0.03)))


def without_ghost_in_paper(
    density: Floats, removed: Floats, is_paper: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return what `above_paper` does, without taking a broad ghost for the paper's own tone."""
    ink, is_paper = above_paper(density - removed, is_paper)
    return ink + removed, is_paper


def _detail(picture: Floats) -> Floats:
    return cv2.blur(picture, (2, 2)) - cv2.blur(picture, (4 * _DETAIL_PX + 2,) * 2)


def _weights(left_over: Floats) -> Floats:
    """A side's own strokes say nothing about the leak, so count places by how little else they hold."""
    energy = cv2.blur(left_over * left_over, (9, 9))
    return 1 / (energy + np.float32(2 * np.percentile(sample(energy), 25) + 1e-6))


def _better_spread(seen: Floats, behind: Floats, spread: Spread) -> Spread:
    """Vary each setting in turn, on the part of the sheet with most ink behind it."""
    cells = cv2.blur(
        reduce(np.abs(_detail(reduce(behind, 2))), 8), (_PROBE_PX // 16,) * 2, borderType=cv2.BORDER_CONSTANT
    )
    top, left = (
        max(0, 16 * int(at) - _PROBE_PX // 2) for at in np.unravel_index(cells.argmax(), cells.shape)
    )
    probe = np.s_[top : top + _PROBE_PX, left : left + _PROBE_PX]
    detail = _detail(seen[probe])
    weights = _weights(detail)

    def explained(tried: Spread) -> float:
        ghost = _detail(tried.ghost_of(behind[probe]))
        return max(float(np.vdot(weights * ghost, detail)), 0) ** 2 / float(
            np.vdot(weights * ghost, ghost) + 1e-9
        )

    for name, values in _SPREADS.items():
        spread = max((spread._replace(**{name: value}) for value in values), key=explained)
    return spread


def _broad_share(seen: Floats, ghost: Floats, overlap: Mask, earlier: Floats | None) -> Floats:
    """Regress fine detail on the ghost's, which works under pictures as well as on bare paper."""
    detail, ghost_detail = _detail(seen), _detail(ghost)
    left_over = detail if earlier is None else detail - _detail(earlier)
    weighted = _weights(left_over) * ghost_detail * ~widen(~overlap, 3)
    above, below = weighted * detail, weighted * ghost_detail
    usual = float(np.clip(above.sum() / (below.sum() + 1e-9), 0, MOST_LEAK))
    reach_px = max(12.0, np.sqrt(seen.size) / 50)
    return np.clip(
        local_ratio(above, below, usual, reach_px, 0.15 * float(below.mean()) + 1e-9, 2), 0, MOST_LEAK
    )


def _with_patches(seen: Floats, ghost: Floats, share: Floats, is_paper: Floats) -> tuple[Floats, Floats]:
    """Follow ink that soaked through in patches, only as far as this sheet shows such unevenness."""
    left_over, ghost = seen - share * ghost, np.maximum(ghost, 0)
    grain = 1.5 * float(np.percentile(np.abs(sample(left_over)), 40)) + 1e-3
    some, behind = sample(left_over * is_paper), sample(ghost * is_paper)
    strong = behind > max(0.5 * float(np.percentile(behind, 99.5)), 4 * grain)
    ratios = some[strong] / behind[strong] if strong.sum() > 20 else np.zeros(1)
    unevenness = float(np.diff(np.percentile(ratios, (10, 55)))[0])
    tolerance = np.minimum(np.float32(_PATCH_TOLERANCE * unevenness), MOST_LEAK - share).clip(
        0
    ) * ghost + np.float32(2.5 * grain)
    trust = (1 - ramp(left_over / tolerance, 0.7, 1.2)) * is_paper
    trust = cv2.erode(trust, np.ones((3, 3), np.uint8))
    weighted = trust * ghost
    above, below = weighted * left_over, weighted * ghost
    nearby = local_ratio(above, below, 0, 6 * _PATCH_PX, grain**2)
    extra = local_ratio(above, below, nearby, _PATCH_PX, 0.05 * (grain / max(unevenness, 0.01)) ** 2)
    # Faint writing stays in `bare`: leaving it out would also leave out the darkest of the ghost.
    strokes = widen(left_over > max(0.3 * float(np.percentile(some, 99.5)), 5 * grain), 2)
    return np.clip(share + extra, 0, MOST_LEAK), is_paper * ~strokes
