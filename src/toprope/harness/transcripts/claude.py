"""Claude Code's sessions."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from msgspec import Struct, field
from msgspec.json import Decoder

from toprope.harness.claude import Message, message_events
from toprope.harness.events import Event
from toprope.harness.places import PLACES
from toprope.harness.transcripts.reader import Entry, Header, Kind, Reader, asked

MAX_FOLDER_NAME = 200
# Claude Code writes these in the user's name.
_NOT_TYPED = re.compile(r"\s*(<(local-command-|bash-|task-notification|system-reminder)|\[Request interrupted)")


class Row(Struct, rename="camel"):
    type: str
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str = ""
    cwd: str = ""
    entrypoint: str = ""
    timestamp: datetime | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    message: Message = field(default_factory=Message)


_rows = Decoder(Row)


class ClaudeReader(Reader):
    harness = "claude"

    @classmethod
    def files(cls, root: Path) -> Iterator[Path]:
        folder = re.sub(r"[^A-Za-z0-9]", "-", str(root))[:MAX_FOLDER_NAME]
        return PLACES["claude"].folder().glob(f"projects/{folder}*/**/*.jsonl")

    def header(self, line: bytes) -> Header | None:
        row = _rows.decode(line)
        kind: Kind = "subagent" if row.is_sidechain else "headless" if row.entrypoint.startswith("sdk") else "attended"
        return Header(row.session_id, row.cwd, kind) if row.uuid and row.session_id else None

    def entry(self, line: bytes) -> Entry:
        row = _rows.decode(line)
        return Entry(_events(row), row.uuid, row.parent_uuid)


def _events(row: Row) -> list[Event]:
    if row.type not in ("user", "assistant") or row.is_meta or row.is_compact_summary or row.is_api_error_message:
        return []
    if (events := list(message_events(row.type, row.message))) or row.type == "assistant":
        return events
    content = row.message.content
    parts = [content] if isinstance(content, str) else [block.text for block in content]
    return asked("\n".join(part for part in parts if part and not _NOT_TYPED.match(part)), row.timestamp)
