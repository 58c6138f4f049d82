"""Moves locked skills to their source's newest state, or back to exactly what the lock pins."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from toprope.base.errors import TopropeError, UsageError
from toprope.skills.install.adding import install
from toprope.skills.install.changes import Change, commit
from toprope.skills.install.content import Package
from toprope.skills.install.finding import Finder, locked_package
from toprope.skills.install.lock import source_hash
from toprope.skills.install.pinning import pinned, placed
from toprope.skills.install.placement import Placement, placement_of
from toprope.skills.install.scope import Scope
from toprope.skills.install.sources import recorded_source
from toprope.skills.install.transaction import Transaction, changing


class Outcome(NamedTuple):
    """One skill's failure does not hold up the others."""

    changes: list[Change]
    failures: dict[str, TopropeError]


def update(
    scope: Scope, names: Sequence[str] = (), *, force: bool = False, agree: Callable[[Outcome], bool] = bool
) -> Outcome:
    """Nothing is written unless `agree` accepts the planned outcome."""
    with changing(scope) as transaction, Finder() as finder:
        outcome = _each(transaction, names, lambda name: _update(transaction, finder, name, force))
        if agree(outcome):
            commit(transaction, outcome.changes)
    return outcome


def restore(scope: Scope, names: Sequence[str] = (), *, agents: Sequence[str] = (), force: bool = False) -> Outcome:
    extra = scope.chosen(agents)
    with changing(scope) as transaction, Finder() as finder:
        outcome = _each(transaction, names, lambda name: _restore(transaction, finder, name, extra, force))
        commit(transaction, outcome.changes)
    return outcome


def _each(transaction: Transaction, names: Sequence[str], plan: Callable[[str], Change]) -> Outcome:
    if not transaction.lock.file.exists():
        raise UsageError(f"There is no {transaction.lock.file}.", "Run this in the folder that has one, or with -g.")
    outcome = Outcome([], {})
    for name in transaction.lock.named(names):
        try:
            outcome.changes.append(plan(name))
        except TopropeError as error:
            outcome.failures[name] = error
    return outcome


def _update(transaction: Transaction, finder: Finder, name: str, force: bool) -> Change:
    scope, old = transaction.scope, transaction.lock.entries[name]
    checkout = finder.fetch(recorded_source(old, scope))
    found = finder.find(checkout, name)
    placement = placement_of(scope, name, old)
    placement = placement._replace(agents=placement.agents or scope.chosen(["*"]))
    if force or not (package := locked_package(checkout, found, old)) or _gains_a_program(package, placement):
        return install(transaction, checkout, found, checkout.package(found.folder), placement, force)
    # A pin moves only with the content. An entry of the `skills` CLI's gains one here.
    entry = old if "installedHash" in old else pinned(checkout, found.folder, package, placement, old)
    return Change(name, entry, placement, {}, {}, {}, [])


def _gains_a_program(package: Package, placement: Placement) -> bool:
    """No hash in the lock covers a file's mode."""
    copies = (path / name for path in placement.paths for name, file in package.files.items() if file.executable)
    return any(copy.is_file() and not copy.stat().st_mode & 0o100 for copy in copies)


def _restore(transaction: Transaction, finder: Finder, name: str, extra: list[str], force: bool) -> Change:
    scope, entry = transaction.scope, transaction.lock.entries[name]
    checkout = finder.fetch(recorded_source(entry, scope), entry.get("commit") or "")
    found = finder.find(checkout, name)
    if not (package := locked_package(checkout, found, entry)):
        message = f"{entry['source']} does not match the lock: its hash is {checkout.package(found.folder).hash[:12]}"
        hint = f"Nothing was installed for it. `toprope skill update --dry-run{scope.flag}` shows what the source has."
        raise TopropeError(f"{message}, and the lock has {source_hash(entry)[:12] or 'none'}.", hint)
    placement = placement_of(scope, name, entry)
    present = [] if "agents" in entry else scope.chosen(["*"])
    placement = placement._replace(agents=[*placement.agents, *present, *extra])
    return install(
        transaction, checkout, found, package, placement, force, entry | (placed(placement) if extra else {})
    )
