"""`diff` and `log`."""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
from msgspec.json import decode

from toprope.base.errors import UsageError
from toprope.base.text import duration, one_line
from toprope.cli.evidence import RunChange, step_name
from toprope.cli.output import DIFF_COLOURS, echo, json_option, print_json, styled
from toprope.engine.journal import Attempt, Journal, Step
from toprope.engine.pruning import KEPT_DAYS, is_pruned
from toprope.engine.runs import Run, find_run
from toprope.engine.tracking import Tracker

_DEEDS = {"check", "setup", "shell", "git", "push", "pull-request", "rerun", "reply", "merge"}


@click.command(epilog="Example: toprope diff | git apply --stat")
@click.argument("name", metavar="[RUN]", required=False)
@json_option
def diff(name: str | None, as_json: bool) -> None:
    """Show a run's change, as its commit would hold it."""
    run = find_run(name, Path.cwd(), lambda run: run.summary.gate and run.summary.gate.files)
    change = RunChange.of(run)
    if as_json:
        print_json({"run": run.id, "files": change.files(), "diff": "".join(change.patch_lines())})
    elif sys.stdout.isatty():
        _page_diff(change)
    else:
        change.workspace.stream_patch(change.old, change.new, sys.stdout.buffer.write)
    _say_if_edited(run, change)
    _say_if_pruned(run)


def show_diff(run: Run) -> None:
    _page_diff(change := RunChange.of(run))
    _say_if_edited(run, change)


def _page_diff(change: RunChange) -> None:
    click.echo_via_pager(_coloured(line.removesuffix("\n")) + "\n" for line in change.patch_lines())


def _coloured(line: str) -> str:
    if line.startswith(("diff ", "+++ ", "--- ")):
        return styled(line, bold=True)
    return styled(line, fg=DIFF_COLOURS.get(line[:1]))


@click.command(epilog="Example: toprope log --step 4")
@click.argument("name", metavar="[RUN]", required=False)
@click.option(
    "--step", "number", type=click.IntRange(1), help="Show this step in full, with its prompt and transcript."
)
@click.option("--full", is_flag=True, help="Show every step in full.")
@json_option
def log(name: str | None, number: int | None, full: bool, as_json: bool) -> None:
    """List a run's steps."""
    run = find_run(name, Path.cwd())
    journal = Journal(run.id)
    steps = list(enumerate(journal.steps(), 1))
    if number and number > len(steps):
        raise UsageError(f"Run {run.id} has {len(steps)} steps, so there is no step {number}.")
    entries = [_entry(n, step, journal.attempts(step.key)) for n, step in steps if number in (None, n)]
    if as_json:
        print_json({"run": run.id, "steps": entries})
    elif number or full:
        click.echo_via_pager(styled(text) for entry in entries for text in _in_full(entry))
    else:
        is_users = run.workflow == "workflow"
        for entry in entries:
            if is_users or _is_notable(entry):
                echo(
                    f"{entry['number']:>3}  {entry['step'] if is_users else _short_name(entry['step'])}  {_gist(entry)}"
                )
        echo(f"`toprope log {run.id} --step N` shows one in full.", err=True, dim=True)
    _say_if_pruned(run)


def _say_if_edited(run: Run, change: RunChange) -> None:
    if run.summary.gate and (edited := Tracker(run, change.workspace).edited_since()):
        listed = one_line(", ".join(edited), 300)
        echo(f"Edited since, and not in this diff: {listed}. `toprope resume {run.id}` looks again.", err=True)


def _say_if_pruned(run: Run) -> None:
    if is_pruned(run):
        echo(f"This run ended over {KEPT_DAYS} days ago, and its steps and snapshots have been pruned.", err=True)


def _entry(number: int, step: Step, attempts: list[Attempt]) -> dict[str, Any]:
    jobs = [
        {"harness": a.harness, "model": a.model, "outcome": a.outcome, "seconds": a.seconds, "usd": a.usd}
        | {"prompt": str(a.folder / "prompt.md"), "transcript": str(a.folder / "transcript.txt")}
        for a in attempts
    ]
    result = step.result and decode(step.result)
    return {
        "number": number,
        "step": step.key,
        "state": step.state,
        "answer": step.answer,
        "result": result,
        "attempts": jobs,
    }


def _is_notable(entry: dict[str, Any]) -> bool:
    """Jobs, gates, commands and what left the machine. Most other steps only keep the books."""
    return bool(entry["attempts"] or entry["answer"] or entry["state"] != "done" or step_name(entry["step"]) in _DEEDS)


def _short_name(key: str) -> str:
    """With its phase, and without the scopes that only tell steps apart."""
    return " ".join([*re.findall(r"(?<![^/])P\d[\w.]*(?=/)", key)[:1], step_name(key)])


def _gist(entry: dict[str, Any]) -> str:
    result = entry["result"]
    if attempts := entry["attempts"]:
        return ", ".join(f"{job['harness']} {job['outcome']} in {duration(job['seconds'])}" for job in attempts)
    if answer := entry["answer"]:
        return one_line(f"{answer.action} ({answer.via}) {answer.text}")
    if isinstance(result, dict):
        return one_line(" ".join(str(result[key]) for key in ("command", "status", "commit") if key in result))
    return one_line(result, 100) if isinstance(result, str) else entry["state"]


def _in_full(entry: dict[str, Any]) -> Iterable[str]:
    yield f"━━ {entry['number']} {entry['step']} ({entry['state']})\n"
    for job in entry["attempts"]:
        for file in (Path(job["prompt"]), Path(job["transcript"]), Path(job["prompt"]).with_name("stderr.txt")):
            if file.exists():
                yield f"\n── {file}\n"
                with file.open(encoding="utf-8", errors="replace") as lines:
                    yield from lines
    yield f"\n── result\n{json.dumps(entry['result'], indent=2, ensure_ascii=False)}\n\n"
