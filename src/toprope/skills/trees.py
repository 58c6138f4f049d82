"""Validates every skill under some paths, and the skills against each other."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from toprope.base.forking import FULL_LOAD, forked_map
from toprope.skills.layout import MANIFEST, Folder, read
from toprope.skills.rules import Problem, Problems
from toprope.skills.searching import Search
from toprope.skills.validation import validate_folder


class Report(NamedTuple):
    """What is kept of a validated skill: little, since a tree may hold thousands."""

    problems: Problems
    root: str
    name: str
    name_line: int
    behavior_ids: list[str] | None
    """None without a valid spec."""
    case_count: int
    has_bom: bool
    """Whether SKILL.md starts with one, which is no problem and still worth a word."""


def validate_all(paths: Sequence[Path], ignored_rules: Collection[str] = ()) -> list[Report]:
    search = Search(paths)
    by_part = forked_map(lambda part: list(map(_row, search.skills_in(part))), search.divide(FULL_LOAD))
    rows = (row for found in by_part for row in found)
    reports = _each_once([Report(Problems(map(Problem._make, problems)), *rest) for problems, *rest in rows])
    _check_names([report for report in reports if report.name])
    for report in reports if ignored_rules else ():
        report.problems[:] = [problem for problem in report.problems if problem.rule not in ignored_rules]
    return reports


def _row(folder: Folder) -> tuple[Any, ...]:
    """A report's fields as plain data."""
    _, manifest, spec, cases, problems = skill = validate_folder(folder)
    named = (manifest.name, manifest.frontmatter.line(("name",))) if manifest else ("", 1)
    ids = [behavior.id for behavior in spec.behaviors] if spec and skill.has_valid_spec else None
    return list(map(tuple, problems)), folder.path, *named, ids, len(cases), bool(manifest and manifest.has_bom)


def _each_once(reports: list[Report]) -> list[Report]:
    """A skill that was also reached through a link counts under its own path."""
    names = Counter(report.name for report in reports)
    kept: dict[object, Report] = {}
    for report in reports:
        may_repeat = names[report.name] > 1 and (report.name or os.path.exists(report.root))
        identity = os.stat(report.root)[1:3] if may_repeat else report.root  # Its inode and device.
        if identity not in kept or os.path.islink(kept[identity].root):
            kept[identity] = report
    return list(kept.values())


def _check_names(reports: list[Report]) -> None:
    """Copies of one SKILL.md in different places are no duplicates."""
    fingerprint = cache(lambda root: (text := read(f"{root}/{MANIFEST}", Problems())) and hash(text.plain))
    anywhere: dict[str, Report] = {}
    beside: dict[tuple[str, str], Report] = {}
    for report in reports:
        first = anywhere.setdefault(report.name, report)
        sibling = beside.setdefault((report.root.rpartition("/")[0], report.name), report)
        rule, other = ("name-duplicate", first) if sibling is report else ("name-clash", sibling)
        if sibling is not report or (first is not report and fingerprint(first.root) != fingerprint(report.root)):
            message = f"the skill in {os.path.relpath(other.root, report.root)} is also named `{report.name}`."
            report.problems.add(rule, Path(report.root, MANIFEST), report.name_line, message)
