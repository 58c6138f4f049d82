"""Every rule, by its stable id.

An error means that a harness drops or misreads the skill, or that its spec or cases are broken.
"""

from pathlib import Path
from typing import NamedTuple

from toprope.base.text import closest

# Each rule with its usual mend.
ERRORS = {
    "unreadable": "Make it a regular file of UTF-8 text.",
    "file-name-case": "Rename the file to SKILL.md, in capitals.",
    "frontmatter-missing": "Start the file with `---`, a `name:` line, a `description:` line and `---`.",
    "frontmatter-position": "Delete what stands before the first `---`.",
    "frontmatter-yaml": "Write one `key: value` to a line, and quote a value that holds `: `.",
    "name-missing": "Add `name:` with the folder's name.",
    "name-length": "Shorten the name to 64 characters.",
    "description-missing": "Add `description:`, saying what the skill does and when to use it.",
    "description-length": "Shorten the description to 1,024 characters, and move the rest into the body.",
    "value-misread": "Put the value in quotes.",
    "metadata-type": "Put indented `key: value` lines under `metadata:`.",
    "name-clash": "Rename one of the two: side by side, only one of them is loaded.",
    "spec-title": "Give the file one `# Title` line.",
    "spec-section-missing": "Add the section.",
    "spec-intent-empty": "Say in a sentence or two what the skill is for.",
    "spec-no-behaviors": "Add a `### Behavior: Name` block under `## Behaviors`.",
    "spec-no-scenario": "Add a `#### Scenario: Name` block with a WHEN and a THEN bullet.",
    "spec-no-when": "Add `- **WHEN** the situation`.",
    "spec-no-then": "Add `- **THEN** the outcome`.",
    "spec-misplaced": "Move the block.",
    "spec-heading": "Correct the heading.",
    "spec-placeholder": "Replace the comment with real text.",
    "spec-id-empty": "Give it a name with letters or digits.",
    "spec-id-duplicate": "Rename one of the two: behaviors and constraints share their ids.",
    "case-yaml": "Write the case as `key: value` lines.",
    "case-field": "Correct the field; `toprope skill instructions evals` lists them.",
    "case-id-duplicate": "Rename one of the two files.",
    "case-behavior": "Use the id of a behavior or constraint in spec.md.",
    "case-fixture": "Create the folder, or correct its name.",
}
WARNINGS = {
    "skill-missing": "Write it from the spec: `toprope skill instructions skill`.",
    "skill-linked": "Link the folder instead, and keep SKILL.md a regular file.",
    "frontmatter-delimiter": "Delete the spaces after `---`.",
    "name-format": "Use lower-case letters, digits and single hyphens.",
    "name-folder": "Rename the folder or the skill, so that they agree.",
    "name-duplicate": "Rename one of the two, if they may be installed together.",
    "key-unknown": "Move it under `metadata:`, or delete it.",
    "key-type": "Correct the value.",
    "body-empty": "Write the instructions below the frontmatter.",
    "body-length": "Move detail into files under references/, and link to them.",
    "link-dead": "Correct the link, or add the file.",
    "link-outside": "Move the file into the skill: an installed copy holds nothing else.",
    "link-loop": "Delete the link, or point it at a file.",
    "hidden-unicode": "Delete the characters, unless you know why they are there.",
    "spec-hash-missing": "Check that SKILL.md follows the spec, then run `toprope skill stamp`.",
    "spec-hash-stale": "Bring SKILL.md in line with the spec, then run `toprope skill stamp`.",
    "spec-legacy": "`toprope skill status` says how to migrate it to spec.md.",
    "spec-section-unknown": "Move its text under Intent, Triggers, Behaviors or Constraints.",
    "spec-heading-unknown": "Make it a Behavior, Scenario or Constraint block, or plain text.",
    "spec-bullet-untagged": "Start the bullet with a bold tag.",
    "spec-no-triggers": "Add `- **SHOULD** apply when ...` and `- **SHOULD NOT** apply when ...`.",
    "spec-wording": "State it as a requirement.",
    "spec-fence-unclosed": "Close the code fence.",
    "case-nested": "Move it directly into evals/cases/.",
    "case-key-unknown": "Delete it; `toprope skill instructions evals` lists the fields.",
}
MENDS = ERRORS | WARNINGS
FIXABLE = {"frontmatter-position", "frontmatter-delimiter", "frontmatter-yaml", "value-misread"}


class Problem(NamedTuple):
    rule: str
    path: str
    line: int
    message: str
    hint: str

    @property
    def file(self) -> Path:
        return Path(self.path)

    @property
    def severity(self) -> str:
        return "error" if self.rule in ERRORS else "warning"

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.severity} {self.rule}: {self.message} {self.hint}"


class Problems(list[Problem]):
    def add(self, rule: str, file: str | Path, line: int, message: str, hint: str = "") -> None:
        self.append(Problem(rule, str(file), line, message, hint or MENDS[rule]))

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self if problem.rule in ERRORS]


def nearest(word: str, known: list[str]) -> str:
    """A hint that names the known word most like this one, if any is."""
    return f"Did you mean `{match}`?" if (match := closest(word.lower(), known, 0.75)) else ""
