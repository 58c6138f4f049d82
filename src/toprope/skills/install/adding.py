"""Installs skills from a source: all of those asked for, or none."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from toprope.base.errors import TopropeError, UsageError
from toprope.skills.install.changes import Change, commit, plan
from toprope.skills.install.content import Package
from toprope.skills.install.discovery import Catalogue, Found, discover
from toprope.skills.install.fetching import Checkout
from toprope.skills.install.finding import Finder
from toprope.skills.install.lock import Entry
from toprope.skills.install.pinning import pinned
from toprope.skills.install.placement import Placement, folder_name, placement_of
from toprope.skills.install.scope import Scope
from toprope.skills.install.sources import Source, parse_source, recorded_source
from toprope.skills.install.transaction import Transaction, changing
from toprope.skills.rules import nearest


def add(
    source: str | Source,
    scope: Scope,
    *,
    names: Sequence[str] = (),
    agents: Sequence[str] = (),
    copy: bool = False,
    force: bool = False,
    moved: bool = False,
    full_depth: bool = False,
    choose: Callable[[list[Found]], list[Found]] = list,
) -> list[Change]:
    """Without `names`, `choose` picks among the source's skills. Without `agents`, those present get them.

    `moved` says that an installed skill of the same name is this one, whatever source the lock has for it.
    """
    parsed = parse_source(source, scope.base) if isinstance(source, str) else source
    named_agents = scope.chosen(agents)
    with Finder() as finder:
        checkout = finder.fetch(parsed)
        catalogue = discover(checkout.start, full_depth)
        wanted = [*names, *filter(None, [parsed.skill])]
        picked = _named(checkout, catalogue, wanted) if wanted else choose(offered(checkout, catalogue))
        with changing(scope) as transaction:
            _refuse_shared_folders(transaction, picked)
            changes = []
            for found in picked:
                if not (force or moved):
                    _refuse_other_source(transaction, finder, checkout, found)
                placement = _placement(transaction, found.name, named_agents, copy)
                changes.append(install(transaction, checkout, found, checkout.package(found.folder), placement, force))
            commit(transaction, changes)
    if changes and set(wanted) <= {"*"}:
        changes[-1].notes.extend(skipped(checkout, catalogue))
    return changes


def offered(checkout: Checkout, catalogue: Catalogue) -> list[Found]:
    show_internal = os.environ.get("INSTALL_INTERNAL_SKILLS") in ("1", "true")
    if skills := [found for found in catalogue.skills.values() if show_internal or not found.internal]:
        return skills
    hint = "\n".join(skipped(checkout, catalogue)) or "A skill is a folder with a SKILL.md."
    raise UsageError(f"{checkout.source.label} has no skill to install.", hint)


def skipped(checkout: Checkout, catalogue: Catalogue) -> list[str]:
    return [f"Skipped {os.path.relpath(path, checkout.root)}: {why}" for path, why in catalogue.skipped.items()]


def _named(checkout: Checkout, catalogue: Catalogue, names: list[str]) -> list[Found]:
    if "*" in names:
        return offered(checkout, catalogue)
    skills = catalogue.skills.values()
    known = {found.folder.name.lower(): found for found in skills} | {found.name.lower(): found for found in skills}
    if unknown := next((name for name in names if name.lower() not in known), None):
        reasons = "".join(why for path, why in catalogue.skipped.items() if path.name == unknown)
        hint = nearest(unknown, list(known)) or "--list shows what it has, and --full-depth searches further."
        raise UsageError(
            f"{checkout.source.label} has no skill `{unknown}`.",
            f"Its folder is skipped: {reasons}" if reasons else hint,
        )
    return list(dict.fromkeys(known[name.lower()] for name in names))


def _refuse_shared_folders(transaction: Transaction, picked: list[Found]) -> None:
    owners = {folder_name(name): name for name in transaction.lock.entries}
    for found in picked:
        folder = folder_name(found.name)
        if (owner := owners.setdefault(folder, found.name)) != found.name:
            message = f"The skills `{owner}` and `{found.name}` would share the folder `{folder}`."
            raise TopropeError(message, "Install only one of them in this scope.")


def _refuse_other_source(transaction: Transaction, finder: Finder, checkout: Checkout, found: Found) -> None:
    old = transaction.lock.entries.get(found.name)
    if old and not _is_same_skill(finder, recorded_source(old, transaction.scope), checkout, found):
        origin = " ".join(filter(None, (old["source"], old.get("skillPath"))))
        message = (
            f"`{found.name}` is already installed from {origin}, and this one from {checkout.source.label} is another."
        )
        raise TopropeError(message, "To change its source, pass --force.")


def _is_same_skill(finder: Finder, former: Source, checkout: Checkout, found: Found) -> bool:
    """A local folder has many spellings, and a repository may have two skills of one name."""
    if not (former.kind == checkout.source.kind == "local" or former.address == checkout.source.address):
        return False
    try:
        there = finder.fetch(former) if former.kind == "local" else checkout._replace(source=former)
        return finder.find(there, found.name).folder == found.folder
    except TopropeError:
        return False


def _placement(transaction: Transaction, name: str, agents: list[str], copy: bool) -> Placement:
    """Adding a skill again keeps the agents and the mode that it has."""
    scope, old = transaction.scope, transaction.lock.entries.get(name)
    now = placement_of(scope, name, old) if old else Placement(scope, folder_name(name), [])
    return now._replace(agents=[*now.agents, *agents] or scope.chosen(["*"]), copy=copy or now.copy)


def install(
    transaction: Transaction,
    checkout: Checkout,
    found: Found,
    package: Package,
    placement: Placement,
    force: bool,
    entry: Entry | None = None,
) -> Change:
    """Plans one skill, with a fresh pin unless `entry` is given."""
    _refuse_overlap(found.folder, placement)
    old = transaction.lock.entries.get(found.name, {})
    entry = entry or pinned(checkout, found.folder, package, placement, old)
    change = plan(transaction, found.name, entry, placement, package.files, force)
    for link in package.left_out:
        change.notes.append(f"Left out {found.name}/{link}: the link leaves the skill, loops or leads nowhere.")
    return change


def _refuse_overlap(source: Path, placement: Placement) -> None:
    for path in placement.paths:
        if os.path.commonpath([path, source]) in (str(path), str(source)):
            message = f"Installing to {path} would write into the source, {source}."
            raise TopropeError(message, "Choose other agents with -a, or user scope with -g.")
