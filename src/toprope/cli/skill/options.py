"""The flags of the `skills` CLI."""

import os
from pathlib import Path

import click

from toprope.base.errors import UsageError
from toprope.base.paths import checkout_around, upwards
from toprope.skills.install.scope import Scope

_GREEDY = ("-a", "--agent", "-s", "--skill")

global_option = click.option("-g", "--global", "user", is_flag=True, help="The user's skills, for every project.")
project_option = click.option("-p", "--project", is_flag=True, help="The skills of the project in this folder.")
agent_option = click.option(
    "-a", "--agent", "agents", multiple=True, metavar="ID...", help="These agents, or with '*' all that are present."
)
yes_option = click.option("-y", "--yes", is_flag=True, help="Ask nothing.")
force_option = click.option("--force", is_flag=True, help="Replace your own edits and folders, after saving them.")


class GreedyCommand(click.Command):
    """Reads `-a one two` as `-a one -a two`, up to the next option or the next word that is a source."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        option = ""
        for word in args:
            if word.startswith(("-", ".")) or "/" in word:
                option = word if word in _GREEDY else ""
            elif option and spread[-1] != option:
                spread.append(option)
            spread.append(word)
        return super().parse_args(ctx, spread)


def scopes(user: bool, project: bool) -> list[Scope]:
    """The project's, unless only the user's is asked for."""
    return [Scope.project(Path.cwd())] * (project or not user) + [Scope.user()] * user


def one_scope(user: bool, project: bool) -> Scope:
    if user and project:
        raise click.UsageError("Give -g or -p, not both.", click.get_current_context())
    return scopes(user, project)[0]


def lock_elsewhere(scope: Scope) -> str:
    """Says so if this folder has no lock, and one above it in the same repository has."""
    if scope.is_user or scope.lock_file.exists():
        return ""

    top = checkout_around(scope.base)
    locks = (folder / scope.lock_file.name for folder in upwards(scope.base) if top and folder.is_relative_to(top))
    lock = next(filter(Path.exists, locks), None)
    return f"This folder has no {lock.name}. The project's is {lock}." if lock else ""


def at_its_lock(scope: Scope) -> Scope:
    if elsewhere := lock_elsewhere(scope):
        raise UsageError(elsewhere, "Run this in that folder, or with -g for the user's skills.")
    return scope


def locked_scopes(user: bool, project: bool) -> list[Scope]:
    return list(map(at_its_lock, scopes(user, project)))


def shown(path: Path) -> str:
    """From the current folder or else the home folder, if it lies in one."""
    for base, prefix in ((os.getcwd(), ""), (os.path.expanduser("~"), "~/")):
        if f"{path}/".startswith(start := os.path.join(base, "")):
            return prefix + (str(path)[len(start) :] or ".")
    return str(path)
