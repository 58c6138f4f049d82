"""Finds the skills in a tree, in parts that can be searched side by side."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from toprope.skills.folder import UNSEARCHED
from toprope.skills.layout import MANIFEST, SPEC, Folder, find_root, listed

Part = Folder | str
"""A skill, or the path of a folder that is yet to be searched."""


def divide(paths: Sequence[Path], wanted: int) -> list[Part]:
    """Searches level by level, until there are that many parts. They stay in the order of a full search."""
    parts = [part for path in paths for part in _start(path)]
    while len(parts) < wanted and any(isinstance(part, str) for part in parts):
        parts = [inner for part in parts for inner in (_inside(part) if isinstance(part, str) else [part])]
    return parts


def skills_in(part: Part) -> Iterator[Folder]:
    waiting = [part]
    while waiting:
        if isinstance(part := waiting.pop(), str):
            waiting += reversed(_inside(part))
        else:
            yield part


def _start(path: Path) -> list[Part]:
    """What is at or below the path or, if no skill is, the one above it."""
    parts = _inside(os.path.abspath(path), is_start=True)
    return parts if any(any(skills_in(part)) for part in parts) else [listed(str(find_root(path)))]


def _inside(path: str, is_start: bool = False) -> list[Part]:
    folder = listed(path)
    parts: list[Part] = [folder] if MANIFEST in folder.entries or _is_unfinished_skill(folder, is_start) else []
    for name, entry in sorted(folder.entries.items()):
        if name in UNSEARCHED or (name == "fixtures" and path.endswith("/evals")):
            continue
        if entry.is_dir(follow_symlinks=False):
            parts.append(entry.path)
        elif entry.is_symlink() and os.path.exists(f"{entry.path}/{MANIFEST}"):
            parts.append(listed(entry.path))
    return parts


def _is_unfinished_skill(folder: Folder, is_start: bool) -> bool:
    """Elsewhere in a tree, a spec.md or a skill.md is more likely some other document."""
    is_likely = is_start or folder.path.rpartition("/")[0].endswith("/skills")
    return is_likely and (SPEC in folder.entries or MANIFEST.lower() in map(str.lower, folder.entries))
