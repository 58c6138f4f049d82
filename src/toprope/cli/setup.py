"""`setup`."""

from pathlib import Path

import click

from toprope.cli.driving import start
from toprope.cli.options import Driving, driving_options
from toprope.cli.output import echo, print_json
from toprope.cli.words import TokenCommand
from toprope.engine.cancelling import cancel_run
from toprope.engine.driver import Request
from toprope.engine.runs import runs_here
from toprope.flows.setup import check_setup


@click.command(cls=TokenCommand, epilog="Example: toprope setup mode:check")
@click.option(
    "--mode",
    type=click.Choice(["manual", "check"], case_sensitive=False),
    default="manual",
    help="With check, report drift, write nothing, and exit 1 if there is any.",
)
@click.option(
    "--scope",
    type=click.Choice(["user", "project"], case_sensitive=False),
    help="Where the skills for your agent's chat go. By default, it asks.",
)
@click.option("--subagents", is_flag=True, help="Also write the subagent files that `harness: host` can use.")
@click.option("--remove", is_flag=True, help="Take out the skills, rules and hooks that were installed.")
@driving_options
def setup(mode: str, scope: str | None, subagents: bool, remove: bool, driving: Driving) -> int:
    """Detect this project's bases, checks and folders, write its config, and install the chat skills."""
    if mode == "check" and remove:
        raise click.UsageError("mode:check changes nothing, so it cannot be given with --remove.")
    if mode == "check":
        return _check(driving.as_json)
    for earlier in runs_here(Path.cwd()):
        if earlier.workflow == "setup" and earlier.state in ("waiting", "blocked"):
            cancel_run(earlier)  # What it shows is about to be out of date.
    arguments = {"scope": scope, "subagents": subagents, "remove": remove}
    return start(Request("setup", "this project", arguments, writes=False, anywhere=True), driving)


def _check(as_json: bool) -> int:
    project, drift = check_setup(Path.cwd())
    notes = [f"Config: {project.file or 'none, so the defaults apply'}."]
    if unused := project.config.unused_keys():
        notes.append(f"Not used: {', '.join(unused)}.")
    if as_json:
        print_json({"ok": not drift, "config": project.file, "drift": drift, "notes": notes})
    else:
        advice = "`toprope setup` adds what is missing. A value that is set is yours to edit."
        echo("\n".join([*notes, *(f"drift: {line}" for line in drift), advice if drift else "No drift."]))
    return int(bool(drift))
