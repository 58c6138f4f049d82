"""Finds the skills in a tree, in parts that can be searched side by side."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from toprope.skills.folder import UNSEARCHED, VIRTUALENV_SIGN
from toprope.skills.layout import Folder, find_root, is_skill, leads_back, listed

Part = Folder | str
"""A skill, or the path of a folder that is yet to be searched."""


class Search:
    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths

    def divide(self, wanted: int) -> list[Part]:
        """Searches level by level, until there are that many parts. They stay in the order of a full search."""
        parts = [part for path in self.paths for part in self._start(path)]
        while len(parts) < wanted and any(isinstance(part, str) for part in parts):
            parts = [inner for part in parts for inner in (self._inside(part) if isinstance(part, str) else [part])]
        return parts

    def skills_in(self, part: Part) -> Iterator[Folder]:
        waiting = [part]
        while waiting:
            if isinstance(part := waiting.pop(), str):
                waiting += reversed(self._inside(part))
            else:
                yield part

    def _start(self, path: Path) -> list[Part]:
        """What is at or below the path or, if no skill is, the folder itself or the skill above it."""
        parts = self._inside(start := os.path.abspath(path), is_named=True)
        if any(any(self.skills_in(part)) for part in parts):
            return parts
        return [folder if is_skill(folder := listed(start), is_named=True) else listed(str(find_root(path)))]

    def _inside(self, path: str, is_named: bool = False) -> list[Part]:
        folder = listed(path)
        if VIRTUALENV_SIGN in folder.entries and not is_named:
            return []
        parts: list[Part] = [folder] if is_skill(folder) else []
        for name, entry in sorted(folder.entries.items()):
            if name in UNSEARCHED or (name == "fixtures" and path.endswith("/evals")):
                continue
            if entry.is_dir(follow_symlinks=False):
                parts.append(entry.path)
            elif entry.is_symlink():
                parts += self._behind(entry.path)
        return parts

    def _behind(self, link: str) -> list[Part]:
        """A link that leads nowhere stands for the skill that it should lead to."""
        parent, name = link.split("/")[-2:]
        if is_skill(folder := listed(link)) or ("skills" in (parent, name) and not os.path.exists(link)):
            return [folder]
        return [link] if name == "skills" and not (leads_back(link) or self._reaches(link)) else []

    def _reaches(self, link: str) -> bool:
        """Whether its target is searched anyway, under its own path."""
        target, starts = Path(link).resolve(), (path.resolve() for path in self.paths)
        return any(UNSEARCHED.isdisjoint(target.relative_to(s).parts) for s in starts if target.is_relative_to(s))
