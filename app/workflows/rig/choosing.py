"""Choosing a rig, real or simulated."""

from inkprism.core.errors import InputError
from inkprism.core.profile import Profile
from inkprism.drivers.rig import Rig
from inkprism.drivers.simulated import SCENES, simulated_rig
from inkprism.drivers.simulated.devices import DEFAULT_SIZE, SPEC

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
