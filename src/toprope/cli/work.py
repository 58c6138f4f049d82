"""`work`."""

import click

from toprope.base.errors import UsageError
from toprope.cli.driving import start
from toprope.cli.options import (
    Driving,
    TokenCommand,
    branch_option,
    driving_options,
    file_option,
    given_text,
    sandbox_option,
)
from toprope.engine.driver import Request


@click.command(cls=TokenCommand, epilog='Example: toprope work "Add a --json flag to export" branch:new')
@click.argument("words", metavar="BRIEF", nargs=-1)
@file_option
@branch_option
@click.option("--quick", is_flag=True, help="For a typo: one builder job, the checks and the gate.")
@driving_options
@sandbox_option
def work(words: tuple[str, ...], file: str | None, branch: str, quick: bool, driving: Driving) -> int:
    """Build, check and review a change, then commit it once you approve."""
    if not (brief := given_text(words, file)):
        raise UsageError("There is no brief.", 'Say what to change: toprope work "Add a --json flag to export"')
    roles = ("builder",) if quick else ("builder", "reviewer", "validator", "simplifier", "verifier")
    arguments = {"brief": brief, "branch": branch, "quick": quick}
    return start(Request("work", brief, arguments, writes=True, roles=roles), driving)
