"""The CRi VariSpec liquid-crystal filter.

It echoes all that it is sent, adds a line only to queries, and refuses commands in silence.
"""

import re
import time
from functools import partial
from typing import ClassVar

from inkprism.core.errors import DeviceError
from inkprism.core.progress import Progress
from inkprism.drivers.devices import REAL_TIME, Clock, Identity
from inkprism.drivers.options import Options, number, whole_number
from inkprism.drivers.serial_filter import ATTEMPTS, SerialFilter
from inkprism.drivers.serial_link import ReplyError

_BAUDS = (115200, 9600)
_ESCAPE = "\x1b"
_INITIALISED, _EXERCISED, _ERROR_PENDING = 0x01, 0x02, 0x20
_READY = _INITIALISED | _EXERCISED
_SLOW_STEPS = (  # the status bit that each earns, its command, what it is, and its usual seconds
    (_INITIALISED, "I 1", "initialising", 30),
    (_EXERCISED, "E 3", "exercising its liquid crystals", 36),
)
_SMALL_STEP_NM = 20
_NUMBER = r"(\d+(?:\.\d*)?)"
_ERRORS = {1: "command not understood", 4: "not initialised", 12: "wavelength out of range"}


class VariSpec(SerialFilter):
    """A VariSpec on a serial port.

    Parameters
    ----------
    baud
        Units differ, so by default both rates are tried.
    settling_ms
        The wait after a step of up to 20 nm towards the red.
    jump_settling_ms
        The wait after any other move; three times `settling_ms` by default.
    """

    title = "VariSpec"
    options: ClassVar[Options] = SerialFilter.options | {
        "jump_settling_ms": number(0, 10_000),
        "baud": whole_number(300, 921_600),
    }
    _rounding_nm = 0.1

    def __init__(
        self,
        port_name: str,
        clock: Clock = REAL_TIME,
        *,
        baud: int | None = None,
        settling_ms: float = 50,
        jump_settling_ms: float | None = None,
        timeout_ms: float = 1000,
    ) -> None:
        super().__init__(port_name, clock, timeout_ms)
        self._bauds = (baud,) if baud else _BAUDS
        self._step_settling_s = settling_ms / 1000
        self._jump_settling_s = (3 * settling_ms if jump_settling_ms is None else jump_settling_ms) / 1000

    @property
    def settings(self) -> dict[str, str]:
        return {}  # its bandwidth is fixed at manufacture

    def _connect(self, progress: Progress) -> None:
        self._find_baud()
        self._wait_until(self._is_idle, progress.part(0, 0.2), "starting up", 30)
        self._retry(self._resynchronise)
        self._retry(lambda: self._command("G 0"))  # or a stray pulse on the sync input would retune it
        self._make_ready(progress.part(0.2, 1))
        version = rf"V\s*\S+\s+{_NUMBER}\s+{_NUMBER}\s+([!-~]+)"
        shortest, longest, serial = self._retry(lambda: self._twice(lambda: self._query("V", version)))
        self.range_nm = (float(shortest), float(longest))
        self.identity = Identity("CRi VariSpec", serial)

    def _find_baud(self) -> None:
        for baud in self._bauds * ATTEMPTS:
            self._link.open(baud)
            self._link.send_and_drain(_ESCAPE)
            try:
                self._link.exchange("!", "![<>]", self._link.timeout_s / 4)
            except ReplyError:
                continue
            return
        raise DeviceError(
            f"No VariSpec answered on {self._link.port_name} at {' or '.join(map(str, self._bauds))} baud. "
            "Check its cable and that this is its port, and switch it off and on in case it is asleep."
        )

    def _make_ready(self, progress: Progress) -> None:
        # Only when the filter asks: initialising again would shift it from the white reference.
        for _ in range(ATTEMPTS):
            for index, (bit, command, activity, usual_s) in enumerate(_SLOW_STEPS):
                if not self._sure_status() & bit:
                    self._retry(partial(self._command, command))
                    step = progress.part(index / 2, (index + 1) / 2)
                    self._wait_until(self._is_idle, step, activity, usual_s)
            if self._sure_status() & _READY == _READY:
                return
        raise DeviceError(
            f"{self._name} would not initialise. Check the cable to its optical head, "
            "switch it off and on, and connect again."
        )

    def _resynchronise(self) -> None:
        self._link.send_and_drain(_ESCAPE)
        self._command("B 0")
        self._link.send_and_drain("")  # another program may have left it answering setters too
        self._command("R 1")

    def _move(self, wavelength_nm: float) -> None:
        self._command(f"W {wavelength_nm:.2f}")
        deadline_s = time.monotonic() + self._link.timeout_s
        while not self._is_idle():
            if time.monotonic() > deadline_s:
                raise ReplyError("stayed busy")

    def _settling_s(self, step_nm: float | None) -> float:
        is_small = step_nm is not None and 0 <= step_nm <= _SMALL_STEP_NM
        return self._step_settling_s if is_small else self._jump_settling_s

    def _check_state(self) -> None:
        status = self._status()
        if status & _READY != _READY and self._twice(self._status) & _READY != _READY:
            raise self._disturbed("has restarted")
        if status & _ERROR_PENDING:
            code = int(self._query("R", r"R\s*(\d+)")[0])
            raise ReplyError(f"refused to tune (error {code}: {_ERRORS.get(code, 'see its manual')})")

    def _read_wavelength(self) -> float:
        (wavelength,) = self._query("W", rf"W\s*(?:{_NUMBER}|\*)")
        if not wavelength:
            raise ReplyError("refused to tune")
        return float(wavelength)

    def _command(self, command: str) -> None:
        self._link.exchange(f"{command}\r", rf"\s*{re.escape(command)}\r")

    def _query(self, letter: str, reply: str) -> tuple[str, ...]:
        return self._link.exchange(f"{letter} ?\r", rf"\s*{letter} \?\r\s*{reply} *\r").groups("")

    def _is_idle(self) -> bool:
        return self._link.exchange("!", r"\s*!([<>])")[1] == ">"

    def _status(self) -> int:
        return ord(self._link.exchange("@", r"\s*@(.)")[1])

    def _sure_status(self) -> int:
        return self._retry(lambda: self._twice(self._status))
