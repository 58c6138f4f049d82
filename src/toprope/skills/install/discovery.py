"""Finds the skills in a source, where the `skills` CLI looks for them and in its order."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from toprope.base.errors import UsageError
from toprope.base.text import read_text
from toprope.skills.install.agents import AGENTS
from toprope.skills.install.lock import Lock
from toprope.skills.install.scope import Scope
from toprope.skills.layout import MANIFEST, names_in
from toprope.skills.manifest import read_manifest
from toprope.skills.rules import Problems

_UNSEARCHED = {"node_modules", ".git", "dist", "build", "__pycache__"}
_FORMER_FOLDERS = [f".{agent}/skills" for agent in ("cline", "codex", "factory", "github", "kilo", "opencode", "pi")]
_AGENT_FOLDERS = sorted({*_FORMER_FOLDERS, *(a.project_folder for a in AGENTS.values() if a.project_folder[0] == ".")})


class Found(NamedTuple):
    name: str
    description: str
    folder: Path
    internal: bool


class Catalogue(NamedTuple):
    skills: dict[str, Found]
    skipped: dict[Path, str]
    """Folders that look like skills and are not offered, each with the reason."""


def discover(start: Path, full_depth: bool = False) -> Catalogue:
    catalogue = Catalogue({}, {})
    if MANIFEST in names_in(start):
        _consider(start, start, catalogue)
    if catalogue.skills and not full_depth:
        return catalogue
    for folder in dict.fromkeys(_usual_places(start)):
        _consider(start, folder, catalogue)
    if full_depth or not catalogue.skills:
        for folder in _below(start, 5, inside_skills=True):
            _consider(start, folder, catalogue)
    return catalogue


def _usual_places(start: Path) -> Iterator[Path]:
    yield from _below(start, 1)
    for name in ("skills", "skills/.curated", "skills/.experimental", "skills/.system"):
        yield from _below(start / name, 3)
    installed: dict[str, Any] = {}
    with suppress(UsageError):
        installed = Lock(Scope.project(start)).entries
    for name in _AGENT_FOLDERS:
        if os.path.isdir(f"{start}/{name}"):
            yield from (folder for folder in _below(start / name, 3) if folder.name not in installed)
    for folder in _plugin_folders(start):
        yield from [folder] if MANIFEST in names_in(folder) else _below(folder, 1)


def _below(folder: Path, depth: int, inside_skills: bool = False) -> Iterator[Path]:
    for name in names_in(folder):
        child = folder / name
        if name in _UNSEARCHED or child.is_symlink():
            continue
        if is_skill := MANIFEST in names_in(child):
            yield child
        if depth > 1 and (inside_skills or not is_skill):
            yield from _below(child, depth - 1, inside_skills)


def _plugin_folders(start: Path) -> Iterator[Path]:
    marketplace = _plugin_file(start, "marketplace.json")
    base = marketplace["metadata"].get("pluginRoot") if isinstance(marketplace.get("metadata"), dict) else None
    plugins = [(start / str(base or ""), plugin) for plugin in _listed(marketplace, "plugins")]
    for root, plugin in [*plugins, (start, _plugin_file(start, "plugin.json"))]:
        if isinstance(plugin, dict) and isinstance(source := plugin.get("source", "./"), str):
            folders = (root / source / str(path) for path in [*_listed(plugin, "skills"), "skills"])
            yield from (Path(os.path.normpath(folder)) for folder in folders)


def _plugin_file(start: Path, name: str) -> dict[str, Any]:
    file = start / ".claude-plugin" / name
    with suppress(UsageError, ValueError, RecursionError):
        if file.is_file() and isinstance(data := json.loads(read_text(file)), dict):
            return data
    return {}


def _listed(data: dict[str, Any], key: str) -> list[Any]:
    return data[key] if isinstance(data.get(key), list) else [data[key]] if key in data else []


def _consider(start: Path, folder: Path, catalogue: Catalogue) -> None:
    real, problems = Path(os.path.realpath(folder)), Problems()
    if not (real.is_relative_to(start) and Path(os.path.realpath(real / MANIFEST)).is_relative_to(real)):
        catalogue.skipped[folder] = "it is reached by a link that leaves its folder."
    elif not (manifest := read_manifest(real, problems)):
        catalogue.skipped[folder] = problems[-1].message
    elif not (manifest.name and manifest.description):
        catalogue.skipped[folder] = "it needs both a name and a description."
    else:
        metadata = manifest.fields.get("metadata")
        internal = isinstance(metadata, dict) and metadata.get("internal") is True
        first = catalogue.skills.setdefault(manifest.name, Found(manifest.name, manifest.description, real, internal))
        if first.folder != real:
            catalogue.skipped[folder] = f"{first.folder.relative_to(start)} is also named `{manifest.name}`."
