"""The suite in one scope: what installing or removing it would change, and doing so."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from toprope.base.errors import UsageError
from toprope.flows.chat.suite import (
    SUITE,
    bundled,
    edited,
    has_pi_package,
    is_in_place,
    locked,
    plugin_folder,
    present_agents,
)
from toprope.flows.chat.wiring import wiring
from toprope.harness.places import PLACES
from toprope.harness.settings import Addition, Edit, apply_edits, edited_files, plan_edits
from toprope.skills.install.adding import add
from toprope.skills.install.lock import Lock
from toprope.skills.install.removing import remove
from toprope.skills.install.scope import Scope

IGNORE_LINE = "/.claude/skills/toprope-*"
SKILLS = "skills"
"""Beside the agents' names, the part that the ignore line belongs to."""


class Changes(Struct):
    skills: str
    """What happens to them, if anything."""
    diffs: dict[str, list[str]]
    skipped: list[str]

    @property
    def empty(self) -> bool:
        return not (self.skills or self.diffs)


@dataclass
class Install:
    scope: Scope
    subagents: bool = False
    removing: bool = False
    skipped: list[str] = field(default_factory=list)

    def changes(self) -> Changes:
        diffs = {edit.file: edit.diff for edits in self._edits().values() for edit in edits if edit.diff}
        if self.removing:
            count = len(self._leaving)
            self.skipped += [f"Kept {name}, which you have edited." for name in sorted(edited(self.scope))]
            return Changes(f"{count} skills leave {self.scope.folder()}." * bool(count), diffs, self.skipped)
        folders = dict.fromkeys(str(self.scope.folder(agent)) for agent in self.scope.chosen(self._readers))
        skills = f"{len(bundled())} skills go into {' and '.join(folders)}, pinned in {self.scope.lock_file}."
        return Changes(
            "" if not self._readers or is_in_place(self.scope, self._readers) else skills, diffs, self.skipped
        )

    def apply(self, *, settings: bool) -> None:
        """The rules come before the skills, and go after them."""
        if self.removing:
            self._remove_skills()
        for part, edits in self._edits().items():
            if settings or part == SKILLS:
                apply_edits(self._owner(part), edits)
        if self._readers and not self.removing:
            add(str(SUITE / "skills"), self.scope, agents=self._readers, moved=True)

    def paths(self) -> list[str]:
        """What a project's commit takes."""
        files = [file for part in (SKILLS, *present_agents()) for file in edited_files(self._owner(part))]
        paths = [self.scope.lock_file, *(self.scope.folder() / name for name in bundled()), *map(Path, files)]
        return [os.path.relpath(path, self.scope.base) for path in paths]

    @property
    def _readers(self) -> list[str]:
        """An agent that has the plugin or the package would list each skill twice."""
        served = {"claude": plugin_folder(), "pi": has_pi_package()}
        agents = [agent for agent in present_agents() if not served.get(agent)]
        return ["universal"] * bool(agents) + ["claude"] * ("claude" in agents)

    @property
    def _leaving(self) -> list[str]:
        return sorted(locked(self.scope).keys() - edited(self.scope))

    def _owner(self, part: str) -> str:
        return f"setup {part} {self.scope.base}"

    def _edits(self) -> dict[str, list[Edit]]:
        """One agent's unreadable settings do not hold up the others."""
        edits, self.skipped = {}, []
        for part in (SKILLS, *(PLACES if self.removing else present_agents())):
            try:
                edits[part] = plan_edits(self._owner(part), [] if self.removing else self._wanted(part))
            except UsageError as error:
                self.skipped.append(f"Skipped the settings of {part}. {' '.join(str(error).splitlines())}")
        return edits

    def _wanted(self, part: str) -> list[Addition]:
        project = None if self.scope.is_user else self.scope.base
        if part == SKILLS:
            has_links = project and "claude" in self._readers
            return [Addition(str(self.scope.base / ".gitignore"), line=IGNORE_LINE)] if has_links else []
        has_subagents = any("/agents/toprope-" in file for file in edited_files(self._owner(part)))
        return wiring(part, project, subagents=self.subagents or has_subagents)

    def _remove_skills(self) -> None:
        if not (names := self._leaving):
            return
        changes = remove(self.scope, names)
        if not Lock(self.scope).entries and set(Lock(self.scope).data) == {"version", "skills"}:
            self.scope.lock_file.unlink()
        for folder in {path.parent for change in changes for path in change.replacements}:
            with suppress(OSError):
                folder.rmdir()
                if folder.parent.name == ".agents":
                    folder.parent.rmdir()
