"""What serial filters share: connecting, retrying, and believing only what is read back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, TypeVar

from inkprism.core.errors import DeviceError, InputError
from inkprism.core.progress import SILENT, Progress
from inkprism.drivers.devices import Clock, Identity, Tuning
from inkprism.drivers.options import Options, number
from inkprism.drivers.serial_link import ReplyError, SerialLink

ATTEMPTS = 3
_POLL_S = 0.1
Value = TypeVar("Value")


class SerialFilter(ABC):
    """A `Filter` on a serial port. Subclasses speak the protocol."""

    title: ClassVar[str]
    options: ClassVar[Options] = {"settling_ms": number(0, 10_000), "timeout_ms": number(10, 60_000)}
    _rounding_nm: ClassVar[float]  # how far from a request the device may land

    identity: Identity
    range_nm: tuple[float, float]

    def __init__(self, port_name: str, clock: Clock, timeout_ms: float) -> None:
        if not port_name:
            raise InputError(f"Name the {self.title}'s port after the colon; “inkprism devices” lists them.")
        self._name = f"The {self.title} on {port_name}"
        self._link = SerialLink(port_name, timeout_ms / 1000)
        self._clock = clock
        self._last: Tuning | None = None  # None whenever the filter might be anywhere
        self._disturbance: DeviceError | None = None

    def open(self, progress: Progress = SILENT) -> None:
        """Connect, initialise and warm up."""
        self._link.progress = progress
        self._last = self._disturbance = None
        try:
            progress.report(0, f"Connecting to the {self.title}")
            self._connect(progress)
            progress.report(1, f"The {self.title} is ready")
        except BaseException:
            self.close()
            raise
        finally:
            self._link.progress = SILENT

    def close(self) -> None:
        """Release the port. The filter stays where it is."""
        self._link.close()

    def tune(self, wavelength_nm: float) -> Tuning:
        """Send the filter to a wavelength and confirm it, without waiting for it to settle.

        It first confirms that the filter is still where it was left, which vouches for the frames since.
        """
        shortest_nm, longest_nm = self.range_nm
        if not shortest_nm <= wavelength_nm <= longest_nm:
            raise InputError(
                f"{self._name} cannot reach {wavelength_nm:g} nm. "
                f"Choose from {shortest_nm:g} to {longest_nm:g} nm."
            )
        if self._disturbance:
            raise self._disturbance
        self._retry(self._check_unmoved)
        self._last = self._retry(lambda: self._tune_once(wavelength_nm))
        return self._last

    def _check_unmoved(self) -> None:
        if self._last and self._read_wavelength() != self._last.wavelength_nm:
            found_nm = self._twice(self._read_wavelength)
            if found_nm != self._last.wavelength_nm:
                raise self._disturbed(f"moved by itself from {self._last.wavelength_nm:g} to {found_nm:g} nm")

    def _disturbed(self, change: str) -> DeviceError:
        """Return the error for a change that we did not make. No retry clears it; only `open` does."""
        self._disturbance = DeviceError(
            f"{self._name} {change}. Check its power, leave its controls alone, and connect again."
        )
        return self._disturbance

    def _tune_once(self, wavelength_nm: float) -> Tuning:
        last, self._last = self._last, None
        self._move(wavelength_nm)
        settling_s = self._settling_s(wavelength_nm - last.wavelength_nm if last else None)
        settled_at_s = self._clock.monotonic() + settling_s
        # These checks run while the liquid crystals settle.
        self._check_state()
        reached_nm = self._read_wavelength()
        if reached_nm != wavelength_nm:
            reached_nm = self._twice(self._read_wavelength)
        if abs(reached_nm - wavelength_nm) > self._rounding_nm:
            raise ReplyError(f"reported {reached_nm:g} nm when sent to {wavelength_nm:g} nm")
        return Tuning(reached_nm, settling_s, max(settled_at_s, last.settled_at_s) if last else settled_at_s)

    def _retry(self, action: Callable[[], Value]) -> Value:
        """Run an action that is safe to repeat, until it succeeds or the attempts run out."""
        for attempt in range(ATTEMPTS):
            try:
                if attempt:
                    self._resynchronise()
                return action()
            except ReplyError as error:
                failure = error
        raise DeviceError(
            f"{self._name} {failure}, in {ATTEMPTS} attempts. Check its cable and power, "
            "and that this is its port, then connect again."
        ) from failure

    @staticmethod
    def _twice(ask: Callable[[], Value]) -> Value:
        """Ask twice, because replies have no checksum and a garbled digit is still a digit."""
        answer = ask()
        if ask() != answer:
            raise ReplyError("gave two different answers to one question")
        return answer

    def _wait_until(
        self, ready: Callable[[], bool], progress: Progress, activity: str, usual_s: float
    ) -> None:
        """Poll through a slow step, and give up at five times its usual length."""
        start_s = self._clock.monotonic()
        while not self._retry(ready):
            waited_s = self._clock.monotonic() - start_s
            if waited_s > 5 * usual_s:
                raise DeviceError(
                    f"{self._name} is still {activity} after {waited_s:.0f} s. "
                    "Check the cable to its optical head, switch it off and on, and connect again."
                )
            progress.report(waited_s / (waited_s + usual_s / 2), f"The {self.title} is {activity}")
            self._clock.sleep(_POLL_S)

    @abstractmethod
    def _connect(self, progress: Progress) -> None:
        """Open the link, make the device ready, and set `identity` and `range_nm`."""

    @abstractmethod
    def _resynchronise(self) -> None:
        """Forget half-sent commands and unread replies."""

    @abstractmethod
    def _move(self, wavelength_nm: float) -> None:
        """Ask for a wavelength, and return once settling has begun."""

    @abstractmethod
    def _settling_s(self, step_nm: float | None) -> float:
        """Return how long a step takes; None is a step from an unknown wavelength."""

    @abstractmethod
    def _check_state(self) -> None:
        """Raise if the device is no longer as `_connect` left it."""

    @abstractmethod
    def _read_wavelength(self) -> float:
        """Return the wavelength that the device reports."""
