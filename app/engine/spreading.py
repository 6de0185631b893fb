"""Spreading tasks over this computer's cores or a Dask cluster, so that they can still be cancelled."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from inkprism.core.errors import InkprismError, InputError
from inkprism.core.progress import Progress

T = TypeVar("T")

_POLL_S = 0.05
_WIND_DOWN_S = 0.25


@dataclass(frozen=True)
class _Lease:
    """A `Flag` that any machine can see: tasks may go on for as long as a file exists."""

    path: Path

    def set(self) -> None:
        self.path.unlink(missing_ok=True)

    def is_set(self) -> bool:
        return not self.path.exists()


def spread(
    tasks: Sequence[Callable[[Progress], T]],
    collect: Callable[[T], object],
    folder: Path,
    jobs: int,
    scheduler: str | None,
    progress: Progress,
) -> None:
    """Run tasks with joblib, and pass their results to `collect` in order. Every worker must see `folder`."""
    lease, ready, done = _Lease(folder / f".running-{uuid4().hex}"), deque[T](), 0

    def receive() -> None:
        from joblib import Parallel, delayed

        wanted = (delayed(task)(Progress(flag=lease)) for task in tasks if not lease.is_set())
        with _backend(scheduler):
            for result in Parallel(jobs, return_as="generator", batch_size=1)(wanted):
                ready.append(result)

    # joblib waits for a result without looking up, so it gets a thread of its own.
    lease.path.touch()
    thread = ThreadPoolExecutor(1, "spread")
    receiving = thread.submit(receive)
    try:
        while not wait([receiving], 0 if ready else _POLL_S).done or ready:
            progress.report(done / len(tasks), f"Examined {done} of {len(tasks)}")
            if ready:
                collect(ready.popleft())
                done += 1
        receiving.result()
    finally:
        lease.set()
        thread.shutdown(wait=False)
        wait([receiving], _WIND_DOWN_S)  # a worker that is still starting will find nothing to do
    if done < len(tasks):
        raise InkprismError(f"{folder} was moved or emptied during the batch. Run it again.")


@contextmanager
def _backend(scheduler: str | None) -> Iterator[None]:
    from joblib import parallel_config

    with ExitStack() as stack:
        if scheduler:
            try:
                from distributed import Client

                stack.enter_context(Client(scheduler, timeout=10))
            except ImportError:
                raise InkprismError("A cluster needs Dask: pip install 'inkprism[cluster]'.") from None
            except (OSError, ValueError):
                raise InputError(f"No Dask scheduler answers at {scheduler}.") from None
            stack.enter_context(parallel_config("dask"))
        yield
