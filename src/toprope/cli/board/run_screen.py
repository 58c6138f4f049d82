"""One run. At a gate: the diff by file beside the findings, the checks' output and the QA rows, and the answers."""

from functools import partial

from msgspec import convert
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, OptionList, SelectionList, Static

from toprope.base.errors import TopropeError
from toprope.base.text import printable
from toprope.cli.board.asking import Ask
from toprope.cli.board.panes import pages_of, sections, stand_in_for_gate, tick_lists
from toprope.cli.board.session import jump_to_session
from toprope.cli.driving import answer_in_background
from toprope.engine.gates import Action, Answer
from toprope.engine.runs import Run

_PLACEHOLDERS = {"revise": "What should change", "answer": "Your answer", "waive": "The reason, which is recorded"}


class RunScreen(Screen[None]):
    """It shows the gate as it was when opened, and the engine takes an answer to that gate only."""

    BINDINGS = [
        Binding("a", "reply('approve')", "approve"),
        Binding("r", "reply('revise')", "revise"),
        Binding("o", "reply('answer')", "answer"),
        Binding("w", "reply('waive')", "waive"),
        Binding("t", "reply('resume')", "try again"),
        Binding("n", "turn(1)", "next file"),
        Binding("p", "turn(-1)", show=False),
        Binding("pagedown", "read(1)", show=False, priority=True),
        Binding("pageup", "read(-1)", show=False, priority=True),
        Binding("s", "session", "tmux"),
        Binding("escape,q", "dismiss", "back"),
    ]

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run, self.gate = run, run.summary.gate or stand_in_for_gate(run)
        self.pages = pages_of(run, self.gate)
        self.index = OptionList(*(label for label, _ in self.pages), id="pages")
        self.page = VerticalScroll(Static(), id="page")

    def compose(self) -> ComposeResult:
        run, gate = self.run, self.gate
        yield Static(Text.assemble((f"{run.id}  ", "bold"), printable(f"{run.workflow}: {run.title}")), classes="bar")
        yield Static(Text(printable(gate.title), "bold red" if gate.blocked else "bold"), id="question")
        with Horizontal():
            with VerticalScroll(id="side", classes="" if self.pages else "alone"):
                if self.pages:
                    self.index.border_title = "Files and checks"
                    yield self.index
                yield from tick_lists(gate)
                yield Static(sections(gate))
            if self.pages:
                yield self.page
        yield Footer()

    def on_mount(self) -> None:
        self.query("#pages, .alone").first().focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "reply":
            return parameters[0] in self.gate.choices
        return bool(self.pages) or action not in ("turn", "read")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()
        label, draw = self.pages[event.option_index]
        self.page.border_title = label
        try:
            self.page.query_one(Static).update(draw())
        except TopropeError as error:
            self.page.query_one(Static).update(Text(printable(str(error)), "red"))
        self.page.scroll_home(animate=False)

    def action_turn(self, pages: int) -> None:
        self.index.highlighted = ((self.index.highlighted or 0) + pages) % len(self.pages)

    def action_read(self, screens: int) -> None:
        self.page.scroll_relative(y=screens * (self.page.size.height - 1), animate=False)

    def action_session(self) -> None:
        jump_to_session(self.app, self.run.checkout)

    def action_reply(self, action: Action) -> None:
        ticked = {str(found.id): list(found.selected) for found in self.query(SelectionList) if found.selected}
        if ticked and action != "revise":
            self.notify("What is ticked is sent with `r`. Untick it to do anything else.", severity="warning")
        elif action == "resume":
            self.send(action, ticked, "")
        else:
            lines = [f"{action.capitalize()}: {self.gate.choices[action].split(';')[0]}."]
            lines += [f"{name}: {', '.join(ids)}" for name, ids in ticked.items()]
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
            self.notify(printable(str(error)), severity="error", markup=False, timeout=15)
        else:
            self.dismiss()
