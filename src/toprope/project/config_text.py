"""Adds settings to a config's text. Every byte that is there stays, so comments and layout do."""

import json
import re
import textwrap

import yaml

from toprope.project.survey import Setting

HEADER = """\
# Toprope's settings for this project. Every key is optional, and paths start at the folder above this one.
# `toprope setup mode:check` says where they no longer fit.

# harness: claude  # or codex, pi, opencode, gemini; by default the first that is installed
"""


def is_set(text: str, setting: Setting) -> bool:
    parent = _root(text)
    if setting.section:
        parent = entry[1] if (entry := _entry(parent, setting.section)) else None
    return _entry(parent, setting.key) is not None


def with_setting(text: str, setting: Setting) -> str:
    """`setting` must not be set yet."""
    text, root = text if text.endswith("\n") else f"{text}\n", _root(text)
    if not (section := _entry(root, setting.section) if setting.section else None):
        value = {setting.key: setting.value} if setting.section else setting.value
        if _is_flow(root):
            return _into_flow(text, root, setting.section or setting.key, value)
        lines = f"{setting.section}:\n{_block(setting, 2)}" if setting.section else _block(setting, 0)
        indent = " " * root.start_mark.column if isinstance(root, yaml.MappingNode) else ""
        end = marker.start() if (marker := re.search(r"(?m)^\.\.\.\s", text)) else len(text)
        return f"{text[:end]}\n{textwrap.indent(lines, indent)}{text[end:]}"
    key, members = section
    if _is_flow(members):
        return _into_flow(text, members, setting.key, setting.value)
    if not isinstance(members, yaml.MappingNode):
        text = text[: members.start_mark.index] + text[members.end_mark.index :]  # A `null`, or nothing at all.
        return _after_line(text, key.start_mark.index, _block(setting, 2))
    lines = _block(setting, members.start_mark.column)
    last = members.value[-1][1]
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    return _after_line(text, last.end_mark.index - 1, lines)


def _root(text: str) -> yaml.Node | None:
    node: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
    return node


def _entry(mapping: yaml.Node | None, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    entries = mapping.value if isinstance(mapping, yaml.MappingNode) else []
    return next((entry for entry in entries if entry[0].value.lower().replace("-", "_") == key), None)


def _is_flow(node: yaml.Node | None) -> bool:
    return isinstance(node, yaml.MappingNode) and bool(node.flow_style)


def _into_flow(text: str, mapping: yaml.Node | None, key: str, value: object) -> str:
    assert mapping
    start = text.index("{", mapping.start_mark.index) + 1
    return f'{text[:start]}"{key}": {json.dumps(value)}{", " * bool(mapping.value)}{text[start:]}'


def _after_line(text: str, index: int, lines: str) -> str:
    end = text.index("\n", index) + 1
    return text[:end] + lines + text[end:]


def _block(setting: Setting, indent: int) -> str:
    dumped = yaml.safe_dump({setting.key: setting.value}, sort_keys=False, allow_unicode=True, width=1000)
    first, *rest = re.sub(r"(?m)^- ", "  - ", dumped).splitlines()
    return "".join(f"{' ' * indent}{line}\n" for line in (f"{first}  # {setting.comment}", *rest))
