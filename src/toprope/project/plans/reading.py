"""Reads a plan. What could mean two things is refused, with its line."""

import re
from collections import defaultdict

from toprope.base.errors import UsageError
from toprope.base.text import one_line
from toprope.project.plans.fields import BULLET, Field, fields_of
from toprope.project.plans.layout import NUMBER, Part, Table, find_parts, find_tables, phase_id, phase_named
from toprope.project.plans.marks import WANTED, Mark, MarkedText, read_mark
from toprope.project.plans.model import Phase, Plan, Statuses
from toprope.project.plans.outline import Cell, Line, as_written, outline, plain, title_of, word

_INDEPENDENT = ("", "none", "nothing", "independent", "n a", "no dependencies")
_TICKED_OFF = r"(?i)[✅✓✔☑]|~~|\[x\]|[(\[–—-] ?(done|completed?)\W*$"
_KEYWORD = r"\b(?:p|phases?\s*|steps?\s*)"


class PlanText:
    """`plan` has no phases if the text is no plan."""

    def __init__(self, text: str, source: str) -> None:
        self.text, self.source = text, source
        self._marks: dict[str, list[Mark]] = defaultdict(list)
        self._phases: dict[str, Phase] = {}
        self._first_lines: dict[str, int] = {}
        lines = outline(text)
        parts = find_parts(lines, tables := find_tables(lines))
        for line in lines if parts or re.search(r"(?im)^##+ *(p|phase|step) *\d", text) else []:
            if line.problem:
                raise self._error(line, line.problem, "")
        owners = {line.number: part.id for part in parts for line in part.lines}
        tracking = [t for t in tables if "check" not in t.columns and t.header.number not in owners]
        qa = [table for table in tables if "check" in table.columns and (parts or tracking)]
        tabled = {line.number for table in (*tracking, *qa) for line in (table.header, *table.lines)}
        for line in lines if parts else []:
            if line.number not in tabled and re.match(r"(?i)(?!\s*>)[^|]{0,12}\|?\W*p\d+\W?q\d+\W*\|", line.text):
                raise self._error(line, "this QA row is in no table.", "Its table needs the columns ID, Check, Status.")
        for part in parts:
            self._read_part(part, tabled)
        for table in tracking:
            self._read_tracking(table, parts)
        for table in qa:
            self._read_qa(table, owners.get(table.header.number))
        for part in parts:
            self._marks[part.id] = self._marks[part.id] or [self._room_for_status(part)]
        background = as_written([line for line in lines if not (line.number in owners or line.number in tabled)])
        self.plan = Plan(title_of(lines), background, list(self._phases.values()), self._statuses(), self._warnings())

    @property
    def marked(self) -> MarkedText:
        marks = ((id, mark) for id, own in self._marks.items() for mark in own)
        return MarkedText(self.text, sorted(marks, key=lambda pair: (pair[1].start, pair[1].form != "{}")))

    def _error(self, line: Line, problem: str, hint: str) -> UsageError:
        return UsageError(f"{self.source}:{line.number}: {problem}", hint)

    def _claim(self, name: str, line: Line) -> None:
        if (first := self._first_lines.setdefault(name, line.number)) != line.number:
            raise self._error(line, f"{name} is already on line {first}.", "Give each its own number.")

    def _read_part(self, part: Part, tabled: set[int]) -> None:
        self._claim(part.id, part.lines[0])
        phase = self._phases[part.id] = Phase(part.id, part.name, "")
        lines = [line for line in part.lines if line.number not in tabled]
        fields = fields_of(lines[1:])
        for field in fields:
            self._read_field(phase, field)
        bookkeeping = {field.lines[0] for field in fields if field.kind == "qa" or self._is_status(field)}
        phase.text = as_written([line for line in lines if line not in bookkeeping])
        phase.name = phase.name or next((one_line(plain(f.value.text)) for f in fields if f.kind == "goal"), "")

    def _read_field(self, phase: Phase, field: Field) -> None:
        line = field.lines[0]
        if field.kind == "acceptance":
            phase.criteria += field.items()
            phase.commands += field.commands()
        elif field.kind == "depends":
            self._depend(phase, field.value.text.strip() or ", ".join(field.items()), line)
        elif field.kind == "qa":
            for bullet in (line.text[found.end() :] for line in field.lines if (found := BULLET.match(line.text))):
                phase.qa[f"{phase.id}-Q{len(phase.qa) + 1}"] = bullet.strip()
        elif self._is_status(field):
            self._mark(phase.id, field.value, line)

    def _is_status(self, field: Field) -> bool:
        """Among bullets, `Status:` may just as well be a piece of the work."""
        line = field.lines[0]
        meant = not BULLET.match(line.text) or read_mark(field.value, line.number)
        return field.kind == "status" and not line.level and bool(meant)

    def _read_tracking(self, table: Table, parts: list[Part]) -> None:
        if "status" not in table.columns:
            if parts and any(read_mark(cell, 0) and word(cell.text) for line in table.lines for cell in line.cells()):
                raise self._error(table.header, "this table has no Status column.", "Name the column Status.")
            return
        rows = [(line, row, phase_named(row[_id_column(row)].text)) for line, row in table.rows()]
        if not (parts or ("phase" in table.header.text.lower() and any(id for _, _, id in rows))):
            return
        for line, row, id in rows:
            if not id or (parts and id not in self._phases):
                problem = f"this row is for {id}, which has no heading." if id else "this row names no phase."
                raise self._error(line, problem, f"A phase has a row, and a heading such as `### {id or 'P1'} — name`.")
            self._claim(f"the row of {id}", line)
            goal = row["goal"].text.strip() if "goal" in row else ""
            phase = self._phases.setdefault(id, Phase(id, goal, goal))
            self._mark(id, row.get("status"), line)
            if "depends" in row and row["depends"].text.strip():
                self._depend(phase, row["depends"].text, line)
        for part in (part for part in parts if not self._marks[part.id]):
            problem = f"{part.id} has no row in the table on line {table.header.number}."
            raise self._error(part.lines[0], problem, "Add one, with its status.")

    def _read_qa(self, table: Table, owner: str | None) -> None:
        for line, row in table.rows():
            written = plain(row["id"].text) if "id" in row else ""
            named = re.match(rf"p{NUMBER}\W*q\W*(\d\w*)", written, re.IGNORECASE)
            if not (id := phase_id(named[1]) if named else owner):
                continue
            if id not in self._phases or "check" not in row:
                problem = f"this QA row is for {id}, which is no phase." if "check" in row else "this row has no check."
                raise self._error(line, problem, "A row reads `| P1-Q1 | what to try | Manual | Pending | |`.")
            rows = self._phases[id].qa
            row_id = f"{id}-Q{named[2].upper() if named else len(rows) + 1}"
            self._claim(row_id, line)
            rows[row_id] = row["check"].text.strip().replace("\\|", "|")
            if "status" in table.columns:
                self._mark(row_id, row.get("status"), line)

    def _mark(self, id: str, cell: Cell | None, line: Line) -> None:
        if not (cell and (mark := read_mark(cell, line.number))):
            found = f"`{one_line(cell.text)}` is no status." if cell else "this row ends before its status."
            raise self._error(line, found, WANTED)
        self._marks[id].append(mark)
        if (first := self._marks[id][0]).status != mark.status:
            raise self._error(line, f"{id} is {mark.status} here and {first.status} on line {first.line}.", "Pick one.")

    def _depend(self, phase: Phase, text: str, line: Line) -> None:
        """Words that name no phase say nothing, so the phase waits for all before it."""
        ids, text = list(self._phases), plain(text)
        only_numbers = not re.search(r"[a-z]{2}", re.sub(rf"(?i){_KEYWORD}(?=\d)|\b(and|to)\b", "", text.lower()))
        start = f"(?:{_KEYWORD})?" if only_numbers else _KEYWORD
        spans = re.findall(rf"(?i){start}{NUMBER}(?:\s*(?:[–—-]|to)\s*(?:{_KEYWORD})?{NUMBER})?", text)
        named = [[phase_id(end) for end in span if end] for span in spans]
        for id in (id for ends in named for id in ends if id not in ids[: ids.index(phase.id)]):
            problem = f"{phase.id} depends on {id}, which is no phase before it."
            raise self._error(line, problem, "Put each phase after those that it depends on.")
        if named or (text and word(re.split(r"[(,;]", text)[0]) in _INDEPENDENT):
            needed = [id for ends in named for id in ids[ids.index(ends[0]) : ids.index(ends[-1]) + 1]]
            phase.depends_on = list(dict.fromkeys([*(phase.depends_on or []), *needed]))

    def _room_for_status(self, part: Part) -> Mark:
        """Sherpa's steps have no status, so one gets a line of its own at the end of the step."""
        if re.search(_TICKED_OFF, part.lines[0].text):
            problem = f"{part.id} is ticked off in its heading, and has no status."
            raise self._error(part.lines[0], problem, "Put `**Status:** Done` or `**Status:** Pending` below it.")
        last = next(line for line in reversed(part.lines) if line.written.strip() and not line.is_rule)
        newline = "\r\n" if "\r\n" in self.text else "\n"
        indent = " " * (found.end() if (found := BULLET.match(part.lines[0].written)) else 0)
        end = last.start + len(last.written)
        return Mark("Pending", last.number, end, end, f"{newline}{newline}{indent}**Status:** {{}}")

    def _statuses(self) -> Statuses:
        return {id: marks[0].status for id, marks in self._marks.items() if marks}

    def _warnings(self) -> list[str]:
        return [
            f"{self.source}:{mark.line}: {row} is {mark.status}, yet {phase.id} is Done. Set it to Built to be asked."
            for phase in self._phases.values()
            for row in phase.qa
            for mark in self._marks.get(row, [])
            if self._marks[phase.id][0].status == "Done" and mark.status != "Done"
        ]


def _id_column(row: dict[str, Cell]) -> str:
    """A table may number its phases in one column, and name them in another."""
    return "id" if "id" in row and phase_named(row["id"].text) else "phase" if "phase" in row else next(iter(row))
