"""Subagent files for `harness: host`, made from the role prompts."""

import json
from functools import cache
from importlib import import_module
from pkgutil import walk_packages
from typing import Any

from toprope import flows
from toprope.harness.job import Role
from toprope.harness.prompts import paragraphs

_TASK = "You are given the path of a brief. Read all of it, do what it says, and answer in the form that it asks for."
_READING_TOOLS = {"claude": "Read, Grep, Glob", "pi": "read, grep, find, ls"}


def subagent_files(agent: str) -> dict[str, str]:
    """By file name."""
    if agent == "codex":
        return {f"toprope-{role.name}.toml": _toml(role) for role in roles()}
    return {f"toprope-{role.name}.md": _markdown(role, agent) for role in roles() if agent in _READING_TOOLS}


@cache
def roles() -> list[Role[Any]]:
    """A role is defined beside the flow that uses it."""
    modules = [import_module(found.name) for found in walk_packages(flows.__path__, f"{flows.__name__}.")]
    found = [value for module in modules for value in vars(module).values() if isinstance(value, Role)]
    return sorted({role.name: role for role in found if role.prompt_file}.values(), key=lambda role: role.name)


def _fields(role: Role[Any]) -> dict[str, str]:
    return {"name": f"toprope-{role.name}", "description": f"Only for a {role.name} brief from Toprope."}


def _markdown(role: Role[Any], agent: str) -> str:
    fields = _fields(role) | ({} if role.writes else {"tools": _READING_TOOLS[agent]})
    head = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return paragraphs(f"---\n{head}---", role.instructions, _TASK) + "\n"


def _toml(role: Role[Any]) -> str:
    fields = _fields(role) | ({} if role.writes else {"sandbox_mode": "read-only"})
    fields["developer_instructions"] = paragraphs(role.instructions, _TASK)
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
