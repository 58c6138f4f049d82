"""What a run was started with. It keeps this to its end, whatever happens to the config file."""

from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.json import decode, encode
from msgspec.structs import asdict, replace

from toprope.base.database import database
from toprope.harness.job import Agent
from toprope.harness.registry import installed_agent, parse_agent
from toprope.project.config import CustomHarness, RoleSettings
from toprope.project.loading import Project


class Overrides(Struct, omit_defaults=True):
    """Flags, which beat the config. They only shape jobs, so they can change between one command and the next."""

    harness: str | None = None
    effort: str | None = None
    max_usd: float | None = None
    job_minutes: float | None = None
    network: bool = False
    write: tuple[str, ...] = ()
    trust: bool = False

    def updated(self, newer: "Overrides") -> "Overrides":
        given = {name: value for name, value in asdict(newer).items() if value}
        return replace(self, **given | {"write": (*self.write, *newer.write)})

    def as_flags(self) -> list[str]:
        """For passing them on to another command."""
        flags = []
        for name, given in asdict(self).items():
            flag, values = f"--{name.replace('_', '-')}", given if isinstance(given, tuple) else [given]
            flags += [flag if value is True else f"{flag}={value}" for value in values if value]
        return flags


class Launch(Struct):
    arguments: dict[str, Any]
    directory: str
    project: Project
    writes: bool
    overrides: Overrides = field(default_factory=Overrides)
    held_arguments: dict[str, Any] = {}
    held_overrides: Overrides = field(default_factory=Overrides)
    """These two came from a chat's agent, and await the user's word."""
    flag_gates: int = 0
    stores: list[str] = []
    """The names of the stores that hold its snapshots."""

    @classmethod
    def of(cls, run_id: str) -> "Launch":
        return decode(database().rows("select launch from runs where id = ?", run_id)[0][0], type=cls)

    def save(self, run_id: str) -> None:
        database().write("update runs set launch = ? where id = ?", encode(self), run_id)

    def agent_for(self, role: str) -> Agent:
        config, flags = self.project.config, self.overrides
        settings = config.roles.get(role, RoleSettings())
        configured = settings.harness or config.harness
        chosen = flags.harness or configured
        if isinstance(chosen, CustomHarness):
            agent = Agent(chosen.name, command=chosen.command)
        else:
            agent = parse_agent(chosen) if chosen else installed_agent()
        # A role's model belongs to the harness that it was written for.
        model = agent.model if flags.harness else settings.model or agent.model
        return replace(agent, model=model, effort=flags.effort or settings.effort or config.effort)

    @property
    def network(self) -> bool:
        return self.overrides.network or self.project.config.access.network

    @property
    def extra_writable(self) -> list[Path]:
        paths = (*self.project.config.access.write, *self.overrides.write)
        return [Path(self.project.root, Path(path).expanduser()).resolve() for path in paths]

    @property
    def job_seconds(self) -> float:
        return 60 * (self.overrides.job_minutes or self.project.config.limits.job_minutes)

    @property
    def max_usd(self) -> float | None:
        return self.overrides.max_usd or self.project.config.limits.run_usd
