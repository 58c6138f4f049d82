"""The board's rows: runs, tasks and sandboxes, those that need the user first."""

import os
from typing import Literal

from msgspec import Struct

from toprope.base.text import one_line
from toprope.engine.runs import Run, as_it_stands, current_runs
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
    detail: str
    folder: str

    @property
    def cells(self) -> list[str]:
        label = {"run": self.id, "task": f"task {self.id}", "sandbox": "sandbox"}[self.kind]
        return [self.state, label, one_line(os.path.basename(self.repository), 16), self.title]


def gather() -> list[Row]:
    """A task with an unfinished run is shown as that run."""
    sandboxes = {sandbox.path: sandbox for sandbox in all_sandboxes()}
    runs, tasks = [as_it_stands(run) for run in current_runs()], unfinished_tasks()
    task_of = {task.run: task for task in tasks}
    under_way = {run.id for run in runs if run.state in (*NEEDS_USER, "running")}
    rows = [_run_row(run, sandboxes.get(run.checkout), task_of.get(run.id)) for run in runs]
    rows += [_task_row(task) for task in tasks if task.run not in under_way]
    rows += map(_sandbox_row, sandboxes.values())
    return sorted(rows, key=lambda row: _ORDER.index(row.state) if row.state in _ORDER else len(_ORDER))


def _run_row(run: Run, sandbox: Sandbox | None, task: Task | None) -> Row:
    summary = run.summary
    said = summary.outcome.text if summary.outcome else summary.reason
    facts = [f"task {task.id}" if task else None, summary.branch, said]
    detail, repository = " · ".join(filter(None, facts)), sandbox.repository if sandbox else run.checkout
    return Row("run", run.id, run.state, repository, f"{run.workflow}: {run.title}", detail, run.checkout)


def _task_row(task: Task) -> Row:
    title, start = f"{task.flow}: {one_line(task.brief)}", f"toprope task start --id {task.id}"
    return Row("task", str(task.id), task.state, task.repository, title, start, "")


def _sandbox_row(sandbox: Sandbox) -> Row:
    title, detail = sandbox.branch or sandbox.name, f"{sandbox.name} · port {sandbox.port} · {sandbox.path}"
    return Row("sandbox", sandbox.name, sandbox.state, sandbox.repository, title, detail, sandbox.path)
