"""Validates every skill under some paths, and the skills against each other."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from toprope.skills.folder import UNSEARCHED
from toprope.skills.layout import MANIFEST, SPEC, Entries, entries_in, find_root
from toprope.skills.rules import Problems
from toprope.skills.validation import validate


class Report(NamedTuple):
    """What is kept of a validated skill: little, since a tree may hold thousands."""

    root: str
    name: str
    name_line: int
    fingerprint: int
    """Equal for copies of one SKILL.md."""
    behavior_ids: list[str] | None
    """None without a valid spec."""
    case_count: int
    problems: Problems
    has_bom: bool
    """Whether SKILL.md starts with one, which is no problem and still worth a word."""


def roots_in(paths: Sequence[Path]) -> list[str]:
    """The skills at or below each path or, failing that, the one above it. One that is linked twice counts once."""
    roots: dict[tuple[int, int], str] = {}
    for path in paths:
        for root in list(_search(os.path.abspath(path), is_start=True)) or [str(find_root(path))]:
            identity = (status := os.stat(root)).st_dev, status.st_ino
            if identity not in roots or not os.path.islink(root):
                roots[identity] = root
    return list(roots.values())


def _search(folder: str, is_start: bool = False) -> Iterator[str]:
    entries = entries_in(folder)
    if MANIFEST in entries or _is_unfinished_skill(folder, entries, is_start):
        yield folder
    for name in sorted([name for name, entry in entries.items() if not entry.is_file(follow_symlinks=False)]):
        entry = entries[name]
        if name in UNSEARCHED or (name == "fixtures" and folder.endswith("/evals")):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _search(entry.path)
        elif os.path.exists(f"{entry.path}/{MANIFEST}"):
            yield entry.path


def _is_unfinished_skill(folder: str, entries: Entries, is_start: bool) -> bool:
    """Elsewhere in a tree, a spec.md or a skill.md is more likely some other document."""
    is_likely = is_start or folder.rpartition("/")[0].endswith("/skills")
    return is_likely and (SPEC in entries or MANIFEST.lower() in map(str.lower, entries))


def validate_all(roots: Sequence[str]) -> list[Report]:
    if len(roots) == 1:
        return [_report(roots[0])]
    from toprope.base.forking import forked_map

    reports = forked_map(_report, roots)
    _check_names([report for report in reports if report.name])
    return reports


def _report(root: str) -> Report:
    _, manifest, spec, cases, problems = skill = validate(Path(root))
    named = (manifest.name, manifest.frontmatter.line(("name",)), hash(manifest.text)) if manifest else ("", 1, 0)
    ids = [behavior.id for behavior in spec.behaviors] if spec and skill.has_valid_spec else None
    return Report(root, *named, ids, len(cases), problems, bool(manifest and manifest.has_bom))


def _check_names(reports: list[Report]) -> None:
    anywhere: dict[str, Report] = {}
    beside: dict[tuple[str, str], Report] = {}
    for report in reports:
        first = anywhere.setdefault(report.name, report)
        sibling = beside.setdefault((report.root.rpartition("/")[0], report.name), report)
        rule, other = ("name-duplicate", first) if sibling is report else ("name-clash", sibling)
        if sibling is not report or first.fingerprint != report.fingerprint:
            message = f"the skill in {os.path.relpath(other.root, report.root)} is also named `{report.name}`."
            report.problems.add(rule, Path(report.root, MANIFEST), report.name_line, message)
