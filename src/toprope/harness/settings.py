"""Adds to an agent's settings, and later takes out exactly that. Everything else in a file stays.

    edits = plan_edits(owner, wanted)   # show each `edit.diff`, and once the user agrees:
    apply_edits(owner, edits)

Planning with nothing wanted takes the owner's additions out.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import product
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.json import decode, encode

from toprope.base.database import database
from toprope.base.errors import TopropeError, UsageError
from toprope.base.text import digest, read_text, write_text
from toprope.harness.json_entries import Added, Entry, add_entry, remove_entry

_PIECE = re.compile(r'\s*(?:"(?:[^"\\\n]|\\.)*"|\w+|\S)')
_EMPTY = "{}\n"


class Addition(Struct):
    """A whole file of Toprope's, or entries in a JSON file of the user's, or a line in another."""

    file: str
    text: str | None = None
    entries: list[Entry] = []
    line: str | None = None


class Applied(Struct):
    """Holds none of the user's text, since settings can hold keys."""

    created: bool
    added: list[Added] = []
    digest: str | None = None
    """Of a whole file."""
    line: str | None = None
    """With the line breaks that came with it."""
    made_folders: list[str] = []


class Edit(Struct):
    """Holds the user's text, so record its `diff` in a journal, and not the edit."""

    file: str
    before: str | None
    after: str | None
    """None where there is no file."""
    applied: Applied | None

    @property
    def diff(self) -> list[str]:
        """Only the text that comes and goes."""
        before, after = (_PIECE.findall(text or "") for text in (self.before, self.after))
        lines = []
        for change, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
            for mark, pieces in (("-", before[start:end]), ("+", after[new_start:new_end])) * (change != "equal"):
                lines += [f"{mark} {line}" for line in "".join(pieces).splitlines() if line.strip(" \t,")]
        return lines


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
            _share_credit(edit.file, edit.applied)
            database().write(
                "insert or replace into settings_edits values (?, ?, ?)", owner, edit.file, encode(edit.applied)
            )
        if edit.after is None:
            path.unlink(missing_ok=True)
        elif edit.after != edit.before:
            write_text(path, edit.after)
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
    if (addition and addition.line) or (earlier and earlier.line):
        return _plan_line(file, before, earlier, addition.line if addition else None)
    if addition and addition.text is None:
        return _plan_entries(file, before, earlier, addition.entries)
    if earlier and not earlier.digest:
        edit = _plan_entries(file, before, earlier, [])
        is_empty = earlier.created and (edit.after or "").strip() in ("", "{}")
        return Edit(file, before, None if is_empty or before is None else edit.after, None)
    # A whole file that the user wrote or has edited is theirs.
    is_ours = before is None or (earlier and earlier.digest == digest(before))
    if not addition:
        return Edit(file, before, None if is_ours else before, None)
    if not (is_ours or before == addition.text):
        raise UsageError(
            f"{file} is not as Toprope would write it, and was left alone.", "Move it away, and try again."
        )
    return Edit(file, before, addition.text, Applied(True, digest=digest(addition.text)))


def _plan_line(file: str, before: str | None, earlier: Applied | None, line: str | None) -> Edit:
    text = before or ""
    if line:
        newline = "\r\n" if "\r\n" in text else "\n"
        added = newline * (text[-1:] not in "\n") + line + newline
        applied = Applied(before is None, line=added)
        return Edit(file, before, *((before, earlier) if line in text.splitlines() else (text + added, applied)))
    assert earlier and earlier.line
    others = "".join(kept for kept in text.splitlines(keepends=True) if kept.strip() != earlier.line.strip())
    after = text.removesuffix(earlier.line) if text.endswith(earlier.line) else others
    return Edit(file, before, None if before is None or (earlier.created and not after) else after, None)


def _plan_entries(file: str, before: str | None, earlier: Applied | None, entries: list[Entry]) -> Edit:
    text = before if before and before.strip("\ufeff \t\r\n") else _EMPTY
    kept = [added for added in earlier.added if added.entry in entries] if earlier else []
    for added in reversed(earlier.added if earlier else []):
        text = text if added in kept else remove_entry(file, text, added)
    for entry in entries:
        text, new = add_entry(file, text, entry)
        kept = [*(added for added in kept if added.entry != entry), new] if new else kept
    return Edit(file, before, text, Applied(earlier.created if earlier else before is None, kept))


def _share_credit(file: str, applied: Applied) -> None:
    """What another owner made, and this one now uses too, goes with whichever leaves last."""
    for row in database().rows("select edit from settings_edits where file = ?", file):
        other = decode(row[0], type=Applied)
        applied.created |= other.created
        for ours, theirs in product(applied.added, other.added):
            if ours.found and ours.entry.keys[: ours.found] == theirs.entry.keys[: ours.found]:
                ours.found = min(ours.found, theirs.found)


def _applied(owner: str) -> dict[str, Applied]:
    rows = database().rows("select file, edit from settings_edits where owner = ? order by rowid", owner)
    return {row["file"]: decode(row["edit"], type=Applied) for row in rows}


def _read(path: Path) -> str | None:
    return read_text(path, exact=True) if path.exists() else None
