"""The calibration bench: a rig's profile, built step by step."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from inkprism.app.engine.outputs import staged
from inkprism.app.workflows.rig.choosing import DEFAULT_BANDS_NM
from inkprism.core.arrays import Floats
from inkprism.core.calibration import Box, whole
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.profile import Profile, Setup, name_bands
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region
from inkprism.drivers import exposure, references
from inkprism.drivers.patch import find_patch
from inkprism.drivers.rig import Rig
from inkprism.drivers.simulated import InstantClock, SimulatedRig, simulated_rig
from inkprism.drivers.simulated.materials import PATCH_REFLECTANCE
from inkprism.drivers.sweep import settle_at

CAPPED = "capped"
INSTRUCTIONS = {
    "empty-stage": "Clear the stage, leaving only the white patch in view.",
    CAPPED: "Cap the lens.",
    "white-sheet": "Uncap the lens, and fill the view with an even white sheet.",
    "target": "Uncap the lens, and fill the view with sharp black print.",
    "chart": "Uncap the lens, and lay the reference chart beside the white patch.",
    "control-card": "Uncap the lens, and lay the control card beside the white patch.",
}
"""What the technician must arrange for each step. The simulator arranges it itself."""

_MOST_CLIPPED = 0.001


@dataclass(frozen=True, eq=False)
class Bench:
    """A calibration under way. Each step opens the rig, releases it, and returns a bench that knows more.

    Parameters
    ----------
    view
        The empty stage, on which `patch` is marked.
    profile
        Exists once the darks are taken.
    """

    rig: Rig
    setup: Setup
    wavelengths_nm: tuple[float, ...]
    out_of_reach_nm: tuple[float, ...]
    view: Cube
    patch: Box | None
    certified: Floats = field(default_factory=lambda: np.empty(0))
    metered: tuple[exposure.Metered, ...] = ()
    frames: int = 1
    profile: Profile | None = None
    alignment_error_px: float | None = None

    @classmethod
    def connect(
        cls, rig: Rig, wavelengths_nm: Sequence[float] | None = None, progress: Progress = SILENT
    ) -> "Bench":
        """Meet the devices and look for the white patch. By default, take the usual bands within reach."""
        arrange(rig, "empty-stage")
        with rig.opened(progress):
            bands = sorted(wavelengths_nm or rig.reachable(DEFAULT_BANDS_NM) or DEFAULT_BANDS_NM)
            rig.check_reach(bands)
            setup, middle_nm = rig.setup, bands[len(bands) // 2]
            settle_at(rig, middle_nm, progress)
            black, guess_s = exposure.black_level(rig), exposure.FIRST_GUESS_S
            frame, _, _ = exposure.expose_for(
                rig, whole(setup.page_shape), 99.8, 0.7, guess_s, exposure.LONGEST_EXPOSURE_S, black, progress
            )
        view = Cube(frame.counts[None], Kind.COUNTS, (middle_nm,), name="Stage", simulated=setup.simulated)
        try:
            patch = find_patch(frame.counts)
        except InputError:
            patch = None  # the technician marks it
        missed = () if wavelengths_nm else tuple(nm for nm in DEFAULT_BANDS_NM if nm not in bands)
        return cls(rig, setup, tuple(bands), missed, view, patch)

    def exposed(
        self,
        patch: Box | None,
        certified: Floats,
        *,
        target: float = exposure.TARGET_LEVEL,
        overrides_s: Mapping[float, float] | None = None,
        frames: int = 1,
        progress: Progress = SILENT,
    ) -> "Bench":
        """Meter each band on the patch, whose reflectance by band is `certified`. Later steps are undone."""
        if patch is None:
            raise InputError("No white patch was found. Mark it with a rectangle.")
        if not (0.1 <= target <= 0.9 and 1 <= frames <= references.MOST_FRAMES):
            raise InputError(f"The level must be 10–90%, and the frames 1–{references.MOST_FRAMES} a band.")
        with self._arranged("empty-stage", progress):
            metered = exposure.meter(
                self.rig,
                self.wavelengths_nm,
                patch,
                target=target,
                overrides_s=overrides_s,
                progress=progress,
            )
        undone: dict[str, Any] = {"profile": None, "alignment_error_px": None}
        return replace(
            self, patch=patch, certified=certified, metered=tuple(metered), frames=frames, **undone
        )

    def with_darks(self, progress: Progress = SILENT) -> "Bench":
        """Take darks and find hot pixels, which completes a first profile."""
        if not (self.metered and self.patch):
            raise InputError("Set the exposures first.")
        with self._arranged(CAPPED, progress):
            darks = references.take_darks(self.rig, self.metered, progress)
            frames = [self.frames] * len(self.metered)
            profile = references.first_profile(
                self.rig, self.metered, self.patch, self.certified, darks, frames
            )
        return replace(self, profile=profile, alignment_error_px=None)

    def with_flat(self, progress: Progress = SILENT) -> "Bench":
        """Measure the unevenness of lamps, lens and pixels."""
        with self._arranged("white-sheet", progress):
            return self._amended(flat=references.take_flat(self.rig, self.started, progress), checks=())

    def aligned(self, progress: Progress = SILENT) -> "Bench":
        """Register the bands to each other."""
        with self._arranged("target", progress):
            alignments, error_px = references.align_bands(self.rig, self.started, progress)
        return replace(self._amended(alignments=alignments, checks=()), alignment_error_px=error_px)

    def scaled(self, length_px: float, length_mm: float) -> "Bench":
        """Set the scale from a known length."""
        if not (length_px > 0 and 0 < length_mm < 10_000):
            raise InputError("The scale needs a length above zero, in pixels and in millimetres.")
        return self._amended(pixel_size_mm=length_mm / length_px)

    @property
    def has_measurements(self) -> bool:
        return bool(self.metered)

    @property
    def started(self) -> Profile:
        """The profile so far."""
        if self.profile is None:
            raise InputError("Take the darks first.")
        return self.profile

    @property
    def notes(self) -> list[str]:
        """What the technician should know about the bands."""
        groups = {
            "The filter cannot reach {}, so the profile leaves that out.": self.out_of_reach_nm,
            "At {} even the longest exposure is too dim. Add light, or average frames.": self._at("longest"),
            "At {} even the shortest exposure is too bright. Close the aperture.": self._at("shortest"),
            "At {} part of the view is clipped. Lower the level.": [
                band.wavelength_nm for band in self.metered if band.frame_clipped > _MOST_CLIPPED
            ],
        }
        return [note.format(name_bands(bands)) for note, bands in groups.items() if bands]

    @property
    def summary(self) -> list[str]:
        """What has been measured, a line a step."""
        lines = [f"{self.setup.filter} and {self.setup.camera}: {name_bands(self.wavelengths_nm)}."]
        if self.metered:
            times_ms = [1000 * band.exposure_s for band in self.metered]
            lines.append(f"Exposures run from {min(times_ms):.3g} to {max(times_ms):.4g} ms.")
        if profile := self.profile:
            error_px, size_mm = self.alignment_error_px, profile.pixel_size_mm
            lines += [
                f"Darks taken; {len(profile.darks.hot_pixels)} hot pixels.",
                "Flat field taken." if profile.flat else "No flat field.",
                "Bands not aligned." if error_px is None else f"Bands aligned to {error_px:.2f} px.",
                f"Scale {size_mm:.4g} mm a pixel." if size_mm else "No scale.",
                *([check.finding for check in profile.checks] or ["Not checked."]),
            ]
        return lines

    def save(self, path: Path, *, force: bool = False) -> None:
        """Write the profile. One that failed a check is saved as a record, but cannot capture."""
        from inkprism.core.formats.profile import save_profile

        with staged(path.parent, [path.name], force=force) as scratch:
            save_profile(scratch / path.name, self.started)

    def _at(self, limit: str) -> list[float]:
        return [band.wavelength_nm for band in self.metered if band.limit == limit]

    def _amended(self, **changes: Any) -> "Bench":
        return replace(self, profile=replace(self.started, **changes))

    @contextmanager
    def _arranged(self, arrangement: str, progress: Progress) -> Iterator[None]:
        arrange(self.rig, arrangement)
        with self.rig.opened(progress.part(0, 0)):
            self.rig.check_setup(self.setup)
            yield


def simulator_profile(
    size: tuple[int, int], wavelengths_nm: Sequence[float], progress: Progress = SILENT
) -> Profile:
    """Calibrate the simulated rig as a technician would a real one, but without waiting for its devices.

    Like a real one, the calibration is kept for further captures of that size and those bands.
    """
    kept = _kept_profile(size, tuple(wavelengths_nm))
    if not kept:
        kept.append(_calibrate_simulator(size, wavelengths_nm, progress))
    return kept[0]


@lru_cache(maxsize=2)
def _kept_profile(size: tuple[int, int], wavelengths_nm: tuple[float, ...]) -> list[Profile]:
    return []


def _calibrate_simulator(
    size: tuple[int, int], wavelengths_nm: Sequence[float], progress: Progress
) -> Profile:
    rig = simulated_rig("empty-stage", size, InstantClock(), seed=1)
    scene, bands = rig.stage.scene, sorted({*wavelengths_nm, references.MIDDLE_NM})
    patch, certified = scene.boxes["patch"].cells(1, 1, share=0.6)[0], np.full(len(bands), PATCH_REFLECTANCE)
    bench = Bench.connect(rig, bands, progress).exposed(patch, certified, progress=progress.part(0, 0.3))
    bench = bench.with_darks(progress.part(0.3, 0.35)).with_flat(progress.part(0.35, 0.65))
    return bench.aligned(progress.part(0.65, 1)).scaled(1, scene.pixel_size_mm).started


def arrange(rig: Rig, arrangement: str) -> None:
    """Follow one of `INSTRUCTIONS` on the simulator. On a real rig the technician has done so."""
    if isinstance(rig, SimulatedRig) and arrangement == CAPPED:
        rig.stage.capped = True
    elif isinstance(rig, SimulatedRig):
        rig.stage.place(arrangement)


def box_of(region: Region, page_shape: tuple[int, int]) -> Box:
    """Return the rectangle of pixels around a region."""
    rows, columns = np.nonzero(region.mask(page_shape))
    return Box(int(columns.min()), int(rows.min()), int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1)


def parse_exposures(text: str) -> dict[float, float]:
    """Read manual exposures such as ``400=120, 410=80``, in nm and ms, and return seconds by wavelength."""
    try:
        pairs = [
            item.split("=") for item in "=".join(map(str.strip, text.split("="))).replace(",", " ").split()
        ]
        exposures_s = {float(nm): float(ms) / 1000 for nm, ms in pairs}
    except ValueError:
        raise InputError(f"“{text}” is not a list of exposures such as 400=120, 410=80.5.") from None
    if not all(0 < seconds <= 60 for seconds in exposures_s.values()):
        raise InputError("An exposure must be above 0 and at most 60,000 ms.")
    return exposures_s
