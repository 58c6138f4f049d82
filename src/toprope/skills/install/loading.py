"""Which copy each harness loads when it finds one name in several folders."""

import os
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from toprope.harness.places import PLACES, Places
from toprope.skills.install.inventory import skill_folders, skill_name

_NOTES = {
    "codex": "it lists each, and `$name` then loads none",
    "opencode": "which one it loads varies",
    "pi": "if the project is trusted; otherwise the global one",
}


class Load(NamedTuple):
    scope: str
    """`project`, `global`, or `both` for a harness that does not choose."""
    paths: list[Path]
    note: str


class Loader:
    """Reads each folder once, however many names are asked about."""

    def __init__(self, project: Path) -> None:
        self._searches = {name: _search_order(places, project) for name, places in PLACES.items()}
        self._named = cache(lambda folder: {skill_name(path): path for path in skill_folders(folder)})

    def loads(self, name: str) -> dict[str, Load]:
        """By harness, for those that would find the skill at all."""
        return {harness: load for harness in PLACES if (load := self._load(harness, name))}

    def contested(self, name: str) -> dict[str, Load]:
        """The same, but nothing unless the name is in both scopes."""
        return self.loads(name) if name in self._in_both else {}

    @cached_property
    def _in_both(self) -> set[str]:
        users, own = self._folders("global"), self._folders("project")
        if not (both := (names := self._names_in(users)) and names & self._names_in(own)):
            return both
        # In the home folder, the project's folders are the user's.
        real = set(map(os.path.realpath, users))
        return both & self._names_in([folder for folder in own if os.path.realpath(folder) not in real])

    def _folders(self, wanted: str) -> list[Path]:
        return [folder for search in self._searches.values() for scope, folder in search if scope == wanted]

    def _names_in(self, folders: list[Path]) -> set[str]:
        return {name for folder in folders for name in self._named(folder)}

    def _load(self, harness: str, name: str) -> Load | None:
        found = [(scope, path) for scope, folder in self._searches[harness] if (path := self._named(folder).get(name))]
        if not found:
            return None
        scopes, copies = {scope for scope, _ in found}, {os.path.realpath(path): path for _, path in found[::-1]}
        note = _NOTES.get(harness, "") if len(copies) > 1 and len(scopes) > 1 else ""
        if note and not PLACES[harness].winner:
            return Load("both", sorted(copies.values()), note)
        return Load(found[0][0], [found[0][1]], note)


def _search_order(places: Places, project: Path) -> list[tuple[str, Path]]:
    own, users = [("project", f) for f in places.skills(project)], [("global", f) for f in places.skills()]
    return users + own if places.winner == "user" else own + users


def loaded_copies(name: str, project: Path) -> dict[str, Load]:
    return Loader(project).loads(name)
