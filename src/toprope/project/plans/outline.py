"""Markdown as lines that know their place, so that one word can be rewritten and no other byte.

A Markdown parser is too strict here: it drops the rest of a table at a blank line, and all of one without its rule.
"""

import re
from functools import lru_cache
from typing import NamedTuple

MAX_LINE_CHARACTERS = 20_000

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})\s*(\w*)")
_HEADING = re.compile(r"\s{0,3}(#{1,6})(?:\s+|(?=[^\W\d]))(.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})\s*")
_RULE = re.compile(r"\s*([-*_])(?:\s*\1){2,}\s*")
_CELL = re.compile(r"(?:\\.|`[^`]*`|[^|])*")
_SIMPLE_CELL = re.compile(r"(?:\\.|[^|])*")


class Cell(NamedTuple):
    text: str
    start: int


class Line(NamedTuple):
    number: int
    start: int
    written: str
    text: str
    """Empty within code, a comment, front matter or an underline, and without its marks in a heading."""
    level: int = 0
    """Of a heading."""
    language: str | None = None
    """Within a fenced block."""
    problem: str = ""
    """Why it is hidden, if that is a mistake. Only a plan is refused for it."""

    @property
    def is_rule(self) -> bool:
        return bool(_RULE.fullmatch(self.text))

    def cells(self, wanted: int = 0) -> list[Cell]:
        """A bar within backticks parts no cells, unless only that gives the number wanted."""
        cells = self._split(_CELL)
        return simple if len(cells) < wanted and len(simple := self._split(_SIMPLE_CELL)) == wanted else cells

    def _split(self, pattern: re.Pattern[str]) -> list[Cell]:
        text, cells = self.text.rstrip(), []
        at = text.index("|") + 1 if text.lstrip().startswith("|") else 0
        while at < len(text) and (found := pattern.match(text, at)):
            cells.append(Cell(found[0], self.start + at))
            at = found.end() + 1
        return cells


def outline(text: str) -> list[Line]:
    lines = [
        Line(number, found.start(), found[1], found[1])
        for number, found in enumerate(_LINE.finditer(text, text.startswith("\ufeff")), 1)
    ]
    _hide_literals(lines)
    for index, line in enumerate(lines):
        if len(line.text) > MAX_LINE_CHARACTERS:
            problem = f"this line is past the limit of {MAX_LINE_CHARACTERS:,} characters."
            lines[index] = line._replace(text="", problem=problem)
        elif heading := _HEADING.match(line.text):
            lines[index] = line._replace(text=heading[2].rstrip("# \t"), level=len(heading[1]))
        elif index and _UNDERLINE.fullmatch(line.text) and _is_lone_text(lines, index - 1):
            lines[index - 1] = lines[index - 1]._replace(level=1 if "=" in line.text else 2)
            lines[index] = line._replace(text="")
    return lines


@lru_cache(4096)
def plain(text: str) -> str:
    """Without emphasis, link targets or doubled spaces."""
    return " ".join(re.sub(r"[*`]|(?<!\w)_+|_+(?!\w)|\[|\](\([^()]*\))?", "", text).split())


@lru_cache(4096)
def word(text: str) -> str:
    """Only the letters and digits, in lower case, for comparing names."""
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def section(lines: list[Line], *names: str) -> list[Line]:
    """From the first heading below the title with one of these names, to the next that is no deeper."""
    start = next((line for line in lines if line.level > 1 and word(line.text) in names), None)
    if not start:
        return []
    end = next((line.number - 1 for line in lines[start.number :] if 0 < line.level <= start.level), None)
    return lines[start.number - 1 : end]


def title_of(lines: list[Line]) -> str:
    return next((plain(line.text) for line in lines if line.level == 1), "")


def as_written(lines: list[Line]) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.written for line in lines)).strip()


def _is_lone_text(lines: list[Line], index: int) -> bool:
    line = lines[index]
    alone = not (index and lines[index - 1].text.strip())
    return alone and line.text[:1].isalnum() and not (line.level or "|" in line.text)


def _hide_literals(lines: list[Line]) -> None:
    closing, language, opened = "", None, 0
    for index, line in enumerate(lines):
        if closing:
            closed = re.search(closing, line.text)
            lines[index] = line._replace(text="", language=None if closed else language)
            closing = "" if closed else closing
            continue
        if fence := _FENCE.match(line.text):
            closing, language = rf"^\s*{fence[1]}+\s*$", fence[2].lower()
        elif line.text.lstrip().startswith("<!--"):
            closing, language = "" if "-->" in line.text else "-->", None
        elif not index and line.text.rstrip() == "---" and re.match(r"[\w-]+:", lines[1].text):
            closing = r"^---\s*$"
        else:
            continue
        lines[index], opened = line._replace(text=""), index
    if closing:
        lines[opened] = lines[opened]._replace(problem="this block is never closed, so it hides the rest of the file.")
