"""`skill`: a group whose commands load on demand, and exit 0 or 1 only."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from toprope.base.errors import TopropeError
from toprope.cli.lazy import LazyGroup

GROUPS = {
    "Author": {
        "init": "init",
        "new": "author",
        "status": "author",
        "instructions": "author",
        "show": "author",
        "stamp": "author",
        "validate": "validate",
    },
    "Measure": {"eval": "eval", "audit": "audit"},
    "Install": {
        "add": "add",
        "list": "listing",
        "update": "locked",
        "remove": "locked",
        "restore": "locked",
        "check": "locked",
    },
}
ALIASES = {"experimental_install": "restore", "upgrade": "update", "ls": "list", "rm": "remove"}
RETIRED = {
    "create": "`new NAME` starts a skill",
    "improve": "`status` names the next step",
    "spec": "`instructions spec` says how to write one",
    "add-eval": "`instructions evals` says how to write a case",
    "resume": "`eval --out DIR` takes up where it stopped",
    "compare": "`eval --against REF` compares versions",
    "install": "`add SOURCE` installs a skill, and `restore` those in the lock",
}


class SkillCommands(LazyGroup):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[:1] == ["version"]:
            args = [*args[1:], "--version"]
        with _exiting_one():
            return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in RETIRED:
            ctx.fail(f"There is no command `{args[0]}`: {RETIRED[args[0]]}.")
        return super().resolve_command(ctx, [ALIASES.get(args[0], args[0]), *args[1:]])

    def invoke(self, ctx: click.Context) -> Any:
        with _exiting_one():
            return super().invoke(ctx)


@contextmanager
def _exiting_one() -> Iterator[None]:
    try:
        yield
    except (click.ClickException, TopropeError) as error:
        vars(error)["exit_code"] = 1
        raise


@click.group(cls=SkillCommands, package=__name__, groups=GROUPS, epilog="Example: toprope skill new commit-conventions")
@click.version_option(None, "-v", "--version", package_name="toprope", message="%(version)s")
def skill() -> None:
    """Write, validate, measure and install Agent Skills."""
