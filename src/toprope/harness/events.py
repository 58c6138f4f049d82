"""What happens in an agent's session, in the same words for every CLI."""

import re
from typing import Any

from msgspec import Raw, Struct, field

from toprope.base.text import one_line
from toprope.harness.job import FailureKind, Usage


class Started(Struct):
    session: str | None = None
    model: str | None = None


class Asked(Struct):
    """What the user typed. Only transcripts have it."""

    text: str
    at: float | None = None


class Said(Struct):
    text: str


class ToolCall(Struct):
    name: str
    arguments: dict[str, Any]

    def gist(self, width: int = 72) -> str:
        first = next((value for value in self.arguments.values() if isinstance(value, str)), "")
        return one_line(f"{self.name} {first[:400]}", width)


class ToolResult(Struct):
    text: str


class Spent(Struct):
    """The job's total so far."""

    usage: Usage


class Answered(Struct):
    text: str
    value: Raw = field(default_factory=Raw)
    """JSON, if the CLI itself delivers a typed result."""


class Failed(Struct):
    kind: FailureKind
    message: str
    resets_at: float | None = None
    hopeless: bool = False
    """The CLI would go on retrying, and should be stopped now."""


Event = Started | Asked | Said | ToolCall | ToolResult | Spent | Answered | Failed

_LOGIN = re.compile(r"\b401\b|unauthori[sz]ed|authenticat|api.?key|not logged in|/login|sign in again", re.IGNORECASE)
_LIMIT = re.compile(r"\b429\b|(rate|usage|session|weekly).limit|hit your limit|quota", re.IGNORECASE)


def failure_kind(message: str) -> FailureKind:
    return "rate limit" if _LIMIT.search(message) else "login" if _LOGIN.search(message) else "crash"
