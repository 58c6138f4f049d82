"""Keeps an agent's hands off the repository's history: no pushes, and no commits that last."""

import os
import shutil
from pathlib import Path

from msgspec import Struct

from toprope.base.text import digest
from toprope.vcs.repository import Repository


class Bookmark(Struct):
    head: str | None
    branch: str | None
    tips: dict[str, str]
    reflog_size: int
    index_copy: str


def bookmark(repository: Repository, folder: Path) -> Bookmark:
    index_copy = folder / f"index-{digest(str(repository.git_dir))}"
    index_copy.unlink(missing_ok=True)
    if repository.index.exists():
        shutil.copy2(repository.index, index_copy)
    return Bookmark(*repository.position(), repository.branches(), len(_reflog(repository)), str(index_copy))


def fold_back(repository: Repository, mark: Bookmark) -> str | None:
    """Puts HEAD, the branches that moved from this checkout, and the index back. The files stay as they are."""
    head, branch = repository.position()
    reached = {line.split()[1].decode() for line in _reflog(repository)[mark.reflog_size :].splitlines()}
    moved = bool(reached) or (head, branch) != (mark.head, mark.branch)
    if moved:
        _restore_branches(repository, mark, reached | {head or ""})
        if mark.branch:
            repository.git("symbolic-ref", "HEAD", f"refs/heads/{mark.branch}")
        elif mark.head:
            repository.git("update-ref", "--no-deref", "HEAD", mark.head)
    _restore_index(repository, Path(mark.index_copy))
    if (head, branch) == (mark.head, mark.branch) and reached <= {mark.head}:
        return None
    return "An agent committed or switched branch. The branches are back as they were; `git reflog` has its commits."


def _restore_branches(repository: Repository, mark: Bookmark, reached: set[str]) -> None:
    listed = repository.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(worktreepath)", "refs/heads")
    for name, tip, worktree in (line.split(" ", 2) for line in listed.splitlines()):
        before = mark.tips.get(name)
        ours = worktree == str(repository.root) or (not worktree and tip in reached - set(mark.tips.values()))
        if tip != before and (ours or name == mark.branch):
            repository.git("update-ref", *([f"refs/heads/{name}", before] if before else ["-d", f"refs/heads/{name}"]))
    if mark.branch and mark.head and mark.branch not in repository.branches():
        repository.git("update-ref", f"refs/heads/{mark.branch}", mark.head)


def _restore_index(repository: Repository, copy: Path) -> None:
    if not copy.exists():
        repository.index.unlink(missing_ok=True)
    elif not repository.index.exists() or repository.index.stat().st_mtime_ns != copy.stat().st_mtime_ns:
        os.replace(shutil.copy2(copy, repository.index.with_suffix(".toprope")), repository.index)


def _reflog(repository: Repository) -> bytes:
    path = repository.git_dir / "logs" / "HEAD"
    return path.read_bytes() if path.exists() else b""


def no_push_settings(repository: Repository, folder: Path) -> list[tuple[str, str]]:
    """Git settings under which pushes fail from this repository, and work from any other."""
    rewrites = [("pushInsteadOf", "")]
    listed = repository.git.maybe("config", "--get-regexp", r"^remote\..*\.(url|pushurl)$") or ""
    for key, _, url in (line.partition(" ") for line in listed.splitlines()):
        rewrites.append(("insteadOf" if key.endswith(".pushurl") else "pushInsteadOf", url))
    quoted = "".join('{} = "{}"\n'.format(key, url.replace("\\", "\\\\").replace('"', '\\"')) for key, url in rewrites)
    path = folder / f"no-push-{digest(str(repository.common_dir))}"
    path.write_text(f'[url "toprope-no-push::"]\n{quoted}[protocol "toprope-no-push"]\nallow = never\n')
    pattern = "".join(f"\\{letter}" if letter in "*?[\\" else letter for letter in str(repository.common_dir))
    return [(f"includeIf.gitdir:{pattern}{end}.path", str(path)) for end in ("", "/")]


def settings_as_variables(settings: list[tuple[str, str]], already_set: int) -> dict[str, str]:
    variables = {"GIT_CONFIG_COUNT": str(already_set + len(settings))}
    for number, (key, value) in enumerate(settings, already_set):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
