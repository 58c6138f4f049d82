"""What a worker is sent in order to run one trial, and what it sends back."""

import secrets
from typing import Literal

from msgspec import Struct, field

from toprope.evals.bundle import Bundle
from toprope.harness.job import Agent, Usage
from toprope.skills.cases import Case

Confinement = Literal["native", "docker", "none"]
Status = Literal["pass", "fail", "error"]

DEFAULT_SKILL_DIR = "{workspace}/.skillet/skill"


def new_id() -> str:
    return secrets.token_hex(8)


class Rig(Struct, frozen=True):
    """Where and by whom trials are run. Both arms share one."""

    agent: Agent | None
    """None for a dry run."""
    confinement: Confinement = "native"
    skill_dir: str | None = None
    """Where a custom harness wants the skill."""
    image: str = "skillet-eval"
    network: bool = True
    variables: tuple[str, ...] = ()
    """What a container inherits of the environment."""
    shared: tuple[str, ...] = ()
    """Paths that appear in the trial's home under their last name."""
    hidden: tuple[str, ...] = ()
    max_usd: float | None = None
    """The whole evaluation's budget, which no single job may pass either."""
    mark: str = ""
    """New for each evaluation, and inherited by all of its processes."""


class Order(Struct, frozen=True):
    rig: Rig
    case: Case
    fixture: Bundle
    skill_name: str
    skill: Bundle
    """Empty for a baseline without the skill."""
    is_baseline: bool = False
    keep_workspace: bool = False


class CheckResult(Struct, omit_defaults=True):
    kind: str
    value: str
    status: Status | Literal["skipped"]
    output: str | None = None


class Spending(Struct, frozen=True, rename="camel"):
    tokens_in: int = 0
    tokens_out: int = 0
    usd: float | None = None

    def __add__(self, other: "Spending | Usage") -> "Spending":
        total = Usage(self.tokens_in, self.tokens_out, self.usd) + Usage(other.tokens_in, other.tokens_out, other.usd)
        return Spending(total.tokens_in, total.tokens_out, total.usd)


class Trial(Struct, omit_defaults=True, rename="camel"):
    """A stored format, and part of the `--json` output."""

    status: Status
    transcript: str
    duration_ms: int
    checks: list[CheckResult]
    error: str | None = None
    failure: str | None = None
    """The kind of error, if it was the agent's."""
    workspace: str | None = None
    diff: str = ""
    loaded: bool | None = None
    """Whether the agent was seen to load the skill. None where that cannot be seen."""
    usage: Spending = Spending()
    judge_usage: Spending = Spending()
    reused: bool = False
    id: str = field(default_factory=new_id)

    @property
    def usd(self) -> float:
        return (self.usage.usd or 0) + (self.judge_usage.usd or 0)

    @property
    def reason(self) -> str:
        """Why it did not pass."""
        faults = (check for check in self.checks if check.status in ("fail", "error"))
        return self.error or "\n".join(f"{c.kind}: {c.value}\n{c.output or ''}".strip() for c in faults)
