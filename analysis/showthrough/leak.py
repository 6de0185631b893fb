"""How much of each side shows through the paper, place by place.

In optical density D above the paper's own, with `*` for convolution::

    D_observed = D_own + share × ghost
    ghost = (1 - L^saturation) / saturation, or -ln L for a saturation of 0
    L = ((1 - haze) G + haze G_wide * G) * exp(-D_behind)

G is a Gaussian of `blur_px`, and G_wide one `haze_width` times as wide. The share varies over the sheet. It
is the locally weighted least-squares slope of the band-passed D_observed on the band-passed ghost.

References
----------
It extends the linear model in density of Sharma, "Show-through cancellation in scans of duplex printed
documents", IEEE Transactions on Image Processing 10, 2001.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from inkprism.analysis.showthrough.paper import without_ghost_in_paper
from inkprism.analysis.showthrough.planes import (
    blur,
    both_sides,
    dilate,
    local_ratio,
    ramp,
    reduce,
    sample,
)
from inkprism.analysis.showthrough.thresholds import THRESHOLDS
from inkprism.analysis.showthrough.warp import Lookup
from inkprism.core.arrays import Floats, Mask
from inkprism.core.progress import Progress

_SPREAD_GRID = {
    "blur_px": (0.4, 0.6, 0.8, 1.0, 1.2, 1.45, 1.75, 2.1, 2.5, 3.1, 3.9, 5.0),
    "haze": (0, 0.2, 0.4, 0.6),
    "saturation": (0, 0.5, 1),
}
_DETAIL_PX = 4
_PROBE_PX = 400


class PointSpread(NamedTuple):
    """How paper turns the ink behind it into a ghost.

    Parameters
    ----------
    haze
        The share of the light that scatters `haze_width` times as far as `blur_px`.
    saturation
        0 if the ghost follows the ink's density, as soaked ink does; 1 if it follows the light absorbed.
    """

    blur_px: float = 1.4
    haze: float = 0.0
    saturation: float = 0.0

    def ghost_of(self, ink_behind: Floats) -> Floats:
        light = blur(cv2.exp(-ink_behind), self.blur_px)
        if self.haze:
            hazy = blur(light, THRESHOLDS.haze_width * self.blur_px)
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

    spread: PointSpread
    share: Floats
    removed: Floats
    bare: Floats

    def band_gain(self, observed: Floats, removed: Floats) -> np.float32:
        """Return the multiple of `removed` that leaves bare paper as light over the ghost as beside it."""
        bare, observed, removed = (
            np.ascontiguousarray(plane[::2, ::2]) for plane in (self.bare, observed, removed)
        )
        is_ghost = ramp(removed / (float(np.percentile(sample(removed), 99)) + 1e-4), 0.2, 0.5)
        contrast = bare * (is_ghost - local_ratio(bare * is_ghost, bare, 0, 3, 1e-3))
        prior = 0.01 * float(np.vdot(is_ghost, removed)) + 1e-9
        return np.float32(
            np.clip(
                (np.vdot(contrast, observed) + prior) / (np.vdot(contrast, removed) + prior),
                0,
                THRESHOLDS.most_band_gain,
            )
        )


def find_leaks(
    pages: Sequence[tuple[Floats, Floats]], lookups: tuple[Lookup, Lookup], progress: Progress
) -> tuple[Leak, Leak]:
    """Estimate both leaks in turn, each from the other side's ink as last cleaned.

    Parameters
    ----------
    pages
        What `above_paper` returns for the front and the back.
    lookups
        For each side, where its pixels lie on the other.
    progress
        For reports and cancellation.

    Returns
    -------
    tuple of Leak
        What comes through to the front, and to the back.
    """
    overlaps = both_sides(lambda side: lookups[side].inside(pages[1 - side][0].shape))
    inks, spreads = [page for page, _ in pages], [PointSpread(), PointSpread()]
    leaks: Sequence[Leak] = ()

    def improve(side: int, is_last: bool) -> tuple[Leak, Floats]:
        (observed, is_paper), behind = pages[side], ink_behind(lookups[side], inks[1 - side]) * overlaps[side]
        if is_last:
            observed, is_paper = without_ghost_in_paper(observed, leaks[side].removed, is_paper)
        spreads[side] = _fit_spread(observed, behind, spreads[side])
        ghost = spreads[side].ghost_of(behind) * overlaps[side]
        share = _smooth_share(observed, ghost, overlaps[side], leaks[side].removed if leaks else None)
        bare = np.zeros_like(observed)
        if is_last:
            share, bare = _with_patches(observed, ghost, share, is_paper)
        leak = Leak(spreads[side], share * overlaps[side], share * ghost, bare)
        return leak, observed - leak.removed

    for done in range(THRESHOLDS.leak_rounds):
        progress.report(done / THRESHOLDS.leak_rounds, "Measuring the show-through")
        found = both_sides(partial(improve, is_last=done == THRESHOLDS.leak_rounds - 1))
        leaks, inks = [leak for leak, _ in found], [ink for _, ink in found]
    return leaks[0], leaks[1]


def ink_behind(lookup: Lookup, ink: Floats) -> Floats:
    """Return the other side's ink as it lies behind this one. A white patch or backdrop casts no ghost."""
    return lookup(np.maximum(ink, np.float32(-0.03)))


