"""Using every core of this computer."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from typing import TypeVar

from threadpoolctl import threadpool_limits

from inkprism.core.progress import Progress

T = TypeVar("T")
U = TypeVar("U")


def on_all_cores(work: Callable[[T], U], items: Iterable[T], progress: Progress, activity: str) -> list[U]:
    """Return the results of some work on each item, in order."""
    waiting, results = list(items), []
    pool = ThreadPoolExecutor(cpu_count())
    try:
        with threadpool_limits(1):
            for result in pool.map(work, waiting):
                results.append(result)
                progress.report(len(results) / len(waiting), f"{activity} {len(results)} of {len(waiting)}")
    finally:
        pool.shutdown(cancel_futures=True)
    return results
