"""`status` and `wait`, which only read."""

import time
from pathlib import Path

import click

from toprope.cli.output import echo, json_option, print_json
from toprope.cli.show import exit_code, run_as_json, run_line, show_run
from toprope.engine.runs import (
    UNFINISHED,
    any_unfinished,
    as_it_stands,
    current_runs,
    find_run,
    get_run,
    runs_here,
    suggestions_here,
)


@click.command(epilog="Example: toprope status --all")
@click.argument("name", metavar="[RUN]", required=False)
@click.option("--all", "everywhere", is_flag=True, help="List every unfinished run, then the latest 20 others.")
@json_option
def status(name: str | None, everywhere: bool, as_json: bool) -> None:
    """Show where a run stands, and what to type next."""
    suggestions = [] if name or everywhere else suggestions_here(Path.cwd())
    if everywhere:
        found = current_runs()
    elif name:
        found = [get_run(name)]
    else:
        found = runs_here(Path.cwd()) or suggestions
    runs, others = [as_it_stands(run) for run in found], [run for run in suggestions if run not in found]
    alone = len(runs) == 1 and not everywhere
    if as_json:
        shown = run_as_json(runs[0]) if alone else {"runs": [run_as_json(run) for run in runs]}
        print_json(shown | ({"suggestions": [run_as_json(run) for run in others]} if others else {}))
        return
    busy_elsewhere = not (name or everywhere or any(run.state in UNFINISHED for run in runs)) and any_unfinished()
    if alone:
        show_run(runs[0], as_json=False)
    elif runs:
        state_width = max(len(run.state) for run in runs)
        click.echo("\n".join(run_line(run, state_width) for run in runs))
    else:
        start = "" if busy_elsewhere else ' Start one with `toprope work "what to change"`.'
        echo(f"No runs {'yet' if everywhere else 'in this checkout'}.{start}")
    if busy_elsewhere:
        echo("\nThere are unfinished runs in sandboxes or other checkouts. `toprope status --all` lists them.")
    for run in others:
        echo(f"\nAlso waiting: {run.summary.reason} Take it up with `toprope learn {run.id}`.")


@click.command(epilog="Example: toprope wait --timeout 90")
@click.argument("name", metavar="[RUN]", required=False)
@click.option(
    "--timeout", type=click.FloatRange(0), metavar="SECONDS", help="Stop waiting after this long, with exit 3."
)
@json_option
def wait(name: str | None, timeout: float | None, as_json: bool) -> int:
    """Wait until a detached run needs you, or ends."""
    run = find_run(name, Path.cwd(), lambda run: run.state == "running")
    deadline = float("inf") if timeout is None else time.monotonic() + timeout
    while run.lock.holder() is not None and time.monotonic() < deadline:
        time.sleep(0.05)
    run = as_it_stands(get_run(run.id))
    show_run(run, as_json)
    return exit_code(run)
