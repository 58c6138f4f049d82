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


def drawn_diff(path: str, patch: str, whole: list[str], remarks: Mapping[int, list[str]]) -> Table:
    """`whole` is the new file's lines, without which a hunk that starts inside a string is coloured inside out."""
    table = Table.grid(padding=(0, 1), expand=True)
    table.add_column(justify="right", no_wrap=True)
    table.add_column(ratio=1, overflow="fold")
    lines = _body(patch)
    shown = [printable(line) for line in lines[:MAX_LINES]]
    for (number, sign), code, line in zip(_numbered(shown), _highlighted(path, shown, whole), shown, strict=True):
        if sign in " +-":
            table.add_row(Text.assemble((f"{number or ''}", "dim"), (sign, "bold")), code, style=_BACKGROUNDS.get(sign))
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


def _highlighted(path: str, lines: list[str], whole: list[str]) -> list[Text]:
    source: list[str] = []
    places, reached = [], 0
    for (number, sign), line in zip(_numbered(lines), lines, strict=True):
        if hunk := _HUNK.match(line):
            source += (printable(skipped.rstrip("\r")) for skipped in whole[reached : max(int(hunk[1]) - 1, 0)])
        reached = number or reached
        places.append(len(source))
        source.append(line[1:] if sign in " +-" else "")
    code = "\n".join(source) + "\n"
    syntax = Syntax("", Syntax.guess_lexer(path), theme="github-dark", background_color="default")
    coloured = syntax.highlight(code)
    coloured.style = ""
    coloured.spans = [span._replace(style=Style(color=_colour(span.style))) for span in coloured.spans]
    rows = list(coloured.split(allow_blank=True))
    # What is approved must be what is shown, whatever a lexer makes of it.
    plain = code.expandtabs(4).split("\n")
    return [rows[n] if n < len(rows) and rows[n].plain == plain[n] else Text(plain[n]) for n in places]


def _colour(style: str | Style) -> Color | None:
    return (Style.parse(style) if isinstance(style, str) else style).color
