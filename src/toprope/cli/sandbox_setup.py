"""A sandbox's set-up outside a run, where there is no gate at which to ask for trust."""

from pathlib import Path

import click

from toprope.base.chat import in_chat
from toprope.base.errors import TopropeError
from toprope.cli.output import at_terminal, echo
from toprope.cli.progress import PlainProgress
from toprope.project.loading import Project
from toprope.sandboxes import preparing
from toprope.sandboxes.sandbox import Sandbox


def set_up(found: Sandbox, trust: bool) -> None:
    project, again = preparing.project_of(found), f"toprope sandbox add {found.flags}"
    if not trusted(preparing.needing_trust(project, "setup"), found.folder, project, trust):
        preparing.copy_files(found, project)
        echo(f"The set-up has not run. To trust and run it: {again} --trust", err=True)
        return
    try:
        preparing.prepare(found, project, PlainProgress())
    except TopropeError as error:
        raise TopropeError(
            error.message, f"The worktree is kept, and reads {project.file}. To try again: {again}"
        ) from None


def trusted(needed: list[str], folder: Path, project: Project, trust: bool) -> bool:
    """If it must ask, it asks about all that the repository wants, so that this is the only question."""
    if not needed:
        return True
    from toprope.engine.driver import refuse_agents
    from toprope.project.consent import Consents
    from toprope.vcs.workspace import Workspace

    refuse_agents()
    consents = Consents(Workspace.at(folder).identity, "command")
    if consents.missing(needed) and _agrees(folder, untrusted := consents.missing(project.commands), trust):
        consents.give(untrusted)
    return not consents.missing(needed)


def _agrees(folder: Path, commands: list[str], trust: bool) -> bool:
    if trust and not in_chat():
        return True
    echo("\n  ".join([f"{folder.name} asks to run or allow the following, as you.", *commands]), err=True)
    if in_chat():
        echo("Only the user can trust it, with `toprope trust`.", err=True)
        return False
    return at_terminal() and click.confirm("Trust it, here and in every worktree?", err=True)
