"""What Toprope itself kept of a job: the CLI's own output."""

from collections.abc import Iterator
from pathlib import Path

from toprope.harness.events import Event
from toprope.harness.job import Agent, Job, Role
from toprope.harness.registry import BUILT_IN, harness_for
from toprope.harness.transcripts.reader import parsed


def job_events_backwards(harness: str, folder: Path) -> Iterator[Event]:
    """A custom command's output has no events. The file is read from its start, since messages can come in pieces."""
    agent, file = Agent(harness), folder / "transcript.txt"
    if harness in BUILT_IN and file.exists():
        reader = harness_for(agent)(Job(agent, Role("", str), "", folder, {}, folder, timeout=0), folder)
        with file.open("rb") as lines:
            events = [event for row in parsed(lambda line: list(reader.read(line)), lines) for event in row]
        yield from reversed(events)
