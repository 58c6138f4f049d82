"""The labelled parts of one phase: its acceptance, its dependencies, its status."""

import re
import textwrap
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

from toprope.base.text import closest
from toprope.project.plans.outline import Cell, Line, plain, word

_NAMES = {
    "acceptance": ("done when", "acceptance", "acceptance criteria", "acceptance command", "acceptance commands"),
    "depends": ("depends on", "depends", "dependencies"),
    "status": ("status",),
    "goal": ("goal",),
    "other": ("change", "example", "work", "why this slice"),
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names}

BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
_LABEL = re.compile(r"\s*(?:(\*\*|__)([^*_]{1,40})\1\s*[:–—-]?|([A-Za-z][A-Za-z ]{1,20}):)")
_CODE = r"(?<!`)(`+)(?!`)((?:(?!\1).)+)\1"
_HANDS_ON = r" (?:the|an?|its) (?:\w+ ){1,2}(?:to|on(?! \w)|into|through|along)\b"
_EXITS_ZERO = r"exit(?:s|ing)?(?: with)?(?: code| status)? (?:0|zero)"
_SUCCEEDS = rf"\s+(?:pass(?:es|ing)?(?!{_HANDS_ON})|succeeds?|(?:is|are) green|{_EXITS_ZERO})\b"
_UNDENIED = r"(?<!not )(?<!n't )(?<!never )"
_LEAD = rf"\b{_UNDENIED}(?:(?:confirmed|verified|checked) (?:by|with)(?: running)?:?|(?:command|check|run):)[*_\s]*"
_CLAUSE_ENDS = r"[.,;)\s]*$|\)?(?:[.;]\s|, and\b|\s+(?-i:[A-Z][a-z]))"
_COMMANDS = [
    re.compile(rf"{_LEAD}{_CODE}(?={_SUCCEEDS}|{_CLAUSE_ENDS})", re.IGNORECASE),
    re.compile(rf"^(?:run\s+)?(?=`++[^`\s]+ [^`]){_CODE}[.\s]*$", re.IGNORECASE),
    re.compile(rf"(?<!`)(?=`++(?:[^`\s-]+ [^`]|[^`]+`+ exit)){_CODE}{_SUCCEEDS}", re.IGNORECASE),
]
_LISTED = re.compile(r"`[^`]+`(?:(?:,? and |,? then |, )`[^`]+`){1,9}")
_WITHDRAWN = re.compile(r"<!--(?:(?!<!--).)*?-->|~~[^~]+~~")
_SHELLS = ("sh", "bash", "shell", "zsh")


class Field(NamedTuple):
    kind: str
    value: Cell
    """What follows the label on its line."""
    lines: list[Line]

    def items(self) -> list[str]:
        """One for each bullet or paragraph."""
        items = [self.value.text.strip()]
        for line in self.lines[1:]:
            if line.is_rule or line.text.lstrip().startswith(">"):
                items.append("")
            elif (bullet := BULLET.match(line.text)) or not line.text.strip():
                items.append(line.text[bullet.end() if bullet else 0 :].strip())
            else:
                items[-1] = f"{items[-1]} {line.text.strip()}".strip()
        return [item for item in items if word(item)]

    def commands(self) -> list[str]:
        blocks = (lines for language, lines in groupby(self.lines, lambda line: line.language) if language in _SHELLS)
        scripts = (textwrap.dedent("\n".join(line.written for line in lines)).strip() for lines in blocks)
        commands = [*(command for item in self.items() for command in _commands_in(item)), *filter(None, scripts)]
        return [_typed(command) for command in commands]


def fields_of(lines: list[Line]) -> list[Field]:
    """Each runs from its label to the next."""
    fields: list[Field] = []
    for line in lines:
        if field := _opened_by(line):
            fields.append(field)
        elif fields:
            fields[-1].lines.append(line)
    return fields


def is_label(name: str) -> bool:
    return word(name) in _KINDS or is_qa(name)


def is_qa(name: str) -> bool:
    return bool(re.match(r"(p\d+ |phase \d+ )?(manual )?qa( (for )?(p|phase |step )\d+\w?)?( manual)?$", word(name)))


def _opened_by(line: Line) -> Field | None:
    if line.level:
        return Field(_kind(line.text) or "other", Cell("", line.start + len(line.written)), [line])
    bullet = BULLET.match(line.text)
    if not (label := _LABEL.match(line.text, bullet.end() if bullet else 0)):
        return None
    name = plain(label[2] or label[3])
    # A label that means nothing to Toprope still ends the field before it, unless it is one of that field's bullets.
    kind = _kind(name) or ("other" if label[1] and not bullet and ":" in label[0] else "")
    return Field(kind, Cell(line.text[label.end() :], line.start + label.end()), [line]) if kind else None


@lru_cache(4096)
def _kind(name: str) -> str:
    return "qa" if is_qa(name) else _KINDS.get(word(name)) or ("acceptance" if _is_near_acceptance(word(name)) else "")


def _is_near_acceptance(name: str) -> bool:
    """A typo in this label would switch the phase's checks off."""
    return name[:1] in "ad" and bool(closest(name, _NAMES["acceptance"], 0.88))


def _commands_in(criterion: str) -> list[str]:
    """What the words say of "`a` and `b`", they say of each."""
    listed = _LISTED.search(criterion := _WITHDRAWN.sub("", criterion))
    readings = [criterion.replace(listed[0], code, 1) for code in re.findall("`[^`]+`", listed[0])] if listed else []
    each = [_named_as_commands(reading) for reading in readings]
    return list(dict.fromkeys([*chain(*each if all(each) else ()), *_named_as_commands(criterion)]))


def _named_as_commands(criterion: str) -> list[str]:
    """Code in a criterion is a command only where the words around it say so, and no call of a function is."""
    found = sorted((one.start(2), one[2]) for pattern in _COMMANDS for one in pattern.finditer(criterion))
    return [command.strip() for _, command in found if not re.match(r"(\w+ )?[\w.]+\(", command)]


def _typed(command: str) -> str:
    """Of a pasted session, only what follows each prompt."""
    return "\n".join(re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)", command)) if command.startswith("$ ") else command
