"""`skill init`."""

import click

from toprope.cli.output import at_terminal, echo, json_option, print_json
from toprope.skills import authoring
from toprope.skills.install.adding import add
from toprope.skills.install.scope import Scope

_SAID = {
    "installed": "Installed {}. Ask your agent to create a skill.",
    "already-installed": "{} is installed, and current.",
    "skipped": "Did not install {}. To install it without a question, run `toprope skill init --no-prompt`.",
}


@click.command(epilog="Example: toprope skill init")
@click.option("--no-prompt", "-y", "--yes", "agreed", is_flag=True, help="Install without asking.")
@click.option("--force", is_flag=True, help="Replace a copy that has been edited, after saving it.")
@json_option
def init(agreed: bool, force: bool, as_json: bool) -> None:
    """Install the skill that teaches your agent to write skills."""
    scope, outcome = Scope.user(), "skipped"
    if authoring.installed_state() == "current" and not force:
        outcome = "already-installed"
    elif agreed or (at_terminal() and not as_json and _asks(scope)):
        for note in add(str(authoring.BUNDLED), scope, agents=["*"], force=force, moved=True)[0].notes:
            echo(note, err=True)
        outcome = "installed"
    if as_json:
        print_json({"status": outcome, "skill": authoring.NAME, "source": str(authoring.BUNDLED), "scope": "user"})
    else:
        echo(_SAID[outcome].format(authoring.NAME))


def _asks(scope: Scope) -> bool:
    folders = dict.fromkeys(str(scope.folder(agent)) for agent in scope.present)
    return click.confirm(f"Install {authoring.NAME} in {', '.join(folders)}?", default=True)
