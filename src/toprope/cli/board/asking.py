"""The question before an answer is sent, so that no single key passes a gate."""

from typing import Any

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from toprope.base.errors import TopropeError
from toprope.base.text import printable


class Ask(ModalScreen[str | None]):
    """Gives what was typed, or None if the user backs out. Without a placeholder, there is nothing to type."""

    BINDINGS = [Binding("escape", "dismiss", "back"), Binding("enter", "confirm")]

    def __init__(self, lines: list[str], placeholder: str = "", *, required: bool = False) -> None:
        super().__init__()
        self.lines, self.placeholder, self.required = lines, placeholder, required

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_subtitle = "enter sends · esc goes back"
            yield Static(Text(printable("\n".join(self.lines))))
            if self.placeholder:
                yield Input(placeholder=self.placeholder)

    def action_confirm(self) -> None:
        if not self.placeholder:
            self.dismiss("")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip() or not self.required:
            self.dismiss(event.value.strip())


def show_error(app: App[Any], error: TopropeError) -> None:
    app.notify(printable(str(error)), severity="error", markup=False, timeout=15)
