"""Keeps one pool full across all cases and arms, and starts long trials first so that none is left running alone."""

import heapq
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import NamedTuple

from toprope.base.threads import WAKE_SECONDS
from toprope.evals.pools import Pool
from toprope.evals.records import Order, Spending, Trial
from toprope.evals.trial import run_trial

REDONE = ("crash", "rate limit", "login")
"""The failures that get one more attempt. A login may have been refreshed by another trial."""


@dataclass(eq=False)
class Series:
    """One arm's trials of one case."""

    order: Order
    key: str
    trials: list[Trial] = field(default_factory=list)
    saved: deque[Trial] = field(default_factory=deque)
    """From earlier evaluations, and not called on yet."""


class _Flight(NamedTuple):
    series: Series
    started: float
    wasted: Spending | None
    """What a failed first attempt cost."""


class Queue:
    """A case of unknown length goes first, once: how long that trial takes then places the rest."""

    def __init__(self, wanted: Iterable[Series], seconds: dict[str, float], *, evenly: bool) -> None:
        self.seconds, self.evenly = seconds, evenly
        self.waiting: dict[str, deque[Series]] = {}
        for series in wanted:
            self.waiting.setdefault(series.order.case.id, deque()).append(series)
        self.turns = deque(case for case in self.waiting if evenly or case not in seconds)
        self.longest = [(-seconds[case], case) for case in self.waiting if case in seconds]
        heapq.heapify(self.longest)

    def take(self, running: dict[str, float]) -> Series:
        """`running` has the seconds so far of the cases that are under way."""
        case = self.turns.popleft() if self.turns else self._longest(running)
        series = self.waiting[case].popleft()
        if not self.waiting[case]:
            del self.waiting[case]
        elif self.evenly:
            self.turns.append(case)
        return series

    def learn(self, case: str, seconds: float) -> None:
        if case not in self.seconds:
            heapq.heappush(self.longest, (-seconds, case))
        self.seconds[case] = seconds

    def _longest(self, running: dict[str, float]) -> str:
        while self.longest and self.longest[0][1] not in self.waiting:
            heapq.heappop(self.longest)
        # A trial that is still running will, at a guess, take as long again.
        untimed = [(-2 * so_far, case) for case, so_far in running.items() if case not in self.seconds]
        return min([*self.longest[:1], *(entry for entry in untimed if entry[1] in self.waiting)])[1]


def run_all(pool: Pool, queue: Queue, finished: Callable[[Series, Trial], None], may_start: Callable[[], bool]) -> None:
    flights: dict[Future[Trial], _Flight] = {}

    def launch(series: Series, wasted: Spending | None = None) -> None:
        flights[pool.executor.submit(run_trial, series.order)] = _Flight(series, time.monotonic(), wasted)

    while True:
        while queue.waiting and len(flights) < pool.size and may_start():
            now = time.monotonic()
            launch(queue.take({f.series.order.case.id: now - f.started for f in reversed(flights.values())}))
        if not flights:
            return
        for future in wait(flights, WAKE_SECONDS, FIRST_COMPLETED).done:
            (series, started, wasted), trial = flights.pop(future), _outcome(future)
            if trial.failure in REDONE and wasted is None and may_start():
                launch(series, trial.usage)
                continue
            trial.usage += wasted or Spending()
            queue.learn(series.order.case.id, time.monotonic() - started)
            finished(series, trial)


def _outcome(future: Future[Trial]) -> Trial:
    """One trial that cannot be run, as when it keeps killing its worker, must not cost the others."""
    try:
        return future.result()
    except Exception as error:
        return Trial("error", "", 0, [], error=f"The trial could not be run: {type(error).__name__}: {error}")
