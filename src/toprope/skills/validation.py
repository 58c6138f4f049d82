"""Reads a whole skill, and finds everything that is wrong with it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from toprope.base.errors import UsageError
from toprope.skills import stamp
from toprope.skills.fields import check_fields
from toprope.skills.folder import check_folder
from toprope.skills.layout import LEGACY_SPECS, MANIFEST, SPEC, Folder, listed
from toprope.skills.manifest import Manifest, read_manifest
from toprope.skills.rules import Problems

if TYPE_CHECKING:
    from toprope.skills.cases import Case
    from toprope.skills.spec import Spec


class Skill(NamedTuple):
    folder: Folder
    manifest: Manifest | None
    spec: "Spec | None"
    cases: "list[Case]"
    """Only the well-formed ones."""
    problems: Problems

    @property
    def root(self) -> Path:
        return Path(self.folder.path)

    @property
    def name(self) -> str:
        return (self.manifest and self.manifest.name) or self.root.name

    @property
    def has_valid_spec(self) -> bool:
        return self.spec is not None and not any(error.file == self.root / SPEC for error in self.problems.errors)


def validate(root: Path) -> Skill:
    """Never raises for what is in the folder: see `problems` and `problems.errors`."""
    return validate_folder(listed(os.path.abspath(root)))


def validate_folder(root: Folder) -> Skill:
    problems = Problems()
    skill = Skill(root, _manifest(root, problems), _spec(root, problems), [], problems)
    if "evals" in root.entries:
        from toprope.skills.cases import read_cases

        ids = skill.spec.ids if skill.spec and skill.has_valid_spec else None
        skill.cases.extend(read_cases(skill.root, problems, ids))
    if skill.manifest and skill.spec:
        _check_stamp(skill.manifest, problems)
    problems.sort(key=lambda problem: (problem.path, problem.line))
    return skill


def load_valid(root: Path) -> Skill:
    skill = validate(root)
    if errors := skill.problems.errors:
        lines = "\n".join(map(str, errors))
        raise UsageError(f"The skill in {root} is invalid:\n{lines}", "Mend it, then run `toprope skill validate`.")
    return skill


def _manifest(root: Folder, problems: Problems) -> Manifest | None:
    if MANIFEST not in root.entries:
        if miscased := next((entry for name, entry in root.entries.items() if name.lower() == MANIFEST.lower()), None):
            problems.add("file-name-case", miscased.path, 1, f"harnesses look for {MANIFEST}, not {miscased.name}.")
        elif not os.path.exists(root.path) and os.path.islink(root.path):
            problems.add("link-dead", root.path, 1, "this symbolic link leads nowhere.", "Correct it, or delete it.")
        else:
            problems.add("skill-missing", Path(root.path, MANIFEST), 1, f"there is no {MANIFEST} yet.")
        return None
    if manifest := read_manifest(root.path, problems):
        check_fields(manifest, problems)
        check_folder(root, manifest, problems)
    return manifest


def _spec(root: Folder, problems: Problems) -> "Spec | None":
    if SPEC in root.entries:
        from toprope.skills.spec import read_spec

        return read_spec(Path(root.path), problems)
    for legacy in filter(None, map(root.entries.get, LEGACY_SPECS)):
        problems.add("spec-legacy", legacy.path, 1, f"{legacy.name} is a legacy spec, which nothing reads.")
    return None


def _check_stamp(manifest: Manifest, problems: Problems) -> None:
    if not manifest.written(stamp.KEY):
        problems.add("spec-hash-missing", manifest.file, 1, f"there is a {SPEC}, and no `{stamp.KEY}` of it.")
    elif not stamp.is_current(manifest):
        line = manifest.frontmatter.line((stamp.KEY,))
        problems.add("spec-hash-stale", manifest.file, line, f"{SPEC} has changed since this was stamped.")
