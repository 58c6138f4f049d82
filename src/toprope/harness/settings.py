"""Adds to an agent's settings, and later takes out exactly that. Everything else in a file stays.

    edits = plan_edits(owner, wanted)   # show each `edit.diff`, and once the user agrees:
    apply_edits(owner, edits)

Planning with nothing wanted takes the owner's additions out.
"""

import difflib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.json import decode, encode

from toprope.base.database import database
from toprope.base.errors import TopropeError
from toprope.base.text import read_text
from toprope.harness.json_entries import Entry, add_entries, remove_entries


class Addition(Struct):
    """A whole file of Toprope's, or entries in a JSON file of the user's."""

    file: str
    text: str | None = None
    entries: list[Entry] = []


class Applied(Struct):
    original: str | None
    written: str
    entries: list[Entry] | None
    """Only those that were not there before. None for a whole file."""
    made_folders: list[str] = []


class Edit(Struct):
    file: str
    before: str | None
    after: str | None
    """None where there is no file."""
    applied: Applied | None

    @property
    def diff(self) -> list[str]:
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        return list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]


def hook_entry(event: str, command: str, timeout: int = 10) -> Entry:
    """In the form that Claude Code's settings.json and Codex's hooks.json share. It is harmless without `toprope`."""
    hook: dict[str, Any] = {"type": "command", "command": f"{command} || true", "timeout": timeout}
    return Entry(["hooks", event], {"hooks": [hook]})


def plan_edits(owner: str, wanted: Iterable[Addition]) -> list[Edit]:
    """What would make the owner's additions exactly these. It writes nothing."""
    earlier, additions = _applied(owner), {addition.file: addition for addition in wanted}
    edits = [_plan(file, earlier.get(file), additions.get(file)) for file in earlier | additions]
    return [edit for edit in edits if edit.before != edit.after or (edit.file in earlier and not edit.applied)]


def apply_edits(owner: str, edits: list[Edit]) -> None:
    """Can be repeated after a crash. An edit is on record for as long as it may be in its file."""
    for edit in edits:
        path, earlier = Path(edit.file), _applied(owner).get(edit.file)
        if _read(path) not in (edit.before, edit.after):
            raise TopropeError(f"{path} has changed since the edit was shown, and was left alone.", "Start again.")
        if edit.applied:
            missing = [str(folder) for folder in path.parents if not folder.exists()]
            edit.applied.made_folders = earlier.made_folders if earlier else missing
            database().write(
                "insert or replace into settings_edits values (?, ?, ?)", owner, edit.file, encode(edit.applied)
            )
        _write(path, edit.after)
    for edit in reversed(edits):
        if not edit.applied and (earlier := _applied(owner).get(edit.file)):
            for folder in earlier.made_folders:
                with suppress(OSError):
                    os.rmdir(folder)
            database().write("delete from settings_edits where owner = ? and file = ?", owner, edit.file)


def edited_files(owner: str) -> list[str]:
    return list(_applied(owner))


def _plan(file: str, earlier: Applied | None, addition: Addition | None) -> Edit:
    before = _read(Path(file))
    users = _without(file, before, earlier) if earlier else before
    if not addition:
        return Edit(file, before, users, None)
    if addition.text is not None:
        return Edit(file, before, addition.text, Applied(users, addition.text, None))
    still_wanted = earlier and all(entry in addition.entries for entry in earlier.entries or ())
    if still_wanted and not add_entries(file, before, addition.entries)[1]:
        return Edit(file, before, before, earlier)
    after, added = add_entries(file, users, addition.entries)
    return Edit(file, before, after, Applied(users, after, added))


def _without(file: str, text: str | None, applied: Applied) -> str | None:
    """An untouched file gets its old bytes back. A whole file that the user has edited since is theirs."""
    if text == applied.written:
        return applied.original
    return remove_entries(file, text, applied.entries) if text and applied.entries else text


def _applied(owner: str) -> dict[str, Applied]:
    rows = database().rows("select file, edit from settings_edits where owner = ? order by rowid", owner)
    return {row["file"]: decode(row["edit"], type=Applied) for row in rows}


def _read(path: Path) -> str | None:
    if not path.exists():
        return None
    read_text(path)  # For its refusal of what is too large, or not UTF-8.
    return path.read_bytes().decode()


def _write(path: Path, text: str | None) -> None:
    """Through a link, since settings often live in a dotfiles repository, and keeping the file's mode."""
    if text is None:
        path.unlink(missing_ok=True)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}.toprope")
    aside.touch(mode=path.stat().st_mode & 0o777 if path.exists() else 0o644)
    aside.write_bytes(text.encode())
    aside.replace(path)
