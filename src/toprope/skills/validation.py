"""Reads a whole skill, and finds everything that is wrong with it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from toprope.base.errors import UsageError
from toprope.skills import stamp
from toprope.skills.fields import check_fields
from toprope.skills.folder import check_folder
from toprope.skills.layout import LEGACY_SPECS, MANIFEST, SPEC, Entries, entries_in
from toprope.skills.manifest import Manifest, read_manifest
from toprope.skills.rules import Problems

if TYPE_CHECKING:
    from toprope.skills.cases import Case
    from toprope.skills.spec import Spec


class Skill(NamedTuple):
    root: Path
    manifest: Manifest | None
    spec: "Spec | None"
    cases: "list[Case]"
    """Only the well-formed ones."""
    problems: Problems

    @property
    def name(self) -> str:
        return (self.manifest and self.manifest.name) or self.root.name

    @property
    def has_valid_spec(self) -> bool:
        return self.spec is not None and not any(error.file == self.root / SPEC for error in self.problems.errors)


def validate(root: Path) -> Skill:
    """Never raises for what is in the folder: see `problems` and `problems.errors`."""
    root = root if root.is_absolute() and ".." not in root.parts else Path(os.path.abspath(root))
    names, problems = entries_in(root), Problems()
    skill = Skill(root, _manifest(root, names, problems), _spec(root, names, problems), [], problems)
    if "evals" in names:
        from toprope.skills.cases import read_cases

        skill.cases.extend(read_cases(root, problems, skill.spec.ids if skill.spec and skill.has_valid_spec else None))
    if skill.manifest and skill.spec:
        _check_stamp(skill.manifest, problems)
    problems.sort(key=lambda problem: (str(problem.file), problem.line))
    return skill


def load_valid(root: Path) -> Skill:
    skill = validate(root)
    if errors := skill.problems.errors:
        listed = "\n".join(map(str, errors))
        raise UsageError(f"The skill in {root} is invalid:\n{listed}", "Mend it, then run `toprope skill validate`.")
    return skill


def _manifest(root: Path, names: Entries, problems: Problems) -> Manifest | None:
    if MANIFEST not in names:
        if miscased := next((name for name in names if name.lower() == MANIFEST.lower()), None):
            problems.add("file-name-case", root / miscased, 1, f"harnesses look for {MANIFEST}, not {miscased}.")
        else:
            problems.add("skill-missing", root / MANIFEST, 1, f"there is no {MANIFEST} yet.")
        return None
    if manifest := read_manifest(root, problems):
        check_fields(manifest, problems)
        check_folder(root, names, manifest, problems)
    return manifest


def _spec(root: Path, names: Entries, problems: Problems) -> "Spec | None":
    if SPEC in names:
        from toprope.skills.spec import read_spec

        return read_spec(root, problems)
    for legacy in (name for name in LEGACY_SPECS if name in names):
        problems.add("spec-legacy", root / legacy, 1, f"{legacy} is a legacy spec, which nothing reads.")
    return None


def _check_stamp(manifest: Manifest, problems: Problems) -> None:
    if not manifest.written(stamp.KEY):
        problems.add("spec-hash-missing", manifest.file, 1, f"there is a {SPEC}, and no `{stamp.KEY}` of it.")
    elif not stamp.is_current(manifest):
        line = manifest.frontmatter.line((stamp.KEY,))
        problems.add("spec-hash-stale", manifest.file, line, f"{SPEC} has changed since this was stamped.")
