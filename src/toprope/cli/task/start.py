"""`task start`. A task runs as the very command that the user would type, in a process of its own."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from toprope.base import process
from toprope.base.errors import TopropeError, UsageError
from toprope.base.paths import state_dir
from toprope.base.text import one_line, plural
from toprope.base.threads import run_together
from toprope.cli.options import Driving, driving_options
from toprope.cli.output import at_terminal, echo, print_json
from toprope.cli.places import short_path
from toprope.cli.sandbox_setup import trusted
from toprope.cli.task.queue import TASK_ID, TaskCommand, task_lines
from toprope.engine.driver import refuse_agents
from toprope.engine.runs import Run, get_run
from toprope.flows.changes.branching import name_from
from toprope.project.loading import load_project
from toprope.sandboxes import tasks
from toprope.sandboxes.clones import find_repository, main_checkout
from toprope.sandboxes.sandbox import outside_sandboxes
from toprope.sandboxes.tasks import Task

_EXIT_CODES = {"blocked": 4, "waiting": 3}


@click.command(cls=TaskCommand, epilog="Example: toprope task start --all --jobs 3")
@click.option("--id", "number", type=TASK_ID, metavar="ID", help="The task.")
@click.option("--all", "everything", is_flag=True, help="Every todo task, oldest first, each up to its gate.")
@click.option("--jobs", type=click.IntRange(1, 256), default=2, metavar="N", help="How many at once. By default, 2.")
@click.option("-r", "--repository", metavar="NAME", help="With --all, only this repository's.")
@driving_options
def start(number: int | None, everything: bool, jobs: int, repository: str | None, driving: Driving) -> int:
    """Run a task, or the whole queue, each in its own sandbox."""
    refuse_agents()
    if (number is not None) == everything:
        raise UsageError("Give either --id or --all.", "`toprope task list` shows the ids.")
    flags = driving.overrides.as_flags()
    if number is not None:
        task = tasks.get_task(number)
        task.require_startable()
        os.chdir(task.repository)
        os.execv(sys.executable, _command(task, flags + ["--detach"] * driving.detach + ["--json"] * driving.as_json))
    within = main_checkout(find_repository(repository)) if repository else None
    queue = [task for task in tasks.select_tasks(within) if task.state == "todo"]
    if at_terminal() and not driving.overrides.trust:
        _ask_for_trust(queue)
    if driving.detach:
        _drain_in_background([f"--jobs={jobs}", *flags, *([f"--repository={within}"] if within else [])])
        _report(queue, {}, driving.as_json)
        return 0
    errors = _drain(queue, jobs, flags)
    ended = [tasks.get_task(task.id, deleted_too=True) for task in queue]
    _report(ended, errors, driving.as_json)
    return 1 if errors else max((_EXIT_CODES.get(task.state, 0) for task in ended), default=0)


def start_detached(task: Task, flags: list[str]) -> Run:
    task.require_startable()
    done = process.run(_command(task, [*flags, "--detach", "--json"]), Path(task.repository))
    if not done.ok:
        raise TopropeError(done.stderr.strip().removeprefix("error: "))
    return get_run(json.loads(done.stdout)["run"])


def _command(task: Task, flags: list[str]) -> list[str]:
    branch = f"task-{task.id}-{name_from(task.brief)}"
    return [*process.TOPROPE, task.flow, f"--sandbox={branch}", f"--task={task.id}", *flags, "--", task.brief]


def _ask_for_trust(queue: list[Task]) -> None:
    """Once for each repository. Otherwise every task would stop at that question, before any work."""
    for folder in dict.fromkeys(Path(task.repository) for task in queue):
        with suppress(TopropeError, OSError):  # Its tasks will say what is wrong.
            project = load_project(folder, folder)
            trusted(project.commands, folder, project, trust=False)


def _drain(queue: list[Task], jobs: int, flags: list[str]) -> dict[int, str]:
    """Gives the reason for each task that could not start."""
    echo(f"{plural(len(queue), 'task')} to do.", err=True)
    with ThreadPoolExecutor(jobs) as pool:
        try:
            errors = [
                future.result()
                for future in run_together(pool, (partial(_run_to_its_gate, task, flags) for task in queue))
            ]
        except KeyboardInterrupt:
            pool.shutdown(wait=False, cancel_futures=True)
            echo("No more tasks are started. Those under way go on: see `toprope task list`.", err=True)
            raise
    return {task.id: error for task, error in zip(queue, errors, strict=True) if error}


def _run_to_its_gate(task: Task, flags: list[str]) -> str | None:
    if not _is_todo(task):
        return None
    try:
        lock = start_detached(task, flags).lock
    except TopropeError as error:
        return error.message if _is_todo(task) else None
    echo(f"Task {task.id} started: {one_line(task.brief, 60)}", err=True)
    while lock.holder() is not None:
        process.pause(0.1)
    echo(f"Task {task.id} is {tasks.get_task(task.id, deleted_too=True).state}.", err=True)
    return None


def _is_todo(task: Task) -> bool:
    """The user, or another queue, may have got to it since the queue was read."""
    now = tasks.get_task(task.id, deleted_too=True)
    return now.state == "todo" and not now.deleted


def _drain_in_background(flags: list[str]) -> None:
    path = state_dir() / "queue.log"
    with path.open("wb") as log:
        process.start_toprope(["task", "start", "--all", *flags], outside_sandboxes(dict(os.environ)), log)
    echo(
        f"The queue is worked in the background, with its log in {short_path(path)}. `toprope board` follows it.",
        err=True,
    )


def _report(found: list[Task], errors: dict[int, str], as_json: bool) -> None:
    for number, error in errors.items():
        echo(f"Task {number} could not start: {error}", err=True)
    if as_json:
        print_json({"tasks": found, "errors": errors})
    elif found:
        echo("\n".join(task_lines(found)))
        if any(task.state in _EXIT_CODES for task in found):
            echo("Answer them on `toprope board`.", err=True)
