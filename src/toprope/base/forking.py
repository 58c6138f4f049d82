"""Spreads pure, CPU-bound work over the cores. multiprocessing takes longer to import than such work takes."""

import marshal
import os
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MIN_SHARE, MAX_PROCESSES = 50, 8
FULL_LOAD = MIN_SHARE * MAX_PROCESSES
_BATCHES = 256


def forked_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The results in order. For a process without threads; `work` must be safe to repeat, and return plain data."""
    if (count := min(os.cpu_count() or 1, MAX_PROCESSES, len(items) // MIN_SHARE)) < 2:
        return list(map(work, items))

    # A pipe holds one byte for each batch, and whichever process is free takes the next.
    queue, filling = os.pipe()
    with open(filling, "wb") as batches:
        batches.write(bytes(range(_BATCHES)))

    def take_batches() -> dict[int, Result]:
        taken = iter(lambda: os.read(queue, 1), b"")
        return {index: work(items[index]) for (batch,) in taken for index in range(batch, len(items), _BATCHES)}

    children = [_start(lambda: marshal.dumps(take_batches())) for _ in range(count - 1)]
    results = take_batches()
    os.close(queue)
    for child, pipe in children:
        with open(pipe, "rb") as output:
            sent = output.read()
        results |= {} if os.waitpid(child, 0)[1] else marshal.loads(sent)
    # What a child failed at is done again here, so that its error is raised where it can be reported.
    return [results[index] if index in results else work(item) for index, item in enumerate(items)]


def _start(produce: Callable[[], bytes]) -> tuple[int, int]:
    """A child's id, and the pipe that its output comes through."""
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        return child, reading
    try:
        os.close(reading)
        with open(writing, "wb") as pipe:
            pipe.write(produce())
        os._exit(0)
    finally:
        os._exit(1)
