"""Works out what installing or removing a skill would do to the disk, and refuses to touch what is the user's."""

import os
from pathlib import Path
from typing import NamedTuple

from toprope.base.errors import TopropeError
from toprope.skills.install.content import Files, authored, has_hash, installed_hash, plain, read_installed
from toprope.skills.install.lock import Entry
from toprope.skills.install.placement import Placement, matches, placement_of
from toprope.skills.install.transaction import Replacement, Transaction

FORCE_HINT = "Move it aside, or pass --force, which saves it first."


class Change(NamedTuple):
    name: str
    entry: Entry | None
    """The lock's new entry."""
    placement: Placement
    replacements: dict[Path, Replacement]
    before: Files
    after: Files
    notes: list[str]


def plan(
    transaction: Transaction, name: str, entry: Entry | None, placement: Placement, files: Files, force: bool
) -> Change:
    """The change that leaves the files at exactly the placement's paths."""
    old = transaction.lock.entries.get(name)
    former = placement_of(placement.scope, name, old).paths if old else {}
    change = Change(name, entry, placement, {}, {}, authored(files), [])
    for path in (wanted := placement.paths) | former:
        content = (
            None if path not in wanted else os.path.relpath(placement.shared, path.parent) if wanted[path] else files
        )
        found = read_installed(path) if path.is_dir() and not path.is_symlink() else None
        if found and not change.before:
            change.before.update(found)
        if _is_in_place(path, content, found):
            continue
        objection = os.path.lexists(path) and _objection(
            transaction, change, path, found, old if path in former else None
        )
        if objection and not force:
            raise TopropeError(f"{path} {objection}.", FORCE_HINT)
        change.replacements[path] = Replacement(content, save=bool(objection))
    return change


def _is_in_place(path: Path, content: Files | str | None, found: Files | None) -> bool:
    if content is None:
        return not os.path.lexists(path)
    if isinstance(content, str):
        return path.is_symlink() and os.readlink(path) == content
    return found == authored(content)


def _objection(transaction: Transaction, change: Change, path: Path, found: Files | None, old: Entry | None) -> str:
    if found is None:
        return "" if change.placement.links_to_shared(path) else "is a link or a file that was not installed"
    if not found or plain(found) == plain(change.after):
        return ""
    if old is None:
        return "is a folder that was not installed from a source"
    is_unedited = matches(found, old) or has_hash(found, transaction.receipts)
    return "" if is_unedited else "has been edited since it was installed"


def commit(transaction: Transaction, changes: list[Change]) -> None:
    """Makes the changes, and adds to their notes where anything of the user's was saved."""
    entries = {c.name: c.entry for c in changes if c.entry != transaction.lock.entries.get(c.name)}
    replacements = {path: replacement for change in changes for path, replacement in change.replacements.items()}
    saved = transaction.commit(
        replacements, entries, [installed_hash(change.after) for change in changes if change.after]
    )
    for change in changes:
        change.notes.extend(f"{path} is saved in {saved[path]}." for path in change.replacements if path in saved)
