"""Wraps what `output.wrapped` leaves whole: lines with colours, or with a name in backticks."""

import re
import sys

import click

from toprope.cli.output import width

# What stands in backticks stays in one piece, so that a command can be copied.
_WORD = r" *(?:`[^`]*`|[^ ])+"


def fitted(text: str, hang: int = 2, piece: str = _WORD) -> str:
    """Each line broken between the matches of `piece`, with a hanging indent."""
    if (room := width()) == sys.maxsize:
        return text
    return "\n".join(_fitted_line(line, room, hang, piece) for line in text.split("\n"))


def _fitted_line(line: str, room: int, hang: int, piece: str) -> str:
    first, *words = re.findall(piece, line.rstrip(" ")) or [""]
    rows, hanging = [first], " " * (len(first) - len(first.lstrip(" ")) + hang)
    for word in words:
        if len(click.unstyle(rows[-1] + word)) <= room:
            rows[-1] += word
        else:
            rows.append(hanging + word.lstrip(" "))
    return "\n".join(rows)
