"""What goes into an agent CLI, and what comes out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, TypeVar

from msgspec import Struct

T = TypeVar("T")

FailureKind = Literal["login", "rate limit", "timeout", "budget", "crash", "malformed"]


@dataclass(frozen=True)
class Role(Generic[T]):
    name: str
    result: type[T]
    """`str` takes the agent's answer as it is."""
    prompt_file: Path | None = None
    writes: bool = False

    @property
    def instructions(self) -> str:
        return self.prompt_file.read_text(encoding="utf-8") if self.prompt_file else ""


class Agent(Struct, frozen=True):
    """Which CLI does a job, and how hard it thinks."""

    harness: str
    model: str | None = None
    effort: str | None = None
    command: str | None = None
    """Set for a custom harness."""


class Usage(Struct, frozen=True):
    tokens_in: int = 0
    tokens_out: int = 0
    usd: float | None = None
    """None when the harness does not say."""

    @property
    def is_plausible(self) -> bool:
        """The numbers come from whatever server the CLI was pointed at."""
        return all(0 <= number < 1e12 for number in (self.tokens_in, self.tokens_out, self.usd or 0))

    def __add__(self, other: "Usage") -> "Usage":
        usd = None if self.usd is None and other.usd is None else (self.usd or 0) + (other.usd or 0)
        return Usage(self.tokens_in + other.tokens_in, self.tokens_out + other.tokens_out, usd)


class Conversation(Struct, frozen=True):
    """An earlier session to go on with. Some CLIs report usage for a whole session, so `spent` is taken off."""

    session: str
    spent: Usage


class Enclosure(Protocol):
    """Confines a whole CLI from outside, and gives it a home of its own."""

    scratch: Path
    """A temporary folder that can be seen from inside."""

    def wrap(self, command: list[str], env: dict[str, str]) -> tuple[list[str], dict[str, str]]: ...


@dataclass(frozen=True)
class Job:
    agent: Agent
    role: Role[Any]
    prompt: str
    directory: Path
    env: dict[str, str]
    folder: Path
    """Where the prompt and the transcript are kept."""
    timeout: float
    writable: tuple[Path, ...] = ()
    """Beyond `directory`."""
    protected: tuple[Path, ...] = ()
    """Read-only, even within what is writable."""
    network: bool = False
    confined: bool = True
    max_usd: float | None = None
    follow_up: str = ""
    """Sent alone within `conversation`, and otherwise after the prompt."""
    conversation: Conversation | None = None
    enclosure: Enclosure | None = None

    @property
    def is_trial(self) -> bool:
        """The CLI is to behave as it does for its user: every tool, no questions, and the workspace's own skills."""
        return self.enclosure is not None and self.role.writes


@dataclass
class Reply:
    text: str = ""
    value: Any = None
    session: str | None = None
    model: str | None = None
    usage: Usage = field(default_factory=Usage)
    tool_calls: int = 0
    refused: set[str] = field(default_factory=set)
    """The settings that would have allowed what the sandbox refused."""


class JobFailedError(Exception):
    def __init__(self, kind: FailureKind, message: str, reply: Reply, resets_at: float | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.reply = reply
        self.resets_at = resets_at
