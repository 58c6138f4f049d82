"""What Toprope itself kept of a job: the CLI's own output."""

from collections.abc import Iterator
from pathlib import Path

from toprope.harness.events import Event
from toprope.harness.job import Agent, Job, Role
from toprope.harness.registry import BUILT_IN, harness_for
from toprope.harness.transcripts.reader import lines_backwards, parsed


def job_events_backwards(harness: str, folder: Path) -> Iterator[Event]:
    """A custom command's output has no events."""
    agent, file = Agent(harness), folder / "transcript.txt"
    if harness in BUILT_IN and file.exists():
        reader = harness_for(agent)(Job(agent, Role("", str), "", folder, {}, folder, timeout=0), folder)
        for events in parsed(lambda line: list(reader.read(line)), lines_backwards(file)):
            yield from reversed(events)
