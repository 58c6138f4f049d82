"""The skills that a project and its user already have, and where a new one goes."""

from contextlib import suppress
from pathlib import Path

from toprope.base.errors import UsageError
from toprope.base.paths import path_from
from toprope.harness.places import PLACES, SHARED_SKILLS
from toprope.skills.install.lock import Lock
from toprope.skills.install.placement import placement_of
from toprope.skills.install.scope import Scope
from toprope.skills.layout import MANIFEST, names_in
from toprope.skills.manifest import read_manifest

PI_SKILLS = ".pi/skills"


def skill_folders(project: Path | None) -> dict[str, Path]:
    """By name, with links followed. `project` is None for the user's own."""
    found: dict[str, Path] = {}
    homes = [folder for places in PLACES.values() for folder in places.skills(project)]
    for home in sorted(dict.fromkeys(homes), key=lambda folder: not folder.match(SHARED_SKILLS)):
        for name in names_in(home):
            if (home / name / MANIFEST).is_file():
                found.setdefault(name, (home / name).resolve())
    return found


def description_of(folder: Path) -> str:
    manifest = read_manifest(folder)
    return manifest.description if manifest else ""


def folder_for(name: str, project: Path) -> Path:
    home = next((home for home in (SHARED_SKILLS, PI_SKILLS) if (project / home).is_dir()), SHARED_SKILLS)
    return skill_folders(project).get(name) or (project / home / name).resolve()


def pin_notes(folder: Path, project: Path) -> list[str]:
    """What a change to this skill comes to, if a lock pins it."""
    for scope in (Scope.project(project), Scope.user()):
        with suppress(UsageError):  # A broken lock is for the install commands to report.
            for name, entry in Lock(scope).entries.items():
                if folder in placement_of(scope, name, entry).paths:
                    return [
                        f"{path_from(project, scope.lock_file)} pins this skill to {entry['source']}.",
                        f"With this change, `toprope skill check{scope.flag}` fails and calls it edited.",
                        f"To keep it, make it in the source too, then run `toprope skill update{scope.flag}`.",
                    ]
    return []
