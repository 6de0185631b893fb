"""Progress reports and cancellation for long work."""

import threading
from collections.abc import Callable
from typing import Protocol

from inkprism.core.errors import CancelledError


class Flag(Protocol):
    """Where a request to cancel is kept, such as a `threading.Event`."""

    def set(self) -> None: ...
    def is_set(self) -> bool: ...


class Progress:
    """Carries progress out of long work, and a request to cancel into it.

    Parameters
    ----------
    listener
        Called, on the working thread, with the fraction done (0 to 1) and what is being done.
    flag
        For work that must be cancelled from another process.
    """

    def __init__(
        self,
        listener: Callable[[float, str], None] = lambda fraction, activity: None,
        flag: Flag | None = None,
    ) -> None:
        self._listener = listener
        self._cancelled = flag or threading.Event()

    def report(self, fraction: float, activity: str) -> None:
        """Tell the listener how far the work is. Raises `CancelledError` once cancelled."""
        self.check()
        self._listener(fraction, activity)

    def check(self) -> None:
        """Raise `CancelledError` if `cancel` has been called."""
        if self.cancelled:
            raise CancelledError

    def cancel(self) -> None:
        """Ask the work to stop at its next report. Safe from any thread."""
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def quietly(self) -> "Progress":
        """Return the progress of a step that runs beside this work: cancelled with it, but silent."""
        return Progress(flag=self._cancelled)

    def part(self, start: float, end: float) -> "Progress":
        """Return the progress of a step that covers `start` to `end` of this work."""

        def listen(fraction: float, activity: str) -> None:
            self._listener(start + fraction * (end - start), activity)

        return Progress(listen, self._cancelled)


SILENT = Progress()
"""The default for callers who neither watch nor cancel."""
