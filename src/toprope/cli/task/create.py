"""`task create`."""

import os
from pathlib import Path

import click

from toprope.base.errors import UsageError
from toprope.cli.options import file_option, given_text, names_document
from toprope.cli.output import json_option
from toprope.cli.places import chosen_repository, repository_option
from toprope.cli.task.queue import tell
from toprope.sandboxes import tasks
from toprope.sandboxes.clones import main_checkout


@click.command(epilog='Example: toprope task create "Add a --json flag to export" --flow lfg')
@click.argument("words", metavar="BRIEF", nargs=-1)
@file_option
@repository_option
@click.option("--flow", type=click.Choice(tasks.FLOWS, case_sensitive=False), default="work", help="By default, work.")
@json_option
def create(words: tuple[str, ...], file: str | None, repository: str | None, flow: str, as_json: bool) -> None:
    """Add a task. The brief may be the path of a plan."""
    if not (brief := given_text(words, file)):
        raise UsageError("There is no brief.", 'Say what to do: toprope task create "Add a --json flag to export"')
    found = chosen_repository(repository)
    if os.path.isfile(brief) and (plan := Path(brief).resolve()).is_relative_to(found.root):
        brief = str(plan.relative_to(found.root))  # A task starts at the repository's root.
    elif names_document(brief) and not (found.root / brief).is_file():
        raise UsageError(f"There is no {brief} in {found.root}.")
    task = tasks.create_task(brief, main_checkout(found), flow)
    tell(task, as_json, f"Created task {task.id}. Start it with `toprope task start {task.id}`.")
