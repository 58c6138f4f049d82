"""Where packs are kept. This imports next to nothing, so that a hook can ask whether there is any."""

import os
from pathlib import Path

from toprope.base.paths import config_dir, xdg_home

_SUFFIXES = (".yaml", ".yml")


def repository_pack_files(root: Path) -> list[Path]:
    stems = (".toprope/pack", ".claude/sherpa", ".codex/sherpa")
    return [file for stem in stems for suffix in _SUFFIXES if (file := root / f"{stem}{suffix}").is_file()]


def user_pack_files() -> list[Path]:
    sherpas = [xdg_home("XDG_CONFIG_HOME", ".config") / "sherpa/projects", Path.home() / ".claude/sherpa/projects"]
    moved = os.environ.get("WORKFLOW_PACKS_DIR")
    folders = [config_dir() / "packs", *([Path(moved).expanduser().absolute()] if moved else sherpas)]
    files = (file for folder in folders if folder.is_dir() for file in sorted(folder.iterdir()))
    return [file for file in files if file.suffix.lower() in _SUFFIXES and file.is_file()]
