"""Finds the phases and the tables among a plan's lines."""

import re
from typing import NamedTuple

from toprope.project.plans.fields import fields_of, is_label, is_qa
from toprope.project.plans.outline import Cell, Line, plain, section, word

NUMBER = r"(\d{1,4}[a-z]?(?:\.\d{1,3})?)(?!\w)"
_REST = r"[\s:.)\u2010-\u2015\u2212-]*(.*)"
_TITLES = [
    re.compile(rf"\W*{start}[\s#-]*{NUMBER}{_REST}", re.IGNORECASE) for start in ("(?:phase p?|phase|p)", "step")
]
_NUMBERED = re.compile(rf"{NUMBER}{_REST}")
_BELOW_ALL_HEADINGS = 7

_COLUMNS = {
    "phase": ("phase", "phases", "step"),
    "id": ("id", "", "no"),
    "status": ("status", "state"),
    "check": ("check", "checks", "qa check"),
    "goal": ("goal", "name"),
    "depends": ("depends on", "depends", "dependencies"),
}
_COLUMN_NAMES = {name: column for column, names in _COLUMNS.items() for name in names}


class Part(NamedTuple):
    """A phase's share of the file."""

    id: str
    name: str
    lines: list[Line]


class Table(NamedTuple):
    header: Line
    columns: list[str]
    lines: list[Line]

    def takes(self, line: Line) -> bool:
        """Prose may hold bars too, as Sassy's list of statuses does."""
        if line.text.lstrip()[0] == "|":
            return True
        cells, naming = line.cells(), (self.columns[0], "id", "phase")
        is_bare_row = self.header.text.lstrip()[0] != "|" and len(cells) == len(self.columns)
        pairs = zip(self.columns, cells, strict=False)
        return is_bare_row or any(phase_named(cell.text) for column, cell in pairs if column in naming)

    def rows(self) -> list[tuple[Line, dict[str, Cell]]]:
        split = ((line, line.cells(len(self.columns))) for line in self.lines if word(line.text))
        return [(line, dict(zip(self.columns, cells, strict=False))) for line, cells in split]


def phase_id(number: str) -> str:
    return f"P{number.lower().lstrip('0') or 0}"


def phase_named(text: str) -> str | None:
    """From `P2`, `Phase 2: Export`, `step 2` or `2`."""
    found = next(filter(None, (pattern.match(plain(text)) for pattern in (*_TITLES, _NUMBERED))), None)
    return phase_id(found[1]) if found else None


def find_parts(lines: list[Line], tables: list[Table]) -> list[Part]:
    """Headings such as `P1 — name` come first, then `Step 1`, then the same in bold, then plain numbers."""
    findings = {line.number for name in ("spec", "scout") for line in section(lines, name)}
    headings = [line for line in lines if line.level and line.number not in findings and not is_qa(line.text)]
    title = headings[:1] if [line.level for line in headings].count(1) == 1 and headings[0].level == 1 else []
    rows = {line.number for table in tables for line in (table.header, *table.lines)}
    bold = [line for line in lines if line.text.startswith(("**", "__")) and line.number not in rows]
    for candidates in (headings[len(title) :], bold):
        for pattern in _TITLES:
            if parts := _parts(lines, candidates, pattern):
                return parts
    listed = section(lines, "phases", "steps", "plan")
    parts = _parts(lines, [line for line in listed if line.level], _NUMBERED)
    parts = parts or _parts(lines, [line for line in listed if re.match(r"\d+[.)]\s", line.text)], _NUMBERED)
    return parts if any(field.kind == "goal" for part in parts for field in fields_of(part.lines[1:])) else []


def find_tables(lines: list[Line]) -> list[Table]:
    """Those that track phases or list QA rows. Blank lines between their rows do not end them. A quoted one is none."""
    tables, is_open = [], False
    for line in lines:
        if "|" not in line.text or line.level or line.text.lstrip().startswith(">"):
            is_open = is_open and not line.text.strip()
        elif columns := _header(line):
            tables.append(Table(line, columns, []))
            is_open = True
        elif is_open and tables[-1].takes(line):
            tables[-1].lines.append(line)
        else:
            is_open = False
    return tables


def _header(line: Line) -> list[str]:
    if not re.search(r"(?i)phase|step|check", line.text):
        return []
    columns = [_COLUMN_NAMES.get(word(cell.text), "") if cell.text.strip() else "" for cell in line.cells()]
    return columns if len(set(columns) - {""}) > 1 and {"phase", "check"} & set(columns) else []


def _parts(lines: list[Line], candidates: list[Line], pattern: re.Pattern[str]) -> list[Part]:
    starts = [(line, found) for line in candidates if (found := pattern.match(plain(line.text)))]
    ends = [line.number - 1 for line, _ in starts[1:]] + [len(lines)]
    return [
        Part(phase_id(found[1]), found[2], _up_to_next_section(lines[line.number - 1 : end]))
        for (line, found), end in zip(starts, ends, strict=False)
    ]


def _up_to_next_section(lines: list[Line]) -> list[Line]:
    level = lines[0].level or _BELOW_ALL_HEADINGS
    ends = (at for at, line in enumerate(lines) if at and 0 < line.level <= level and not is_label(line.text))
    return lines[: next(ends, None)]
