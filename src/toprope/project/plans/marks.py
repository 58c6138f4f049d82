"""Statuses as people write them, and where each stands in the file."""

import re
from typing import NamedTuple

from toprope.project.plans.model import Status, Statuses
from toprope.project.plans.outline import Cell, word

_SPELLINGS: dict[Status, tuple[str, ...]] = {
    "Pending": ("pending", "todo", "to do", "not started", "planned", "open"),
    "In progress": ("in progress", "inprogress", "wip", "doing", "started"),
    "Blocked": ("blocked", "failed"),
    "Built": ("built",),
    "Done": ("done", "complete", "completed", "finished", "passed", "pass"),
}
_MEANINGS = {spelling: status for status, spellings in _SPELLINGS.items() for spelling in spellings}
_SIGNS: dict[str, Status] = {"": "Pending", "-": "Pending", "–": "Pending", "—": "Pending", "✅": "Done", "✓": "Done"}
_WORDS = re.compile(r"[\W_]*([^\W\d_]+(?:[\s_-][^\W\d_]+)?)(?![\s_-][^\W\d_])[*_`\s]*(?:$|[^\w?])")

WANTED = "Write Pending, In progress, Blocked, Built or Done."


class Mark(NamedTuple):
    status: Status
    line: int
    start: int
    end: int
    form: str = "{}"
    """What takes the place of the text from `start` to `end`. The status comes last."""


def read_mark(cell: Cell, line: int) -> Mark | None:
    """A sign before the word, and a remark after it, are left where they are."""
    if (sign := cell.text.strip()) in _SIGNS:
        start = cell.start + (cell.text.index(sign) if sign else min(1, len(cell.text)))
        return Mark(_SIGNS[sign], line, start, start + len(sign))
    if (found := _WORDS.match(cell.text)) and (status := _MEANINGS.get(word(found[1]))):
        return Mark(status, line, cell.start + found.start(1), cell.start + found.end(1))
    return None


class MarkedText(NamedTuple):
    """A plan's text, and where its statuses stand. That is known after an edit too, without reading it again."""

    text: str
    marks: list[tuple[str, Mark]]
    """Each with its id, in the order of the text."""

    def with_statuses(self, statuses: Statuses) -> "MarkedText":
        """An id that the text no longer has is passed over."""
        text, marks = self.text, []
        for id, (status, line, start, end, form) in self.marks:
            shift = len(text) - len(self.text)
            mark = Mark(status, line, start + shift, end + shift, form)
            if (wanted := statuses.get(id, status)) != status:
                head = text[: mark.start] + form.format(wanted)
                text, mark = head + text[mark.end :], Mark(wanted, line, len(head) - len(wanted), len(head))
            marks.append((id, mark))
        return MarkedText(text, marks)
