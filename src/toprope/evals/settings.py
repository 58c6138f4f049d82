"""Reads `.skillet.yaml`, and joins it with the flags."""

import os
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, convert, field
from msgspec.structs import replace

from toprope.base.conform import conform
from toprope.base.errors import UsageError
from toprope.base.paths import checkout_around, upwards
from toprope.base.text import read_text
from toprope.base.yaml import Document
from toprope.engine.launch import Launch
from toprope.evals.records import DEFAULT_SKILL_DIR, Confinement, Rig
from toprope.harness.job import Agent
from toprope.harness.registry import BUILT_IN, installed_agent, parse_agent
from toprope.project.config import Effort, Text
from toprope.project.loading import Project

FILE_NAME = ".skillet.yaml"
MAX_CONCURRENCY = 64
# Skillet mounts these whole. They hold the user's skills and history, so a trial gets only the login out of them.
_AGENT_HOMES = ("~/.claude", "~/.claude.json", "~/.codex", "~/.pi")


class CustomHarness(Struct):
    command: Text
    name: Text = "custom"
    skill_dir: Annotated[str, Meta(pattern=r"^(?!/)(?!.*\.\.)\S")] = DEFAULT_SKILL_DIR


class Sandbox(Struct):
    enabled: bool = False
    image: Annotated[str, Meta(pattern=r"^\w")] = "skillet-eval"
    mount_auth: list[Text] = []
    network: bool = True
    env: list[Annotated[str, Meta(pattern=r"^\w+$")]] = []


class Settings(Struct):
    harness: str | CustomHarness | None = None
    effort: Effort | None = None
    concurrency: Annotated[int, Meta(ge=1, le=MAX_CONCURRENCY)] | None = None
    sandbox: Sandbox = field(default_factory=Sandbox)

    def agent(self, harness: str | None = None, effort: str | None = None) -> Agent:
        chosen, effort = harness or self.harness, effort or self.effort
        if not isinstance(chosen, CustomHarness):
            agent = parse_agent(chosen, BUILT_IN) if chosen else installed_agent()
            if agent.harness not in BUILT_IN:
                raise UsageError(f"`{agent.harness}` cannot run trials.", f"Use one of {', '.join(BUILT_IN)}.")
            return replace(agent, effort=effort or "low")
        if effort:
            raise UsageError(f"The custom harness `{chosen.name}` takes no effort.", "Put it in its `command`.")
        return Agent(chosen.name, command=chosen.command)

    def rig(self, root: Path, agent: Agent | None, confinement: Confinement | None = None) -> Rig:
        custom = self.harness if isinstance(self.harness, CustomHarness) else CustomHarness("")
        agent_homes = [os.path.expanduser(path) for path in _AGENT_HOMES if not (agent and agent.command)]
        shared = [
            path for path in self.sandbox.mount_auth if os.path.normpath(os.path.expanduser(path)) not in agent_homes
        ]
        return Rig(
            agent,
            confinement or ("docker" if self.sandbox.enabled else "native"),
            skill_dir=custom.skill_dir if agent and agent.command else None,
            image=self.sandbox.image,
            network=self.sandbox.network,
            variables=tuple(self.sandbox.env),
            shared=tuple(shared) if agent else (),
            hidden=tuple(str(path) for path in (root, checkout_around(root)) if path),
        )


def load_settings(root: Path) -> tuple[Settings, list[str]]:
    """The nearest file at or above a skill, and a warning for each key that has no effect."""
    file = next((folder / FILE_NAME for folder in upwards(root) if (folder / FILE_NAME).is_file()), None)
    if not file:
        return Settings(), []
    document = Document(read_text(file), str(file))
    warnings = _drop_unknown(document, document.data, Settings, ())
    return convert(conform(document, Settings), Settings, strict=False), warnings


def builders_harness(project: Project) -> str | CustomHarness | None:
    """The agent that does the project's work, unless that is the chat's own, which cannot run trials."""
    agent = Launch({}, project.root, project, writes=False).agent_for("builder")
    if agent.command:
        return CustomHarness(agent.command, agent.harness)
    return None if agent.harness == "host" else f"{agent.harness}:{agent.model or ''}"


def _drop_unknown(document: Document, data: object, struct: Any, place: tuple[str, ...]) -> list[str]:
    """Skillet ignores unknown keys, so files that it runs may hold them."""
    if not isinstance(data, dict):
        return []
    warnings = []
    for key in list(data):
        name = key.strip().lower().replace("-", "_")
        if name not in struct.__struct_fields__:
            warnings.append(f"{document.source}:{document.line((*place, key))}: `{key}` is unknown, and ignored.")
            del data[key]
        elif nested := {"harness": CustomHarness, "sandbox": Sandbox}.get(name):
            warnings += _drop_unknown(document, data[key], nested, (*place, key))
    return warnings
