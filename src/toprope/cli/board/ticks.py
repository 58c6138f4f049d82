"""The lists in which the user ticks what `revise` is to act on."""

from collections.abc import Mapping

from rich.text import Text
from textual.binding import Binding
from textual.widgets import OptionList

from toprope.base.text import printable


class Ticks(OptionList):
    """Textual's own SelectionList tells a tick by its colour alone."""

    BINDINGS = [Binding("space", "select", "tick")]

    def __init__(self, field: str, title: str, labels: Mapping[str, str]) -> None:
        self.labels = labels
        self.ticked: list[str] = []
        super().__init__(*map(self._prompt, labels), id=field)
        self.border_title, self.border_subtitle = title, "tab, space, r"

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        toggled = list(self.labels)[event.option_index]
        self.ticked = [id for id in self.labels if (id in self.ticked) != (id == toggled)]
        self.replace_option_prompt_at_index(event.option_index, self._prompt(toggled))

    def _prompt(self, id: str) -> Text:
        box = ("[x] ", "bold green") if id in self.ticked else "[ ] "
        return Text.assemble(box, printable(self.labels[id]))
