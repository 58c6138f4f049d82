"""Changes single frontmatter lines of SKILL.md, and no other byte."""

import re
from collections.abc import Callable
from pathlib import Path

from toprope.base.errors import UsageError
from toprope.base.files import write_atomically
from toprope.base.yaml import Document, YamlError
from toprope.skills.fields import is_misread
from toprope.skills.layout import BOM, Text
from toprope.skills.manifest import FRONTMATTER, Manifest, parse_manifest, runs_into_body
from toprope.skills.rules import Problems

# A top-level key, and a value that starts on its line, with any lines that continue it.
_FIELD = r"(?m)^(?P<key>[\w-]+):[ \t]+(?P<value>\S(?:[^\n]*\S)?(?:\s*\n[ \t]+\S(?:[^\n]*\S)?)*)"
_ALWAYS_TEXT = ("name", "description", "license", "compatibility", "when_to_use", "argument-hint")


def rewrite(file: Path, edit: Callable[[str], str]) -> bool:
    """Whether the edit changed anything. The file is replaced whole, keeping its mode and any link to it."""
    before = file.read_bytes().decode()
    if (after := edit(before)) == before:
        return False
    write_atomically(file.resolve(), after.encode())
    return True


def with_field(text: str, key: str, value: str) -> str:
    """The text with a frontmatter key set to a word: on its own line, or on a new last one."""
    line = f'{key}: "{value}"'
    if found := FRONTMATTER.match(text):
        yaml, count = re.subn(rf"(?m)^[\"']?{key}[\"']?[ \t]*:(?:[ \t]*[^\s#]+)?", line, found["yaml"])
        added = "" if count else line + ("\r\n" if yaml.startswith("\r") else "\n")
        text = text[: found.start("yaml")] + yaml + added + text[found.end("yaml") :]
    if (manifest := _parsed(text)) and manifest.written(key) == value:
        return text
    raise UsageError(f"The frontmatter is laid out so that `{key}` cannot be set safely.", f"Add `{line}` yourself.")


def _parsed(text: str) -> Manifest | None:
    return parse_manifest(Text.of(text.encode()), "", Problems())


def can_mend(file: Path) -> bool:
    return mended(text := file.read_bytes().decode()) != text


def mended(text: str) -> str:
    """The text with its mechanical faults mended, if that makes its frontmatter readable."""
    if not (found := FRONTMATTER.match(text)) or runs_into_body(found["yaml"]):
        return text
    mark = BOM if text.startswith(BOM) else ""
    after = f"{mark}---{re.sub(_FIELD, _quoted_if_needed, found['yaml'])}{text[found.end('yaml') :]}"
    return after if _parsed(after) else text


def _quoted_if_needed(field: re.Match[str]) -> str:
    value = field["value"]
    is_collection = value[0] in "[{" and field["key"] not in _ALWAYS_TEXT  # Quotes would hide a typo in one.
    if value[0] in "|>#" or is_collection or not _needs_quotes(field):
        return field[0]
    # Single quotes fold lines as plain text does, and give no meaning to a backslash.
    quoted = f'"{value}"' if not {'"', "\\"} & set(value) else "'" + value.replace("'", "''") + "'"
    return field[0][: field.start("value") - field.start()] + quoted


def _needs_quotes(field: re.Match[str]) -> bool:
    value = field["value"]
    try:
        document = Document(field[0], "")
    except YamlError:
        # An alias, a stray quote or an indented key may each mean something else than text.
        return not re.match(r"[\"']|\*[\w-]+$", value) and not re.search(r"\n\s+[a-z_-]+:\s", value)
    return field["key"] in ("name", "description") and is_misread(document, field["key"])
