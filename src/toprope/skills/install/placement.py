"""Which paths an installed skill has, and whether what is at each of them is still what was installed."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from toprope.skills.install.agents import AGENTS
from toprope.skills.install.content import Files, git_tree_id, has_hash, plain
from toprope.skills.install.lock import Entry, source_hash
from toprope.skills.install.scope import Scope
from toprope.skills.layout import letters
from toprope.skills.manifest import read_manifest

MAX_FOLDER_BYTES = 255


class Placement(NamedTuple):
    scope: Scope
    folder: str
    agents: list[str]
    copy: bool = False

    @property
    def shared(self) -> Path:
        return self.scope.folder() / self.folder

    @property
    def paths(self) -> dict[Path, bool]:
        """Each path, real copies first, with whether it is a link to the shared copy."""
        own = dict.fromkeys((self.scope.folder(agent) / self.folder for agent in self.agents), False)
        if self.copy or len(own) < 2:
            return own
        return {self.shared: False} | {path: True for path in own if path != self.shared}

    def links_to_shared(self, path: Path) -> bool:
        """Also true of the link that the `skills` CLI leaves dangling in an agent's folder that is itself a link."""
        if not path.is_symlink():
            return False
        target = path.parent / os.readlink(path)
        dangles = not os.path.exists(path) and target.parts[-3:] == (".agents", "skills", self.folder)
        return dangles or Path(os.path.realpath(target.parent), target.name) == self.shared


def folder_name(name: str) -> str:
    """As the `skills` CLI makes it, except that letters outside ASCII are kept."""
    made = _ascii_folder(name) if name.isascii() else letters(name)
    return (made or _symbols_folder(name)).encode()[:MAX_FOLDER_BYTES].decode(errors="ignore")


def _ascii_folder(name: str) -> str:
    return re.sub("[^a-z0-9._]+", "-", name.lower()).strip(".-") or "unnamed-skill"


def _symbols_folder(name: str) -> str:
    return f"skill-{name.encode().hex()}"


def placement_of(scope: Scope, name: str, entry: Entry) -> Placement:
    """From the entry or, as the `skills` CLI records neither agents nor mode, from what is on disk."""
    placement = Placement(scope, _installed_folder(scope, name), [])
    if "agents" in entry:
        return placement._replace(
            agents=[id for id in entry["agents"] if id in AGENTS], copy=entry.get("mode") == "copy"
        )
    paths = {agent: scope.folder(agent) / placement.folder for agent in scope.holders.get(placement.folder, [])}
    links = [agent for agent, path in paths.items() if placement.links_to_shared(path)]
    # A folder in a project's plain `skills/` is the project's own.
    hidden = (agent for agent in paths if scope.is_user or AGENTS[agent].project_folder.startswith("."))
    copies = [agent for agent in hidden if not paths[agent].is_symlink()]
    if links:
        return placement._replace(agents=["universal", *links])
    return placement._replace(agents=copies, copy=len({paths[agent] for agent in copies}) > 1)


def _installed_folder(scope: Scope, name: str) -> str:
    theirs = _ascii_folder(name)
    for agent in [] if name.isascii() else scope.holders.get(theirs, []):
        if (manifest := read_manifest(scope.folder(agent) / theirs)) and manifest.name == name:
            return theirs
    return folder_name(name)


def matches(files: Files, entry: Entry) -> bool:
    """Whether an installed copy is the one that the entry locks."""
    recorded = entry.get("installedHash") or source_hash(entry)
    return recorded in map(git_tree_id, (files, plain(files))) if len(recorded) == 40 else has_hash(files, {recorded})
