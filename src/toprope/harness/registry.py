"""The agent CLIs that Toprope can drive, and where each keeps its skills and settings."""

import os
from importlib import import_module
from pathlib import Path
from shutil import which
from typing import NamedTuple

from toprope.base.errors import UsageError
from toprope.base.paths import xdg_home
from toprope.harness.cli import Harness
from toprope.harness.job import Agent

BUILT_IN = ("claude", "codex", "pi")
"""In order of preference. Each has a module of its name, holding a class of its name."""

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
        return xdg_home(self.home_variable, self.home_name)

    def skills(self, project: Path | None = None) -> list[Path]:
        root = project or Path.home()
        return [self.folder(project) / "skills" if name == "own" else root / name for name in self.skill_folders]

    def present(self) -> bool:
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
            ("own", ".claude/skills", SHARED_SKILLS),
            None,
        ),
        Places("gemini", ".gemini", ".gemini", "GEMINI_CLI_HOME", (SHARED_SKILLS, "own"), "project"),
    )
}


def harness_for(agent: Agent) -> type[Harness]:
    name = "custom" if agent.command else agent.harness
    harness: type[Harness] = getattr(import_module(f"toprope.harness.{name}"), name.title())
    return harness


def parse_agent(text: str) -> Agent:
    """Reads `NAME` or `NAME:MODEL`."""
    name, _, model = (part.strip() for part in text.partition(":"))
    if name.lower() not in (*BUILT_IN, "host"):
        raise UsageError(
            f"Unknown harness `{name}`.", f"Use one of {', '.join(BUILT_IN)}, host, or a custom `command`."
        )
    return Agent(name.lower(), model or None)


def installed_agent() -> Agent:
    if name := next(filter(which, BUILT_IN), None):
        return Agent(name)
    raise UsageError(
        f"No agent CLI is on PATH (looked for {', '.join(BUILT_IN)}).",
        "Install one, or set `harness` in .toprope/config.yaml. `toprope demo` needs none.",
    )


def require_installed(agent: Agent) -> None:
    if not harness_for(agent).installed():
        raise UsageError(f"`{agent.harness}` is not on PATH.", "Install it, or pick another with --harness.")
