"""Drives a run on behalf of a command: here or detached, and at a terminal from gate to gate."""

import os
import subprocess
import sys
from pathlib import Path

import click

from toprope.base.chat import in_chats_sandbox
from toprope.base.locks import Lock
from toprope.cli.options import Driving
from toprope.cli.output import at_terminal, echo
from toprope.cli.progress import PlainProgress, progress_display
from toprope.cli.show import exit_code, show_run
from toprope.engine.driver import RUN_VARIABLE, Driver, Request
from toprope.engine.launch import Launch, Overrides
from toprope.engine.runs import Run, get_run
from toprope.flows.registry import workflow_named


def start(request: Request, driving: Driving, directory: Path | None = None) -> int:
    driver = Driver.create(request, directory or Path.cwd(), driving.overrides)
    if unused := driver.launch.project.config.unused_keys():
        echo(f"Not used, in {driver.launch.project.file}: {', '.join(unused)}.", err=True, dim=True)
    return carry_on(driver, driving)


def carry_on(driver: Driver, driving: Driving) -> int:
    if driving.detach and not in_chats_sandbox():  # There, a detached process dies with the command.
        detach(driver)
        show_run(driver.run, driving.as_json)
        return 0
    while True:
        run = _drive_here(driver)
        if not (run.summary.gate and at_terminal() and not driving.as_json):
            show_run(run, driving.as_json)
            return exit_code(run)
        from toprope.cli.prompt import ask_at_terminal

        if not (answer := ask_at_terminal(run, run.summary.gate)):
            echo(f"The run is kept. `toprope resume {run.id}` brings you back here.")
            return exit_code(run)
        driver = Driver.take(run)
        driver.proceed(answer, Overrides(), run.summary.gate.id)


def detach(driver: Driver) -> None:
    """The child inherits the run's lock, so the run is never without a driver."""
    lock = driver.lock.descriptor
    assert lock is not None
    with (driver.run.folder / "driver.log").open("ab") as log:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "toprope", "_drive", driver.run.id, str(lock)],
            env={name: value for name, value in os.environ.items() if name != RUN_VARIABLE},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock],
            start_new_session=True,
        )
    driver.lock.hand_to(child.pid)


@click.command(name="_drive", hidden=True)
@click.argument("run_id")
@click.argument("descriptor", type=int)
def _drive(run_id: str, descriptor: int) -> None:
    run = get_run(run_id)
    driver = Driver(run, Lock(run.lock.path.name, inherited=descriptor), Launch.of(run.id))
    driver.drive(workflow_named(run.workflow), PlainProgress())


def _drive_here(driver: Driver) -> Run:
    run = driver.run
    try:
        with progress_display() as progress:
            driver.drive(workflow_named(run.workflow), progress)
    except KeyboardInterrupt:
        echo(f"Interrupted. Go on with `toprope resume {run.id}`.", err=True)
        raise
    finally:
        driver.release()
    return run
