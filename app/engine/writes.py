"""The one queue through which a session writes."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")

SETTLE_S = 0.6  # longer than the pause between two clicks, or two steps of a slider


@dataclass(frozen=True)
class _Write:
    work: Callable[[], Any]
    key: Hashable = None
    what: str = ""
    settles: bool = False
    future: Future[Any] = field(default_factory=Future)


class WriteQueue:
    """Makes writes one at a time, in the order asked, on a thread of its own. None is ever dropped.

    Parameters
    ----------
    ended
        Called on that thread after each write, with the error of a `save` that failed.
    """

    def __init__(self, ended: Callable[[Exception | None], object]) -> None:
        self._ended = ended
        self._waiting: deque[_Write] = deque()
        self._failed: dict[Hashable, _Write] = {}
        self._in_hand: _Write | None = None
        self._changed = threading.Condition()
        self._is_running = self._is_hurried = False

    def submit(self, work: Callable[[], T]) -> Future[T]:
        """Queue a write whose outcome the caller waits for."""
        return self._add(_Write(work))

    def save(self, key: Hashable, what: str, work: Callable[[], object], *, settles: bool = False) -> None:
        """Queue the saving of some state, which stays `unsaved` until a write under its `key` succeeds.

        Parameters
        ----------
        what
            Names the state to a user.
        settles
            The state is still being changed. Wait a moment, and write only its latest value.
        """
        self._add(_Write(work, key, what, settles))

    def retry(self) -> None:
        """Queue again each `save` that failed."""
        with self._changed:
            queued = {write.key for write in self._waiting}
            for write in [write for key, write in self._failed.items() if key not in queued]:
                self.save(write.key, write.what, write.work)

    def give_up(self) -> None:
        """Forget the saves that failed."""
        with self._changed:
            self._failed.clear()

    @property
    def unsaved(self) -> list[str]:
        """What could not be saved."""
        with self._changed:
            return [write.what for write in self._failed.values()]

    @property
    def busy(self) -> bool:
        return self._is_running

    @property
    def has_saved_all(self) -> bool:
        """Whether no `save` is waiting, under way or failed."""
        with self._changed:
            pending = (*self._waiting, self._in_hand, *self._failed.values())
            return all(write is None or write.key is None for write in pending)

    def hurry(self) -> None:
        """Wait no longer for anything to settle."""
        with self._changed:
            self._is_hurried = self._is_running
            self._changed.notify_all()

    def flush(self) -> None:
        """Return once every write has been made."""
        self.hurry()
        with self._changed:
            self._changed.wait_for(lambda: not self._is_running)

    def _add(self, write: _Write) -> Future[Any]:
        with self._changed:
            last = self._waiting[-1] if self._waiting else None
            if last and last.settles and last.key == write.key:
                self._waiting.pop()
            self._waiting.append(write)
            self._changed.notify_all()
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="write").start()  # Python waits for it on exit
        return write.future

    def _run(self) -> None:
        while write := self._next():
            fault = None
            try:
                write.future.set_result(write.work())
            except Exception as error:
                write.future.set_exception(fault := error.with_traceback(None))
            with self._changed:
                self._in_hand = None
                self._failed.pop(write.key, None)
                if fault and write.key is not None:
                    self._failed[write.key] = write
            self._ended(fault if write.key is not None else None)
            del write  # or it would hold its arrays while the next one settles

    def _next(self) -> _Write | None:
        with self._changed:
            while len(self._waiting) == 1 and self._waiting[0].settles and not self._is_hurried:
                if not self._changed.wait(SETTLE_S):
                    break
            if self._waiting:
                self._in_hand = self._waiting.popleft()
                return self._in_hand
            self._is_running = self._is_hurried = False
            self._changed.notify_all()
            return None
