"""Printing. Results go to stdout and all else to stderr, and nobody's text reaches a terminal as an escape code."""

import os
import re
import sys
from collections.abc import Mapping
from typing import Any

import click

from toprope.base.chat import in_chat
from toprope.base.text import printable

# A command stays in one piece, so that it can be copied.
_WORD = r" *(?:`[^`]*`|\btoprope .*|[^ ])+"

DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def styled(text: str, **style: Any) -> str:
    return printable(text) if os.environ.get("NO_COLOR") or not style else click.style(printable(text), **style)


def echo(text: str = "", *, err: bool = False, **style: Any) -> None:
    click.echo(styled(text, **style), err=err)


def width() -> int:
    """What goes into a pipe is never wrapped."""
    return (sys.stdout.isatty() and os.get_terminal_size().columns) or sys.maxsize


def wrapped(text: str, hang: int = 2, piece: str = _WORD) -> str:
    """Each line broken between the matches of `piece`, with a hanging indent."""
    if (room := width()) == sys.maxsize:
        return text
    return "\n".join(_wrapped_line(line, room, hang, piece) for line in text.split("\n"))


def _wrapped_line(line: str, room: int, hang: int, piece: str) -> str:
    first, *words = re.findall(piece, line.rstrip(" ")) or [""]
    rows, indent = [first], " " * (len(first) - len(first.lstrip(" ")) + hang)
    for word in words:
        if len(click.unstyle(rows[-1] + word)) <= room:
            rows[-1] += word
        else:
            rows.append(indent + word.lstrip(" "))
    return "\n".join(rows)


def hanging(text: str, indent: int) -> str:
    """For a table's last column, which may have several lines."""
    return text.strip().replace("\n", "\n" + " " * indent)


def print_menu(keys: Mapping[str, str]) -> None:
    used = 0
    for key, label in keys.items():
        size = len(f"{key} {label}")
        gap = "" if not used else "   " if used + 3 + size <= width() else "\n"
        used = used + 3 + size if gap == "   " else size
        click.echo(f"{gap}{styled(key, bold=True, fg='cyan')} {printable(label)}", nl=False)
    click.echo()


def print_json(value: object) -> None:
    import json

    click.echo(json.dumps(value, indent=2, default=_to_builtins))


def _to_builtins(value: object) -> object:
    from msgspec import to_builtins  # Slow to import, and plain data needs none of it.

    return to_builtins(value)


def print_error(message: str, hint: str = "") -> None:
    click.echo(f"{styled('error:', fg='red', bold=True)} {printable(message)}", err=True)
    if hint:
        echo(hint, err=True)
    if "--json" in sys.argv:
        print_json({"ok": False, "error": message, "hint": hint})


def at_terminal() -> bool:
    """Some agents give their commands a terminal, at which they could answer a gate unconfirmed."""
    return sys.stdin.isatty() and sys.stdout.isatty() and not in_chat()
