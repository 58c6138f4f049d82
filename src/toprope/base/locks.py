"""Locks between processes. The kernel frees them when their holder dies."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from toprope.base.paths import state_dir


class Lock:
    def __init__(self, name: str, inherited: int | None = None) -> None:
        self.path = state_dir("locks") / name
        self.descriptor = inherited

    def acquire(self, patience: float = 0) -> bool:
        deadline = time.monotonic() + patience
        if self.descriptor is None:
            self.descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        while not _try_lock(self.descriptor, fcntl.LOCK_EX):
            if time.monotonic() >= deadline:
                self.release()
                return False
            time.sleep(0.02)
        os.pwrite(self.descriptor, b"%10d" % os.getpid(), 0)
        return True

    def hand_to(self, child: int) -> None:
        """Leaves the lock with a child process that inherited it."""
        if self.descriptor is not None:
            os.pwrite(self.descriptor, b"%10d" % child, 0)
        self.release()

    def release(self) -> None:
        if self.descriptor is not None:
            os.close(self.descriptor)
            self.descriptor = None

    def holder(self) -> int | None:
        """The id of the process that holds the lock now."""
        if not self.path.exists():
            return None
        with self.path.open("rb") as file:
            return None if _try_lock(file.fileno(), fcntl.LOCK_SH) else int(file.read() or 0)


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def slot(name: str, count: int, pause: Callable[[float], None] = time.sleep) -> Iterator[None]:
    """Waits for one of `count` places that all of the user's processes share."""
    locks = [Lock(f"{name}.{number}") for number in range(count)]
    while not (held := next((lock for lock in locks if lock.acquire()), None)):
        pause(0.05)
    try:
        yield
    finally:
        held.release()
