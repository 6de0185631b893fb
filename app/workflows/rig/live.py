"""Watching through a rig, to place a document and to focus."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import CancelledError
from inkprism.core.progress import Progress
from inkprism.drivers.devices import Frame
from inkprism.drivers.exposure import FIRST_GUESS_S, TARGET_LEVEL
from inkprism.drivers.references import MIDDLE_NM
from inkprism.drivers.rig import Rig
from inkprism.drivers.sweep import settle_at, snap

_FRAME_INTERVAL_S = 0.1
_LONGEST_AUTOMATIC_S = 0.3  # keeps the picture moving with the lens capped
_HISTOGRAM_BINS = 64
_MOST_CLIPPED = 0.001  # leaves room for hot pixels
_FOCUS_SIDE_PX = 512


@dataclass
class LiveSettings:
    """What to watch, which may be changed while watching. An exposure of None is automatic."""

    wavelength_nm: float = MIDDLE_NM
    exposure_s: float | None = None


@dataclass(frozen=True, eq=False)
class LiveFrame:
    """One frame, and what helps to judge it.

    Parameters
    ----------
    histogram
        The share of pixels at each level, from black to clipping.
    clipped
        The saturated pixels, if there are enough to matter.
    focus
        The sharpness of the middle of the frame, which brightness does not change. Higher is sharper.
    """

    cube: Cube
    exposure_s: float
    histogram: Floats
    clipped: Mask | None
    focus: float


def watch(rig: Rig, settings: LiveSettings, show: Callable[[LiveFrame], object], progress: Progress) -> None:
    """Open a rig and pass its frames to `show` until cancelled, then release it."""
    automatic_s, tuned_nm = FIRST_GUESS_S, None
    with suppress(CancelledError), rig.opened(progress):
        progress.report(0, "Live view")
        while True:
            due_s = time.monotonic() + _FRAME_INTERVAL_S
            wavelength_nm = float(np.clip(settings.wavelength_nm, *rig.filter.range_nm))
            if wavelength_nm != tuned_nm:
                settle_at(rig, wavelength_nm, progress)
                tuned_nm = wavelength_nm
            frame = snap(rig, settings.exposure_s or automatic_s)
            progress.check()
            show(_judged(rig, frame, wavelength_nm))
            automatic_s = _next_exposure_s(frame, rig.camera.sensor.saturation_counts)
            time.sleep(max(0, due_s - time.monotonic()))


def focus_of(counts: Array) -> float:
    """Return the contrast of fine detail against that of coarse detail, in the middle of a frame."""
    middle = tuple(slice(max(0, (n - _FOCUS_SIDE_PX) // 2), (n + _FOCUS_SIDE_PX) // 2) for n in counts.shape)
    image = cv2.medianBlur(counts[middle].astype(np.float32), 3)  # hot pixels are always sharp
    fine, coarse = (cv2.GaussianBlur(image, (0, 0), spread_px) for spread_px in (1, 6))
    return float(np.std(image - fine) / max(np.std(image - coarse), 1e-6))


def _judged(rig: Rig, frame: Frame, wavelength_nm: float) -> LiveFrame:
    setup, counts = rig.setup, frame.counts
    sample, saturation = counts[::4, ::4], setup.saturation_counts
    histogram = np.histogram(np.minimum(sample, saturation), _HISTOGRAM_BINS, (0, saturation))[0]
    cube = Cube(
        counts[None],
        Kind.COUNTS,
        (wavelength_nm,),
        saturation=saturation,
        name="Live view",
        simulated=setup.simulated,
    )
    clipped = counts >= saturation if np.mean(sample >= saturation) > _MOST_CLIPPED else None
    return LiveFrame(cube, frame.exposure_s, histogram / sample.size, clipped, focus_of(counts))


def _next_exposure_s(frame: Frame, saturation_counts: int) -> float:
    level = float(np.percentile(frame.counts[::4, ::4], 99.8)) / saturation_counts
    factor = 0.4 if level >= 1 else TARGET_LEVEL / max(level, 0.05)
    return min(frame.exposure_s * factor, _LONGEST_AUTOMATIC_S)
