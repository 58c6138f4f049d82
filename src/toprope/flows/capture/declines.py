"""The names that a project has said no to, in a file that can be committed."""

import json
from pathlib import Path
from typing import Any

import msgspec

from toprope.base.errors import UsageError
from toprope.base.text import read_text, write_text

OWN_FILE, PI_FILE = ".toprope/learn.json", ".pi/auto-skill.json"


class Settings(msgspec.Struct):
    enabled: bool = True
    declined: list[str] = []


class Declines:
    """Both files are read. A new name goes to pi-auto-skill's if the project has one."""

    def __init__(self, root: Path) -> None:
        self.contents = {file: _read(file) for file in (root / PI_FILE, root / OWN_FILE) if file.exists()}
        self.file = next(iter(self.contents), root / OWN_FILE)

    @property
    def names(self) -> list[str]:
        return sorted({_plain(name) for content in self.contents.values() for name in content.get("declined", [])})

    @property
    def switched_off_by(self) -> list[Path]:
        return [file for file, content in self.contents.items() if content.get("enabled") is False]

    def add(self, name: str) -> None:
        self._update(self.file, declined=sorted({*self.contents.get(self.file, {}).get("declined", []), name}))

    def forget(self, name: str) -> None:
        if _plain(name) not in self.names:
            raise UsageError(f"`{name}` is not a declined name.", f"Declined: {', '.join(self.names) or 'none'}.")
        for file, content in self.contents.items():
            listed = content.get("declined", [])
            if (kept := [other for other in listed if _plain(other) != _plain(name)]) != listed:
                self._update(file, declined=kept)

    def switch_on(self) -> None:
        for file in self.switched_off_by:
            self._update(file, enabled=True)

    def _update(self, file: Path, **changes: Any) -> None:
        self.contents[file] = self.contents.get(file, {}) | changes
        write_text(file, json.dumps(self.contents[file], indent=2, ensure_ascii=False) + "\n")


def _plain(name: str) -> str:
    return name.strip().lower()


def _read(file: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(file).strip() or "{}")
        content = {
            key.lower() if key.lower() in Settings.__struct_fields__ else key: content[key] for key in {**content}
        }
        msgspec.convert(content, Settings)
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError(f"{file} cannot be read: {error}.", 'It should look like {"declined": ["a-name"]}.') from None
    return content
