"""Where skills are installed: in one project, or for the user."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from toprope.base.paths import state_home
from toprope.base.text import digest
from toprope.harness.places import SHARED_SKILLS
from toprope.skills.install.agents import AGENTS, UNIVERSAL, Agent, expand, known_ids
from toprope.skills.layout import names_in


def _journals() -> Path:
    return state_home() / "skill-installs"


class Scope:
    def __init__(self, base: Path, is_user: bool) -> None:
        self.base, self.is_user = base.resolve(), is_user
        self.name = "global" if is_user else "project"
        self.flag = " -g" if is_user else ""
        self._folders: dict[str, Path] = {}

    @classmethod
    def project(cls, folder: Path) -> "Scope":
        return cls(folder, is_user=False)

    @classmethod
    def user(cls) -> "Scope":
        return cls(Path.home(), is_user=True)

    @property
    def lock_file(self) -> Path:
        if not self.is_user:
            return self.base / "skills-lock.json"
        state = os.environ.get("XDG_STATE_HOME")
        return (Path(state, "skills") if state else self.base / ".agents") / ".skill-lock.json"

    @property
    def journal_file(self) -> Path:
        """Exists while a command is changing this scope, or if one was killed."""
        return _journals() / f"{digest(str(self.lock_file))}.json"

    @property
    def is_changing(self) -> bool:
        """Nearly always there is no journal at all, and naming this one costs an import of hashlib."""
        return any(name.endswith(".json") for name in names_in(_journals())) and self.journal_file.exists()

    def folder(self, agent_id: str = UNIVERSAL) -> Path:
        """Where the agent's skills go, with links resolved: two agents may turn out to share a folder."""
        if agent_id not in self._folders:
            agent = AGENTS[agent_id]
            folder = self.base / SHARED_SKILLS if agent.is_universal else self.own_folder(agent)
            self._folders[agent_id] = Path(os.path.realpath(folder))
        return self._folders[agent_id]

    def own_folder(self, agent: Agent) -> str:
        return expand(agent.user_folder) if self.is_user else os.path.join(self.base, agent.project_folder)

    @cached_property
    def holders(self) -> dict[str, list[str]]:
        """For each name in any agent's folder, the agents that have it. `universal` stands for all that share."""
        holders: dict[str, list[str]] = {}
        for agent in AGENTS.values():
            if agent.id == UNIVERSAL or not agent.is_universal:
                for name in names_in(self.own_folder(agent)):
                    holders.setdefault(name, []).append(agent.id)
        return holders

    @cached_property
    def present(self) -> list[str]:
        """The agents that this user has run, or for which this project has a skills folder."""
        return [agent.id for agent in AGENTS.values() if os.path.isdir(expand(agent.sign)) or self._uses(agent)]

    def _uses(self, agent: Agent) -> bool:
        telling = agent.project_folder.startswith(".") and not agent.is_universal
        return telling and os.path.isdir(self.own_folder(agent))

    def chosen(self, names: Sequence[str]) -> list[str]:
        """The agents named, where `*` is those present. A project's plain `skills/` is written only by name."""
        named = known_ids(name for name in names if name != "*")
        present = (id for id in self.present if self.is_user or AGENTS[id].project_folder.startswith("."))
        return [*named, *present] if "*" in names else named
