"""The rig of a session: its profile, any calibration under way, and who is using the devices."""

import threading
from collections.abc import Callable
from typing import Protocol, TypeVar

from inkprism.core.profile import Profile
from inkprism.core.progress import Progress

T = TypeVar("T")

UNSAVED_CALIBRATION = "a calibration that has not been saved"
_POLL_S = 0.05


class Calibration(Protocol):
    """A calibration under way."""

    @property
    def has_measurements(self) -> bool: ...


class RigState:
    """What is known of the rig.

    Attributes
    ----------
    profile
        The one that captures use; None for the simulator.
    calibration, saved_calibration
        The calibration as it stands, and as it was last saved.
    """

    def __init__(self) -> None:
        self.profile: Profile | None = None
        self.calibration: Calibration | None = None
        self.saved_calibration: Calibration | None = None
        self.is_capturing = False
        self._devices = threading.Lock()

    @property
    def has_unsaved_calibration(self) -> bool:
        calibration = self.calibration
        return bool(
            calibration and calibration.has_measurements and calibration is not self.saved_calibration
        )

    def using(self, work: Callable[[Progress], T], *, to_capture: bool = False) -> Callable[[Progress], T]:
        """Return `work` that first waits until no other job has the devices."""

        def use(progress: Progress) -> T:
            while not self._devices.acquire(timeout=_POLL_S):
                progress.report(0, "Waiting for the rig")
            self.is_capturing = to_capture
            try:
                return work(progress)
            finally:
                self.is_capturing = False
                self._devices.release()

        return use
