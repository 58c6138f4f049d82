"""The lock files of the `skills` CLI. Whatever in them is not understood is kept."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from toprope.base.errors import UsageError
from toprope.base.text import read_text
from toprope.skills.install.scope import Scope

Entry = dict[str, Any]

_TEXTS = ("sourceType", "sourceUrl", "ref", "skillPath", "computedHash", "skillFolderHash", "installedHash", "commit")
_UNTOUCHED = "Nothing was changed."


class Lock:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.file = scope, scope.lock_file
        version = 3 if scope.is_user else 1
        empty: dict[str, Any] = {"version": version, "skills": {}}
        self.data = _parse(self.file, version) if self.file.exists() else empty
        self.entries: dict[str, Entry] = self.data["skills"]

    def named(self, names: Sequence[str]) -> list[str]:
        """The entries' names for what the user typed; all of them for nothing or `*`."""
        if not names or "*" in names:
            return list(self.entries)
        spelled = {name.lower(): name for name in self.entries}
        if unknown := next((name for name in names if name.lower() not in spelled), None):
            raise self._lacks(unknown)
        return list(dict.fromkeys(name if name in self.entries else spelled[name.lower()] for name in names))

    def _lacks(self, name: str) -> UsageError:
        lacking = self.file if self.file.exists() else f"{self.file.parent} has no {self.file.name}, so it"
        hint = f"Only what a lock lists is ever changed. See `toprope skill list{self.scope.flag}`."
        with suppress(UsageError):
            if name.lower() in map(str.lower, Lock(Scope.user()).entries):
                hint = "It is installed for the user: add -g."
        return UsageError(f"{lacking} has no skill `{name}`.", hint)

    def text_with(self, changed: dict[str, Entry | None]) -> str:
        skills = {name: entry for name, entry in (self.entries | changed).items() if entry is not None}
        if not self.scope.is_user:
            skills = dict(sorted(skills.items(), key=lambda item: item[0].encode("utf-16-be")))
        text = json.dumps(self.data | {"skills": skills}, indent=2, ensure_ascii=False)
        return text if self.scope.is_user else text + "\n"


def _parse(file: Path, version: int) -> dict[str, Any]:
    text = read_text(file)
    try:
        data = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        place = f"{file}:{getattr(error, 'lineno', 1)}"
        if re.search("^<{7}", text, re.M):
            hint = f"{_UNTOUCHED} Resolve it, then run `toprope skill restore`."
            raise UsageError(f"{place}: the lock has a merge conflict.", hint) from None
        raise UsageError(f"{place}: the lock is not valid JSON.", f"{_UNTOUCHED} Mend the file.") from None
    if not (isinstance(data, dict) and data.get("version") == version and isinstance(data.get("skills"), dict)):
        raise UsageError(f"{file} is not a lock of version {version}, with `skills`.", f"{_UNTOUCHED} Mend the file.")
    for name, entry in data["skills"].items():
        if not _is_entry(entry):
            raise UsageError(f"{file}: the entry for `{name}` is malformed.", f"{_UNTOUCHED} Mend the file.")
    return data


def _is_entry(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("source"), str)
        and all(isinstance(entry.get(key), str | None) for key in _TEXTS)
        and not any("\0" in (entry.get(key) or "") for key in ("source", *_TEXTS))
        and isinstance(agents := entry.get("agents", []), list)
        and all(isinstance(agent, str) for agent in agents)
    )


def source_hash(entry: Entry) -> str:
    return str(entry.get("computedHash") or entry.get("skillFolderHash") or "")
