"""The agents that load skills, under the ids that the `skills` CLI gives them, and the folders that they read."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from toprope.base.errors import UsageError
from toprope.harness.places import SHARED_SKILLS
from toprope.skills.rules import nearest

UNIVERSAL = "universal"

_ALIASES = {"claude": "claude-code", "gemini": "gemini-cli", "copilot": "github-copilot"}
_DEFAULTS = {"$XDG_CONFIG_HOME": "~/.config", "$CLAUDE_CONFIG_DIR": "~/.claude", "$CODEX_HOME": "~/.codex"}


class Agent(NamedTuple):
    id: str
    title: str
    project_folder: str
    user_folder: str
    sign: str
    """A folder that exists once the agent has been used."""

    @property
    def is_universal(self) -> bool:
        return self.project_folder == SHARED_SKILLS


_ROWS = Path(__file__).with_name("agents.tsv").read_text("utf-8").splitlines()[1:]
AGENTS = {agent.id: agent for agent in (Agent(*row.split("\t")) for row in _ROWS)}


def expand(folder: str) -> str:
    """A folder of the table, with its `~` or variable filled in."""
    first, slash, rest = folder.partition("/")
    start = (os.environ.get(first[1:]) or _DEFAULTS[first]) if first in _DEFAULTS else first
    return os.path.expanduser(start + slash + rest)


def known_ids(names: Iterable[str]) -> list[str]:
    ids = [_ALIASES.get(name.lower(), name.lower()) for name in names]
    if unknown := next((id for id in ids if id not in AGENTS), None):
        hint = nearest(unknown, list(AGENTS)) or f"Use one of: {', '.join(AGENTS)}."
        raise UsageError(f"There is no agent `{unknown}`.", hint)
    return ids
