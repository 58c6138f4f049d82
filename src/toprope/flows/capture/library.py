"""The skills that a project and its user already have, and where a new one goes."""

from pathlib import Path

from toprope.harness.places import PLACES, SHARED_SKILLS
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


def shown_path(path: Path, project: Path) -> str:
    return str(path.relative_to(project) if path.is_relative_to(project) else path)
