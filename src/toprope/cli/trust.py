"""`trust`."""

from pathlib import Path

import click

from toprope.cli.output import echo, hanging, json_option, print_json
from toprope.engine.driver import refuse_agents
from toprope.project.consent import Consents
from toprope.project.loading import load_project
from toprope.project.topology import workspace_at


@click.command(epilog="Example: toprope trust --list")
@click.option("--list", "only_list", is_flag=True, help="Show what is trusted and what is not, and change nothing.")
@click.option("--revoke", is_flag=True, help="Forget this repository's trust and its remembered waivers.")
@json_option
def trust(only_list: bool, revoke: bool, as_json: bool) -> None:
    """Let this repository's checks and commands run."""
    refuse_agents()
    workspace = workspace_at(Path.cwd())
    consents = Consents(workspace.identity, "command")
    commands = load_project(Path.cwd(), workspace.root).commands
    if revoke:
        for kept in (consents, Consents(workspace.identity, "waiver")):
            kept.withdraw(kept.given())
    elif not only_list:
        consents.give(commands)
    untrusted = consents.missing(commands)
    if as_json:
        print_json({"trusted": list(consents.given()), "untrusted": untrusted})
        return
    for command in dict.fromkeys([*commands, *consents.given()]):
        echo(f"{'not trusted' if command in untrusted else 'trusted':<12} {hanging(command, 13)}")
    if revoke:
        echo("All trust in this repository is withdrawn.")
    elif not (commands or consents.given()):
        echo("This repository's config asks to run nothing. A workflow is asked about when it is first run.")
