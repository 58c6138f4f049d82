"""`submit`."""

from pathlib import Path

import click

from toprope.base.errors import UsageError
from toprope.base.locks import slot
from toprope.cli.driving import carry_on
from toprope.cli.options import Driving, file_option, given_text
from toprope.cli.output import json_option
from toprope.engine.driver import Driver
from toprope.engine.gates import Answer
from toprope.engine.hosting import pending_jobs, submit_result
from toprope.engine.journal import Attempt
from toprope.engine.launch import Overrides
from toprope.engine.runs import Run, find_run
from toprope.engine.tracking import Tracker

PATIENCE_SECONDS = 30


@click.command(epilog="""Example: toprope submit --job 12 '{"findings": []}'""")
@click.argument("words", metavar="[RESULT]", nargs=-1)
@click.option("--run", "name", metavar="RUN", help="Needed only if this checkout has several.")
@click.option("--job", metavar="ID", help="The job's number or role. Needed only if several are pending.")
@file_option
@click.option("--detach", is_flag=True, help="Go on in the background; `toprope wait` follows it.")
@json_option
def submit(
    words: tuple[str, ...], name: str | None, job: str | None, file: str | None, detach: bool, as_json: bool
) -> int:
    """Hand in the result of a job that a chat's subagent did. It passes no gate."""
    if not (text := given_text(words, file)):
        raise UsageError("There is no result.", "Give the subagent's last message, as one argument or with --file.")
    run = find_run(name, Path.cwd())
    # Parallel jobs end together, so their results queue for the run.
    with slot(f"submit-{run.id}", 1):
        if pending_jobs(run.id) and (lock := run.lock).acquire(PATIENCE_SECONDS):
            lock.release()
        driver = Driver.take(run)
        submit_result(_pending_job(driver.run, job), text)
        Tracker(run, driver.workspace).catch_up()  # Later, what the subagent did with git would pass for the user's.
        driver.proceed(Answer("resume"), Overrides())
    return carry_on(driver, Driving(Overrides(), detach, as_json))


def _pending_job(run: Run, name: str | None) -> Attempt:
    gate, see = run.summary.gate, f"`toprope status {run.id}` says what it needs."
    if not (gate and gate.kind == "jobs"):
        raise UsageError(f"Run {run.id} is {run.state}, and awaits no job.", see)
    pending = pending_jobs(run.id)
    found = [job for job in pending if name is None or name.lower() in (str(job.id), job.role)]
    if len(found) != 1:
        listed = ", ".join(f"{job.id} ({job.role})" for job in pending)
        raise UsageError(f"Name one of the pending jobs with --job: {listed}.", see)
    return found[0]
