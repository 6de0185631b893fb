"""Choosing a rig, real or simulated."""

from dataclasses import replace

import numpy as np

from inkprism.core.errors import InputError
from inkprism.core.profile import Profile
from inkprism.core.progress import SILENT, Progress
from inkprism.drivers import references
from inkprism.drivers.exposure import meter
from inkprism.drivers.rig import Rig
from inkprism.drivers.simulated import SCENES, InstantClock, simulated_rig
from inkprism.drivers.simulated.devices import DEFAULT_SIZE, SPEC
from inkprism.drivers.simulated.materials import PATCH_REFLECTANCE

DEFAULT_BANDS_NM = tuple(float(nm) for nm in range(400, 721, 10))
QUICK_BANDS_NM = (490.0, 520.0, 550.0, 560.0, 720.0)
"""The five that Khan, Shafait and Mian chose for blue inks."""

DOCUMENT_SCENES = tuple(name for name in SCENES if name not in ("target", "white-sheet", "empty-stage"))


def make_rig(
    filter_spec: str, camera_spec: str, size: tuple[int, int] = DEFAULT_SIZE, scene: str = "cheque"
) -> Rig:
    """Return the unopened rig that two names stand for. `size` and `scene` matter only to the simulator."""
    if filter_spec == camera_spec == SPEC:
        return simulated_rig(scene, size)
    if SPEC in (filter_spec, camera_spec):
        raise InputError("The simulated filter and camera work only with each other.")
    from inkprism.drivers.connect import make_camera, make_filter

    return Rig(make_filter(filter_spec), make_camera(camera_spec), filter_spec, camera_spec)


def rig_of(profile: Profile, scene: str = "cheque") -> Rig:
    """Return the unopened rig that a profile calibrates."""
    size = profile.setup.columns, profile.setup.rows
    return make_rig(profile.filter_spec, profile.camera_spec, size, scene)


def simulator_profile(
    size: tuple[int, int], wavelengths_nm: tuple[float, ...], progress: Progress = SILENT
) -> Profile:
    """Calibrate the simulated rig as a technician would a real one, but without waiting for its devices."""
    rig = simulated_rig("empty-stage", size, InstantClock(), seed=1)
    bands = sorted({*wavelengths_nm, references.MIDDLE_NM})
    patch = rig.stage.scene.boxes["patch"].cells(1, 1, share=0.6)[0]
    with rig.opened():
        metered = meter(rig, bands, patch, progress=progress.part(0, 0.3))
        rig.stage.capped = True
        darks = references.take_darks(rig, metered, progress.part(0.3, 0.35))
        certified = np.full(len(bands), PATCH_REFLECTANCE)
        profile = references.first_profile(rig, metered, patch, certified, darks, [1] * len(bands))
        rig.stage.place("white-sheet")
        profile = replace(profile, flat=references.take_flat(rig, profile, progress.part(0.35, 0.65)))
        rig.stage.place("target")
        alignments, _ = references.align_bands(rig, profile, progress.part(0.65, 1))
    return replace(profile, alignments=alignments, pixel_size_mm=rig.stage.scene.pixel_size_mm)
