"""Where each agent CLI keeps its skills and settings."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from toprope.base.paths import xdg_home

SHARED_SKILLS = ".agents/skills"


class Places(NamedTuple):
    """`project` is the root of a project, or None for the user's own scope."""

    name: str
    folder_name: str
    """In a project."""
    home_name: str
    """Under the user's home, unless `home_variable` moves it."""
    home_variable: str
    skill_folders: tuple[str, ...]
    """Those that it reads, in either scope, the one that wins first. "own" is `skills` in its own folder."""
    winner: str | None
    """Which scope's copy it loads when a name is in both: user or project. None if there is no telling."""

    def folder(self, project: Path | None = None) -> Path:
        if project:
            return project / self.folder_name
        if self.home_name.startswith(".config/"):
            return xdg_home(self.home_variable, ".config") / self.name
        if self.name == "gemini":  # Its variable stands in for the home, not for the folder.
            return xdg_home(self.home_variable, "") / self.home_name
        return xdg_home(self.home_variable, self.home_name).expanduser()

    def skills(self, project: Path | None = None) -> list[Path]:
        root = project or Path.home()
        return [self.folder(project) / "skills" if name == "own" else root / name for name in self.skill_folders]

    def present(self) -> bool:
        from shutil import which

        return bool(which(self.name)) or os.path.isdir(self.folder())


PLACES = {
    places.name: places
    for places in (
        Places("claude", ".claude", ".claude", "CLAUDE_CONFIG_DIR", ("own",), "user"),
        Places("codex", ".codex", ".codex", "CODEX_HOME", (SHARED_SKILLS, "own"), None),
        Places("pi", ".pi", ".pi/agent", "PI_CODING_AGENT_DIR", ("own", SHARED_SKILLS), "project"),
        Places(
            "opencode",
            ".opencode",
            ".config/opencode",
            "XDG_CONFIG_HOME",
            (SHARED_SKILLS, "own", ".claude/skills"),
            None,
        ),
        Places("gemini", ".gemini", ".gemini", "GEMINI_CLI_HOME", (SHARED_SKILLS, "own"), "project"),
    )
}


def read_settings(file: Path) -> dict[str, Any]:
    """Passes over a file that cannot be read, as a headless agent does."""
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}
