"""One file's diff, with its code highlighted and each finding under its line."""

import re
from collections.abc import Iterator, Mapping

from rich.color import Color
from rich.style import Style
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from toprope.base.text import printable

MAX_LINES = 1500
MAX_LINE_LENGTH = 1000

_BACKGROUNDS = {"+": "on #14351f", "-": "on #421a1d"}
_HUNK = re.compile(r"@@ -\S+ \+(\d+)")


def drawn_diff(path: str, patch: str, remarks: Mapping[int, list[str]]) -> Table:
    table = Table.grid(padding=(0, 1), expand=True)
    table.add_column(justify="right", style="dim", no_wrap=True)
    table.add_column(ratio=1, overflow="fold")
    lines = _body(patch)
    shown = [printable(line) for line in lines[:MAX_LINES]]
    for (number, sign), code, line in zip(_numbered(shown), _highlighted(path, shown), shown, strict=True):
        if sign in " +-":
            table.add_row(f"{number or ''}{sign}", code, style=_BACKGROUNDS.get(sign))
        else:
            table.add_row("", Text(line, "dim cyan"))
        for remark in remarks.get(number, []):
            table.add_row("", Text(printable(f"▲ {remark}"), "yellow"))
    if len(lines) > MAX_LINES:
        table.add_row("", Text(f"{len(lines) - MAX_LINES:,} more lines. `toprope diff` shows them all.", "bold yellow"))
    return table


def _body(patch: str) -> list[str]:
    """Of the header, only what it alone says: a mode, or that the file is binary."""
    header, at, hunks = patch.partition("\n@@")
    said = [line for line in header.split("\n") if line and not line.startswith(("diff ", "index ", "--- ", "+++ "))]
    lines = said + f"{at}{hunks}".strip("\n").split("\n") * bool(at)
    cut = " … (`toprope diff` shows the rest)"
    return [line[:MAX_LINE_LENGTH] + cut * (len(line) > MAX_LINE_LENGTH) for line in lines]


def _numbered(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each line's number in the new file, or 0, and its first character."""
    number = 0
    for line in lines:
        if hunk := _HUNK.match(line):
            number = int(hunk[1]) - 1
        is_there = line[:1] in (" ", "+")
        number += is_there
        yield number * is_there, line[:1]


def _highlighted(path: str, lines: list[str]) -> list[Text]:
    code = "\n".join(line[1:] if line[:1] in " +-" else "" for line in lines) + "\n"
    syntax = Syntax("", Syntax.guess_lexer(path), theme="github-dark", background_color="default")
    coloured = syntax.highlight(code)
    coloured.style = ""
    coloured.spans = [span._replace(style=Style(color=_colour(span.style))) for span in coloured.spans]
    rows = list(coloured.split(allow_blank=True))
    # What is approved must be what is shown, whatever a lexer makes of it.
    plain = code.expandtabs(4).split("\n")
    return [
        rows[n] if n < len(rows) and rows[n].plain == text else Text(text) for n, text in enumerate(plain[: len(lines)])
    ]


def _colour(style: str | Style) -> Color | None:
    return (Style.parse(style) if isinstance(style, str) else style).color
