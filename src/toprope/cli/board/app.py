"""The board's first screen, and what its screens share."""

import os
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.widgets import Footer, OptionList, Static

from toprope.base.errors import TopropeError
from toprope.base.text import one_line, printable
from toprope.cli.board.asking import Ask, show_error
from toprope.cli.board.rows import NEEDS_USER, Row, gather
from toprope.cli.board.run_screen import Leaving, RunScreen
from toprope.cli.board.session import jump_to_session
from toprope.cli.show import STATE_COLOURS, columns
from toprope.cli.task.start import start_detached
from toprope.engine.cancelling import cancel_run
from toprope.engine.runs import as_it_stands, get_run
from toprope.sandboxes.tasks import get_task

MAX_ROWS = 500
WIDE = 70
"""With fewer columns, the list has only states and titles, and a run's panes are one above the other."""

_COLOURS = STATE_COLOURS | {"running": "cyan", "in-progress": "cyan", "missing": "red"}


class Listing(OptionList):
    BINDINGS = [Binding("enter", "select", "open")]


class Board(App[None]):
    TITLE = "toprope board"
    CSS_PATH = Path(__file__).with_name("board.tcss")
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (WIDE, "wide")]
    BINDINGS = [
        Binding("s", "session", "tmux session"),
        Binding("q", "quit", "quit"),
    ]

    def __init__(self) -> None:
        # Otherwise NO_COLOR means shades of grey, in which red is all but black.
        super().__init__(ansi_color=bool(os.environ.get("NO_COLOR")))
        self.rows: list[Row] = []
        self.listing = Listing()
        self.counts, self.detail = Static(classes="bar"), Static(id="detail")

    def compose(self) -> ComposeResult:
        yield from (self.counts, self.listing, self.detail, Footer())

    def on_mount(self) -> None:
        self.draw(gather())
        self.set_interval(1, self.look_again)

    def on_resize(self) -> None:
        self.call_after_refresh(lambda: self.draw(self.rows))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "session" or len(self.screen_stack) == 1

    @work(thread=True, exclusive=True)
    def look_again(self) -> None:
        if len(self.screen_stack) == 1 and (rows := gather()[:MAX_ROWS]) != self.rows:
            self.call_from_thread(self.draw, rows)

    def draw(self, rows: list[Row]) -> None:
        """The cursor stays on its row, wherever that has moved to."""
        before, self.rows = self.selected, rows[:MAX_ROWS]
        cells = (row.cells if self.size.width >= WIDE else [row.state, row.title] for row in self.rows)
        lines = columns([[printable(cell) for cell in line] for line in cells])
        self.listing.set_options(_line(row, line) for row, line in zip(self.rows, lines, strict=True))
        same = (n for n, row in enumerate(self.rows) if before and (row.kind, row.id) == (before.kind, before.id))
        self.listing.highlighted = next(same, 0) if rows else None
        self.counts.update(_counts(self.rows))
        self.on_option_list_option_highlighted()

    @property
    def selected(self) -> Row | None:
        return None if self.listing.highlighted is None else self.rows[self.listing.highlighted]

    def on_option_list_option_highlighted(self) -> None:
        news, facts = 'Start with `toprope work --sandbox "what to change"`,', ["or `toprope task create`."]
        if row := self.selected:
            news, facts = row.news, [*row.cells[1:3] * (self.size.width < WIDE), row.detail]
        first, second = (printable(one_line(line, 300)) for line in (news, " · ".join(filter(None, facts))))
        self.detail.update(Text.assemble(first, "\n", (second, "dim")))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_list is not self.listing or len(self.screen_stack) > 1 or not (row := self.selected):
            return
        if row.kind == "run":
            self.open_run(row)
        elif row.kind == "task":
            question = Ask([f"Start task {row.id} in a sandbox of its own.", "", row.title])
            self.push_screen(question, partial(self.start_task, int(row.id)))
        else:
            self.action_session()

    def open_run(self, row: Row) -> None:
        try:
            self.push_screen(RunScreen(as_it_stands(get_run(row.id)), row.repository), partial(self.back_from_run, row))
        except TopropeError as error:
            show_error(self, error)

    def back_from_run(self, row: Row, why: Leaving | None) -> None:
        if why == "cancel":
            self.in_background(lambda: cancel_run(get_run(row.id)))
        if why == "answered":
            self.listing.highlighted = None  # So that the cursor is on whatever needs the user next.
        self.draw(gather())
        if why == "moved on":
            self.open_run(row)

    def start_task(self, number: int, confirmed: str | None) -> None:
        if confirmed is not None:
            self.in_background(lambda: start_detached(get_task(number), []))

    @work(thread=True, group="actions")
    def in_background(self, action: Callable[[], object]) -> None:
        """For what may wait on a fetch, or for an agent to end."""
        try:
            action()
        except TopropeError as error:
            show_error(self, error)

    def action_session(self) -> None:
        if self.selected:
            jump_to_session(self, self.selected.folder)


def _line(row: Row, line: str) -> Text:
    text = Text(line, style="dim" if row.state in ("done", "cancelled") else "")
    text.stylize(f"{'bold ' * (row.state in NEEDS_USER)}{_COLOURS.get(row.state, 'none')}", 0, len(row.state))
    return text


def _counts(rows: list[Row]) -> Text:
    states, kinds = Counter(row.state for row in rows), Counter(row.kind for row in rows)
    numbers = {"for you": sum(states[state] for state in NEEDS_USER), "running": states["running"]}
    numbers |= {"to do": states["todo"], "idle sandbox" + "es" * (kinds["sandbox"] != 1): kinds["sandbox"]}
    cut = f" (of the first {MAX_ROWS} rows)" * (len(rows) == MAX_ROWS)
    counts = (f"{n} {label}" for label, n in numbers.items() if n or label == "for you")
    return Text.assemble(("Toprope  ", "bold"), " · ".join(counts), cut)
