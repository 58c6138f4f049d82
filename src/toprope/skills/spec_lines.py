"""Cuts spec.md into headings, bullets and text, the same whichever way a formatter has spelled them."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["heading", "bullet", "text", "code", "unclosed"]

_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s|$)")
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+(?=\S)")


class Line(NamedTuple):
    kind: Kind
    number: int
    raw: str
    content: str = ""
    """A heading or a bullet without its marker, and with its wrapped lines joined."""
    depth: int = 0


def spec_lines(text: str) -> list[Line]:
    lines: list[Line] = []
    wrapped: dict[int, list[Line]] = {}
    for line in _classified(text):
        last = lines[-1] if lines else None
        if last and last.kind == "bullet" and line.kind == "text" and line.content:
            wrapped.setdefault(last.number, [last]).append(line)
        elif last and last.kind == "text" and last.content and (depth := _underline(line)):
            lines[-1] = last._replace(kind="heading", depth=depth)
        else:
            lines.append(line)
    return [_joined(wrapped[line.number]) if line.number in wrapped else line for line in lines]


def _joined(parts: list[Line]) -> Line:
    raw, content = "\n".join(part.raw for part in parts), " ".join(part.content for part in parts)
    return parts[0]._replace(raw=raw, content=content)


def _underline(line: Line) -> int:
    """The depth of the heading that a row of `=` or `-` makes of the line above it."""
    marks = set(line.raw) if line.kind == "text" and len(line.raw) > 2 else set()
    return 1 if marks == {"="} else 2 if marks == {"-"} else 0


def _classified(text: str) -> Iterator[Line]:
    rows = enumerate((row.rstrip() for row in text.split("\n")), 1)
    for number, row in rows:
        if fence := _FENCE.match(row):
            yield from _fenced(Line("code", number, row), fence[1], rows)
        elif row.lstrip().startswith("<!--") and "-->" not in row:
            if not any("-->" in later for _, later in rows):
                yield Line("unclosed", number, row, "comment")
        elif row.lstrip().startswith("<!--") and row.find("-->") == len(row) - 3:
            continue
        elif heading := _HEADING.match(row):
            title = row[heading.end() :]
            closed = title.rstrip("#").endswith(" ")
            yield Line("heading", number, row, (title.rstrip("#") if closed else title).strip(), len(heading[1]))
        elif bullet := _BULLET.match(row):
            yield Line("bullet", number, row, row[bullet.end() :])
        else:
            yield Line("text", number, row, row.strip())


def _fenced(opening: Line, marks: str, rows: Iterator[tuple[int, str]]) -> Iterator[Line]:
    yield opening
    for number, row in rows:
        yield Line("code", number, row)
        if row.strip().startswith(marks) and not row.strip().strip(marks[0]):
            return
    yield opening._replace(kind="unclosed", content="code fence")
