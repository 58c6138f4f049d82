"""`task`. What starts runs is in a module of its own, so that listing does not wait for the engine to load."""

import click

from toprope.cli.lazy import LazyGroup

COMMANDS = dict.fromkeys(("create", "list", "get", "update-state", "delete", "restore"), "queue") | {"start": "start"}


@click.group(cls=LazyGroup, package=__name__, groups={"Commands": COMMANDS}, epilog="Example: toprope task list")
def task() -> None:
    """Queue briefs, and run each in a sandbox of its own."""
