"""The commands that answer a run, or end it."""

import os
import re
from pathlib import Path

import click

from toprope.base.chat import in_chat
from toprope.base.errors import UsageError
from toprope.cli.driving import carry_on
from toprope.cli.options import Driving, driving_options, file_option, given_text
from toprope.cli.output import at_terminal, json_option
from toprope.cli.show import show_run
from toprope.engine.cancelling import cancel_run
from toprope.engine.driver import Driver
from toprope.engine.gates import Action, Answer
from toprope.engine.runs import Run, as_it_stands, find_run, select_runs
from toprope.engine.tracking import Tracker

run_argument = click.argument("name", metavar="[RUN]", required=False)
gate_option = click.option("--gate", metavar="ID", help="Refuse unless this is the gate that is open.")


@click.command(epilog='Example: toprope approve -m "Add --json to export"')
@run_argument
@click.option("-m", "--message", help="Commit with this message.")
@click.option("--file", metavar="PATH", help="Read the commit message from a file.")
@gate_option
@driving_options
def approve(name: str | None, message: str | None, file: str | None, gate: str | None, driving: Driving) -> int:
    """Pass the open gate."""
    text = given_text([message] if message else [], file)
    if not text and (message is not None or file):
        raise UsageError("The commit message is empty.", "Give one, or leave the option out to keep the one shown.")
    return _reply(_run_for("approve", name), Answer("approve", message=text or None), gate, driving)


@click.command(epilog='Example: toprope revise "Sort the keys" --pick F2')
@click.argument("words", metavar="[RUN] REQUEST", nargs=-1)
@file_option
@click.option("--pick", multiple=True, metavar="ID", help="Apply a suggestion that the gate lists.")
@click.option("--fail", multiple=True, metavar="ID", help="A QA row that failed. The request says what you saw.")
@click.option("--include", multiple=True, metavar="PATH", help="Add a file that the gate lists as left out.")
@gate_option
@driving_options
def revise(
    words: tuple[str, ...],
    file: str | None,
    pick: tuple[str, ...],
    fail: tuple[str, ...],
    include: tuple[str, ...],
    gate: str | None,
    driving: Driving,
) -> int:
    """Ask for a change. It is fixed and verified, and the gate comes back."""
    run, text = _run_and_text(words, file, "revise")
    if not (text or pick or fail or include):
        raise UsageError("There is nothing to revise.", 'Say what should change: toprope revise "Sort the keys"')
    picks, failed = ([one.strip().upper() for several in ids for one in several.split(",")] for ids in (pick, fail))
    paths = [_listed_path(run, path) for path in include]
    return _reply(run, Answer("revise", text, picks=picks, include=paths, failed=failed), gate, driving)


@click.command(epilog='Example: toprope answer "Use the existing table"')
@click.argument("words", metavar="[RUN] ANSWER", nargs=-1)
@file_option
@gate_option
@driving_options
def answer(words: tuple[str, ...], file: str | None, gate: str | None, driving: Driving) -> int:
    """Answer a run's question."""
    run, text = _run_and_text(words, file, "answer")
    if not text:
        raise UsageError("There is no answer.", 'Give one: toprope answer "your answer"')
    return _reply(run, Answer("answer", text), gate, driving)


@click.command(epilog='Example: toprope waive "red on main too" --remember')
@click.argument("words", metavar="[RUN] REASON", nargs=-1)
@click.option("--reason", hidden=True)
@file_option
@click.option("--remember", is_flag=True, help="Waive this check in every run that finds it red at the start.")
@gate_option
@driving_options
def waive(
    words: tuple[str, ...], reason: str | None, file: str | None, remember: bool, gate: str | None, driving: Driving
) -> int:
    """Go on past what blocks a run. The reason is recorded."""
    run, text = _run_and_text((*words, *filter(None, [reason])), file, "waive")
    if not text:
        raise UsageError("A waiver needs a reason.", 'Give one: toprope waive "red on main too"')
    return _reply(run, Answer("waive", text, remember=remember), gate, driving)


@click.command(epilog="Example: toprope resume --harness codex")
@run_argument
@driving_options
def resume(name: str | None, driving: Driving) -> int:
    """Go on with a blocked or interrupted run. No finished step is repeated."""
    run = _run_for("resume", name)
    if run.state == "done":
        show_run(run, driving.as_json)
        return 0
    return _reply(run, Answer("resume"), None, driving)


@click.command(epilog="Example: toprope cancel --discard")
@run_argument
@click.option("--discard", is_flag=True, help="Save the run's change as a patch, then undo it. Your own edits stay.")
@json_option
def cancel(name: str | None, discard: bool, as_json: bool) -> None:
    """End a run, and keep its files."""
    show_run(cancel_run(find_run(name, Path.cwd()), discard=discard), as_json)


def _reply(run: Run, answer: Answer, gate_id: str | None, driving: Driving) -> int:
    answer.via = "terminal" if at_terminal() else "agent" if in_chat() else "script"
    driver = Driver.take(run)
    if answer.include:
        answer.include = _files_named(driver, answer.include)
    driver.proceed(answer, driving.overrides, gate_id)
    return carry_on(driver, driving)


def _files_named(driver: Driver, paths: list[str]) -> list[str]:
    """A folder stands for its files. The code gate also takes those that it would list if it were shown again."""
    gate, tracker = driver.run.summary.gate, Tracker(driver.run, driver.workspace)
    if gate and gate.kind == "code" and tracker.recorded():
        gate.includable = tracker.look().paths("left_out")
    offered = gate.includable if gate else []
    return [file for path in paths for file in [one for one in offered if one.startswith(f"{path}/")] or [path]]


def _run_and_text(words: tuple[str, ...], file: str | None, action: Action) -> tuple[Run, str]:
    """The first word is a run if it is a whole id, or the start of one that exists."""
    first = words[0] if words else ""
    is_run = re.fullmatch(r"[0-9a-f]{4,8}", first) and (
        (len(first) == 8 and len(words) > 1) or select_runs("id glob ?", f"{first}*", limit=1)
    )
    return _run_for(action, first if is_run else None), given_text(words[1:] if is_run else words, file)


def _run_for(action: Action, name: str | None) -> Run:
    def takes_it(run: Run) -> bool:
        gate = run.summary.gate
        return as_it_stands(run).state != "running" if action == "resume" else bool(gate and action in gate.choices)

    return find_run(name, Path.cwd(), takes_it)


def _listed_path(run: Run, path: str) -> str:
    """A path as the gate lists it, whether it was typed that way or from the current folder."""
    gate, inside = run.summary.gate, os.path.relpath(path, run.checkout)
    return path if inside.startswith("../") or (gate and path in gate.includable) else inside
