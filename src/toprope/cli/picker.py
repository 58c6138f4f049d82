"""A fuzzy picker, drawn below the prompt."""

import os
from collections.abc import Mapping

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.fuzzy import Matcher
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from toprope.base.text import printable

SHOWN = 200


class Picker(App[str]):
    ENABLE_COMMAND_PALETTE = False
    INLINE_PADDING = 0
    CSS = """
    Screen:inline { border: none; }
    Input { padding: 0 1; }
    OptionList, OptionList:focus { height: 10; border: none; text-wrap: nowrap; text-overflow: ellipsis; }
    Screen:nocolor OptionList > .option-list--option-highlighted { text-style: bold underline; }
    """
    BINDINGS = [
        Binding("escape,ctrl+c", "quit", priority=True),
        Binding("down,ctrl+n", "move(1)"),
        Binding("up,ctrl+p", "move(-1)"),
    ]

    def __init__(self, noun: str, options: Mapping[str, str], *, or_new: bool) -> None:
        super().__init__(ansi_color=bool(os.environ.get("NO_COLOR")))
        self.noun, self.options, self.or_new = noun, options, or_new

    def compose(self) -> ComposeResult:
        yield Input(placeholder=f"Pick a {self.noun}" + (", or type a new one" if self.or_new else ""), compact=True)
        yield OptionList()

    def on_mount(self) -> None:
        self.narrow("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self.narrow(event.value.strip())

    def on_input_submitted(self) -> None:
        self.query_one(OptionList).action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.exit(event.option_id)

    def action_move(self, rows: int) -> None:
        listing = self.query_one(OptionList)
        (listing.action_cursor_down if rows > 0 else listing.action_cursor_up)()

    def narrow(self, typed: str) -> None:
        matcher = Matcher(typed)
        scores = {name: matcher.match(name) if typed else 1 for name in self.options}
        best = sorted(filter(scores.__getitem__, scores), key=lambda name: (name != typed, -scores[name]))
        rows = {name: self.options[name] for name in best[:SHOWN]}
        if self.or_new and typed:
            rows.setdefault(typed, "new")
        listing = self.query_one(OptionList).clear_options()
        for name, remark in rows.items():
            listing.add_option(Option(Text.assemble(printable(name), "  ", (printable(remark), "dim")), id=name))
        listing.highlighted = 0 if rows else None
