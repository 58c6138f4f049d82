"""`--repository` and `--branch`: from the option, from where the command is typed, or from a picker."""

from collections.abc import Mapping
from pathlib import Path

import click

from toprope.base.errors import UsageError
from toprope.cli.output import at_terminal
from toprope.sandboxes.clones import find_repository, known_repositories, main_checkout
from toprope.sandboxes.creating import ensure_sandbox
from toprope.sandboxes.sandbox import Sandbox, pick_out, sandboxes_of
from toprope.vcs.repository import Repository

repository_option = click.option(
    "-r", "--repository", metavar="NAME", help="A clone's name, owner/repo or a path. By default, the one you are in."
)
place_option = click.option("-b", "--branch", metavar="BRANCH", help="The sandbox's branch.")


def choose(noun: str, options: Mapping[str, str], how: str, *, or_new: bool = False) -> str:
    """One of the options, each of which has a remark. `how` says how to give it without being asked."""
    if not (at_terminal() and (options or or_new)):
        some = ", ".join(list(options)[:12]) + ", …" * (len(options) > 12)
        raise UsageError(f"No {noun} was given.", f"{how}. " + (f"Known: {some}." if some else "None is known yet."))
    from toprope.cli.picker import Picker

    if (picked := Picker(noun, options, or_new=or_new).run(inline=True)) is None:
        raise click.Abort
    return picked


def chosen_repository(name: str | None) -> Repository:
    if name:
        return find_repository(name)
    if here := Repository.find(Path.cwd()):
        return here
    known = known_repositories()
    names = [folder.name for folder in known]
    folders = {folder.name if names.count(folder.name) == 1 else str(folder): folder for folder in known}
    remarks = {label: short_path(folder.parent) for label, folder in folders.items()}
    return Repository.at(folders[choose("repository", remarks, "Give --repository, or go to one")])


def chosen_branch(repository: Repository) -> str:
    """The one that is checked out comes first, then those with a sandbox."""
    remarks = dict.fromkeys(filter(None, [repository.position()[1]]), "checked out")
    remarks |= {sandbox.branch: "sandbox" for sandbox in sandboxes_of(main_checkout(repository)) if sandbox.branch}
    remarks |= {name: "" for name in repository.branches() if name not in remarks}
    return choose("branch", remarks, "Give --branch", or_new=True)


def chosen_sandbox(repository: str | None, branch: str | None) -> Sandbox:
    found = chosen_repository(repository)
    sandboxes = sandboxes_of(main_checkout(found))
    remarks = {sandbox.branch or sandbox.name: short_path(sandbox.folder) for sandbox in sandboxes}
    return pick_out(sandboxes, branch or choose("sandbox", remarks, "Give --branch"))


def folder_for(repository: Repository, branch: str | None) -> Path:
    """Where the branch is checked out, in a new sandbox if it is nowhere."""
    if not branch or branch == repository.position()[1]:
        return repository.root
    from toprope.sandboxes.tmux import offer_session

    sandbox = ensure_sandbox(repository, branch)
    offer_session(sandbox)
    return sandbox.folder


def short_path(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
