"""A repository's linked worktrees."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from toprope.base.locks import slot
from toprope.base.text import digest
from toprope.vcs.git import Git
from toprope.vcs.repository import Repository


class Worktree(NamedTuple):
    path: Path
    head: str | None
    """None before the first commit."""
    branch: str | None
    locked: bool = False


def list_worktrees(git: Git) -> list[Worktree]:
    """The main checkout comes first. One that was deleted by hand is still listed."""
    found = []
    for block in os.fsdecode(git.raw("worktree", "list", "--porcelain", "-z")).split("\0\0")[:-1]:
        facts = dict(line.partition(" ")[::2] for line in block.split("\0"))
        head = facts["HEAD"] if facts.get("HEAD", "").strip("0") else None
        branch = facts.get("branch", "").removeprefix("refs/heads/") or None
        found.append(Worktree(Path(facts["worktree"]), head, branch, "locked" in facts))
    return found


def worktrees_turn(repository: Repository) -> AbstractContextManager[None]:
    """Git trips over a worktree that another git is half-way through making, so changes take turns."""
    return slot(f"worktrees-{digest(str(repository.common_dir))}", 1)


def detached_worktree(repository: Repository, folder: Path, commit: str) -> Repository:
    """On no branch, and made without hooks. Whatever an earlier attempt left in `folder` is replaced."""
    remove_worktree(repository, folder)
    with worktrees_turn(repository):
        repository.git("worktree", "add", "--quiet", "--detach", "--no-checkout", "--", str(folder), commit)
    Git(folder)("reset", "--quiet", "--hard", "--no-recurse-submodules")
    return Repository.at(folder)


def remove_worktree(repository: Repository, folder: Path) -> None:
    """With all that is in it: the caller saves what matters first. One that is already gone is no error."""
    with worktrees_turn(repository):
        if folder.resolve() in [worktree.path for worktree in list_worktrees(repository.git)]:
            Git(repository.common_dir)("worktree", "remove", "--force", "--force", "--", str(folder.resolve()))
