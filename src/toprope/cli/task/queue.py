"""The commands that read and edit the queue."""

import os
import time
from typing import get_args

import click
from msgspec.json import encode

from toprope.base.text import one_line
from toprope.cli.output import echo, json_option, print_json, wrapped
from toprope.sandboxes import tasks
from toprope.sandboxes.clones import find_repository, main_checkout
from toprope.sandboxes.tasks import Task, TaskState


class State(click.Choice[str]):
    """Also takes `in_progress` and `In Progress`."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return "-".join(str(choice).lower().replace("_", " ").split())


def _task_id(text: str) -> int:
    """An IntRange would show SQLite's largest number in the help."""
    if not (text.isdecimal() and len(text) < 19):
        raise ValueError(f"`{text}` is not a task's number.")
    return int(text)


TASK_ID = click.types.FuncParamType(_task_id)
_STATE = State(get_args(TaskState))

id_option = click.option("--id", "number", type=TASK_ID, metavar="ID", required=True, help="The task.")


class TaskCommand(click.Command):
    """Reads a leading number as `--id`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, ["--id", *args] if args and args[0].isdecimal() else args)


@click.command(name="list", epilog="Example: toprope task list --state waiting")
@click.option("--state", type=_STATE, help="Only those in this state.")
@click.option("-r", "--repository", metavar="NAME", help="Only this repository's.")
@click.option("--deleted", is_flag=True, help="List the deleted ones instead.")
@json_option
def list_(state: str | None, repository: str | None, deleted: bool, as_json: bool) -> None:
    """List the tasks of every repository, oldest first."""
    found = tasks.select_tasks(main_checkout(find_repository(repository)) if repository else None, deleted=deleted)
    found = [task for task in found if state in (None, task.state)]
    if as_json:
        click.echo(encode({"tasks": found}))  # Not indented, which would take longer than all the rest.
    else:
        none = "No such tasks." if state or deleted else 'No tasks. Add one with `toprope task create "what to do"`.'
        echo(wrapped("\n".join(task_lines(found)) or none, hang=4))


@click.command(cls=TaskCommand, epilog="Example: toprope task get 3")
@id_option
@json_option
def get(number: int, as_json: bool) -> None:
    """Show a task."""
    task = tasks.get_task(number)
    facts = [f"Task {task.id} is {task.state}: {task.flow} in {task.repository}."]
    facts += [time.strftime("Created %Y-%m-%d %H:%M.", time.localtime(task.created))]
    facts += [f"`toprope status {task.run}` shows its run."] if task.run else []
    tell(task, as_json, "\n".join([*facts, "", task.brief]))


@click.command(name="update-state", cls=TaskCommand, epilog="Example: toprope task update-state --id 3 --state done")
@id_option
@click.option("--state", type=_STATE, required=True, help="The new state.")
@json_option
def update_state(number: int, state: TaskState, as_json: bool) -> None:
    """Set the state of a task that has no unfinished run."""
    tell(tasks.set_state(number, state), as_json, f"Task {number} is {state}.")


@click.command(cls=TaskCommand, epilog="Example: toprope task delete 3")
@id_option
@json_option
def delete(number: int, as_json: bool) -> None:
    """Take a task off the list. Its sandbox stays."""
    tell(tasks.delete_task(number), as_json, f"Deleted. To bring it back: toprope task restore --id {number}")


@click.command(cls=TaskCommand, epilog="Example: toprope task restore 3")
@id_option
@json_option
def restore(number: int, as_json: bool) -> None:
    """Bring back a deleted task."""
    tell(tasks.restore_task(number), as_json, f"Task {number} is back.")


def task_lines(found: list[Task]) -> list[str]:
    names = {path: os.path.basename(path) for path in {task.repository for task in found}}
    width, digits = max(map(len, names.values()), default=0), len(str(found[-1].id)) if found else 0
    return [
        f"{task.id:>{digits}}  {task.state:<11}  {names[task.repository]:<{width}}  {task.run or '-':<8}"
        f"  {task.flow}: {one_line(task.brief)}"
        for task in found
    ]


def tell(task: Task, as_json: bool, text: str) -> None:
    if as_json:
        print_json(task)
    else:
        echo(text)
