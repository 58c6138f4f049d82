"""`work`, `implement` and `lfg`."""

import re
from collections.abc import Callable
from typing import Any

import click

from toprope.base.errors import UsageError
from toprope.cli.driving import start
from toprope.cli.options import Driving, branch_option, driving_options, file_option, sandbox_option
from toprope.cli.sources import close_pickers, given_source, last_option
from toprope.cli.words import TokenCommand
from toprope.engine.driver import Request

_LIGHT = ("builder", "reviewer", "validator", "verifier")
_FULL = (*_LIGHT, "simplifier")

jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 64), default=1, metavar="N", help="Build up to N independent phases at once."
)


def building_options(command: Callable[..., int]) -> Callable[..., int]:
    words = click.argument("words", metavar="BRIEF|PLAN|RUN", nargs=-1)
    return words(file_option(last_option(branch_option(driving_options(sandbox_option(command))))))


@click.command(cls=TokenCommand, epilog='Example: toprope work "Add a --json flag to export" branch:new')
@click.option("--quick", is_flag=True, help="For a typo: one builder job, the checks and the gate.")
@building_options
def work(**given: Any) -> int:
    """Build, check and review a change or a plan's next phase, then commit it once you approve."""
    return _build("work", ("builder",) if given["quick"] else _FULL, **given)


@click.command(cls=TokenCommand, epilog='Example: toprope implement "Bump the copyright year"')
@jobs_option
@building_options
def implement(**given: Any) -> int:
    """Build, review and commit each step, and stop only for a finding that needs you."""
    return _build("implement", _LIGHT, **given)


@click.command(cls=TokenCommand, epilog="Example: toprope lfg docs/plans/invitations.md --jobs 3")
@jobs_option
@building_options
def lfg(**given: Any) -> int:
    """Build every phase, each with its gate, then ship."""
    return _build("lfg", _FULL, **given)


def _build(
    flow: str,
    roles: tuple[str, ...],
    driving: Driving,
    words: tuple[str, ...],
    file: str | None,
    last: bool,
    **settings: Any,
) -> int:
    source = given_source(words, file, last, f'toprope {flow} "Add a --json flag to export"')
    if source.plan_file and re.fullmatch(r"(?i)(p|phase ?)?\d+", source.words):
        hint = "Phases are built in order. To pass one over, mark it Done or move it down."
        raise UsageError(f"`{source.words}` cannot pick a phase.", hint)
    close_pickers(source)
    earlier = {"earlier": source.earlier, "path": source.path} if source.earlier else {}
    arguments = {"brief": source.words, **earlier, **settings}
    needs = (source.plan_file,) if source.plan_file else ()
    return start(Request(flow, source.title, arguments, writes=True, roles=roles, needs=needs), driving)
