"""Reads spec.md: what a skill is for, when it applies, and what the agent must and must not do."""

import re
from pathlib import Path
from typing import NamedTuple

from toprope.skills.layout import SPEC, read, slug
from toprope.skills.rules import Problems
from toprope.skills.spec_lines import Line, spec_lines

_REQUIRED = ("intent", "triggers", "behaviors")
_HEADINGS = {"behavior": "###", "scenario": "####", "constraint": "###"}
_BLOCK = re.compile(r"(behaviou?r|scenario|constraint)(\s*:\s*)(.*)", re.I)
_TAG = re.compile(r"(\*\*|__)([A-Za-z ]{1,12}):?\1:?\s*(.*)")


class Scenario(NamedTuple):
    name: str
    line: int
    when: list[str]
    then: list[str]


class Requirement(NamedTuple):
    """A behavior or, without scenarios, a constraint."""

    id: str
    name: str
    line: int
    text: str
    scenarios: list[Scenario]


class Spec(NamedTuple):
    name: str
    intent: str
    should: list[str]
    should_not: list[str]
    behaviors: list[Requirement]
    constraints: list[Requirement]

    @property
    def ids(self) -> list[str]:
        return [requirement.id for requirement in (*self.behaviors, *self.constraints)]


class _Part(NamedTuple):
    """A heading, with the lines up to the next one."""

    heading: Line
    lines: list[Line]


def read_spec(root: Path, problems: Problems | None = None) -> Spec | None:
    """As much of the skill's spec as can be made out; None if the file cannot be read."""
    problems = Problems() if problems is None else problems
    text = read(root / SPEC, problems)
    return text and _Reader(root / SPEC, problems).read(text.plain)


