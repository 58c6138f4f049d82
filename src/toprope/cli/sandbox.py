"""`clone` and `sandbox`."""

import copy
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from toprope.base.errors import TopropeError, UsageError
from toprope.cli.output import echo, json_option, print_json, width, wrapped
from toprope.cli.places import (
    choose,
    chosen_branch,
    chosen_repository,
    chosen_sandbox,
    place_option,
    repository_option,
    short_path,
)
from toprope.sandboxes import clones, tmux
from toprope.sandboxes.creating import ensure_sandbox
from toprope.sandboxes.sandbox import PORTS_EACH, Sandbox, all_sandboxes, sandboxes_of

AWAITS_TRUST = 3

trust_option = click.option("--trust", is_flag=True, help="Trust the repository's commands without asking.")
branch_argument = click.argument("name", metavar="[BRANCH]", required=False)


@click.command(epilog="Example: toprope clone pallets/click")
@click.argument("source", metavar="OWNER/REPO|URL|PATH")
@json_option
def clone(source: str, as_json: bool) -> None:
    """Clone a repository into ~/.local/share/github."""
    folder, new = clones.clone(source)
    if as_json:
        print_json({"repository": folder.name, "path": str(folder), "cloned": new})
        return
    echo(f"{'Cloned' if new else 'Already cloned'}. Name it with --repository {folder.name}.", err=True)
    echo(str(folder))


@click.group(epilog="Example: toprope sandbox add --branch fix/login")
def sandbox() -> None:
    """Worktrees with a tmux session and ports of their own; `s` for short."""


@sandbox.command(epilog='Example: cd "$(toprope sandbox add fix/login)"')
@branch_argument
@repository_option
@place_option
@click.option("--base", metavar="COMMIT", help="Where a new branch starts. By default, at HEAD.")
@trust_option
@json_option
def add(
    name: str | None, repository: str | None, branch: str | None, base: str | None, trust: bool, as_json: bool
) -> int:
    """Make a branch's sandbox, and print its folder."""
    found = chosen_repository(repository)
    branch = _one(name, branch) or chosen_branch(found)
    if base and branch in found.branches():
        echo(f"{branch} exists already, so --base is not used.", err=True)
    warm_up = threading.Timer(0.002, _warm_up, [found.root])  # The pause lets git start first.
    return _open(ensure_sandbox(found, branch, base, on_checkout=warm_up.start), trust, as_json)


def _warm_up(checkout: Path) -> None:
    """Loads what the set-up needs while git and tmux work."""
    import toprope.cli.sandbox_setup  # noqa: F401
    from toprope.project.loading import load_project

    with suppress(TopropeError, OSError):
        load_project(checkout, checkout)


@sandbox.command(name="list", epilog="Example: toprope sandbox list --repository click")
@click.option("-r", "--repository", metavar="NAME", help="Only this repository's.")
@json_option
def list_(repository: str | None, as_json: bool) -> None:
    """List the sandboxes of every repository."""
    found = sandboxes_of(clones.main_checkout(clones.find_repository(repository))) if repository else all_sandboxes()
    if as_json:
        sessions = tmux.sessions() if found else {}
        print_json({"sandboxes": [_entry(one, tmux.session_of(one, sessions)) for one in found]})
    elif found:
        echo(wrapped("\n".join(_table(found))))
    else:
        echo("No sandboxes. Make one with `toprope sandbox add BRANCH`.")


def _table(found: list[Sandbox]) -> list[str]:
    """A terminal that has no room for the folders goes without them."""
    from toprope.cli.show import columns

    rows = [["REPOSITORY", "BRANCH", "STATE", "PORT", "FOLDER"]]
    for one in found:
        rows += [[Path(one.repository).name, one.branch or one.name, one.state, str(one.port), short_path(one.folder)]]
    lines = columns(rows)
    return columns([row[:-1] for row in rows]) if max(map(len, lines)) > width() else lines


@sandbox.command(epilog="Example: toprope sandbox attach fix/login")
@branch_argument
@repository_option
@place_option
@json_option
def attach(name: str | None, repository: str | None, branch: str | None, as_json: bool) -> None:
    """Go to a sandbox's tmux session, starting it if need be."""
    found = chosen_sandbox(repository, _one(name, branch))
    if not found.folder.exists():
        raise TopropeError(f"{found.path} is gone.", f"Make it again with `toprope sandbox add {found.flags}`.")
    if as_json:
        print_json(_entry(found, tmux.open_session(found)))
    else:
        tmux.attach(found)


