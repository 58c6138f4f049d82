"""Spreads pure, CPU-bound work over the cores. multiprocessing takes longer to import than such work takes."""

import os
import pickle
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MIN_SHARE, MAX_PROCESSES = 50, 8


def forked_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The results in order. For a process without threads; `work` must be safe to repeat."""
    count = max(1, min(os.cpu_count() or 1, MAX_PROCESSES, len(items) // MIN_SHARE))
    children = {share: _start(work, items[share::count]) for share in range(1, count)}
    results: list[Any] = [None] * len(items)
    results[::count] = map(work, items[::count])
    for share, (child, pipe) in children.items():
        with pipe:
            sent = pipe.read()
        # A share that failed is done again here, so that its error is raised where it can be reported.
        results[share::count] = map(work, items[share::count]) if os.waitpid(child, 0)[1] else pickle.loads(sent)
    return results


def _start(work: Callable[[Item], Result], items: Sequence[Item]) -> tuple[int, BinaryIO]:
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        return child, open(reading, "rb")
    try:
        os.close(reading)
        with open(writing, "wb") as pipe:
            pickle.dump(list(map(work, items)), pipe)
        os._exit(0)
    finally:
        os._exit(1)
