"""Where a config no longer fits its project."""

from collections.abc import Iterator
from pathlib import Path

from toprope.base.shell import first_program
from toprope.project.config import Config
from toprope.project.loading import CONFIG_NAMES, NONE, WORKSPACE, Project
from toprope.project.survey import branches_on, nested_repositories, survey
from toprope.vcs.repository import Repository

_WRAPPERS = ("make", "just", "task", "tox", "nox", "sh", "bash")


def is_shared(project: Project, checkout: Path) -> bool:
    """A config further up belongs to other projects too, unless it makes them one."""
    return not Path(project.root).is_relative_to(checkout) and project.config.git.repo not in (WORKSPACE, NONE)


def own_root(project: Project, checkout: Path) -> Path:
    return checkout if is_shared(project, checkout) else Path(project.root)


def drift(project: Project, checkout: Path) -> list[str]:
    """A value that is merely the user's choice is no drift."""
    root, config = own_root(project, checkout), project.config
    seen = {setting.name: setting.value for setting in survey(root)}
    present = [name for name in CONFIG_NAMES if (root / name).is_file()]
    return [
        *_git(root, config, seen["git.repo"], seen.get("git.base_map", {})),
        *_checks(project, seen.get("checks", [])),
        *(
            f"`artifacts.{key}` is {path}, which does not exist, and {other} does."
            for key in config.artifacts.__struct_fields__
            if not (root / (path := getattr(config.artifacts, key))).exists()
            and (root / (other := seen[f"artifacts.{key}"])).exists()
        ),
        *(f"{name} is not read, since {first} is." for first in present[:1] for name in present[1:]),
        *project.problems,
    ]


def _git(root: Path, config: Config, topology: str, base_map: dict[str, str]) -> Iterator[str]:
    settings, repository = config.git, Repository.find(root)
    remotes = repository.remotes() if repository else []
    if settings.repo != topology and settings.repo not in remotes:
        yield f"`git.repo` is {settings.repo}, and the project calls for {topology}."
    elif repository:
        names = branches_on(repository, settings.repo)
        for base in sorted({*settings.base_map.values()} - names):
            yield f"`git.base_map` names {base}, and there is no such branch."
        if not settings.base_map and len(base_map) > 1:
            yield f"`git.base_map` is not set, and the branches suggest {' -> '.join(base_map.values())}."
    else:
        nested = nested_repositories(root)
        yield from (f"`repos` lacks {name}." for name in nested if name not in config.repos)
        for name, base in config.repos.items():
            if not (found := nested.get(name.strip("/"))):
                yield f"`repos` names {name}, which is not a repository."
            elif base not in branches_on(found, "origin"):
                yield f"`repos` gives {name} the base {base}, and there is no such branch."


def _checks(project: Project, detected: list[str]) -> Iterator[str]:
    """A detected check counts as covered if its tool is named, or if a script may be running it."""
    words = {Path(word).name for check in project.checks for word in check.run.split()}
    programs = [first_program(check.run) or "" for check in project.checks]
    if project.config.checks and not any(name in _WRAPPERS or name.startswith("./") for name in programs):
        for check in detected:
            if not words & ({"pytest"} if "pytest" in check else {check.split()[0]}):
                yield f"`checks` lacks `{check}`, which the project now has."
