"""What all transcripts share. They are read from the end, which finds the latest task at once and takes no memory."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, TypeVar

import msgspec

from toprope.base.process import MAX_LINE_BYTES
from toprope.harness.events import Asked, Event

T = TypeVar("T")
Kind = Literal["attended", "headless", "subagent"]

CHUNK_BYTES = 1 << 18
HEADER_LINES = 200
BOM = b"\xef\xbb\xbf"


class Header(NamedTuple):
    session: str
    directory: str
    kind: Kind
    """As far as the file says."""


class Entry(NamedTuple):
    """One row of a transcript. Rows with ids form a tree, which branches where the user went back."""

    events: list[Event]
    id: str | None = None
    parent: str | None = None


class Reader(ABC):
    """Both methods may raise msgspec's errors for a line that they do not know."""

    harness: ClassVar[str]

    @classmethod
    @abstractmethod
    def files(cls, root: Path) -> Iterator[Path]:
        """At least the sessions that were started in a folder, or below it."""

    @abstractmethod
    def header(self, line: bytes) -> Header | None: ...

    @abstractmethod
    def entry(self, line: bytes) -> Entry: ...


class Transcript(NamedTuple):
    path: Path
    reader: type[Reader]
    header: Header

    @classmethod
    def read_by(cls, reader: type[Reader], path: Path) -> "Transcript | None":
        """None unless the file is in that reader's format."""
        with path.open("rb") as file:
            lines = islice(iter(lambda: file.readline(MAX_LINE_BYTES), b""), HEADER_LINES)
            header = next(filter(None, parsed(reader().header, lines)), None)
        return header and cls(path, reader, header)

    @property
    def name(self) -> str:
        return f"{self.reader.harness} session {self.header.session}"

    def events_backwards(self) -> Iterator[Event]:
        """Newest first, on the branch that the session ended on. Compaction hides nothing, since rows stay."""
        for entry in _live_branch(lambda: parsed(self.reader().entry, lines_backwards(self.path))):
            yield from reversed(entry.events)


def _live_branch(entries: Callable[[], Iterator[Entry]]) -> Iterator[Entry]:
    """A parent precedes its child, so what lies between a prompt and its parent was abandoned."""
    wanted, taken = None, 0
    for count, entry in enumerate(entries(), 1):
        if wanted in (None, entry.id):
            yield entry
            # Parallel tool calls are siblings, and all of them happened.
            may_fork = not entry.events or isinstance(entry.events[0], Asked)
            wanted, taken = entry.parent if may_fork else None, count
    if wanted:  # The parent's row is missing, so the order of the file is all there is to go by.
        yield from islice(entries(), taken, None)


def parsed(parse: Callable[[bytes], T], lines: Iterator[bytes]) -> Iterator[T]:
    """Passes over blank lines, unknown rows and a half-written last one."""
    for line in lines:
        try:
            yield parse(line.removeprefix(BOM))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            continue


def lines_backwards(path: Path) -> Iterator[bytes]:
    """A line past the size limit comes out cut, and so fails to parse."""
    with path.open("rb") as file:
        position, partial = file.seek(0, os.SEEK_END), b""
        while position:
            size = min(position, CHUNK_BYTES)
            position = file.seek(position - size)
            partial, *whole = (file.read(size) + partial).split(b"\n")
            yield from reversed(whole)
            if len(partial) > MAX_LINE_BYTES:
                partial = b"\0"
        yield partial


def asked(text: str, at: datetime | None) -> list[Event]:
    return [Asked(text, at.timestamp() if at and at.tzinfo else None)] if text.strip() else []
