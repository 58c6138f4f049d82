"""`run`."""

import click

from toprope.base.errors import UsageError
from toprope.cli.driving import start
from toprope.cli.options import Driving, driving_options, file_option, given_text
from toprope.cli.places import chosen_repository, folder_for, place_option, repository_option
from toprope.engine.driver import Request, launch_for
from toprope.vcs.workspace import Workspace


@click.command(epilog='Example: toprope run --repository click "Fix the typo in the README"')
@click.argument("words", metavar="PROMPT", nargs=-1)
@file_option
@repository_option
@place_option
@driving_options
def run(words: tuple[str, ...], file: str | None, repository: str | None, branch: str | None, driving: Driving) -> int:
    """Give an agent one job, with no review, gate or commit."""
    if not (prompt := given_text(words, file)):
        raise UsageError("There is no prompt.", 'Say what to do: toprope run "Fix the typo in the README"')
    found = chosen_repository(repository)
    request = Request("run", prompt, {"prompt": prompt}, writes=True, roles=("prompt",))
    if branch:  # A run that cannot start gets no sandbox.
        launch_for(request, found.root, Workspace.at(found.root), driving.overrides)
    return start(request, driving, folder_for(found, branch))
