"""The board's first screen, and what its screens share."""

from collections import Counter
from pathlib import Path

from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.widgets import Footer, OptionList, Static

from toprope.base.errors import TopropeError
from toprope.base.text import one_line, printable
from toprope.cli.board.rows import NEEDS_USER, Row, gather
from toprope.cli.board.run_screen import RunScreen
from toprope.cli.board.session import jump_to_session
from toprope.cli.show import STATE_COLOURS, columns
from toprope.engine.runs import as_it_stands, get_run

MAX_ROWS = 500

_COLOURS = STATE_COLOURS | {"running": "cyan", "in-progress": "cyan", "missing": "red"}


class Board(App[None]):
    TITLE = "toprope board"
    CSS_PATH = Path(__file__).with_name("board.tcss")
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        Binding("enter", "open", "open", priority=True),
        Binding("s", "session", "tmux session"),
        Binding("q", "quit", "quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.listing = OptionList(id="rows")
        self.counts, self.detail = Static(classes="bar"), Static(id="detail")

    def compose(self) -> ComposeResult:
        yield from (self.counts, self.listing, self.detail, Footer())

    def on_mount(self) -> None:
        self.draw(gather())
        self.set_interval(1, self.look_again)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("open", "session") or len(self.screen_stack) == 1

    @work(thread=True, exclusive=True)
    def look_again(self) -> None:
        if len(self.screen_stack) == 1 and (rows := gather()[:MAX_ROWS]) != self.rows:
            self.call_from_thread(self.draw, rows)

    def draw(self, rows: list[Row]) -> None:
        """The cursor stays on its row, wherever that has moved to."""
        before, self.rows = self.selected, rows[:MAX_ROWS]
        lines = columns([[printable(cell) for cell in row.cells] for row in self.rows])
        self.listing.set_options(_line(row, line) for row, line in zip(self.rows, lines, strict=True))
        same = (n for n, row in enumerate(self.rows) if before and (row.kind, row.id) == (before.kind, before.id))
        self.listing.highlighted = next(same, 0) if rows else None
        self.counts.update(_counts(self.rows))
        self.on_option_list_option_highlighted()

    @property
    def selected(self) -> Row | None:
        return None if self.listing.highlighted is None else self.rows[self.listing.highlighted]

    def on_option_list_option_highlighted(self) -> None:
        nothing = 'Start with `toprope work --sandbox "what to change"`, or `toprope task create`.'
        self.detail.update(Text(printable(one_line(self.selected.detail, 300) if self.selected else nothing)))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_list is self.listing:
            self.action_open()

    def action_open(self) -> None:
        if (row := self.selected) and row.kind == "run":
            try:
                self.push_screen(RunScreen(as_it_stands(get_run(row.id))), lambda _: self.draw(gather()))
            except TopropeError as error:
                self.notify(printable(str(error)), severity="error", markup=False)
        else:
            self.action_session()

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
    numbers |= {"to do": states["todo"], "sandbox" + "es" * (kinds["sandbox"] != 1): kinds["sandbox"]}
    cut = f" (of the first {MAX_ROWS} rows)" * (len(rows) == MAX_ROWS)
    return Text.assemble(("Toprope  ", "bold"), " · ".join(f"{n} {label}" for label, n in numbers.items()), cut)
