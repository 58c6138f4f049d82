"""Codex's sessions, whose rows differ from those that it prints."""

import shlex
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from toprope.harness.cli import tool_arguments
from toprope.harness.events import Asked, Event, Said, ToolCall, ToolResult
from toprope.harness.places import PLACES
from toprope.harness.transcripts.reader import Entry, Header, Kind, Reader, asked


class Part(Struct):
    text: str = ""


class Item(Struct):
    type: str = ""
    content: list[Part] = []
    command: list[str] = []
    aggregated_output: str | None = None
    changes: dict[str, Raw] = {}
    tool: str = ""
    query: str = ""
    arguments: Raw = field(default_factory=Raw)


class Payload(Struct):
    type: str = ""
    id: str | None = None
    cwd: str = ""
    source: Any = None
    num_turns: int = 0
    item: Item = field(default_factory=Item)


class Row(Struct):
    type: str
    timestamp: datetime | None = None
    payload: Payload = field(default_factory=Payload)


_rows = Decoder(Row)
_KINDS: dict[str, Kind] = {"cli": "attended", "vscode": "attended"}


class CodexReader(Reader):
    harness = "codex"

    undone = 0
    """How many of the turns that come next, reading backwards, the user rolled back."""

    @classmethod
    def files(cls, root: Path) -> Iterator[Path]:
        return PLACES["codex"].folder().glob("sessions/*/*/*/rollout-*.jsonl")

    def header(self, line: bytes) -> Header | None:
        row = _rows.decode(line)
        meta = row.payload
        kind = _KINDS.get(meta.source, "headless") if isinstance(meta.source, str) else "subagent"
        return Header(meta.id, meta.cwd, kind) if row.type == "session_meta" and meta.id else None

    def entry(self, line: bytes) -> Entry:
        row = _rows.decode(line)
        self.undone += row.payload.num_turns if row.payload.type == "thread_rolled_back" else 0
        events = _events(row.payload.item, row.timestamp) if row.payload.type == "item_completed" else []
        if not self.undone:
            return Entry(events)
        self.undone -= any(isinstance(event, Asked) for event in events)
        return Entry([])


def _events(item: Item, at: datetime | None) -> list[Event]:
    text = "\n".join(part.text for part in item.content if part.text)
    match item.type:
        case "UserMessage":
            return asked(text, at)
        case "AgentMessage":
            return [Said(text)]
        case "CommandExecution":
            command = item.command[2] if item.command[1:-1] in (["-lc"], ["-c"]) else shlex.join(item.command)
            return [ToolCall("shell", {"command": command}), ToolResult(item.aggregated_output or "")]
        case "FileChange":
            return [ToolCall("edit", {"path": path} | tool_arguments(change)) for path, change in item.changes.items()]
        case "McpToolCall" | "DynamicToolCall":
            return [ToolCall(item.tool, tool_arguments(item.arguments))]
        case "WebSearch":
            return [ToolCall("web_search", {"query": item.query})]
    return []
