"""The bundled skills, and the copies of them that are installed."""

from functools import cache
from pathlib import Path
from typing import Literal

from toprope.harness.places import PLACES, read_settings
from toprope.skills.install.content import read_package
from toprope.skills.install.drift import KINDS, drift
from toprope.skills.install.inventory import skill_folders
from toprope.skills.install.loading import loaded_copies
from toprope.skills.install.lock import Lock, source_hash
from toprope.skills.install.placement import placement_of
from toprope.skills.install.scope import Scope

SUITE = Path(__file__).parents[2] / "suite"
"""Also the root of the Claude Code plugin, and what the pi package lists."""

ScopeName = Literal["user", "project"]


def scopes(root: Path) -> dict[ScopeName, Scope]:
    user, project = Scope.user(), Scope.project(root)
    return {"user": user} if user.base == project.base else {"user": user, "project": project}


@cache
def bundled() -> dict[str, str]:
    """Each skill's name, with its hash."""
    return _hashes(SUITE)


def locked(scope: Scope) -> dict[str, str]:
    entries = Lock(scope).entries
    return {name: source_hash(entries[name]) for name in bundled() if name in entries}


def present_agents() -> list[str]:
    return [name for name, places in PLACES.items() if places.present()]


def is_in_place(scope: Scope, agents: list[str]) -> bool:
    """Whether this version's skills are installed, as they came, where these agents read."""
    if locked(scope) != bundled() or _damage(scope):
        return False
    entries, wanted = Lock(scope).entries, {scope.folder(agent) for agent in scope.chosen(agents)}
    return all(wanted <= {path.parent for path in placement_of(scope, name, entries[name]).paths} for name in bundled())


def plugin_folder() -> Path | None:
    """Where Claude Code keeps its copy, if the plugin is switched on."""
    folder = PLACES["claude"].folder()
    if not read_settings(folder / "settings.json").get("enabledPlugins", {}).get("toprope@toprope"):
        return None
    copies = read_settings(folder / "plugins/installed_plugins.json").get("plugins", {}).get("toprope@toprope")
    return Path(copies[0]["installPath"]) if copies else None


def has_pi_package() -> bool:
    folder = PLACES["pi"].folder()
    sources = [str(found) for found in read_settings(folder / "settings.json").get("packages", [])]
    return any("toprope" in source or (folder / source / "src/toprope/suite").is_dir() for source in sources)


def describe_installs(root: Path) -> list[str]:
    found = [f"The skills are installed in {name} scope, in {scope.folder()}." for name, scope in _installs(root)]
    if plugin := plugin_folder():
        found.append(f"Claude Code has the plugin, in {plugin}.")
    for agent, load in loaded_copies("toprope-work", root).items():
        if agent in present_agents():
            folders = " and ".join(str(path.parent) for path in load.paths)
            found.append(f"{agent} loads {folders}{f': {load.note}' if load.note else ''}.")
    return found


def check_installs(root: Path) -> list[str]:
    """Where a copy differs from its lock, or from the skills that this CLI came with."""
    problems = []
    for name, scope in _installs(root):
        problems += _damage(scope)
        if locked(scope) != bundled():
            problems.append(
                f"The skills in {name} scope are for another version of Toprope. `toprope setup` updates them."
            )
    if (plugin := plugin_folder()) and _hashes(plugin) != bundled():
        problems.append("Claude Code's plugin is for another version of Toprope. Update one to match the other.")
    return problems


def edited(scope: Scope) -> set[str]:
    return {found.name for found in drift(scope) if found.kind == "edited"} & bundled().keys()


def _installs(root: Path) -> list[tuple[ScopeName, Scope]]:
    return [(name, scope) for name, scope in scopes(root).items() if locked(scope)]


def _damage(scope: Scope) -> list[str]:
    """Only the copies are compared with the pin, since the source is whichever version is installed."""
    names = bundled()
    ours = [found for found in drift(scope) if found.name in names and found.kind != "source"]
    return [f"{found.path} {KINDS[found.kind][0]}." for found in ours]


def _hashes(suite: Path) -> dict[str, str]:
    return {folder.name: read_package(folder).hash for folder in skill_folders(suite / "skills")}
