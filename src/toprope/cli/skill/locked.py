"""`skill update`, `restore`, `remove` and `check`: the commands that work from the lock."""

from pathlib import Path

import click

from toprope.base.errors import UsageError
from toprope.base.paths import upwards
from toprope.base.text import plural
from toprope.cli.output import at_terminal, echo, json_option, print_json, wrapped
from toprope.cli.skill import changes as report
from toprope.cli.skill import options
from toprope.skills.install import removing, updating
from toprope.skills.install.drift import KINDS, drift
from toprope.skills.install.lock import Lock
from toprope.skills.install.scope import Scope
from toprope.skills.install.updating import Outcome

names_argument = click.argument("names", nargs=-1)


@click.command(epilog="Example: toprope skill update --dry-run")
@names_argument
@options.global_option
@options.project_option
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@options.yes_option
@options.force_option
@json_option
def update(
    names: tuple[str, ...], user: bool, project: bool, dry_run: bool, yes: bool, force: bool, as_json: bool
) -> int:
    """Show what has changed in the skills' sources, and move the pins there."""

    def agree(planned: Outcome) -> bool:
        differing = [change for change in planned.changes if change.replacements]
        for change in [] if as_json else differing:
            report.show_diff(change)
        asks = differing and at_terminal() and not (yes or dry_run or as_json)
        if asks and not click.confirm(f"Update {plural(len(differing), 'skill')}?", default=True):
            raise UsageError("Nothing was updated.")
        return not dry_run

    in_project = any(Scope.project(folder).lock_file.exists() for folder in upwards(Path.cwd()))
    user = user or not (project or in_project)
    scopes = options.locked_scopes(user, project)
    outcomes = [updating.update(scope, names, force=force, agree=agree) for scope in scopes]
    return _report(outcomes, "outdated" if dry_run else "updated", as_json)


@click.command(cls=options.GreedyCommand, epilog="Example: toprope skill restore")
@names_argument
@options.global_option
@options.project_option
@options.agent_option
@options.yes_option
@options.force_option
@json_option
def restore(
    names: tuple[str, ...], user: bool, project: bool, agents: tuple[str, ...], yes: bool, force: bool, as_json: bool
) -> int:
    """Install exactly what the lock pins, for every agent that it lists."""
    scopes = options.locked_scopes(user, project)
    outcomes = [updating.restore(scope, names, agents=agents, force=force) for scope in scopes]
    return _report(outcomes, "restored", as_json)


@click.command(cls=options.GreedyCommand, epilog="Example: toprope skill remove pdf -a codex")
@names_argument
@options.global_option
@options.project_option
@options.agent_option
@click.option("-s", "--skill", "more", multiple=True, metavar="NAME...", help="The same as naming them.")
@click.option("--all", "everything", is_flag=True, help="Every skill in the lock.")
@options.yes_option
@options.force_option
@json_option
def remove(
    names: tuple[str, ...],
    user: bool,
    project: bool,
    agents: tuple[str, ...],
    more: tuple[str, ...],
    everything: bool,
    yes: bool,
    force: bool,
    as_json: bool,
) -> int:
    """Uninstall skills that the lock lists."""
    scope = options.at_its_lock(options.one_scope(user, project))
    if everything == bool(names + more):
        raise UsageError("Name the skills to remove, or give --all alone.", f"See `toprope skill list{scope.flag}`.")
    changes = removing.remove(scope, names + more or ["*"], agents=agents, force=force)
    return _report([Outcome(changes, {})], "removed", as_json)


def _report(outcomes: list[Outcome], done: str, as_json: bool) -> int:
    changes = [change for outcome in outcomes for change in outcome.changes]
    failures = {name: error for outcome in outcomes for name, error in outcome.failures.items()}
    if as_json:
        print_json([*(report.row(change, done) for change in changes), *report.failure_rows(failures)])
    elif changes or failures:
        report.show(changes, done)
    else:
        echo("The lock lists no skills.")
    report.show_notes(changes, failures)
    return int(bool(failures))


@click.command(epilog="Example: toprope skill check")
@options.global_option
@options.project_option
@json_option
def check(user: bool, project: bool, as_json: bool) -> int:
    """Compare the installed skills with the lock, and change nothing."""
    scopes = options.locked_scopes(user, project)
    found = [(scope, item) for scope in scopes for item in drift(scope)]
    count = sum(len(Lock(scope).entries) for scope in scopes)
    if as_json:
        rows = [{"name": d.name, "scope": scope.name, "kind": d.kind, "path": str(d.path)} for scope, d in found]
        print_json({"ok": not found, "checked": count, "drift": rows})
        return int(bool(found))
    for scope, item in found:
        meaning, mend = KINDS[item.kind]
        echo(wrapped(f"{item.name or scope.name}: {options.shown(item.path)} {meaning}."))
        echo(wrapped(f"    {mend.format(scope.flag)}"), dim=True)
    if not any(scope.lock_file.exists() for scope in scopes):
        echo(f"There is no {scopes[0].lock_file}, so nothing was checked.")
    elif not found:
        echo(f"Checked {plural(count, 'locked skill')}: no drift.")
    return int(bool(found))
