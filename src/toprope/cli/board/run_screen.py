"""One run. At a gate: the diff by file beside the findings, the checks' output and the QA rows, and the answers."""

import os
from functools import partial
from typing import Literal

from msgspec import convert
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, OptionList, Static

from toprope.base.errors import TopropeError
from toprope.base.text import printable
from toprope.cli.board.asking import Ask, show_error
from toprope.cli.board.panes import pages_of, question, sections, stand_in_for_gate, tick_lists
from toprope.cli.board.session import jump_to_session
from toprope.cli.board.ticks import Ticks
from toprope.cli.driving import answer_in_background
from toprope.engine.gates import Action, Answer
from toprope.engine.runs import Run, as_it_stands, get_run

Leaving = Literal["answered", "moved on", "cancel"]

_PLACEHOLDERS = {"revise": "What should change", "answer": "Your answer", "waive": "The reason, which is recorded"}


class RunScreen(Screen[Leaving | None]):
    """It shows the gate as it was when opened, and the engine takes an answer to that gate only."""

    BINDINGS = [
        Binding("a", "reply('approve')", "approve"),
        Binding("r", "reply('revise')", "revise"),
        Binding("o", "reply('answer')", "answer"),
        Binding("w", "reply('waive')", "waive"),
        Binding("t", "reply('resume')", "try again"),
        Binding("c", "cancel", "cancel"),
        Binding("escape,q", "dismiss", "back"),
        Binding("n", "turn(1)", "next"),
        Binding("p", "turn(-1)", show=False),
        Binding("z", "zoom", "zoom"),
        Binding("pagedown", "read(1)", show=False, priority=True),
        Binding("pageup", "read(-1)", show=False, priority=True),
        Binding("s", "session", "tmux"),
    ]

    def __init__(self, run: Run, repository: str) -> None:
        super().__init__()
        self.repository = os.path.basename(repository)
        self.run, self.gate = run, run.summary.gate or stand_in_for_gate(run)
        self.pages = pages_of(run, self.gate)
        self.index = OptionList(*(page.label for page in self.pages), id="pages")
        self.page = VerticalScroll(Static(), id="page")

    def compose(self) -> ComposeResult:
        run, gate = self.run, self.gate
        heading = printable(f"{self.repository}  {run.workflow}: {run.title}")
        yield Static(Text.assemble((f"{run.id}  ", "bold"), heading), classes="bar")
        yield Static(question(gate), id="question")
        with Horizontal(id="panes"):
            with VerticalScroll(id="side", classes="" if self.pages else "alone"):
                if self.pages:
                    self.index.border_title = "Files and checks"
                    yield self.index
                yield from tick_lists(gate)
                yield Static(sections(gate), id="sections")
            if self.pages:
                yield self.page
        yield Footer()

    def on_mount(self) -> None:
        self.query("#pages, .alone").first().focus()
        if self.run.state == "running":
            self.set_interval(1, self.follow)

    def follow(self) -> None:
        if self.app.screen is not self:
            return
        if (run := as_it_stands(get_run(self.run.id))).state == "running":
            self.query_one("#sections", Static).update(sections(stand_in_for_gate(run)))
        else:
            self.dismiss("moved on")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "cancel":
            return self.run.state not in ("done", "cancelled")
        if action == "reply":
            return parameters[0] in self.gate.choices
        return bool(self.pages) or action not in ("turn", "read", "zoom")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()
        _, self.page.border_title, draw, opens_at_end = self.pages[event.option_index]
        try:
            self.page.query_one(Static).update(draw())
        except TopropeError as error:
            self.page.query_one(Static).update(Text(printable(str(error)), "red"))
        (self.page.scroll_end if opens_at_end else self.page.scroll_home)(animate=False)

    def action_turn(self, pages: int) -> None:
        self.index.highlighted = ((self.index.highlighted or 0) + pages) % len(self.pages)

    def action_read(self, screens: int) -> None:
        self.page.scroll_relative(y=screens * (self.page.size.height - 1), animate=False)

    def action_zoom(self) -> None:
        self.toggle_class("zoomed")
        (self.page if self.has_class("zoomed") else self.index).focus()

    def action_session(self) -> None:
        jump_to_session(self.app, self.run.checkout)

    def action_cancel(self) -> None:
        def cancel(confirmed: str | None) -> None:
            if confirmed is not None:
                self.dismiss("cancel")

        self.app.push_screen(Ask(["Cancel: end the run and its agents, and keep the files."]), cancel)

    def action_reply(self, action: Action) -> None:
        lists = [ticks for ticks in self.query(Ticks) if ticks.ticked]
        ticked = {str(ticks.id): ticks.ticked for ticks in lists}
        if ticked and action != "revise":
            self.notify("What is ticked is sent with `r`. Untick it to do anything else.", severity="warning")
        elif action == "resume":
            self.send(action, ticked, "")
        else:
            lines = [f"{action.capitalize()}: {self.gate.choices[action].split(';')[0]}."]
            lines += [f"[x] {ticks.labels[id]}" for ticks in lists for id in ticks.ticked][:8]
            placeholder = _PLACEHOLDERS.get(action, "")
            if action == "approve" and self.gate.message:
                lines, placeholder = [*lines, "", *self.gate.message.splitlines()[:8]], "Another message, if you like"
            ask = Ask(lines, placeholder, required=action != "approve" and not ticked)
            self.app.push_screen(ask, partial(self.send, action, ticked))

    def send(self, action: Action, ticked: dict[str, list[str]], text: str | None) -> None:
        if text is None:
            return
        said = {"message": text or None} if action == "approve" else {"text": text}
        try:
            answer = convert({"action": action, "via": "terminal", **said, **ticked}, Answer)
            answer_in_background(self.run, answer, self.gate.id)
        except TopropeError as error:
            show_error(self.app, error)
        else:
            self.dismiss("answered")
