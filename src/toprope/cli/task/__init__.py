"""`task`. Its commands load on demand, so that listing does not wait for the engine."""

import click

from toprope.cli.lazy import LazyGroup

COMMANDS = {"create": "create", "start": "start"}
COMMANDS |= dict.fromkeys(("list", "get", "update-state", "delete", "restore"), "queue")


@click.group(cls=LazyGroup, package=__name__, groups={"Commands": COMMANDS}, epilog="Example: toprope task list")
def task() -> None:
    """Queue briefs, and run each in a sandbox of its own."""
