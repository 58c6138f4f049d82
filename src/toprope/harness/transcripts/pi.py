"""pi's sessions, which do not say whether anyone attended them."""

import re
from collections.abc import Iterator
from datetime import datetime
from glob import escape
from pathlib import Path

from msgspec import Struct, field
from msgspec.json import Decoder

from toprope.harness.pi import Message, message_events
from toprope.harness.places import PLACES
from toprope.harness.transcripts.reader import Entry, Header, Reader, asked


class Row(Struct, rename="camel"):
    type: str
    id: str | None = None
    parent_id: str | None = None
    cwd: str = ""
    timestamp: datetime | None = None
    custom_type: str = ""
    message: Message = field(default_factory=Message)


_rows = Decoder(Row)


class PiReader(Reader):
    harness = "pi"

    @classmethod
    def files(cls, root: Path) -> Iterator[Path]:
        folder = escape(re.sub(r"[/\\:]", "-", str(root)[1:]))
        return PLACES["pi"].folder().glob(f"sessions/--{folder}*/*.jsonl")

    def header(self, line: bytes) -> Header | None:
        row = _rows.decode(line)
        return Header(row.id, row.cwd, "attended") if row.type == "session" and row.id else None

    def entry(self, line: bytes) -> Entry:
        row = _rows.decode(line)
        if row.message.role == "user":
            events = asked(row.message.text, row.timestamp)
        elif row.type == "custom_message" and row.custom_type == "toprope-learn":
            events = asked("/toprope-learn", row.timestamp)  # What follows is no part of the task before it.
        else:
            events = [] if row.message.stop_reason in ("error", "aborted") else list(message_events(row.message))
        return Entry(events, row.id, row.parent_id)
