"""Progress on stderr: a line as each thing ends and, at a terminal, a live line for each that is under way."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from toprope.base.text import duration
from toprope.cli.output import styled
from toprope.engine.progress import Activity, Progress


class PlainProgress(Progress):
    def __init__(self) -> None:
        self.under_way: list[tuple[Activity, float]] = []

    def say(self, text: str) -> None:
        self.print(styled(text))

    @contextmanager
    def activity(self, label: str) -> Iterator[Activity]:
        activity, started = entry = Activity(label), time.monotonic()
        self.under_way.append(entry)
        try:
            yield activity
        finally:
            self.under_way.remove(entry)
            mark = styled("✓", fg="green") if activity.ok else styled("✗", fg="red")
            ending = f"{activity.result}, {duration(time.monotonic() - started)}"
            self.print(f"{mark} {styled(label)} {styled(ending, dim=True)}")

    def print(self, line: str) -> None:
        click.echo(line, err=True)


@contextmanager
def progress_display() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield PlainProgress()
        return
    from toprope.cli.live import LiveProgress

    progress = LiveProgress()
    with progress.live:
        yield progress
    click.echo(err=True)