def _band_pass(picture: Floats) -> Floats:
    return cv2.blur(picture, (2, 2)) - cv2.blur(picture, (4 * _DETAIL_PX + 2,) * 2)


def _inverse_variance(residual: Floats) -> Floats:
    """Return regression weights that are low near a side's own strokes, which say nothing of the leak."""
    energy = cv2.blur(residual * residual, (9, 9))
    return 1 / (energy + np.float32(2 * np.percentile(sample(energy), 25) + 1e-6))


def _fit_spread(observed: Floats, behind: Floats, spread: PointSpread) -> PointSpread:
    """Do one pass of coordinate search, on the part of the sheet with most ink behind it."""
    cells = cv2.blur(
        reduce(np.abs(_band_pass(reduce(behind, 2))), 8),
        (_PROBE_PX // 16,) * 2,
        borderType=cv2.BORDER_CONSTANT,
    )
    top, left = (
        max(0, 16 * int(at) - _PROBE_PX // 2) for at in np.unravel_index(cells.argmax(), cells.shape)
    )
    probe = np.s_[top : top + _PROBE_PX, left : left + _PROBE_PX]
    detail = _band_pass(observed[probe])
    weights = _inverse_variance(detail)

    def explained_variance(tried: PointSpread) -> float:
        ghost = _band_pass(tried.ghost_of(behind[probe]))
        return max(float(np.vdot(weights * ghost, detail)), 0) ** 2 / float(
            np.vdot(weights * ghost, ghost) + 1e-9
        )

    for name, values in _SPREAD_GRID.items():
        spread = max((spread._replace(**{name: value}) for value in values), key=explained_variance)
    return spread


def _smooth_share(observed: Floats, ghost: Floats, overlap: Mask, earlier: Floats | None) -> Floats:
    """Regress fine detail on the ghost's, which works under pictures as well as on bare paper."""
    detail, ghost_detail = _band_pass(observed), _band_pass(ghost)
    residual = detail if earlier is None else detail - _band_pass(earlier)
    weighted = _inverse_variance(residual) * ghost_detail * ~dilate(~overlap, 3)
    numerator, denominator = weighted * detail, weighted * ghost_detail
    global_share = float(np.clip(numerator.sum() / (denominator.sum() + 1e-9), 0, THRESHOLDS.most_leak))
    sigma_px = max(12.0, np.sqrt(observed.size) / 50)
    return np.clip(
        local_ratio(
            numerator, denominator, global_share, sigma_px, 0.15 * float(denominator.mean()) + 1e-9, 2
        ),
        0,
        THRESHOLDS.most_leak,
    )


def _with_patches(observed: Floats, ghost: Floats, share: Floats, is_paper: Floats) -> tuple[Floats, Floats]:
    """Return the share with soaked patches added, limited by the sheet's unevenness; and `Leak.bare`."""
    residual, ghost = observed - share * ghost, np.maximum(ghost, 0)
    noise_std = 1.5 * float(np.percentile(np.abs(sample(residual)), 40)) + 1e-3
    residuals, behind = sample(residual * is_paper), sample(ghost * is_paper)
    strong = behind > max(0.5 * float(np.percentile(behind, 99.5)), 4 * noise_std)
    ratios = residuals[strong] / behind[strong] if strong.sum() > 20 else np.zeros(1)
    unevenness = float(np.diff(np.percentile(ratios, (10, 55)))[0])
    extra_share = np.minimum(
        np.float32(THRESHOLDS.patch_tolerance * unevenness), THRESHOLDS.most_leak - share
    )
    tolerance = extra_share.clip(0) * ghost + np.float32(THRESHOLDS.patch_noise_sigmas * noise_std)
    inlier_weight = (1 - ramp(residual / tolerance, 0.7, 1.2)) * is_paper
    inlier_weight = cv2.erode(inlier_weight, np.ones((3, 3), np.uint8))
    weighted = inlier_weight * ghost
    numerator, denominator = weighted * residual, weighted * ghost
    nearby = local_ratio(numerator, denominator, 0, 6 * THRESHOLDS.patch_px, noise_std**2)
    extra = local_ratio(
        numerator, denominator, nearby, THRESHOLDS.patch_px, 0.05 * (noise_std / max(unevenness, 0.01)) ** 2
    )
    # Faint writing stays in `bare`: leaving it out would also leave out the darkest of the ghost.
    stroke_level = max(
        THRESHOLDS.stroke_share_of_darkest * float(np.percentile(residuals, 99.5)),
        THRESHOLDS.stroke_noise_sigmas * noise_std,
    )
    strokes = dilate(residual > stroke_level, 2)
    return np.clip(share + extra, 0, THRESHOLDS.most_leak), is_paper * ~strokes
