"""Drives a run on behalf of a command: here or detached, and at a terminal from gate to gate."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from toprope.base.chat import in_chats_sandbox
from toprope.base.locks import Lock
from toprope.base.process import start_toprope
from toprope.cli.options import Driving
from toprope.cli.output import at_terminal, echo
from toprope.cli.progress import PlainProgress, progress_display
from toprope.cli.show import exit_code, run_line, show_run
from toprope.engine.driver import RUN_VARIABLE, Driver, Request
from toprope.engine.gates import Answer
from toprope.engine.launch import Launch, Overrides
from toprope.engine.runs import Run, get_run
from toprope.flows.notifying import notify
from toprope.flows.registry import PRINTING, workflow_named
from toprope.flows.sandboxing import create_in_sandbox, what_it_lacks
from toprope.sandboxes.sandbox import outside_sandboxes


def start(request: Request, driving: Driving, directory: Path | None = None) -> int:
    directory = directory or Path.cwd()
    if driving.sandbox is None:
        driver = Driver.create(request, directory, driving.overrides)
    else:
        driver = create_in_sandbox(request, directory, driving.overrides, driving.sandbox, driving.task)
        echo(f"In the sandbox {driver.run.checkout}.{what_it_lacks(driver, directory)}", err=True, dim=True)
    if unused := driver.launch.project.config.unused_keys():
        echo(f"Not used, in {driver.launch.project.file}: {', '.join(unused)}.", err=True, dim=True)
    return carry_on(driver, driving)


def carry_on(driver: Driver, driving: Driving) -> int:
    in_background = driving.detach or driver.launch.arguments.get("background")  # Babysitting is, after each answer.
    if in_background and not in_chats_sandbox():  # There, a detached process dies with the command.
        detach(driver)
        show_run(driver.run, driving.as_json)
        return 0
    while True:
        run = _drive_here(driver, driving.as_json)
        if run.state == "done" and run.workflow in PRINTING and not driving.as_json:
            click.echo(run_line(run), err=True)
            return exit_code(run)
        if not (run.summary.gate and at_terminal() and not driving.as_json):
            show_run(run, driving.as_json)
            return exit_code(run)
        from toprope.cli.prompt import ask_at_terminal

        if not (answer := ask_at_terminal(run, run.summary.gate)):
            now = get_run(run.id)
            kept = f"The run is kept. `toprope resume {run.id}` brings you back here."
            echo("Cancelled." if now.state == "cancelled" else kept)
            return exit_code(now)
        driver = Driver.take(run)
        driver.proceed(answer, Overrides(), run.summary.gate.id)


def answer_in_background(run: Run, answer: Answer, gate_id: str) -> None:
    driver = Driver.take(run)
    try:
        driver.proceed(answer, Overrides(), gate_id)
        detach(driver)
    finally:
        driver.release()


def detach(driver: Driver) -> None:
    """The child inherits the run's lock, so the run is never without a driver."""
    lock = driver.lock.descriptor
    assert lock is not None
    env = {name: value for name, value in outside_sandboxes(dict(os.environ)).items() if name != RUN_VARIABLE}
    with (driver.run.folder / "driver.log").open("ab") as log:
        child = start_toprope(["_drive", driver.run.id, str(lock)], env, log, inherited=[lock])
    driver.lock.hand_to(child)


@click.command(name="_drive", hidden=True)
@click.argument("run_id")
@click.argument("descriptor", type=int)
def _drive(run_id: str, descriptor: int) -> None:
    run = get_run(run_id)
    driver = Driver(run, Lock(run.lock.path.name, inherited=descriptor), Launch.of(run.id))
    driver.drive(workflow_named(run.workflow), PlainProgress())
    driver.release()
    notify(run, driver.launch.project)


def _drive_here(driver: Driver, as_json: bool) -> Run:
    run = driver.run
    try:
        with redirect_stdout(sys.stderr if as_json else sys.stdout), progress_display() as progress:
            driver.drive(workflow_named(run.workflow), progress)
    except KeyboardInterrupt:
        interrupted = f"Interrupted. Go on with `toprope resume {run.id}`."
        echo("Cancelled by another command." if run.cancelling.holder() else interrupted, err=True)
        raise
    finally:
        driver.release()
    return run
