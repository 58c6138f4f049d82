"""The live part of the progress display. It is its own module so that rich loads only for a terminal."""

import sys
import time

from rich.console import Console, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from toprope.base.text import duration, printable
from toprope.cli.progress import PlainProgress


class LiveProgress(PlainProgress):
    def __init__(self) -> None:
        super().__init__()
        self.spinner = Spinner("dots", style="blue")
        self.live = Live(
            console=Console(stderr=True),
            get_renderable=self._draw,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=sys.stdout.isatty(),
        )

    def print(self, line: str) -> None:
        self.live.console.print(Text.from_ansi(line))

    def _draw(self) -> RenderableType:
        rows = Table.grid(padding=(0, 1))
        for activity, started in list(self.under_way):
            line = Text(printable(activity.label), no_wrap=True, overflow="ellipsis")
            line.append(printable(f" {duration(time.monotonic() - started)}  {activity.detail}"), "dim")
            rows.add_row(self.spinner, line)
        return rows
