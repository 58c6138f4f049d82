"""The skills that are in a scope's folders, however they got there."""

import os
from pathlib import Path
from typing import NamedTuple

from toprope.skills.install.agents import AGENTS, UNIVERSAL
from toprope.skills.install.lock import Entry, Lock
from toprope.skills.install.scope import Scope
from toprope.skills.layout import MANIFEST, names_in
from toprope.skills.manifest import read_manifest


class Installed(NamedTuple):
    name: str
    path: Path
    agents: list[str]
    entry: Entry
    """Empty for a skill that the lock does not list."""


def installed(scope: Scope) -> list[Installed]:
    _settle(scope)
    entries = Lock(scope).entries
    skills: dict[str, Installed] = {}
    names: dict[object, str] = {}
    for folder, agents in _readers(scope).items():
        for path in skill_folders(folder):
            name = names.get(inode := path.stat()[1:3]) or names.setdefault(inode, skill_name(path))
            skills.setdefault(name, Installed(name, path, [], entries.get(name, {}))).agents.extend(agents)
    return [skills[name]._replace(agents=sorted(set(skills[name].agents))) for name in sorted(skills)]


def _settle(scope: Scope) -> None:
    if scope.is_changing:
        from toprope.skills.install.transaction import changing

        with changing(scope):
            pass


def skill_folders(folder: str | Path) -> list[Path]:
    return [Path(folder, name) for name in names_in(folder) if os.path.isfile(f"{folder}/{name}/{MANIFEST}")]


def skill_name(folder: Path) -> str:
    return (manifest.name if (manifest := read_manifest(folder)) else "") or folder.name


def _readers(scope: Scope) -> dict[str, list[str]]:
    """Each folder, the shared one first, with the agents that read it."""
    sharing = [id for id in scope.present if AGENTS[id].is_universal and id != UNIVERSAL] or [UNIVERSAL]
    readers = {scope.own_folder(AGENTS[UNIVERSAL]): sharing}
    for agent in AGENTS.values():
        folder, is_plain = scope.own_folder(agent), not (scope.is_user or agent.project_folder.startswith("."))
        if agent.id in scope.present or not (is_plain or folder in readers):
            readers.setdefault(folder, []).extend([agent.id] if agent.id != UNIVERSAL else [])
    return readers
