"""Measuring a rig against things that are known: darkness, an even white sheet and a printed target."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

import cv2
import numpy as np

from inkprism.core.arrays import Array, Bytes, Floats
from inkprism.core.calibration import Box, Darks, Flat, fit_shading, spread_shading, whole
from inkprism.core.errors import InputError
from inkprism.core.profile import Profile
from inkprism.core.progress import SILENT, Progress
from inkprism.drivers.exposure import Metered
from inkprism.drivers.patch import read_patch
from inkprism.drivers.rig import Rig
from inkprism.drivers.sweep import Step, settle_at, snap, sweep

DARK_FRAMES = 8
MOST_FRAMES = 64
MIDDLE_NM = 560  # where the lens is focused; other bands are aligned to the nearest
ALIGNMENT_LIMIT_PX = 0.2
_SHEET_EXPOSURE = 0.8  # a white sheet may be better lit than the patch
_FEWEST_MARKS = 8


def take_darks(rig: Rig, metered: Sequence[Metered], progress: Progress = SILENT) -> Darks:
    """With the lens capped, average frames at exposures that bracket those metered."""
    sensor = rig.camera.sensor
    brightest = min(metered, key=lambda band: band.exposure_s / band.reading.level)
    settle_at(rig, brightest.wavelength_nm, progress)  # where stray light shows most
    longest_s = max(2 * brightest.exposure_s, *(band.exposure_s for band in metered))
    counts = np.zeros((2, sensor.rows, sensor.columns), np.float32)
    exposures_s = np.array([_SHEET_EXPOSURE * min(band.exposure_s for band in metered), longest_s])
    for index, asked_s in enumerate(exposures_s.tolist()):
        for done in range(DARK_FRAMES):
            progress.report((index + done / DARK_FRAMES) / 2, "Taking darks")
            frame = snap(rig, asked_s)
            counts[index] += frame.counts
        exposures_s[index] = frame.exposure_s
    counts /= DARK_FRAMES
    usual = float(np.median(counts[1, ::3, ::3]))
    overview = cv2.resize(cv2.medianBlur(counts[1], 3), (48, 32), interpolation=cv2.INTER_AREA)
    if max(float(np.ptp(overview)), usual - float(counts[0].mean())) > 0.02 * sensor.saturation_counts:
        raise InputError("Light is reaching the camera. Cap the lens, then take the darks again.")
    spread = 1.4826 * float(np.median(np.abs(counts[1, ::3, ::3] - usual)))
    hot = counts[1] > usual + max(10 * spread, 0.01 * sensor.saturation_counts)
    return Darks(exposures_s, counts, np.argwhere(hot).astype(np.int32))


def first_profile(
    rig: Rig,
    metered: Sequence[Metered],
    patch: Box,
    patch_reflectance: Floats,
    darks: Darks,
    frames: Sequence[int],
) -> Profile:
    """Return the least that a capture needs: exposures, the white patch and darks."""
    if not all(1 <= count <= MOST_FRAMES for count in frames):
        raise InputError(f"Average between 1 and {MOST_FRAMES} frames a band.")
    setup = rig.setup
    readings = [
        read_patch(band.patch_counts, darks.at(band.exposure_s, patch.window), setup.saturation_counts)
        for band in metered
    ]
    exposures_s = np.array([band.exposure_s for band in metered])
    return Profile(
        created=datetime.now().astimezone(),
        setup=setup,
        filter_spec=rig.filter_spec,
        camera_spec=rig.camera_spec,
        wavelengths_nm=np.array([band.wavelength_nm for band in metered], float),
        exposures_s=exposures_s,
        frames=np.array(frames, np.int32),
        patch=patch,
        patch_reflectance=patch_reflectance,
        white_rates=np.array([reading.white_counts for reading in readings]) / exposures_s,
        darks=darks,
    )


def take_flat(rig: Rig, profile: Profile, progress: Progress = SILENT) -> Flat:
    """With an even white sheet filling the view, measure each band's shading and each pixel's response."""
    page_shape = profile.setup.page_shape
    shading, response = [], np.zeros(page_shape, np.float32)
    for nm, signal in _sheet_signals(rig, replace(profile, flat=None), progress):
        knots = fit_shading(signal)
        if not knots.min() > 0.15 * knots.max() > 0:
            raise InputError(f"At {nm:g} nm part of the view is dark. The white sheet must fill all of it.")
        smooth = spread_shading(knots, page_shape, whole(page_shape))
        response += signal / smooth
        shading.append(knots / np.median(smooth[profile.patch.window]))
    response /= len(shading)
    if np.mean(np.abs(response - 1) > 0.1) > 0.001:
        raise InputError("The sheet is marked or creased. Use a clean, even white sheet that fills the view.")
    response /= np.median(response[profile.patch.window])
    response[response < 0.2] = np.nan  # dead pixels give no data
    return Flat(np.array(shading, np.float32), response)


def align_bands(rig: Rig, profile: Profile, progress: Progress = SILENT) -> tuple[Floats, float]:
    """With black print all over the view, find each band's scale and shift.

    Returns the profile's `alignments`, and the worst band's typical remaining error in pixels.
    """
    middle = profile.for_bands([min(profile.wavelengths_nm, key=lambda nm: abs(nm - MIDDLE_NM))])
    [(_, signal)] = _sheet_signals(rig, middle, progress.part(0, 0))
    reference = _stretched(signal)
    marks = cv2.goodFeaturesToTrack(reference, 300, 0.2, max(6, min(reference.shape) // 20), blockSize=7)
    if (
        marks is None
        or len(marks) < _FEWEST_MARKS
        or (np.ptp(marks, axis=0) < np.divide(signal.shape[::-1], 2)).any()
    ):
        raise InputError("Too little print is in view to align the bands. Fill the view with black print.")
    alignments, errors_px = [], []
    for nm, signal in _sheet_signals(rig, profile, progress):
        if nm == middle.wavelengths_nm[0]:
            alignments.append(np.array([1.0, 0, 0]))
            continue
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            reference, _stretched(signal), marks, marks.copy(), maxLevel=1
        )
        kept = found.ravel() == 1
        alignment, error_px = _fit_scale_and_shift(marks[kept, 0], moved[kept, 0])
        if not error_px <= ALIGNMENT_LIMIT_PX:
            raise InputError(
                f"At {nm:g} nm the print could not be aligned to {ALIGNMENT_LIMIT_PX} px. "
                "Use sharp black print, check the focus, and keep the sheet still."
            )
        alignments.append(alignment)
        errors_px.append(error_px)
    return np.array(alignments), max(errors_px, default=0.0)


def _sheet_signals(rig: Rig, profile: Profile, progress: Progress) -> Iterator[tuple[float, Floats]]:
    wavelengths_nm = profile.wavelengths_nm.tolist()
    exposures_s = (_SHEET_EXPOSURE * profile.exposures_s).tolist()
    steps = list(map(Step, wavelengths_nm, exposures_s, profile.frames.tolist()))
    for index, band in enumerate(sweep(rig, steps, progress)):
        signal = profile.signal(band.frames, index, band.exposure_s, whole(profile.setup.page_shape))
        nm, clipped = wavelengths_nm[index], np.isnan(signal)
        if np.count_nonzero(clipped) > 0.001 * signal.size:
            raise InputError(
                f"At {nm:g} nm the sheet is clipped. Even out the lamps or lower the target level."
            )
        bright = float(np.nanpercentile(signal[::8, ::8], 90))
        if bright < 0.3 * profile.white_rates[index] * band.exposure_s:
            raise InputError(f"At {nm:g} nm the view is dark. Uncap the lens and lay the sheet in view.")
        signal[clipped] = bright
        yield nm, signal


def _stretched(signal: Floats) -> Bytes:
    """Even out the light, so that only the print is followed."""
    paper = spread_shading(fit_shading(signal), signal.shape, whole(signal.shape))
    return cv2.divide(np.maximum(signal, 0), paper, scale=150, dtype=cv2.CV_8U).astype(np.uint8, copy=False)


def _fit_scale_and_shift(before: Array, after: Array) -> tuple[Floats, float]:
    if len(before) < _FEWEST_MARKS:
        return np.array([1.0, 0, 0]), np.inf
    kept = np.ones(len(before), bool)
    for _ in range(3):
        start, end = (points[kept] - points[kept].mean(axis=0, dtype=float) for points in (before, after))
        scale = (start * end).sum() / (start * start).sum()
        shift = (after[kept] - scale * before[kept]).mean(axis=0)
        errors_px = np.hypot(*(after - scale * before - shift).T)
        kept = errors_px <= 3 * np.median(errors_px)
    return np.array([scale, *shift]), float(np.median(errors_px))
