"""The Thorlabs Kurios liquid-crystal filter.

It takes ``KEY=value`` or ``KEY?``, and ends every reply with a ``>`` prompt.
"""

import re
from typing import ClassVar

from inkprism.core.errors import DeviceError, InputError
from inkprism.core.progress import Progress
from inkprism.drivers.devices import REAL_TIME, Clock, Identity
from inkprism.drivers.options import Options, one_of
from inkprism.drivers.serial_filter import SerialFilter
from inkprism.drivers.serial_link import ReplyError, garbled

_BAUD = 115200
_MANUAL_CONTROL = 1
_READY = 2
_USUAL_WARM_UP_S = 300
_BANDWIDTH_CODES = {"wide": 2, "medium": 4, "narrow": 8}
_SETTLING_MS = {("WB1", "wide"): 40, ("VB1", "wide"): 100, ("VB1", "medium"): 150, ("VB1", "narrow"): 230}
_OTHER_HEADS_SETTLING_MS = 250


class Kurios(SerialFilter):
    """A Kurios controller on a serial port.

    Parameters
    ----------
    bandwidth
        Wide, medium or narrow; by default the widest that the head has.
    settling_ms
        The wait after tuning, which the controller cannot report; by default it follows head and bandwidth.
    """

    title = "Kurios"
    options: ClassVar[Options] = SerialFilter.options | {"bandwidth": one_of(*_BANDWIDTH_CODES)}
    _rounding_nm = 0.5

    def __init__(
        self,
        port_name: str,
        clock: Clock = REAL_TIME,
        *,
        bandwidth: str | None = None,
        settling_ms: float | None = None,
        timeout_ms: float = 1000,
    ) -> None:
        super().__init__(port_name, clock, timeout_ms)
        self._chosen_bandwidth = bandwidth
        self._settling_ms = settling_ms

    @property
    def settings(self) -> dict[str, str]:
        return {"bandwidth": self._bandwidth}

    def _connect(self, progress: Progress) -> None:
        self._link.open(_BAUD)
        self._resynchronise()
        self.identity = self._retry(lambda: self._twice(self._read_identity))
        self._wait_until(lambda: self._query("ST") == _READY, progress, "warming up", _USUAL_WARM_UP_S)
        self.range_nm = self._retry(lambda: self._twice(self._read_range))
        self._bandwidth = self._choose_bandwidth()
        self._retry(lambda: self._set("OM", _MANUAL_CONTROL))
        self._retry(lambda: self._set("BW", _BANDWIDTH_CODES[self._bandwidth]))

    def _read_identity(self) -> Identity:
        reply = self._ask("*IDN?")
        match = re.search(r"(KURIOS[!-~]*) +(?:SN-?)?([!-~]+)", reply, re.IGNORECASE)
        if not match:
            raise garbled(reply)
        return Identity(f"Thorlabs {match[1]}", match[2])

    def _read_range(self) -> tuple[float, float]:
        reply = self._ask("SP?")
        return _value("WLmin", reply), _value("WLmax", reply)

    def _choose_bandwidth(self) -> str:
        head = int(self._retry(lambda: self._twice(lambda: self._query("OH"))))
        offered = [name for name, code in _BANDWIDTH_CODES.items() if head & code]
        if not offered:
            raise DeviceError(f"{self._name} reports no optical head. Switch it off and check that cable.")
        if self._chosen_bandwidth not in (None, *offered):
            raise InputError(
                f"{self._name} has no {self._chosen_bandwidth} bandwidth. Choose {' or '.join(offered)}."
            )
        return self._chosen_bandwidth or offered[0]

    def _resynchronise(self) -> None:
        self._link.send_and_drain("\r")

    def _move(self, wavelength_nm: float) -> None:
        self._ask(f"WL={round(wavelength_nm, 3):.7g}")

    def _settling_s(self, step_nm: float | None) -> float:
        if self._settling_ms is not None:
            return self._settling_ms / 1000
        head = self.identity.model.partition("-")[2][:3]
        return _SETTLING_MS.get((head, self._bandwidth), _OTHER_HEADS_SETTLING_MS) / 1000

    def _check_state(self) -> None:
        # The buttons on its front panel stay live, and a power cut resets it.
        for key, wanted, change in (
            ("ST", _READY, "is no longer warm"),
            ("OM", _MANUAL_CONTROL, "has left manual mode"),
            ("BW", _BANDWIDTH_CODES[self._bandwidth], "has changed bandwidth"),
        ):
            if all(self._query(key) != wanted for _ in range(2)):
                raise self._disturbed(change)

    def _read_wavelength(self) -> float:
        return self._query("WL")

    def _set(self, key: str, value: int) -> None:
        self._ask(f"{key}={value}")
        if self._query(key) != value:
            raise ReplyError(f"ignored {key}={value}")

    def _query(self, key: str) -> float:
        return _value(key, self._ask(f"{key}?"))

    def _ask(self, command: str) -> str:
        reply = self._link.exchange(f"{command}\r", "(.*?)>")[1]
        if refusal := re.search("CMD_[A-Z_]*", reply):
            raise ReplyError(f"refused {command} ({refusal[0]})")
        return reply


def _value(key: str, reply: str) -> float:
    match = re.search(rf"(?:^|\s){key} *= *(\d{{1,5}}(?:\.\d*)?)(?:\s|$)", reply, re.ASCII)
    if not match:
        raise garbled(reply)
    return float(match[1])
