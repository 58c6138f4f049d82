"""Runs as they are stored. Nothing here replays one, and `status` needs nothing else."""

import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.json import decode, encode

from toprope.base.database import database
from toprope.base.errors import TopropeError, UsageError
from toprope.base.locks import Lock
from toprope.base.paths import checkout_around, state_dir, upwards
from toprope.engine.gates import Gate, Outcome

State = Literal["running", "waiting", "blocked", "done", "failed", "cancelled"]
UNFINISHED = ("running", "waiting", "blocked")
SUGGEST = "suggest"
"""The workflow of runs that nobody asked for. A command means one of them only if it is named."""
ASKED_FOR = f"workflow != '{SUGGEST}'"

_COLUMNS = "id, workflow, title, checkout, state, summary, created, updated"


class Summary(Struct, omit_defaults=True):
    branch: str | None = None
    reason: str | None = None
    gate: Gate | None = None
    step: str | None = None
    """The step that awaits the gate's answer."""
    outcome: Outcome | None = None


class Run(Struct):
    id: str
    workflow: str
    title: str
    checkout: str
    state: State
    summary: Summary
    created: float
    updated: float

    @property
    def folder(self) -> Path:
        return state_dir("runs", self.id)

    @property
    def lock(self) -> Lock:
        """Held by the one process that drives the run."""
        return Lock(f"run-{self.id}")

    @property
    def cancelling(self) -> Lock:
        """Tells a driver why it is being stopped."""
        return Lock(f"cancel-{self.id}")

    def save(self, state: State, summary: Summary) -> None:
        self.state, self.summary, self.updated = state, summary, time.time()
        database().write(
            "update runs set state = ?, summary = ?, updated = ?, claim = iif(?, claim, null) where id = ?",
            *(state, encode(summary), self.updated, state in UNFINISHED, self.id),
        )

    def claim_checkout(self) -> None:
        with database().transaction():
            for other in select_runs("claim = ? and id != ?", self.checkout, self.id):
                raise TopropeError(
                    f"Run {other.id} ({other.title}) is {other.state} in this checkout, and only one may write here.",
                    f"`toprope status {other.id}` shows it. `toprope cancel {other.id}` ends it and keeps its files.",
                )
            database().write("update runs set claim = checkout where id = ?", self.id)

    def usage(self) -> dict[str, Any]:
        """Totals, and the same for each role. A total cost is unknown if any role's is."""
        rows = database().rows(
            "select role, group_concat(distinct harness || coalesce(':' || model, '')) as agent, count(*) as jobs,"
            " sum(seconds) as seconds, sum(tokens_in) as tokens_in, sum(tokens_out) as tokens_out,"
            " iif(sum(usd is null and (outcome = 'ok' or tokens_in > 0)), null, sum(usd)) as usd"
            " from attempts where run = ? group by role order by role",
            self.id,
        )
        totals = {key: sum(row[key] for row in rows) for key in ("jobs", "seconds", "tokens_in", "tokens_out")}
        costs = [row["usd"] for row in rows]
        roles = {row["role"]: {key: row[key] for key in row.keys()[1:]} for row in rows}
        return totals | {"usd": None if None in costs else sum(costs), "roles": roles}


def new_run(workflow: str, title: str, checkout: Path) -> Run:
    now = time.time()
    return Run(os.urandom(4).hex(), workflow, title, str(checkout), "running", Summary(), now, now)


def insert_run(run: Run, launch: bytes, *, writes: bool) -> None:
    with database().transaction():
        database().write(
            f"insert into runs ({_COLUMNS}, launch) values (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(run.id, run.workflow, run.title, run.checkout, run.state, encode(run.summary)),
            *(run.created, run.updated, launch),
        )
        if writes:
            run.claim_checkout()


def select_runs(where: str, *values: object, limit: int = 20) -> list[Run]:
    """Newest first."""
    rows = database().rows(f"select {_COLUMNS} from runs where {where} order by created desc limit ?", *values, limit)
    return [_from_row(row) for row in rows]


def current_runs() -> list[Run]:
    """Every unfinished run, then the latest of the others."""
    unfinished = select_runs(f"state in {UNFINISHED}", limit=-1)
    return unfinished + select_runs(f"+state not in {UNFINISHED} and {ASKED_FOR}")


def get_run(name: str) -> Run:
    """By its id, or the start of it."""
    found = select_runs("id >= ? and id < ?", name.lower(), f"{name.lower()}~", limit=2) if name else []
    if len(found) != 1:
        problem = f"More than one run starts with `{name}`." if found else f"There is no run `{name}`."
        raise UsageError(problem, "List the runs with `toprope status --all`.")
    return found[0]


def runs_here(directory: Path) -> list[Run]:
    """The unfinished runs of the checkout around a folder or, if there are none, its latest run."""
    for folder in upwards(directory):
        place = str(folder)
        found = select_runs(f"state in {UNFINISHED} and +checkout = ? and {ASKED_FOR}", place) or select_runs(
            f"checkout = ? and {ASKED_FOR}", place, limit=1
        )
        if found or (folder / ".git").exists():
            return found
    return []


def any_unfinished() -> bool:
    return bool(database().row(f"select 1 from runs where state in {UNFINISHED} and {ASKED_FOR} limit 1"))


def suggestions_here(directory: Path) -> list[Run]:
    """Those that wait for the user in the checkout around a folder."""
    checkout = checkout_around(directory) or directory
    return select_runs("state in ('waiting', 'blocked') and +checkout = ? and workflow = ?", str(checkout), SUGGEST)


def find_run(name: str | None, directory: Path, fits: Callable[[Run], object] = bool) -> Run:
    """Of several, the one that `fits` the command is meant."""
    if name:
        return get_run(name)
    found = runs_here(directory)
    found = list(filter(fits, found)) or found
    if not found and (waiting := suggestions_here(directory)):
        raise UsageError("Only a suggested skill waits here.", f"Name it, as in `toprope learn {waiting[0].id}`.")
    if not found:
        hint = 'Start one with `toprope work "what to change"`. `toprope status --all` lists those in sandboxes too.'
        raise UsageError("This checkout has no run.", hint)
    if len(found) > 1:
        choices = "\n".join(f"  {run.id}  {run.state}  {run.title}" for run in found)
        raise UsageError(f"This checkout has more than one run:\n{choices}", "Name the one that you mean.")
    return found[0]


def as_it_stands(run: Run) -> Run:
    """A run whose driver died is stored as running. It is shown as blocked, to be resumed."""
    if run.state == "running" and run.lock.holder() is None and (run := get_run(run.id)).state == "running":
        run.state, run.summary = "blocked", Summary(run.summary.branch, "The run was interrupted.")
    return run


def _from_row(row: sqlite3.Row) -> Run:
    fields: dict[str, Any] = dict(row) | {"summary": decode(row["summary"], type=Summary)}
    return Run(**fields)
