"""Where trials run: on threads here, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from toprope.base import process
from toprope.base.errors import UsageError
from toprope.evals.cell import end_evaluation
from toprope.evals.records import Rig

DEFAULT_CONCURRENCY = 4
CONNECT_SECONDS = 30


class Pool(NamedTuple):
    executor: Executor
    size: int


def open_pool(rig: Rig, size: int | None = None, cluster: str | None = None) -> AbstractContextManager[Pool]:
    """However it is left, no process of the evaluation remains."""
    return _cluster(rig, size, cluster) if cluster else _threads(rig, size or DEFAULT_CONCURRENCY)


@contextmanager
def _threads(rig: Rig, size: int) -> Iterator[Pool]:
    executor = ThreadPoolExecutor(size)
    try:
        yield Pool(executor, size)
    except KeyboardInterrupt:
        process.interrupted.set()
        raise
    finally:
        end_evaluation(rig.mark)
        executor.shutdown(cancel_futures=True)


@contextmanager
def _cluster(rig: Rig, size: int | None, address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--cluster needs Dask.", "Install Toprope with its `cluster` extra.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        hint = "Give the address that `dask scheduler` printed. For tls://, set Dask's TLS options here too."
        raise UsageError(f"Cannot reach a Dask scheduler at {address}: {error}", hint) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise UsageError(
                f"The scheduler at {address} has no workers.", f"Start one: dask worker {address}"
            ) from None
        # Unless told that a task is impure, Dask runs repeats of a trial only once.
        executor = client.get_executor(pure=False)
        try:
            yield Pool(executor, size or sum(client.nthreads().values()) or 1)
        finally:
            executor.shutdown(wait=False)
            client.run(end_evaluation, rig.mark, on_error="ignore")
