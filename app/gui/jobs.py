"""Work done off the window's thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from inkprism.app.engine.session import Session
from inkprism.core.errors import CancelledError
from inkprism.core.progress import Progress

T = TypeVar("T")


class Worker(QObject):
    """Runs one job at a time on its own thread. A new job cancels the one before it.

    Callbacks run on the window's thread. A job that was replaced calls none of them.
    """

    progressed = Signal(float, str)
    busy_changed = Signal(bool)
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1, "job")
        self._current: Progress | None = None
        self._stopped = threading.Event()
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._current is not None

    def start(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[Exception], object],
    ) -> None:
        """Run `work`, then call `done` with its result or `failed` with its exception."""
        if self._stopped.is_set():
            return
        self.cancel()

        def run() -> None:
            try:
                progress.check()
                ending: Callable[[], object] = partial(done, work(progress))
            except Exception as error:
                ending = partial(failed, error.with_traceback(None))  # a traceback would hold its arrays
            self.post(partial(self._end, progress, ending))

        def listen(fraction: float, activity: str) -> None:
            self.post(partial(self._relay, progress, fraction, activity))

        progress = self._current = Progress(listen)
        self._pool.submit(run)
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        """Ask the job to stop. It ends in `failed` with a `CancelledError`, unless it finishes first."""
        if self._current:
            self._current.cancel()

    def abandon(self) -> None:
        """Cancel the job and hear no more of it."""
        self.cancel()
        if self._current:
            self._current = None
            self.busy_changed.emit(False)

    def post(self, call: Callable[[], Any]) -> None:
        """From any thread, have the window's thread make a call."""
        if not self._stopped.is_set():
            self._posted.emit(call)

    def stop(self) -> None:
        """Cancel, and wait until the job has released its files and devices. Nothing runs afterwards."""
        self._stopped.set()
        self.abandon()
        self._pool.shutdown(cancel_futures=True)

    def _call(self, call: Callable[[], Any]) -> None:
        if not self._stopped.is_set():
            call()

    def _relay(self, progress: Progress, fraction: float, activity: str) -> None:
        if self._current is progress:
            self.progressed.emit(fraction, activity)

    def _end(self, progress: Progress, ending: Callable[[], object]) -> None:
        if self._current is progress:
            self._current = None
            self.busy_changed.emit(False)
            ending()


class Writer(QObject):
    """Puts jobs in a session's queue of writes. Unlike a `Worker`'s, none takes the place of another."""

    progressed = Signal(float, str)
    busy_changed = Signal(bool)

    def __init__(
        self, parent: QObject, session: Session, post: Callable[[Callable[[], object]], None]
    ) -> None:
        super().__init__(parent)
        self._session, self._post = session, post
        self._jobs: list[Progress] = []

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def start(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[Exception], object],
    ) -> None:
        """Queue `work`, then call `done` with its result or `failed` with its exception."""

        def end(future: Future[T]) -> None:
            self._jobs.remove(progress)
            self.busy_changed.emit(self.busy)
            error = future.exception()
            failed(error) if isinstance(error, Exception) else done(future.result())

        progress = Progress(lambda *step: self._post(partial(self.progressed.emit, *step)))
        self._jobs.append(progress)
        self._session.write(work, progress).add_done_callback(lambda future: self._post(partial(end, future)))
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        """Ask every job to stop. Each writes all of its files or none."""
        for progress in self._jobs:
            progress.cancel()


def unless_cancelled(report: Callable[[Exception], object]) -> Callable[[Exception], object]:
    """Return a `failed` callback that passes over cancellation."""
    return lambda error: isinstance(error, CancelledError) or report(error)
