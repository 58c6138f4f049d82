"""Checks SKILL.md against the Agent Skills format, and the keys that harnesses have added to it."""

from collections.abc import Iterator
from unicodedata import normalize

from toprope.base.yaml import Document
from toprope.skills.layout import letters
from toprope.skills.manifest import Manifest
from toprope.skills.rules import Problems, nearest

MAX_NAME, MAX_DESCRIPTION, MAX_COMPATIBILITY = 64, 1024, 500
MAX_LINES, MAX_TOKENS, CHARACTERS_PER_TOKEN = 500, 5000, 4

_SWITCHES = ("disable-model-invocation", "user-invocable")
_KNOWN = [
    *("name", "description", "license", "compatibility", "metadata", "allowed-tools"),
    *("when_to_use", "argument-hint", "arguments", "disallowed-tools", "model", "effort", *_SWITCHES),
    *("context", "agent", "hooks", "paths", "shell"),
    *("version", "author", "authors", "category", "tags", "tools", "triggers", "spec_hash", "authoring_revision"),
]


Fault = tuple[str, str, str, str]
"""A rule, the key that breaks it, a message, and a mend if the usual one will not do."""


def check_fields(manifest: Manifest, problems: Problems) -> None:
    for rule, key, message, hint in (*_required(manifest), *_name(manifest), *_optional(manifest), *_body(manifest)):
        line = manifest.frontmatter.line((key,)) if key in manifest.fields else 1
        problems.add(rule, manifest.path, line, message, hint)


def is_misread(document: Document, key: str) -> bool:
    """Whether YAML takes this text for a number, a switch or a list, or its end for a comment."""
    value = (document.data or {}).get(key)
    if isinstance(value, str):
        return document.is_cut_short((key,))
    return value is not None


def _required(manifest: Manifest) -> Iterator[Fault]:
    for key, limit in (("name", MAX_NAME), ("description", MAX_DESCRIPTION)):
        text = manifest.written(key)
        if is_misread(manifest.frontmatter, key):
            how = "ends at ` #`, which starts a comment" if isinstance(manifest.fields[key], str) else "is not text"
            yield "value-misread", key, f"to YAML, this {key} {how}.", ""
        elif not text:
            yield f"{key}-missing", key, f"the {key} is {'empty' if key in manifest.fields else 'missing'}.", ""
        if len(text) > limit:
            yield f"{key}-length", key, f"the {key} has {len(text):,} characters, and the limit is {limit:,}.", ""


def _name(manifest: Manifest) -> Iterator[Fault]:
    name, folder = normalize("NFKC", manifest.name), normalize("NFKC", manifest.path.rsplit("/", 2)[-2])
    if name != (wanted := letters(name)):
        message = f"`{name}` is not lower-case letters and digits, joined by single hyphens."
        yield "name-format", "name", message, wanted and f"Write `name: {wanted}`."
    elif name and name != folder:
        yield "name-folder", "name", f"the skill is named `{name}`, and its folder `{folder}`.", ""


def _optional(manifest: Manifest) -> Iterator[Fault]:
    for key, value in manifest.fields.items():
        if key not in _KNOWN:
            yield "key-unknown", key, f"no harness is known to read `{key}`.", nearest(key, _KNOWN)
        elif key in _SWITCHES and not isinstance(value, bool):
            yield "key-type", key, f"`{key}` should be true or false, without quotes.", ""
        elif key == "metadata" and not isinstance(value, dict | None):
            yield "metadata-type", key, "Codex drops a skill whose `metadata` is not a mapping.", ""
        elif key == "compatibility" and not 0 < len(manifest.written(key)) <= MAX_COMPATIBILITY:
            yield "key-type", key, f"`compatibility` should be text of 1 to {MAX_COMPATIBILITY} characters.", ""


def _body(manifest: Manifest) -> Iterator[Fault]:
    body = manifest.body.strip()
    lines, tokens = body.count("\n") + 1, len(body) // CHARACTERS_PER_TOKEN
    if not body:
        yield "body-empty", "", "the skill gives no instructions.", ""
    elif lines > MAX_LINES or tokens > MAX_TOKENS:
        advice = f"the advice is at most {MAX_LINES} and {MAX_TOKENS:,}"
        yield "body-length", "", f"the body has {lines:,} lines and about {tokens:,} tokens; {advice}.", ""
