"""Reads eval cases: one YAML file each, in evals/cases/."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from toprope.base.yaml import Document, Location, YamlError
from toprope.skills.layout import CASES, FIXTURES, names_in, read
from toprope.skills.rules import Problems, nearest

CHECK_KINDS = ("file_exists", "shell", "judge")
_NO_NUL = "Use single quotes: in double quotes, YAML reads `\\0` as that character."


class Check(NamedTuple):
    kind: str
    value: str


class Case(NamedTuple):
    id: str
    behavior: str
    prompt: str
    checks: list[Check]
    fixture: str | None = None
    """The name of a folder in evals/fixtures/."""
    setup: str | None = None
    trials: int = 1
    timeout: float = 300
    commit: str | None = None
    """A commit of the project around the skill, whose files are the starting workspace."""


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


_FIELDS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "behavior": ("the id of a behavior", _is_text),
    "prompt": ("text", _is_text),
    "checks": ("a list of at least one check", lambda value: isinstance(value, list) and bool(value)),
    "fixture": ("a folder's name", _is_text),
    "setup": ("a shell script", lambda value: isinstance(value, str)),
    "commit": ("a commit id of 7 to 64 hex digits", lambda value: bool(re.fullmatch("[0-9a-fA-F]{7,64}", value))),
    "trials": ("a whole number from 1, without quotes", lambda value: _is_positive(value) and value == int(value)),
    "timeout": ("a number of seconds above 0, without quotes", lambda value: _is_positive(value)),
}


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < math.inf


def case_files(root: Path) -> list[Path]:
    return [root / CASES / name for name in names_in(root / CASES) if _is_case(name)]


def _is_case(name: str) -> bool:
    return not name.startswith(".") and name.lower().endswith((".yaml", ".yml"))


def read_cases(root: Path, problems: Problems | None = None, ids: list[str] | None = None) -> list[Case]:
    """The well-formed cases, in name order. Given the spec's `ids`, their behaviors are checked too."""
    problems = Problems() if problems is None else problems
    cases: dict[str, Case] = {}
    for file in (root / CASES / name for name in names_in(root / CASES)):
        if not _is_case(file.name):
            _check_nested(file, problems)
        elif file.stem in cases:
            problems.add("case-id-duplicate", file, 1, f"another file already has the id `{file.stem}`.")
        elif (document := _document(file, problems)) and (case := _case(file, document, problems)):
            cases[case.id] = case
            _check_references(root, case, document, problems, ids)
    return list(cases.values())


def _check_nested(folder: Path, problems: Problems) -> None:
    for parent, _, names in () if folder.name.startswith(".") else os.walk(folder):
        for name in filter(_is_case, names):
            problems.add("case-nested", Path(parent, name), 1, "a case in a subfolder is never run.")


def _document(file: Path, problems: Problems) -> Document | None:
    if (text := read(file, problems)) is None:
        return None
    try:
        document = Document(text.plain, str(file))
    except YamlError as error:
        problems.add("case-yaml", file, error.line, error.problem, error.hint)
        return None
    if isinstance(document.data, dict):
        return document
    problems.add("case-yaml", file, 1, "the file holds no `key: value` lines.")
    return None


def _case(file: Path, document: Document, problems: Problems) -> Case | None:
    given = {key: value for key, value in document.data.items() if value is not None}
    if "commit" in given:
        given["commit"] = document.written(("commit",))  # It may be all digits.
    for key in (key for key in document.data if key not in _FIELDS):
        hint = nearest(key, list(_FIELDS))
        problems.add("case-key-unknown", file, document.line((key,)), f"`{key}` is no field of a case.", hint)
    faults = _field_faults(given) + _check_faults(given.get("checks")) + _cut_faults(document, given)
    for location, message, hint in faults:
        problems.add("case-field", file, document.line(location), message, hint)
    if faults:
        return None
    return Case(
        id=file.stem,
        behavior=given["behavior"].strip(),
        prompt=given["prompt"],
        checks=[Check(kind, value.strip()) for check in given["checks"] for kind, value in check.items()],
        fixture=given.get("fixture", "").strip() or None,
        setup=given.get("setup"),
        trials=int(given.get("trials", 1)),
        timeout=given.get("timeout", 300),
        commit=given.get("commit"),
    )


def _field_faults(given: dict[str, Any]) -> list[tuple[Location, str, str]]:
    faults: list[tuple[Location, str, str]] = []
    for key, (wanted, fits) in _FIELDS.items():
        if key in given and not fits(given[key]):
            faults.append(((key,), f"`{key}` should be {wanted}.", ""))
        elif key not in given and key not in Case._field_defaults:
            faults.append(((), f"`{key}` is missing.", f"Add `{key}:` with {wanted}."))
        elif isinstance(given.get(key), str) and "\0" in given[key]:
            faults.append(((key,), f"`{key}` holds a NUL character.", _NO_NUL))
    return faults


def _check_faults(checks: Any) -> list[tuple[Location, str, str]]:
    faults: list[tuple[Location, str, str]] = []
    for index, check in enumerate(checks if isinstance(checks, list) else []):
        kind = next(iter(check)) if isinstance(check, dict) and len(check) == 1 else None
        if kind not in CHECK_KINDS:
            message = f"`{kind}` is no kind of check." if kind else "a check should have exactly one key."
            faults.append((("checks", index), message, "Write `- file_exists:`, `- shell:` or `- judge:`."))
        elif not _is_text(check[kind]):
            faults.append((("checks", index), f"`{kind}` should be text.", "Give a value, and put it in quotes."))
        elif "\0" in check[kind]:
            faults.append((("checks", index), f"`{kind}` holds a NUL character.", _NO_NUL))
    return faults


def _cut_faults(document: Document, given: dict[str, Any]) -> list[tuple[Location, str, str]]:
    """In a shell line it would be a comment anyway."""
    checks = given["checks"] if isinstance(given.get("checks"), list) else []
    prose: list[Location] = [("prompt",), *(("checks", index, "judge") for index in range(len(checks)))]
    cut = filter(document.is_cut_short, prose)
    return [(place, f"to YAML, this {place[-1]} ends at ` #`.", "Put the value in quotes.") for place in cut]


def _check_references(root: Path, case: Case, document: Document, problems: Problems, ids: list[str] | None) -> None:
    file = Path(document.source)
    if ids is not None and case.behavior not in ids:
        message = f"spec.md has no behavior `{case.behavior}`."
        problems.add("case-behavior", file, document.line(("behavior",)), message, nearest(case.behavior, ids))
    if case.fixture and not (case.fixture in names_in(root / FIXTURES) and (root / FIXTURES / case.fixture).is_dir()):
        message = f"there is no folder `{case.fixture}` directly in {FIXTURES}/."
        hint = nearest(case.fixture, names_in(root / FIXTURES))
        problems.add("case-fixture", file, document.line(("fixture",)), message, hint)
