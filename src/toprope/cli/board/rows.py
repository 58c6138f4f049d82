"""The board's rows: runs, tasks and sandboxes, those that need the user first."""

import os
from pathlib import Path
from typing import Literal

from msgspec import Struct

from toprope.base.text import one_line
from toprope.cli.places import short_path
from toprope.engine.journal import Attempt, Journal
from toprope.engine.runs import UNFINISHED, Run, as_it_stands, current_runs
from toprope.sandboxes.sandbox import Sandbox, all_sandboxes
from toprope.sandboxes.tasks import Task, unfinished_tasks

NEEDS_USER = ("waiting", "blocked")
_ORDER = (*NEEDS_USER, "running", "in-progress", "failed", "todo", "ready", "not set up", "missing", "done")


class Row(Struct, frozen=True):
    kind: Literal["run", "task", "sandbox"]
    id: str
    state: str
    repository: str
    title: str
    news: str
    """What it asks, does or has done."""
    detail: str
    folder: str

    @property
    def cells(self) -> list[str]:
        label = {"run": self.id, "task": f"task {self.id}", "sandbox": "sandbox"}[self.kind]
        return [self.state, label, one_line(os.path.basename(self.repository), 16), self.title]


def gather() -> list[Row]:
    """A task or a sandbox with an unfinished run is shown as that run."""
    sandboxes = {sandbox.path: sandbox for sandbox in all_sandboxes()}
    runs, tasks = [as_it_stands(run) for run in current_runs()], unfinished_tasks()
    task_of = {task.run: task for task in tasks}
    under_way = {run.id: run.checkout for run in runs if run.state in UNFINISHED}
    rows = [_run_row(run, sandboxes.get(run.checkout), task_of.get(run.id)) for run in runs]
    rows += [_task_row(task) for task in tasks if task.run not in under_way]
    rows += [_sandbox_row(sandbox) for path, sandbox in sandboxes.items() if path not in under_way.values()]
    return sorted(rows, key=lambda row: _ORDER.index(row.state) if row.state in _ORDER else len(_ORDER))


def latest_jobs(run: Run) -> list[Attempt]:
    """The last attempt at each of a run's agent jobs."""
    return list({attempt.step: attempt for attempt in Journal(run.id).attempts()}.values())


def _run_row(run: Run, sandbox: Sandbox | None, task: Task | None) -> Row:
    summary, repository = run.summary, sandbox.repository if sandbox else run.checkout
    news = summary.outcome.text if summary.outcome else summary.reason or ""
    if run.state == "running" and (roles := [job.role for job in latest_jobs(run) if job.outcome == "started"]):
        news = f"At work: {', '.join(roles)}."
    facts = [f"task {task.id}" if task else None, summary.branch, f"port {sandbox.port}" if sandbox else None]
    detail = " · ".join(filter(None, facts))
    return Row("run", run.id, run.state, repository, f"{run.workflow}: {run.title}", news, detail, run.checkout)


def _task_row(task: Task) -> Row:
    title, detail = f"{task.flow}: {one_line(task.brief)}", short_path(Path(task.repository))
    return Row("task", str(task.id), task.state, task.repository, title, "Enter starts it.", detail, "")


def _sandbox_row(sandbox: Sandbox) -> Row:
    texts = (sandbox.branch or sandbox.name, f"{sandbox.name} · port {sandbox.port}", short_path(sandbox.folder))
    return Row("sandbox", sandbox.name, sandbox.state, sandbox.repository, *texts, sandbox.path)
