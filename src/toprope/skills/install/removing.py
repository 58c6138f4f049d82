"""Removes what the lock lists, and nothing else."""

from collections.abc import Sequence

from toprope.base.errors import UsageError
from toprope.skills.install.agents import AGENTS, UNIVERSAL
from toprope.skills.install.changes import Change, commit, plan
from toprope.skills.install.content import installed_hash, read_package
from toprope.skills.install.finding import Finder
from toprope.skills.install.pinning import placed
from toprope.skills.install.placement import Placement, placement_of
from toprope.skills.install.scope import Scope
from toprope.skills.install.transaction import Transaction, changing


def remove(scope: Scope, names: Sequence[str], *, agents: Sequence[str] = (), force: bool = False) -> list[Change]:
    """`*` names every skill. With `agents`, the other agents keep theirs."""
    leaving = [] if "*" in agents else scope.chosen(agents)
    with changing(scope) as transaction, Finder() as finder:
        named = transaction.lock.named(names) if names else []
        changes = [_removal(transaction, finder, name, leaving, force) for name in named]
        commit(transaction, changes)
    return changes


def _removal(transaction: Transaction, finder: Finder, name: str, leaving: list[str], force: bool) -> Change:
    scope, entry = transaction.scope, transaction.lock.entries[name]
    if "installedHash" not in entry and (pristine := finder.local_files(scope, name, entry)):
        transaction.receipts.add(installed_hash(pristine))  # The `skills` CLI hashes the source, not what it installs.
    now = placement_of(scope, name, entry)
    folders = {scope.folder(agent) for agent in leaving}
    _refuse_shared_folder(name, now, leaving)
    staying = now._replace(agents=[agent for agent in now.agents if leaving and scope.folder(agent) not in folders])
    if not staying.agents:
        return plan(transaction, name, None, staying, {}, force)
    if len(staying.agents) == len(now.agents):
        raise UsageError(
            f"`{name}` is not installed for {' or '.join(leaving)}.", f"It is for {', '.join(now.agents)}."
        )
    if not (kept := next((path for path in staying.paths if path.is_dir()), None)):
        raise UsageError(f"`{name}` has no copy for the other agents.", f"Run `toprope skill restore{scope.flag}`.")
    if any(path.parent in folders for path in staying.paths):  # Their links would keep the copy that has to go.
        staying = staying._replace(copy=True)
    # Whatever the other agents load now, edited or not, they load afterwards.
    change = plan(transaction, name, entry | placed(staying), staying, read_package(kept).files, force)
    return change._replace(after={})


def _refuse_shared_folder(name: str, now: Placement, leaving: list[str]) -> None:
    """An agent that was not named must not lose the skill."""
    for agent in leaving:
        folder = now.scope.folder(agent)
        others = [id for id in now.agents if now.scope.folder(id) == folder]
        if others := [id for id in others if not any(_stands_for(named, id) for named in leaving)]:
            raise UsageError(
                f"{folder} is shared: removing `{name}` for {agent} would remove it for {', '.join(others)} too.",
                "Name those too, or leave out -a to remove it for all agents.",
            )


def _stands_for(one: str, other: str) -> bool:
    """`universal` is the name of a folder's readers, and no agent of its own."""
    return one == other or (UNIVERSAL in (one, other) and AGENTS[one].is_universal and AGENTS[other].is_universal)
