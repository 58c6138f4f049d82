"""Compares what is installed with the lock. It writes nothing, and uses no network."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from toprope.skills.install.content import Files, has_hash, plain, read_installed
from toprope.skills.install.finding import Finder
from toprope.skills.install.lock import Entry
from toprope.skills.install.placement import Placement, matches, placement_of
from toprope.skills.install.scope import Scope
from toprope.skills.install.sources import recorded_source
from toprope.skills.install.transaction import Transaction

_RESTORE = "Run `toprope skill restore{}`."
# What each kind means, and its mend.
KINDS = {
    "missing": ("is missing", _RESTORE),
    "outdated": ("is another version than the lock's", _RESTORE),
    "edited": ("has been edited", "`toprope skill restore{} --force` saves your copy, and puts back the locked one."),
    "link": ("is not a working link to the shared copy", _RESTORE),
    "source": ("no longer has what the lock pins", "`toprope skill update{}` shows the change, and pins it."),
    "interrupted": ("was being changed by a command that did not finish", _RESTORE),
}


class Drift(NamedTuple):
    name: str
    kind: str
    path: Path


def drift(scope: Scope) -> list[Drift]:
    if scope.is_changing:
        return [Drift("", "interrupted", scope.lock_file)]
    transaction = Transaction(scope)
    with Finder() as finder:
        return [found for name in transaction.lock.entries for found in _skill_drift(transaction, finder, name)]


def _skill_drift(transaction: Transaction, finder: Finder, name: str) -> Iterator[Drift]:
    scope, entry = transaction.scope, transaction.lock.entries[name]
    placement, pristine = placement_of(scope, name, entry), finder.local_files(scope, name, entry)
    if entry.get("sourceType") == "local" and pristine is None:
        yield Drift(name, "source", Path(recorded_source(entry, scope).location))
    for path, is_link in (placement.paths or {placement.shared: False}).items():
        if not os.path.lexists(path):
            yield Drift(name, "missing", path)
        elif kind := _link_drift(placement, path) if is_link else _copy_drift(transaction, path, entry, pristine):
            yield Drift(name, kind, path)


def _link_drift(placement: Placement, path: Path) -> str:
    return "" if os.path.realpath(path) == os.path.realpath(placement.shared) else "link"


def _copy_drift(transaction: Transaction, path: Path, entry: Entry, pristine: Files | None) -> str:
    files = read_installed(path) if path.is_dir() else {}
    if matches(files, entry) or (pristine and plain(files) == plain(pristine)):
        return ""
    return "outdated" if has_hash(files, transaction.receipts) else "edited"
