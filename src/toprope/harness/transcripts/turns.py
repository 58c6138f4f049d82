"""A session as turns: each a request, and a bounded account of what the agent did about it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from toprope.base.secrets import is_secret_file
from toprope.base.text import clip
from toprope.harness.events import Asked, Event, Said, ToolCall, ToolResult

KEPT_AT_EACH_END = 80
STEP_CHARACTERS = 16_000
EDITING_TOOLS = {"write", "edit", "multiedit", "notebookedit", "apply_patch", "write_file", "replace"}


@dataclass
class Turn:
    request: str = ""
    at: float | None = None
    answer: str | None = None
    """None unless the turn ended with the agent's words."""
    tool_calls: int = 0
    files: set[str] = field(default_factory=set)
    """Those that an editing tool was called on."""
    left_out: int = 0
    _first: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=KEPT_AT_EACH_END))
    _last: deque[tuple[str, str]] = field(default_factory=deque)

    def prepend(self, event: Event) -> None:
        match event:
            case Said() if self.answer is None and not self._last:
                self.answer = clip(event.text, STEP_CHARACTERS)
            case Said():
                self._keep("agent", event.text)
            case ToolResult():
                self._keep("output", event.text)
            case ToolCall():
                self.tool_calls += 1
                if event.name.lower() in EDITING_TOOLS:
                    self.files |= {str(value) for key, value in event.arguments.items() if key.lower().endswith("path")}
                self._keep(
                    "call", " ".join([event.name, *(f"{key}: {value}" for key, value in event.arguments.items())])
                )

    def steps(self) -> Iterator[tuple[str, str]]:
        """Each a kind and its text. What came of touching a file such as .env is of the kind `private`."""
        private, previous = False, ""
        gap = [("note", f"{self.left_out:,} steps are left out here")] if self.left_out else []
        for kind, text in (*self._first, *gap, *self._last):
            if kind == "call":
                private = _names_secret_file(text) or (private and previous == "call")
            yield "private" if private and kind == "output" else kind, text
            previous = kind

    def _keep(self, kind: str, text: str) -> None:
        self.left_out += len(self._first) == KEPT_AT_EACH_END
        end = self._last if len(self._last) < KEPT_AT_EACH_END else self._first
        end.appendleft((kind, clip(text, STEP_CHARACTERS)))


def turns(events_backwards: Iterable[Event]) -> Iterator[Turn]:
    """Latest first."""
    turn = Turn()
    for event in events_backwards:
        if isinstance(event, Asked):
            turn.request, turn.at = clip(event.text, STEP_CHARACTERS), event.at
            yield turn
            turn = Turn()
        else:
            turn.prepend(event)


def _names_secret_file(call: str) -> bool:
    return any(is_secret_file(word) for word in re.findall(r"[\w./-]+", call[:500]) if "." in word or "/" in word)
