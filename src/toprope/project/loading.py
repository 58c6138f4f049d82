"""Finds and reads the config, and gathers all that a run keeps of its project."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct, convert
from msgspec.structs import astuple

from toprope.base.paths import config_dir, upwards
from toprope.base.text import closest, read_text
from toprope.project.config import ROLE_NAMES, Check, Config, CustomHarness
from toprope.project.detect import detect_checks
from toprope.project.packs import Pack, read_packs

CONFIG_NAMES = (".toprope/config.yaml", ".toprope/config.yml", ".sassywares/config.yaml")
WORKSPACE, NONE = "workspace", "none"


class Project(Struct):
    root: str
    """The folder that holds the config folder, or else the checkout. Paths in the config start here."""
    file: str | None
    config: Config
    checks: list[Check]
    commands: list[str]
    """What the repository, as opposed to the user, asks to have run or allowed. It needs trust."""
    packs: list[Pack] = []
    problems: list[str] = []
    """A line on each pack that could not be read."""


def find_config(directory: Path) -> Path | None:
    """One that says "no git here" does not speak for a repository below it."""
    left_repository = False
    for folder in upwards(directory):
        if file := next((folder / name for name in CONFIG_NAMES if (folder / name).is_file()), None):
            return None if left_repository and topology_in(file) == NONE else file
        left_repository = left_repository or (folder / ".git").exists()
    return None


def topology_in(file: Path) -> str | None:
    """The words are looked for first, so that an ordinary run outlives a mistake made in its config meanwhile."""
    is_named = re.search(rb"(?i)repo\W+(workspace|none)", file.read_bytes())
    return _read(file, read_text(file)).get("git", {}).get("repo") if is_named else None


def _main_checkout_of(checkout: Path) -> Path | None:
    link = checkout / ".git"
    git_dir = checkout / link.read_text().removeprefix("gitdir:").strip() if link.is_file() else link
    return git_dir.resolve().parents[2] if git_dir.match(".git/worktrees/*") else None


def load_project(directory: Path, checkout: Path) -> Project:
    """A linked worktree lacks a config that was never committed. It reads the main checkout's as if it were its own."""
    file, root = find_config(directory), None
    if not file and directory.is_relative_to(checkout) and (main := _main_checkout_of(checkout)):
        file = find_config(main / directory.relative_to(checkout))
        root = checkout / file.parent.parent.relative_to(main) if file and file.is_relative_to(main) else checkout
    return project_from(file, read_text(file) if file else "", checkout, root)


def project_from(file: Path | None, text: str, checkout: Path, root: Path | None = None) -> Project:
    """The project as it would be if its config file held this text."""
    user_file = config_dir() / "config.yaml"
    own = _read(file, text) if file else {}
    config = _with_defaults(_layer(_read(user_file, read_text(user_file)) if user_file.is_file() else {}, own))
    root = root or (file.parent.parent if file else checkout)
    declared = _with_defaults(own)
    listed = (
        detect_checks(root if root.is_relative_to(checkout) else checkout) if config.checks is None else config.checks
    )
    checks = [Check(run=check) if isinstance(check, str) else check for check in listed]
    users_own_checks = config.checks is not None and declared.checks is None
    commands = [f"check: {check.run}" for check in checks if not users_own_checks] + _commands(declared)
    packs, problems = read_packs(checkout)
    commands += [*_reads_outside(declared, root), *(command for pack in packs for command in pack.commands)]
    commands = list(dict.fromkeys(commands))
    return Project(str(root), str(file) if file else None, config, checks, commands, packs, problems)


def _with_defaults(settings: dict[str, Any]) -> Config:
    """Unless told otherwise, learnings are searched for where they are written."""
    config = convert(settings, Config, strict=False)
    if "read" not in settings.get("knowledge", {}):
        config.knowledge.read = [config.artifacts.solutions, config.artifacts.concepts]
    return config


def _reads_outside(config: Config, root: Path) -> list[str]:
    places = ((root / Path(place).expanduser()).resolve() for place in config.knowledge.read)
    return [f"knowledge: show agents {place}" for place in places if not place.is_relative_to(root.resolve())]


def _read(file: Path, text: str) -> dict[str, Any]:
    # Imported here so that a project without config does not pay for YAML.
    from toprope.base.conform import conform
    from toprope.base.yaml import Document

    document = Document(text, str(file))
    settings = conform(document, Config)
    roles: dict[str, Any] = {}
    for name, role in settings.get("roles", {}).items():
        if name.lower() in roles:
            raise document.error(("roles", name), f"the role `{name}` is set twice.")
        # Workflows may bring roles of their own, so only a near miss counts as a typo.
        if (nearest := closest(name.lower(), ROLE_NAMES, 0.85)) and nearest != name.lower():
            raise document.error(("roles", name), f"unknown role `{name}`.", f"Did you mean `{nearest}`?")
        roles[name.lower()] = role
    return settings | {"roles": roles}


def _layer(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    merged = below | above
    for key in below.keys() & above.keys() - {"harness", "base_map"}:
        if isinstance(below[key], dict) and isinstance(above[key], dict):
            merged[key] = _layer(below[key], above[key])
    return merged


def _commands(config: Config) -> list[str]:
    harnesses = [config.harness, *(role.harness for role in config.roles.values())]
    commands = [f"agent: {harness.command}" for harness in harnesses if isinstance(harness, CustomHarness)]
    commands += [f"sandbox setup: {command}" for command in config.sandbox.setup]
    commands += [f"sandbox teardown: {command}" for command in config.sandbox.teardown]
    commands += [
        f"hook: {entry}" for points in config.hooks.pr.values() for at in astuple(points) for entry in at or ()
    ]
    commands += [f"mirror: push the workspace's own files to {config.git.remote}"] if config.git.remote else []
    commands += [f"notify: {config.notify}"] if config.notify else []
    commands += [f"access: write to {path}" for path in config.access.write]
    return commands + (["access: the network"] if config.access.network else [])