@sandbox.command(epilog="Example: toprope s rm fix/login")
@branch_argument
@repository_option
@place_option
@click.option("-f", "--force", is_flag=True, help="Go on past a failed or untrusted teardown, a merge or a lock.")
@trust_option
@json_option
def remove(
    name: str | None, repository: str | None, branch: str | None, force: bool, trust: bool, as_json: bool
) -> None:
    """Save a sandbox's work, then remove it; `rm` for short."""
    from toprope.cli.progress import progress_display
    from toprope.cli.sandbox_setup import trusted
    from toprope.engine.driver import refuse_agents
    from toprope.sandboxes import preparing, removing

    refuse_agents()
    found = chosen_sandbox(repository, _one(name, branch))
    removing.require_removable(found, force=force)
    project, tears_down = preparing.project_of(found), found.folder.exists() and not found.borrowed
    allowed = tears_down and trusted(preparing.needing_trust(project, "teardown"), found.folder, project, trust)
    if tears_down and not (allowed or force):
        raise TopropeError("The teardown is not trusted.", "--trust runs it. --force removes the sandbox without it.")
    with progress_display() as progress:
        saved = removing.remove(found, project, progress, teardown=allowed, force=force)
    if project.config.sandbox.teardown and saved and not allowed:
        echo("The teardown did not run.", err=True)
    if saved and saved.too_large:
        echo(f"Large build output is not saved: {', '.join(saved.too_large[:10])}.", err=True)
    if as_json:
        print_json({"removed": found.name, "path": found.path, "saved": saved})
    elif not saved:
        echo(f"Closed {found.name}. {found.path} is your own checkout, and stays.")
    elif saved.files or saved.commits:
        echo(f"Removed {found.name}, and saved {saved}.\nTo bring it back: toprope sandbox restore {found.flags}")
    else:
        echo(f"Removed {found.name}. It held no work of its own.")


@sandbox.command(epilog="Example: toprope sandbox restore fix/login")
@branch_argument
@repository_option
@place_option
@click.option("--list", "only_list", is_flag=True, help="Show what was saved, with the id that restores each.")
@trust_option
@json_option
def restore(
    name: str | None, repository: str | None, branch: str | None, only_list: bool, trust: bool, as_json: bool
) -> int:
    """Bring back a removed sandbox, with its files and commits."""
    from toprope.sandboxes import removing, saving

    found = chosen_repository(repository)
    kept = {saved.id: saved for saved in saving.saved_sandboxes(clones.main_checkout(found))}
    remarks = {id: f"{saved.branch or 'detached'}: {saved}" for id, saved in kept.items()}
    if only_list:
        lines = "\n".join(f"{id}  {remark}" for id, remark in remarks.items()) or "No sandbox has been removed."
        print_json({"saved": kept}) if as_json else echo(lines)
        return 0
    wanted = _one(name, branch) or choose("removed sandbox", remarks, "Give its branch or id")
    if not (matches := [saved for saved in kept.values() if wanted in (saved.id, saved.branch, saved.name)]):
        raise UsageError(f"No sandbox for `{wanted}` was removed here.", "See `toprope sandbox restore --list`.")
    saved = next((one for one in matches if one.files or one.commits), matches[0])
    restored = removing.restore(found, saved)
    echo(f"Restored {restored.branch}, with {saved}, from {short_path(Path(saved.folder))}.", err=True)
    return _open(restored, trust, as_json)


def _open(found: Sandbox, trust: bool, as_json: bool) -> int:
    session = tmux.open_session(found)
    if not found.ready:
        from toprope.cli.sandbox_setup import set_up

        set_up(found, trust)
    if not session:
        echo("tmux is not installed, so this sandbox is a worktree alone.", err=True)
    if as_json:
        print_json(_entry(found, session))
    else:
        echo(f"{found.name} is on {found.branch}, with ports {found.port}-{found.port + PORTS_EACH - 1}.", err=True)
        echo(found.path)
    return 0 if found.ready else AWAITS_TRUST


def _entry(found: Sandbox, session: str | None) -> dict[str, Any]:
    places = {"name": found.name, "repository": found.repository, "branch": found.branch, "path": found.path}
    return places | {"port": found.port, "state": found.state, "session": session}


def _one(name: str | None, branch: str | None) -> str | None:
    if name and branch and name != branch:
        raise UsageError(f"Both `{name}` and `{branch}` were given as the branch.", "Give one of them.")
    return name or branch


def _alias(command: Any, name: str) -> Any:
    alias = copy.copy(command)
    alias.name, alias.hidden = name, True
    return alias


sandbox.add_command(_alias(remove, "rm"))
sandbox.add_command(_alias(list_, "ls"))
s = _alias(sandbox, "s")