class _Reader:
    def __init__(self, file: Path, problems: Problems) -> None:
        self.file, self.problems = file, problems
        self.spec = Spec("", "", [], [], [], [])
        self.sections: dict[str, int] = {}
        self.section = ""
        self.behavior: Requirement | None = None
        self.id_lines: dict[str, int] = {}

    def report(self, rule: str, line: int, message: str, hint: str = "") -> None:
        self.problems.add(rule, self.file, line, message, hint)

    def read(self, text: str) -> Spec:
        for part in self._parts(text):
            if block := _BLOCK.fullmatch(part.heading.content) if part.heading.depth > 1 else None:
                self._block(part, block[1].lower().replace("ou", "o"), block[2], block[3])
            elif part.heading.depth == 1:
                self._title(part.heading)
            else:
                self._section(part)
        self._check_whole()
        return self.spec

    def _parts(self, text: str) -> list[_Part]:
        parts: list[_Part] = []
        for line in spec_lines(text):
            if line.kind == "unclosed":
                self.report("spec-fence-unclosed", line.number, f"this {line.content} never ends.", "Close it.")
            elif line.kind == "heading" and (line.depth < 3 or _BLOCK.match(line.content)):
                parts.append(_Part(line, []))
            elif line.kind == "heading":
                self.report("spec-heading-unknown", line.number, f"`{line.content}` is no part of the grammar.")
            elif line.kind == "text" and line.raw.startswith("#") and _BLOCK.match(line.raw.lstrip("#")):
                self.report("spec-heading", line.number, "this is no heading.", "Put a space after the `#` signs.")
            elif parts:
                parts[-1].lines.append(line)
        return parts

    def _title(self, heading: Line) -> None:
        if self.spec.name:
            self.report("spec-title", heading.number, f"`{heading.content}` is a second title.")
        else:
            self.spec = self.spec._replace(name=heading.content)

    def _section(self, part: _Part) -> None:
        self.section, self.behavior = part.heading.content.lower().replace("behaviours", "behaviors"), None
        self.sections.setdefault(self.section, part.heading.number)
        if self.section == "intent":
            self.spec = self.spec._replace(intent=f"{self.spec.intent}\n\n{_text(part)}".strip())
        elif self.section == "triggers":
            self._bullets(part, {"SHOULD": self.spec.should, "SHOULD NOT": self.spec.should_not})
        elif self.section not in ("behaviors", "constraints"):
            self.report("spec-section-unknown", part.heading.number, f"`{part.heading.content}` is no known section.")

    def _block(self, part: _Part, kind: str, colon: str, name: str) -> None:
        line = part.heading.number
        if part.heading.depth != len(_HEADINGS[kind]) or colon[0] != ":" or (name and colon == ":"):
            wanted = f"Write `{_HEADINGS[kind]} {kind.title()}: {name}`."
            self.report("spec-heading", line, f"this {kind} heading has the wrong depth or spacing.", wanted)
        self._refuse_placeholder(part.heading)
        if kind == "scenario":
            self._scenario(part, name)
            return
        if self.section != f"{kind}s":
            self.report("spec-misplaced", line, f"{kind} `{name}` is outside `## {kind.title()}s`.")
        requirement = Requirement(self._new_id(name, line), name, line, _text(part), [])
        self.behavior = requirement if kind == "behavior" else None
        (self.spec.behaviors if kind == "behavior" else self.spec.constraints).append(requirement)
        self._check_text(part, kind, requirement)

    def _new_id(self, name: str, line: int) -> str:
        if not (made := slug(name)):
            self.report("spec-id-empty", line, f"the name `{name}` gives no id.")
        elif self.id_lines.setdefault(made, line) != line:
            self.report("spec-id-duplicate", line, f"the id `{made}` is already used on line {self.id_lines[made]}.")
        return made

    def _check_text(self, part: _Part, kind: str, requirement: Requirement) -> None:
        for line in part.lines:
            self._refuse_placeholder(line)
        words = ("SHALL", "MUST") if kind == "behavior" else ("MUST NOT",)
        if requirement.text and not re.search(rf"\b({'|'.join(words)})\b", " ".join(requirement.text.split()), re.I):
            message = f"{kind} `{requirement.name}` does not say {' or '.join(words)}."
            self.report("spec-wording", requirement.line, message, f"Write `The agent {words[0]} ...`.")

    def _scenario(self, part: _Part, name: str) -> None:
        scenario = Scenario(name, part.heading.number, [], [])
        self._bullets(
            part, {"GIVEN": scenario.when, "WHEN": scenario.when, "THEN": scenario.then, "AND": scenario.then}
        )
        for side, bullets in (("when", scenario.when), ("then", scenario.then)):
            if not bullets:
                self.report(f"spec-no-{side}", scenario.line, f"scenario `{name}` has no {side.upper()}.")
        if self.behavior:
            self.behavior.scenarios.append(scenario)
        else:
            self.report("spec-misplaced", scenario.line, f"scenario `{name}` is under no behavior.")

    def _bullets(self, part: _Part, lists: dict[str, list[str]]) -> None:
        for line in (line for line in part.lines if line.kind == "bullet"):
            tagged = _TAG.fullmatch(line.content)
            if tagged and (tag := " ".join(tagged[2].upper().split())) in lists:
                self._refuse_placeholder(line)
                lists[tag].append(tagged[3])
            else:
                hint = f"Start it with {' or '.join(f'**{tag}**' for tag in lists)}."
                self.report("spec-bullet-untagged", line.number, "this bullet has no tag, so it is ignored.", hint)

    def _refuse_placeholder(self, line: Line) -> None:
        if "<!--" in line.content and "<!--" in re.sub("`[^`]*`", "", line.content):
            self.report("spec-placeholder", line.number, "a placeholder comment is still here.")

    def _check_whole(self) -> None:
        spec, lines = self.spec, self.sections
        if not spec.name:
            self.report("spec-title", 1, "the spec has no title.")
        for section in (section for section in _REQUIRED if section not in lines):
            self.report("spec-section-missing", 1, f"there is no `## {section.title()}` section.")
        if "intent" in lines and not spec.intent:
            self.report("spec-intent-empty", lines["intent"], "Intent is empty.")
        if "triggers" in lines and not (spec.should or spec.should_not):
            self.report("spec-no-triggers", lines["triggers"], "no trigger is listed.")
        if not spec.behaviors:
            self.report("spec-no-behaviors", lines.get("behaviors", 1), "the spec has no behavior.")
        for behavior in (behavior for behavior in spec.behaviors if not behavior.scenarios):
            self.report("spec-no-scenario", behavior.line, f"behavior `{behavior.name}` has no scenario.")


def _text(part: _Part) -> str:
    return "\n".join(line.raw for line in part.lines).strip()
