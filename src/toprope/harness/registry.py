"""The agent CLIs that Toprope can drive."""

from importlib import import_module
from shutil import which

from toprope.base.errors import UsageError
from toprope.base.text import closest
from toprope.harness.cli import Harness
from toprope.harness.job import Agent

BUILT_IN = ("claude", "codex", "pi", "opencode", "gemini")
"""In order of preference. Each has a module of its name, holding a class of its name."""


def harness_for(agent: Agent) -> type[Harness]:
    name = "custom" if agent.command else agent.harness
    harness: type[Harness] = getattr(import_module(f"toprope.harness.{name}"), name.title())
    return harness


def parse_agent(text: str, offered: tuple[str, ...] = (*BUILT_IN, "host")) -> Agent:
    """Reads `NAME` or `NAME:MODEL`. After a mistake, the `offered` names are suggested."""
    name, _, model = (part.strip() for part in text.partition(":"))
    if name.lower() not in (*BUILT_IN, "host"):
        guess = f"Did you mean `{nearest}`? " if (nearest := closest(name.lower(), offered)) else ""
        raise UsageError(
            f"Unknown harness `{name}`.", f"{guess}Use one of {', '.join(offered)}, or a custom `command`."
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
