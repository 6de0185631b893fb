"""VariSpec and Kurios filters as their manuals describe them, behind a pyserial port."""

import os
import re
import select
import threading
import time

import serial

HAS_TERMINALS = hasattr(os, "openpty")


class FilterEmulator:
    """Turns the bytes a filter is sent into those it sends back.

    `faults` maps the number of a request, counted from 0, to what goes wrong with it:
    ``unplug``, ``silence`` (never received), ``mute`` (obeyed, not answered), ``late`` (answered with the
    next), ``noise``, ``wrong_digit`` (in the reply), ``misheard`` (in the request), ``refuse`` (the next
    wavelength) or ``restart``.
    """

    baud = 115200
    immediate = b""

    def __init__(self):
        self.received = bytearray()
        self.requests = 0
        self.faults = {}
        self.lasting_fault = None
        self.refused_nm = set()
        self.moves = [(0.0, 550.0)]
        self.plugged_in = True
        self._refuses_next = False
        self._line = self._held_back = b""

    @property
    def wavelength_nm(self):
        return self.moves[-1][1]

    def steady_nm(self, start_s, end_s):
        """The one wavelength passed between two times, or None if the filter moved."""
        moved_at_s, wavelength_nm = [move for move in self.moves if move[0] <= end_s][-1]
        return wavelength_nm if moved_at_s <= start_s else None

    def inject(self, fault, after_requests=0):
        self.faults[self.requests + after_requests] = fault

    def feed(self, data, baud):
        self.received += data
        if baud != self.baud:
            return b"\xfe\x00"
        replies = b""
        for byte in (bytes([code]) for code in data):
            if byte in self.immediate:
                replies += self._handle(byte)
            elif byte == b"\r":
                line, self._line = self._line, b""
                replies += self._handle(line + byte)
            else:
                self._line += byte
        return replies

    def move(self, wavelength_nm):
        refuses, self._refuses_next = self._refuses_next, False
        if not refuses and wavelength_nm not in self.refused_nm and wavelength_nm != self.wavelength_nm:
            self.moves.append((time.monotonic(), wavelength_nm))

    def _handle(self, request):
        fault = self.faults.pop(self.requests, self.lasting_fault)
        self.requests += 1
        self.plugged_in &= fault != "unplug"
        self._refuses_next |= fault == "refuse"
        if fault in ("unplug", "silence"):
            return b""
        if fault == "restart":
            self.moves.append((time.monotonic(), 550.0))
            self.power_up()
        if fault == "misheard":
            request = _other_digit(request)
        reply = self._held_back + self.answer(request.decode("latin-1")).encode("latin-1")
        self._held_back = reply if fault == "late" else b""
        if fault == "noise":
            return reply[: len(reply) // 2] + b"\xff\x00" + reply[len(reply) // 2 + 1 :]
        if fault == "wrong_digit":
            return _other_digit(reply)
        return b"" if fault in ("mute", "late") else reply


def _other_digit(data):
    return re.sub(rb"\d", lambda digit: bytes([digit[0][0] ^ 1]), data, count=1)


class VariSpecEmulator(FilterEmulator):
    kind = "varispec"
    immediate = b"!@\x1b"

    def __init__(self):
        super().__init__()
        self.power_up()
        self.initialised = self.exercised = True
        self.can_initialise = True
        self.asleep = False
        self.star_after_refusal = False
        self.polls_to_tune = 1

    def power_up(self):
        self.initialised = self.exercised = False
        self.error = self.format = self.busy_polls = 0

    def answer(self, request):
        if self.asleep:
            return request
        if request == "\x1b":
            self._line = b""
            return request
        if request == "!":
            self.busy_polls -= 1
            return "!<" if self.busy_polls >= 0 else "!>"
        if request == "@":
            flags = self.initialised | self.exercised << 1 | bool(self.format) << 3 | bool(self.error) << 5
            return "@" + chr(0x40 | flags)
        command = re.fullmatch(r"([BEGIRVW]) ?(\?|[\d.]+)\r", request)
        if not command:
            self.error = 1
            return request
        letter, argument = command.groups()
        confirms = self.format == 2
        if argument != "?":
            self._set(letter, float(argument))
        if argument != "?" and not confirms:
            return request
        wavelength = "*" if self.error == 12 and self.star_after_refusal else f"{self.wavelength_nm:.2f}"
        value = {"W": wavelength, "R": self.error, "V": "137  400.00  720.00 50782"}.get(letter, 0)
        return request + (f"{value}\r" if self.format == 1 else f"{letter.replace('V', 'v')} {value:>6}\r")

    def _set(self, letter, value):
        if letter == "W" and not self.initialised:
            self.error = 4
        elif letter == "W" and not 400 <= value <= 720:
            self.error = 12
        elif letter == "W":
            self.move(value)
            self.busy_polls = self.polls_to_tune
        elif letter == "R" and value == 1:
            self.error = 0
        elif letter == "B":
            self.format = int(value)
        elif letter == "I" and value == 1:
            self.initialised, self.busy_polls = self.can_initialise, 3
        elif letter == "E":
            self.exercised, self.busy_polls = True, 2


class KuriosEmulator(FilterEmulator):
    kind = "kurios"

    def __init__(self):
        super().__init__()
        self.power_up()
        self.cold_polls = 0
        self.model = "KURIOS-VB1"
        self.head = 0x10F
        self.prompt = ">"
        self.decimals = 3

    def power_up(self):
        self.state = {"BW": 1, "OM": 1}
        self.cold_polls = 3

    def answer(self, request):
        return "".join(f"{line}\r" for line in self._lines(request.strip())) + self.prompt

    def _lines(self, command):
        if command == "*IDN?":
            return [f"THORLABS {self.model} SN-0000123 HW1.0 FW3.1 CN-0000456"]
        if command == "SP?":
            return ["WLmax=730.000", "WLmin=420.000"]
        if command == "ST?":
            self.cold_polls -= 1
            return [f"ST={1 if self.cold_polls >= 0 else 2}"]
        values = self.state | {"WL": f"{self.wavelength_nm:.3f}", "OH": self.head}
        if command.endswith("?") and command[:-1] in values:
            return [f"{command[:-1]}={values[command[:-1]]}"]
        setter = re.fullmatch(r"(WL|BW|OM)=([\d.]+)", command)
        if not setter:
            return ["CMD_NOT_DEFINED"]
        key, value = setter[1], float(setter[2])
        if key == "WL" and 420 <= value <= 730:
            self.move(round(value, self.decimals))
        elif (key == "OM" and 1 <= value <= 5) or (key == "BW" and value in (1, 2, 4, 8)):
            self.state[key] = int(value)
        else:
            return ["CMD_ARG_RANGE_ERR"]
        return []


class TerminalCable:
    """A pseudo-terminal with an emulator at its far end, under a name that outlasts unplugging."""

    def __init__(self, emulator, folder):
        self._emulator = emulator
        self._link = folder / f"tty-{emulator.kind}"
        self.port = str(self._link)
        self._thread = None

    def plug_in(self):
        self.pull_out()
        far_end, near_end = os.openpty()
        self._link.symlink_to(os.ttyname(near_end))
        self._emulator.plugged_in = True
        self._thread = threading.Thread(target=self._serve, args=(far_end, near_end), daemon=True)
        self._thread.start()

    def pull_out(self):
        self._emulator.plugged_in = False
        if self._thread:
            self._thread.join()

    def _serve(self, far_end, near_end):
        import termios

        bauds = {termios.B9600: 9600, termios.B115200: 115200}
        while self._emulator.plugged_in:
            if select.select([far_end], [], [], 0.01)[0]:
                baud = bauds.get(termios.tcgetattr(near_end)[5])
                os.write(far_end, self._emulator.feed(os.read(far_end, 1024), baud))
        self._link.unlink()
        os.close(far_end)
        os.close(near_end)


class MemoryCable:
    """For systems with no pseudo-terminals: `port_class` stands in for `serial.Serial`, as on Windows."""

    def __init__(self, emulator, other_ports=serial.Serial):
        self._emulator = emulator
        self._other_ports = other_ports
        self.port = f"COM-{emulator.kind}"
        self.holder = None

    def plug_in(self):
        self._emulator.plugged_in = True

    def pull_out(self):
        self._emulator.plugged_in = False

    def port_class(self, name, *arguments, **options):
        if name != self.port:
            return self._other_ports(name, *arguments, **options)
        if self.holder and self.holder.is_open:
            raise serial.SerialException(
                f"could not open port {name!r}: PermissionError(13, 'Denied', None, 5)"
            )
        if not self._emulator.plugged_in:
            raise serial.SerialException(
                f"could not open port {name!r}: FileNotFoundError(2, 'None', None, 2)"
            )
        self.holder = _MemoryPort(self._emulator, name, *arguments, **options)
        return self.holder


class _MemoryPort(serial.SerialBase):
    def __init__(self, emulator, *arguments, **options):
        self._emulator = emulator
        self._waiting = b""
        super().__init__(*arguments, **options)

    def open(self):
        self.is_open = True

    def close(self):
        self.is_open = False

    @property
    def in_waiting(self):
        if not self._emulator.plugged_in:
            raise serial.SerialException("ClearCommError failed (PermissionError(13, 'Denied', None, 5))")
        return len(self._waiting)

    def read(self, size=1):
        if self.in_waiting < size:
            time.sleep(0.001)
        data, self._waiting = self._waiting[:size], self._waiting[size:]
        return data

    def write(self, data):
        self._waiting += self._emulator.feed(data, self.baudrate)
        return len(data)
