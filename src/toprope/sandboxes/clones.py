"""The repositories that can be named, in the folders where Skipper keeps them."""

import re
import shutil
from pathlib import Path

from toprope.base.database import database
from toprope.base.errors import TopropeError, UsageError
from toprope.vcs.git import Git, user_environment
from toprope.vcs.repository import Repository

_OWNER_AND_NAME = r"\w[\w.-]*/\w[\w.-]*"


def clones_folder() -> Path:
    return (Path.home() / ".local/share/github").resolve()


def known_repositories() -> list[Path]:
    """The clones, then any other that has a sandbox."""
    others = (Path(row[0]) for row in database().rows("select distinct repository from sandboxes"))
    return [folder for folder in dict.fromkeys([*_clones(), *others]) if folder.is_dir()]


def main_checkout(repository: Repository) -> Path:
    """The same for every worktree of a repository. For a bare one it is the git folder."""
    if repository.git_dir == repository.common_dir:
        return repository.root
    return repository.common_dir.parent if repository.common_dir.name == ".git" else repository.common_dir


def find_repository(name: str) -> Repository:
    """By a folder's name, as owner/repo, or by its path."""
    known = known_repositories()
    matches = [folder for folder in known if folder.name.lower() == name.lower()]
    if clones_folder() / name in matches:
        return Repository.at(clones_folder() / name)
    if not matches and (path := Path(name).expanduser()).is_dir():
        return Repository.at(path)
    if re.fullmatch(_OWNER_AND_NAME, name):
        matches = [folder for folder in known if _origin(folder).endswith(f"/{_address(name)}")]
    if len(matches) == 1:
        return Repository.at(matches[0])
    if matches:
        raise UsageError(f"`{name}` could be any of: {', '.join(map(str, matches))}.", "Give its path.")
    names = ", ".join(folder.name for folder in known[:20]) or "none yet"
    raise UsageError(f"There is no repository `{name}`. Known: {names}.", "Give a path, or `toprope clone owner/repo`.")


def clone(source: str) -> tuple[Path, bool]:
    """Its folder, and whether it is new. A second owner's repository of one name goes to OWNER-NAME."""
    local = Path(source).expanduser()
    short = None if local.exists() or not re.fullmatch(_OWNER_AND_NAME, source) else source
    url = str(local.resolve()) if local.exists() else f"https://github.com/{short}" if short else source
    parts = [part for part in re.split(r"[/:]", url.rstrip("/").removesuffix(".git")) if part.strip(".")]
    if len(parts) < 2:
        raise UsageError(f"`{source}` is not owner/repo, a URL or a folder.", "Example: toprope clone pallets/click")
    for folder in (clones_folder() / "-".join(parts[-count:]) for count in (1, 2, 3)):
        if not folder.exists():
            _fetch_into(folder, url, short)
            return folder, True
        if _origin(folder) == _address(url):
            return folder, False
    raise UsageError(f"{folder} holds another repository.", "Use `git clone`, and give --repository its path.")


def _fetch_into(folder: Path, url: str, short: str | None) -> None:
    """On the user's terminal, for progress and passwords. Only a whole clone gets the folder's name."""
    import subprocess
    import tempfile

    from toprope.vcs.gh import NEEDS_LOGIN

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".cloning-", dir=folder.parent) as aside:
        commands = [["gh", "repo", "clone", short, folder.name]] if short and shutil.which("gh") else []
        for command in [*commands, ["git", "clone", "--", url, folder.name]]:
            code = subprocess.run(command, cwd=aside, env=user_environment(), stdout=2, check=False).returncode
            if code != NEEDS_LOGIN:
                break
        if code:
            raise TopropeError(f"Could not clone {url}.", "Check its name, and that you may read it.")
        Path(aside, folder.name).rename(folder)


def _clones() -> list[Path]:
    return sorted(git_folder.parent.resolve() for git_folder in clones_folder().glob("*/.git"))


def _origin(folder: Path) -> str:
    return _address(Git(folder).maybe("config", "--local", "remote.origin.url") or "")


def _address(url: str) -> str:
    """The same for a repository's https and ssh URLs."""
    return re.sub(r"^(\w+://)?([^/@]+@)?|(\.git)?/*$", "", url).replace(":", "/").lower()
