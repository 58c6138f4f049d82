"""The queue of tasks. A trigger in the database makes each task's state follow its run's."""

import time
from pathlib import Path
from typing import Literal

from msgspec import Struct

from toprope.base.database import database
from toprope.base.errors import TopropeError, UsageError
from toprope.engine.runs import UNFINISHED, Run, as_it_stands, get_run

TaskState = Literal["todo", "in-progress", "waiting", "blocked", "done"]

FLOWS = ("work", "lfg", "debug", "implement")
MAX_BRIEF_BYTES = 100_000


class Task(Struct, gc=False):
    id: int
    brief: str
    repository: str
    flow: str
    state: TaskState
    run: str | None
    created: float
    deleted: float | None

    def unfinished_run(self) -> Run | None:
        run = as_it_stands(get_run(self.run)) if self.run else None
        return run if run and run.state in UNFINISHED else None

    def require_no_run(self) -> None:
        if run := self.unfinished_run():
            raise TopropeError(
                f"Task {self.id} follows run {run.id}, which is {run.state}.",
                f"`toprope status {run.id}` shows it, and `toprope cancel {run.id}` ends it.",
            )

    def require_startable(self) -> None:
        self.require_no_run()
        if self.state == "done":
            hint = f"To do it again: toprope task update-state --id {self.id} --state todo"
            raise UsageError(f"Task {self.id} is done.", hint)


def create_task(brief: str, repository: Path, flow: str) -> Task:
    if len(brief.encode()) > MAX_BRIEF_BYTES or "\0" in brief:
        problem = f"A brief is text of at most {MAX_BRIEF_BYTES // 1000} KB."
        raise UsageError(problem, "Commit the long part to the repository, and name that file in the brief.")
    insert = "insert into tasks (brief, repository, flow, created) values (?, ?, ?, ?) returning id"
    return get_task(database().write(insert, brief, str(repository), flow, time.time())[0][0])


def select_tasks(repository: Path | None = None, *, deleted: bool = False) -> list[Task]:
    """Oldest first."""
    where = "(deleted is not null) = ?1 and repository = coalesce(?2, repository)"
    return _select(where, deleted, repository and str(repository))


def unfinished_tasks() -> list[Task]:
    return _select("deleted is null and state != 'done'")


def get_task(number: int, *, deleted_too: bool = False) -> Task:
    if not (found := _select("id = ?", number)):
        raise UsageError(f"There is no task {number}.", "List them with `toprope task list`.")
    if found[0].deleted and not deleted_too:
        raise UsageError(f"Task {number} is deleted.", f"Bring it back with `toprope task restore --id {number}`.")
    return found[0]


def set_state(number: int, state: TaskState) -> Task:
    with database().transaction():
        get_task(number).require_no_run()
        database().write("update tasks set state = ? where id = ?", state, number)
    return get_task(number)


def delete_task(number: int) -> Task:
    with database().transaction():
        get_task(number).require_no_run()
        database().write("update tasks set deleted = ? where id = ?", time.time(), number)
    return get_task(number, deleted_too=True)


def restore_task(number: int) -> Task:
    database().write("update tasks set deleted = null where id = ?", number)
    return get_task(number)


def assign(number: int, run: Run) -> None:
    """Of two commands that start one task, only the first gets past this."""
    with database().transaction():
        get_task(number).require_startable()
        database().write("update tasks set run = ?, state = 'in-progress' where id = ?", run.id, number)


def _select(where: str, *values: object) -> list[Task]:
    """One whose run's driver died is shown as blocked, as that run is."""
    tasks = [Task(*row) for row in database().rows(f"select * from tasks where {where} order by id", *values)]
    for task in tasks:
        if task.state == "in-progress" and (run := task.unfinished_run()) and run.state == "blocked":
            task.state = "blocked"
    return tasks
