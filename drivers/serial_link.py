"""Requests and replies over a serial port, with every wait bounded."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import serial

from inkprism.core.errors import DeviceError
from inkprism.core.progress import SILENT, Progress

_RECONNECT = "Check its cable and power, then connect again."
_QUIET_S = 0.03  # longer than a USB adapter holds bytes back (16 ms) or a VariSpec takes to abort (20 ms)


class ReplyError(DeviceError):
    """A reply was missing, garbled or a refusal, so asking again may help.

    The message is a phrase that follows the device's name, such as "did not answer".
    """


class SerialLink:
    """One serial port, 8N1 without flow control, held exclusively while open."""

    def __init__(self, port_name: str, timeout_s: float) -> None:
        self.port_name = port_name
        self.timeout_s = timeout_s
        self.progress: Progress = SILENT  # checked while waiting
        self._port: serial.Serial | None = None

    def open(self, baud: int) -> None:
        """Take the port, at a baud rate."""
        self.close()
        try:
            self._port = serial.Serial(
                self.port_name, baud, timeout=_QUIET_S, write_timeout=self.timeout_s, exclusive=True
            )
        except Exception as error:  # pyserial also lets termios.error through, which is no OSError
            raise DeviceError(_why_not_opened(self.port_name, error)) from error

    def close(self) -> None:
        """Release the port, even if it has vanished."""
        port, self._port = self._port, None
        if port:
            with suppress(OSError):
                port.close()

    def exchange(self, request: str, reply: str, timeout_s: float | None = None) -> re.Match[str]:
        """Send `request`, and read until what has arrived begins with the pattern `reply`."""
        received = ""
        with self._connected() as port:
            port.read(port.in_waiting)  # nothing that came before a request answers it
            port.write(request.encode("ascii"))
            for text in self._arrivals(port, timeout_s or self.timeout_s):
                received += text
                if match := re.match(reply, received, re.DOTALL | re.IGNORECASE | re.ASCII):
                    return match
        raise garbled(received) if received else ReplyError("did not answer")

    def send_and_drain(self, request: str) -> None:
        """Send `request`, and discard whatever arrives until the line is quiet."""
        with self._connected() as port:
            port.write(request.encode("ascii"))
            for text in self._arrivals(port, self.timeout_s):
                if not text:
                    return

    def _arrivals(self, port: serial.Serial, timeout_s: float) -> Iterator[str]:
        deadline_s = time.monotonic() + timeout_s
        in_time = True
        while in_time:
            self.progress.check()
            # One more look after the deadline, in case it was this computer that was slow.
            in_time = time.monotonic() < deadline_s
            yield (port.read(1) + port.read(port.in_waiting)).decode("latin-1")

    @contextmanager
    def _connected(self) -> Iterator[serial.Serial]:
        if not self._port:
            raise DeviceError(f"The filter on {self.port_name} is not connected. {_RECONNECT}")
        try:
            yield self._port
        except OSError as error:
            # While we hold a vanished port, it comes back under another name.
            self.close()
            raise DeviceError(
                f"The connection to the filter on {self.port_name} was lost. {_RECONNECT}"
            ) from error


def garbled(received: str) -> ReplyError:
    """Return the error for a reply that makes no sense, showing its start in printable form."""
    return ReplyError(f"sent a garbled reply ({received[:40]!a})")


def _why_not_opened(port_name: str, error: Exception) -> str:
    # On Windows pyserial keeps only the text of the cause, and a busy port is a PermissionError.
    cause = error.__context__
    if isinstance(cause, BlockingIOError) or re.search("PermissionError|busy", str(error)):
        return f"The port {port_name} is in use. Close the program that holds it, then connect again."
    if isinstance(cause, PermissionError):
        return (
            f"You have no permission to use {port_name}. "
            "Join the group that owns it (dialout on most Linux systems), and log in again."
        )
    return (
        f"There is no serial port {port_name}. Check the filter's cable and power; "
        "“inkprism devices” lists the ports."
    )
