"""Reads SKILL.md: YAML between two `---` lines, then Markdown."""

import re
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any, NamedTuple

from toprope.base.yaml import Document, YamlError
from toprope.skills.layout import MANIFEST, Text, read
from toprope.skills.rules import Problems

FRONTMATTER = re.compile(
    r"(?P<before>\ufeff?\s*)---(?P<padding>[ \t]*)(?P<yaml>\r?\n(?:[^\n]*\n)*?)---[ \t]*(?:\r?\n|\Z)"
)


class Manifest(NamedTuple):
    path: str
    text: Text
    frontmatter: Document
    """Its line numbers are the file's."""
    fields: dict[str, Any]
    body: str

    @property
    def file(self) -> Path:
        return Path(self.path)

    @property
    def has_bom(self) -> bool:
        return self.text.saved.startswith(BOM_UTF8)

    @property
    def name(self) -> str:
        return self.written("name")

    @property
    def description(self) -> str:
        return self.written("description")

    def written(self, key: str) -> str:
        """A field as it was typed, so that `0123` keeps its zero. Empty unless it holds a single value."""
        return "" if self.fields.get(key) is None else self.frontmatter.written((key,)).strip()


def read_manifest(root: str | Path, problems: Problems | None = None) -> Manifest | None:
    """None if the skill's SKILL.md cannot be read; `problems` is told why."""
    problems = Problems() if problems is None else problems
    text = read(file := f"{root}/{MANIFEST}", problems)
    return text and parse_manifest(text, file, problems)


def runs_into_body(yaml: str) -> bool:
    """A heading after a blank line suggests that the `---` which ends it is a rule in the Markdown."""
    return bool(re.search(r"\n\r?\n#+ ", yaml))


def parse_manifest(text: Text, file: str, problems: Problems) -> Manifest | None:
    if not (found := FRONTMATTER.match(text.plain)):
        opened = text.plain.lstrip().startswith("---")
        message = "no `---` line closes the frontmatter." if opened else "the file has no frontmatter."
        problems.add("frontmatter-missing", file, 1, message)
        return None
    if found["before"]:
        problems.add("frontmatter-position", file, 1, "harnesses look for `---` at the very start of the file.")
    if found["padding"]:
        problems.add("frontmatter-delimiter", file, 1, "the `skills` CLI skips a skill with spaces after `---`.")
    try:
        document = Document("\n" * found["before"].count("\n") + found["yaml"], file)
    except YamlError as error:
        hint = "The frontmatter may lack its closing `---`." if runs_into_body(found["yaml"]) else error.hint
        problems.add("frontmatter-yaml", file, error.line, error.problem, hint)
        return None
    if not isinstance(document.data, dict | None):
        problems.add("frontmatter-yaml", file, 2, "the frontmatter is not a set of `key: value` lines.")
        return None
    return Manifest(file, text, document, document.data or {}, text.plain[found.end() :])
