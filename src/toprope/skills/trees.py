"""Validates every skill under some paths, and the skills against each other."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from toprope.base.errors import UsageError
from toprope.skills.contents import UNSEARCHED
from toprope.skills.editing import FIXABLE, mended, rewrite
from toprope.skills.layout import MANIFEST, SPEC, nearest_root
from toprope.skills.validation import Skill, validate


def roots_in(paths: Sequence[Path]) -> list[Path]:
    """The skills at or below each path or, failing that, the one above it. One that is linked twice counts once."""
    roots: dict[str, Path] = {}
    for path in paths:
        found = list(_search(os.path.abspath(path), is_start=True)) or list(filter(None, [nearest_root(path)]))
        if not found:
            message = f"There is no {MANIFEST} or {SPEC} in, below or above {os.path.abspath(path)}."
            raise UsageError(message, "Give a skill's folder, or start one with `toprope skill new NAME`.")
        for root in found:
            if (real := os.path.realpath(root)) not in roots or str(root) == real:
                roots[real] = root
    return list(roots.values())


def _search(folder: str, is_start: bool = False) -> Iterator[Path]:
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError:
        return
    # Elsewhere in a tree, a spec.md or a skill.md is more likely some other document.
    is_likely = is_start or os.path.dirname(folder).endswith("/skills")
    if MANIFEST in entries or (is_likely and (SPEC in entries or MANIFEST.lower() in map(str.lower, entries))):
        yield Path(folder)
    for name, entry in sorted(entries.items()):
        if name in UNSEARCHED or (name == "fixtures" and folder.endswith("/evals")):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _search(entry.path)
        elif entry.is_symlink() and os.path.exists(f"{entry.path}/{MANIFEST}"):
            yield Path(entry.path)


def validate_all(roots: Sequence[Path]) -> list[Skill]:
    skills = [validate(root) for root in roots]
    anywhere: dict[str, Skill] = {}
    beside: dict[tuple[Path, str], Skill] = {}
    for skill in skills:
        if (manifest := skill.manifest) and (name := manifest.name):
            first, sibling = anywhere.setdefault(name, skill), beside.setdefault((skill.root.parent, name), skill)
            line = manifest.frontmatter.line(("name",))
            if sibling is not skill:
                message = f"{sibling.root.name}/, beside this, is also named `{name}`, so only one of them is loaded."
                skill.problems.add("name-clash", manifest.file, line, message)
            elif first.manifest and first.manifest.text != manifest.text:
                message = f"a different skill, in {os.path.relpath(first.root, skill.root)}, is also named `{name}`."
                skill.problems.add("name-duplicate", manifest.file, line, message)
    return skills


def fixable(skills: Sequence[Skill]) -> list[Path]:
    files = dict.fromkeys(problem.file for skill in skills for problem in skill.problems if problem.rule in FIXABLE)
    return [file for file in files if mended(text := file.read_bytes().decode()) != text]


def fix(skills: Sequence[Skill]) -> list[Path]:
    """Makes the mechanical mends, and returns the files that changed."""
    return [file for file in fixable(skills) if rewrite(file, mended)]
