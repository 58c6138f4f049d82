"""What the user types at a gate."""

import sys
import termios
from collections.abc import Callable, Mapping
from contextlib import suppress
from select import select

from toprope.cli.output import echo, print_menu

with suppress(ImportError):  # Some builds of Python lack it.
    import readline  # Once it is imported, `input` edits lines.

    readline.set_auto_history(False)

PASTE_SECONDS = 0.05


def drop_typed_ahead() -> None:
    """What was typed or pasted before a question was shown is no answer to it."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)


def typed_line(prompt: str) -> str:
    return input(prompt).encode(errors="replace").decode()


def typed_text(question: str) -> str:
    """Lines that follow at once were pasted with the first."""
    lines = [typed_line(f"{question}: ")]
    while select([sys.stdin], [], [], PASTE_SECONDS)[0]:
        lines.append(typed_line(""))
    return "\n".join(lines).strip()


def typed_choice(menu: Mapping[str, str], option_named: Callable[[str], str | None]) -> str:
    """One of the menu's keys, or an option of the gate's."""
    print_menu(menu)
    keys = {word: key for key, label in menu.items() if key.isalpha() for word in (key, label)}
    while not (choice := keys.get(typed := typed_line("> ").strip().lower()) or option_named(typed)):
        drop_typed_ahead()
        echo(f"Type one of {', '.join(menu)}, then Enter.")
    return choice
