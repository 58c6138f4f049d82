"""`setup`."""

from pathlib import Path

import click

from toprope.cli.driving import start
from toprope.cli.options import Driving, TokenCommand, driving_options
from toprope.cli.output import echo, print_json
from toprope.engine.driver import Request
from toprope.flows.setup import check_setup


@click.command(cls=TokenCommand, epilog="Example: toprope setup mode:check")
@click.option(
    "--mode",
    type=click.Choice(["manual", "check"], case_sensitive=False),
    default="manual",
    help="With check, report drift, write nothing, and exit 1 if there is any.",
)
@driving_options
def setup(mode: str, driving: Driving) -> int:
    """Detect this project's bases, checks and folders, and write its config."""
    if mode == "check":
        return _check(driving.as_json)
    return start(Request("setup", "this project", {}, writes=False, anywhere=True), driving)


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
