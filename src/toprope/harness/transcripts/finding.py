"""Opens a transcript, whoever wrote it, and finds those of a project."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from toprope.base.errors import UsageError
from toprope.harness.transcripts.claude import ClaudeReader
from toprope.harness.transcripts.codex import CodexReader
from toprope.harness.transcripts.pi import PiReader
from toprope.harness.transcripts.reader import Transcript

READERS = (CodexReader, PiReader, ClaudeReader)


def open_transcript(path: Path) -> Transcript:
    if found := next(filter(None, (Transcript.read_by(reader, path) for reader in READERS)), None):
        return found
    raise UsageError(
        f"{path} is not a session of Claude Code, Codex or pi.",
        "They keep them as UTF-8 JSON lines, in ~/.claude/projects, ~/.codex/sessions and ~/.pi/agent/sessions.",
    )


def transcripts_in(root: Path) -> Iterator[Transcript]:
    """The sessions that were started in a folder or below it, latest first."""
    files = [(path, reader) for reader in READERS for path in reader.files(root) if path.is_file()]
    for path, reader in sorted(files, key=lambda pair: pair[0].stat().st_mtime, reverse=True):
        with suppress(OSError):
            found = Transcript.read_by(reader, path)
            if found and Path(found.header.directory).is_relative_to(root):
                yield found
