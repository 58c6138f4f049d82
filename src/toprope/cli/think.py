"""`scout`, `spec`, `plan`, `persist` and `handoff`."""

import shlex
from collections.abc import Callable
from os.path import relpath
from pathlib import Path
from typing import Any

import click

from toprope.base.errors import UsageError
from toprope.base.text import read_text
from toprope.cli.driving import start
from toprope.cli.options import Driving, branch_option, driving_options, file_option, given_text
from toprope.cli.output import echo, json_option, print_json
from toprope.cli.sources import given_source, last_option, latest_with_document, run_named
from toprope.cli.words import TokenCommand
from toprope.engine.driver import Request
from toprope.engine.launch import Launch
from toprope.engine.runs import UNFINISHED, as_it_stands, find_run, get_run, runs_here
from toprope.flows.planning.documents import document_of, write_document, write_new

_ROLES = {
    "scout": ("scout",),
    "spec": ("scout", "specifier", "spec-reviewer"),
    "plan": ("scout", "planner", "plan-reviewer"),
}


def thinking_options(breadth: str) -> Callable[[Callable[..., int]], Callable[..., int]]:
    def decorate(command: Callable[..., int]) -> Callable[..., int]:
        choice = click.Choice(["quick", "medium", "thorough"], case_sensitive=False)
        options = [
            click.argument("words", metavar="TASK|RUN|FILE", nargs=-1),
            click.option("--file", metavar="PATH", help="What is already settled, from a file or with - from stdin."),
            last_option,
            click.option("--breadth", type=choice, default=breadth, show_default=True, help="How far the scout looks."),
        ]
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@click.command(cls=TokenCommand, epilog='Example: toprope scout "How are exports written?" --breadth quick')
@thinking_options("medium")
@driving_options
def scout(driving: Driving, **given: Any) -> int:
    """Map the code that a task touches. Every citation is checked."""
    return _think("scout", driving, **given)


@click.command(cls=TokenCommand, epilog='Example: toprope spec "Rate limit the public API"')
@thinking_options("medium")
@driving_options
def spec(driving: Driving, **given: Any) -> int:
    """Turn a fuzzy task into a reviewed spec, by asking what only you can answer."""
    return _think("spec", driving, **given)


@click.command(cls=TokenCommand, epilog='Example: toprope plan "Add workspace invitations"')
@thinking_options("quick")
@branch_option
@driving_options
def plan(driving: Driving, **given: Any) -> int:
    """Cut a task or a spec into phases for you to approve, then write or build them."""
    return _think("plan", driving, **given)


def _think(flow: str, driving: Driving, words: tuple[str, ...], file: str | None, last: bool, **settings: str) -> int:
    source = given_source(words, file, last, f'toprope {flow} "Add workspace invitations"')
    arguments = {"task": source.words, "earlier": source.earlier, **settings}
    return start(Request(flow, source.title, arguments, writes=False, roles=_ROLES[flow]), driving)


@click.command(epilog="Example: toprope persist docs/invitations.md")
@click.argument("words", metavar="[RUN] [PATH]", nargs=-1)
@click.option("--last", is_flag=True, help="The latest run here that has a result. This is the default.")
@json_option
def persist(words: tuple[str, ...], last: bool, as_json: bool) -> None:
    """Write a run's spec and plan to a file that any command takes back."""
    name, paths = _split_run(words)
    if len(paths) > 1:
        raise UsageError(f"`{shlex.join(paths)}` is more than one path.", "Type: toprope persist [RUN] [PATH]")
    run = get_run(name) if name else latest_with_document()
    if not (document := document_of(run.id)):
        raise UsageError(f"Run {run.id} ({run.workflow}) has no spec or plan to write.", 'Try: toprope plan "the task"')
    project = Launch.of(run.id).project
    tracked = Path(run.checkout, document.path) if document.path else None
    text = read_text(tracked, exact=True) if tracked and tracked.is_file() else document.text
    file = Path(paths[0]) if paths else tracked or Path(project.root, project.config.artifacts.plans)
    if file.is_dir() or not (paths or tracked):
        file = write_document(file, run.title, text)
    elif not write_new(file := file if file.suffix else file.with_suffix(".md"), text):
        raise UsageError(f"{file} exists, and holds something else.", "Give another path.")
    if as_json:
        print_json({"run": run.id, "path": str(file.absolute())})
    else:
        echo(f"Wrote {relpath(file)}. `plan`, `work`, `implement` and `lfg` take that path.")


@click.command(epilog='Example: toprope handoff "The retry test is flaky"')
@click.argument("words", metavar="[RUN] [NOTES]", nargs=-1)
@file_option
@click.option("--last", is_flag=True, help="This checkout's latest run, even with notes and after it has ended.")
@json_option
def handoff(words: tuple[str, ...], file: str | None, last: bool, as_json: bool) -> None:
    """Write a brief for a fresh session, and the command that continues from it."""
    from toprope.flows.handoff import hand_off_notes, hand_off_run

    name, rest = _split_run(words)
    notes = given_text(rest, file)
    here = runs_here(Path.cwd())
    if notes and not (name or last or any(run.state in UNFINISHED for run in here)):
        for ended in here:
            echo(f"Run {ended.id} ({ended.title}) has ended, and is left out. --last takes it in.", err=True)
        outcome = hand_off_notes(Path.cwd(), notes)
    else:
        outcome = hand_off_run(as_it_stands(find_run(name, Path.cwd())), notes)
    if as_json:
        print_json(outcome.data)
    else:
        echo(outcome.text)


def _split_run(words: tuple[str, ...]) -> tuple[str | None, tuple[str, ...]]:
    run = run_named(words[0], alone=len(words) == 1) if words else None
    return (run.id, words[1:]) if run else (None, words)
