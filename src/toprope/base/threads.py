"""Work on several threads, which Ctrl-C reaches."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, wait
from typing import TypeVar

from toprope.base import process

T = TypeVar("T")

WAKE_SECONDS = 0.1
"""A signal may land on any thread, and Python acts on it only once the main one wakes."""


def run_together(executor: Executor, jobs: Iterable[Callable[[], T]]) -> list[Future[T]]:
    """Returns once all have ended. An interrupt is passed on to the threads, which then end their children."""
    try:
        futures = [executor.submit(job) for job in jobs]
        while wait(futures, WAKE_SECONDS).not_done:
            pass
    except KeyboardInterrupt:
        process.interrupted.set()
        raise
    return futures
