"""What a run shows when it needs the user, and what the user says back."""

from typing import Any, Literal

from msgspec import Struct

from toprope.base.errors import TopropeError

Action = Literal["approve", "revise", "answer", "waive", "resume"]
Choices = dict[Action, str]
"""The ways on, each with what it would do."""

ONLY_TO_INCLUDE = "only with --include"


class Section(Struct, omit_defaults=True):
    title: str
    lines: list[str]
    tone: Literal["plain", "good", "warning", "bad"] = "plain"


class Gate(Struct, omit_defaults=True):
    """A question for the user, or, if `blocked`, a problem that they must clear. `cancel` is always open to them."""

    kind: str
    title: str
    choices: Choices
    blocked: bool = False
    sections: list[Section] = []
    files: list[str] = []
    flags: list[str] = []
    message: str | None = None
    """A commit message, which the user may edit as they approve."""
    options: list[str] = []
    """If set, `answer` takes one of these, or its number."""
    suggestions: list[str] = []
    """What `revise --pick` takes."""
    includable: list[str] = []
    """What `revise --include` takes."""
    qa: dict[str, str] = {}
    """Rows that `approve` passes, by the id that `revise --fail` takes."""
    details: dict[str, Any] = {}
    """For programs: what the sections say, as data."""
    id: str = ""

    @property
    def plain_choices(self) -> Choices:
        """Those that need no flag."""
        return {action: effect for action, effect in self.choices.items() if effect != ONLY_TO_INCLUDE}

    @property
    def closing_sections(self) -> list[Section]:
        options = [f"{number}. {option}" for number, option in enumerate(self.options, 1)]
        return [Section("Commit message", (self.message or "").splitlines()), Section("Options", options)]

    def option_named(self, word: str) -> str | None:
        options = enumerate(self.options, 1)
        return next(
            (option for number, option in options if word.strip().lower() in (str(number), option.lower())), None
        )


class Answer(Struct, omit_defaults=True):
    action: Action
    text: str = ""
    message: str | None = None
    picks: list[str] = []
    include: list[str] = []
    failed: list[str] = []
    remember: bool = False
    via: str = ""
    """Where it came from: a terminal, an agent's chat, or a script."""


class Outcome(Struct, omit_defaults=True):
    """What a finished workflow has to say."""

    text: str = ""
    data: dict[str, Any] = {}
    exit_code: int = 0


class Awaiting(Exception):
    """Raised inside a step that cannot finish without the user."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate


class Suspended(BaseException):
    """Unwinds a workflow whose step awaits an answer. A workflow's `except Exception` cannot swallow it."""

    def __init__(self, step: str | None, gate: Gate) -> None:
        self.step = step
        self.gate = gate


class Refused(BaseException):
    """Ends a run whose request is at fault, which no `resume` would mend."""

    def __init__(self, error: TopropeError) -> None:
        self.error = error
