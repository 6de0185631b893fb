"""Things that go wrong with a rig, on cue."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto


class Fault(Enum):
    """What can be made to happen. Each has its own occasions: openings, tunings or frames."""

    PORT_BUSY = auto()
    CAMERA_IN_USE = auto()
    FILTER_UNPLUGGED = auto()  # lasts until the filter is opened again
    CAMERA_UNPLUGGED = auto()  # likewise
    GARBLED_REPLY = auto()  # the filter moves, but its answer cannot be read
    FILTER_TIMEOUT = auto()
    WAVELENGTH_REFUSED = auto()  # the filter stays, and reads back its old wavelength
    FRAME_DROPPED = auto()
    LAMP_OUT = auto()


@dataclass
class Faults:
    """Which faults strike, and when."""

    struck: int = 0
    _due: dict[Fault, range] = field(default_factory=dict)
    _occasions: Counter[Fault] = field(default_factory=Counter)

    def inject(self, fault: Fault, after: int = 0, times: int = 1) -> None:
        """Let `after` occasions pass from now, then strike on so many in a row."""
        first = self._occasions[fault] + after
        self._due[fault] = range(first, first + times)

    def strikes(self, fault: Fault) -> bool:
        """Count one occasion, and return whether the fault strikes on it."""
        strikes = self._occasions[fault] in self._due.get(fault, ())
        self._occasions[fault] += 1
        self.struck += strikes
        return strikes
