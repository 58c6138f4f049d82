"""Adds entries to a JSON settings file, and takes them out, by splicing its text. No other byte changes."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from toprope.base.errors import UsageError

_TOKEN = re.compile(r'(?P<skipped>[\s\ufeff,:]+|//[^\n]*|/\*.*?\*/)|"(?:[^"\\]|\\.)*"|[\w.+-]+|.', re.DOTALL)
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|\A\ufeff', re.DOTALL)


class Entry(Struct):
    keys: list[str]
    value: Any
    listed: bool = True
    """An item of the list at `keys`. Otherwise the value at `keys`, unless the user has set one."""


class Added(Struct):
    entry: Entry
    found: int
    """How many of its keys the file already had."""


class _Node(NamedTuple):
    key: str | None
    start: int
    """Of its key, if it has one."""
    opening: int
    end: int
    children: list["_Node"]

    def path(self, keys: list[str]) -> list["_Node"]:
        """This node, then those of the keys for as far as they exist."""
        child = next((child for child in reversed(self.children) if keys and child.key == keys[0]), None)
        return [self, *(child.path(keys[1:]) if child else [])]

    def item(self, text: str, value: Any) -> "_Node | None":
        return next((child for child in self.children if _load(text[child.opening : child.end]) == value), None)


def add_entry(file: str, text: str, entry: Entry) -> tuple[str, Added | None]:
    path = _parse(file, text).path(entry.keys)
    node, missing = path[-1], entry.keys[len(path) - 1 :]
    if not missing and (not entry.listed or node.item(text, entry.value)):
        return text, None
    if text[node.opening] != ("{" if missing else "["):
        wanted = "an object" if missing else "a list"
        given = text[node.opening : node.end]
        remedy = f' The same as an object is {{"*": {given}}}.' if given in ('"allow"', '"ask"', '"deny"') else ""
        raise UsageError(f"{file}: `{node.key or 'the top level'}` is not {wanted}.", f"It was left alone.{remedy}")
    value = [entry.value] if missing and entry.listed else entry.value
    for key in reversed(missing[1:]):
        value = {key: value}
    return _insert(text, path, missing[0] if missing else None, value), Added(entry, len(path) - 1)


def remove_entry(file: str, text: str, added: Added) -> str:
    """Also the containers that were made for it, if they hold nothing else."""
    entry = added.entry
    path = _parse(file, text).path(entry.keys)
    if len(path) <= len(entry.keys):
        return text
    if entry.listed and (item := path[-1].item(text, entry.value)):
        path.append(item)
    elif entry.listed or _load(text[path[-1].opening : path[-1].end]) != entry.value:
        return text
    while len(path) > added.found + 2 and len(path[-2].children) == 1:
        path.pop()
    return _cut(text, path[-2], path[-1])


def _insert(text: str, path: list[_Node], key: str | None, value: Any) -> str:
    node, newline = path[-1], "\r\n" if "\r\n" in text else "\n"
    indented = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    unit = indented[0] if indented else "  "
    member = (f"{json.dumps(key)}: " if key else "") + json.dumps(value, indent=unit, ensure_ascii=False)
    member = f"\n{member}".replace("\n", newline + unit * len(path))
    if node.children:
        return f"{text[: node.children[-1].end]},{member}{text[node.children[-1].end :]}"
    closing = newline + unit * (len(path) - 1) if node.end == node.opening + 2 else ""
    return text[: node.opening + 1] + member + closing + text[node.opening + 1 :]


def _cut(text: str, parent: _Node, node: _Node) -> str:
    """Takes one neighbouring comma with it, and leaves any comment."""
    before, after = text[: node.start], text[node.end :]
    follows_comment = len(_blank_comments(before).rstrip()) < len(before.rstrip())
    if not follows_comment:  # A comment may need its line break.
        before = before.rstrip()
    if len(parent.children) == 1:
        return before + (after.lstrip() if before.endswith(("[", "{")) and after.lstrip()[0] in "]}" else after)
    index = parent.children.index(node)
    gap = (parent.children[index - 1].end, node.start) if index else (node.end, parent.children[1].start)
    comma = gap[0] + _blank_comments(text[gap[0] : gap[1]]).index(",")
    if index:
        return before[:comma] + before[comma + 1 :] + after
    return before + text[node.end : comma] + text[comma + 1 :]


def _blank_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _load(text: str) -> Any:
    return json.loads(_blank_comments(text))


def _parse(file: str, text: str) -> _Node:
    try:
        _load(text)
        tokens = (token for token in _TOKEN.finditer(text) if not token["skipped"])
        return _node(next(tokens), tokens, None)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not JSON: {error}.", "It was left alone. Mend it, and try again.") from None


def _node(first: re.Match[str], tokens: Iterator[re.Match[str]], key: re.Match[str] | None) -> _Node:
    last, children = first, []
    while first[0] in ("{", "[") and (last := next(tokens))[0] not in ("}", "]"):
        children.append(_node(next(tokens), tokens, last) if first[0] == "{" else _node(last, tokens, None))
    return _Node(key and json.loads(key[0]), (key or first).start(), first.start(), last.end(), children)
