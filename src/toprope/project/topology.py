"""Which repositories a folder's work spans: the one around it, those nested in a workspace, or none."""

from pathlib import Path

from msgspec.structs import replace

from toprope.base.errors import UsageError
from toprope.base.text import read_text
from toprope.project.config import Config, GitSettings
from toprope.project.loading import NONE, WORKSPACE, find_config, load_project, topology_in
from toprope.vcs.private import PrivateRepository
from toprope.vcs.repository import Repository
from toprope.vcs.workspace import Workspace


def workspace_at(directory: Path, *, anywhere: bool = False) -> Workspace:
    """A folder with neither git nor a config that says so is refused, unless `anywhere`."""
    repository, file = Repository.find(directory), find_config(directory)
    if file:
        root, topology = file.parent.parent, topology_in(file)
        if topology == WORKSPACE and not (repository and repository.root.is_relative_to(root)):
            return _nested(root, file, load_project(root, root).config)
        if topology == NONE:
            return Workspace(root, {"": PrivateRepository(root)})
    repository = repository or (PrivateRepository(directory) if anywhere else Repository.at(directory))
    return Workspace(repository.root, {"": repository})


def settings_for(repository: Repository, config: Config, project_root: Path) -> GitSettings:
    """In a workspace, a repository's base comes from its own config, and else from `repos`."""
    if config.git.repo != WORKSPACE:
        return config.git
    root, file = repository.root, find_config(repository.root)
    own = load_project(root, root).config.git if file and file.is_relative_to(root) else GitSettings()
    home = repository.common_dir.parent
    base = next((base for name, base in config.repos.items() if (project_root / name).resolve() in (root, home)), None)
    return replace(own, base_map={"*": base}) if base and not own.base_map else own


def _nested(root: Path, file: Path, config: Config) -> Workspace:
    repositories: dict[str, Repository] = {}
    for name in [*config.repos, *sorted(found.parent.name for found in root.glob("*/.git"))]:
        folder = (root / name).resolve()
        repository = Repository.find(folder) if folder.is_dir() and root in folder.parents else None
        if repository and repository.root == folder:
            repositories[f"{folder.relative_to(root)}/"] = repository
        elif name in config.repos:
            raise UsageError(
                f"`repos` in {file} names `{name}`, which is not a git repository inside {root}.",
                "Clone it there, or take it out of `repos`.",
            )
    own = file.parent / "workspace"
    rules = read_text(own / ".gitignore") if (own / ".gitignore").is_file() else ""
    left_out = [*repositories, f"{own.relative_to(root)}/mirror/"]
    return Workspace(root, repositories | {"": PrivateRepository(root, left_out, rules)})
