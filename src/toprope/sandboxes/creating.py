"""Makes a branch's worktree, or finds the one that it has."""

import os
from collections.abc import Callable
from pathlib import Path

from toprope.base.database import database
from toprope.base.errors import UsageError
from toprope.base.names import first_free
from toprope.sandboxes.clones import main_checkout
from toprope.sandboxes.sandbox import Sandbox, lease, leased, sandboxes_folder
from toprope.vcs.git import Git
from toprope.vcs.repository import Repository
from toprope.vcs.worktrees import list_worktrees, worktrees_turn


def ensure_sandbox(
    repository: Repository,
    branch: str,
    base: str | None = None,
    *,
    borrow: bool = True,
    on_checkout: Callable[[], None] = lambda: None,
) -> Sandbox:
    """A new branch starts from `base`, else from a remote's branch of its name, else from HEAD."""
    with worktrees_turn(repository):
        return _ensure(repository, branch, base, borrow, on_checkout)


def _ensure(
    repository: Repository, branch: str, base: str | None, borrow: bool, on_checkout: Callable[[], None]
) -> Sandbox:
    main, worktrees = main_checkout(repository), list_worktrees(repository.git)
    folder = next((worktree.path for worktree in worktrees if worktree.branch == branch), None)
    ours = folder is None or folder.is_relative_to(sandboxes_folder())
    if not (ours or borrow):
        raise UsageError(f"`{branch}` is checked out in {folder}, which is no sandbox.", "Name another branch.")
    if folder and folder.exists():
        return lease(main, folder, branch, ready=True)
    start = _start_of(repository, branch, base)
    if folder:
        repository.git("worktree", "remove", "--force", "--", str(folder))  # All that is left of it is git's record.
    with database().transaction():
        folder = folder if folder and ours else _free_folder(main, branch, [worktree.path for worktree in worktrees])
        # Recorded first, so that after a crash the worktree is still known to need its set-up.
        sandbox = lease(main, folder, branch, ready=False)
        sandbox.mark_ready(False)
    on_checkout()
    try:
        repository.git("worktree", "add", "--quiet", *start[:-1], "--", str(folder), start[-1])
    finally:
        if not folder.exists():
            sandbox.forget()
    return sandbox


def _start_of(repository: Repository, branch: str, base: str | None) -> list[str]:
    """Options for `git worktree add`, then what it checks out."""
    _require_branch_name(repository.git, branch)
    refs = repository.git("for-each-ref", "--format=%(refname)", f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    if f"refs/heads/{branch}" in refs.splitlines():
        return [branch]
    remote = sorted((ref for ref in refs.splitlines() if ref.startswith("refs/remotes/")), key=_not_origin)
    if remote and not base:
        return ["--track", "-b", branch, remote[0]]
    if not (commit := repository.resolve(f"{base or 'HEAD'}^{{commit}}")):
        problem = "has no commit yet" if base in (None, "HEAD") else f"has no commit `{base}`"
        raise UsageError(f"{repository.root} {problem}.", "A sandbox starts from a commit.")
    return ["-b", branch, commit]


def _not_origin(ref: str) -> bool:
    return not ref.startswith("refs/remotes/origin/")


def _require_branch_name(git: Git, branch: str) -> None:
    if git.maybe("check-ref-format", "--branch", branch) != branch:
        raise UsageError(f"`{branch}` cannot be a branch's name.", "Use one such as `fix/login`, without spaces.")


def _free_folder(main: Path, branch: str, registered: list[Path]) -> Path:
    """Skipper's REPO/REPO.BRANCH, numbered if another branch or repository came out the same."""
    parent = sandboxes_folder() / main.name
    names = (path.name for path in registered if path.parent == parent)
    taken = {*names, *(os.listdir(parent) if parent.exists() else ())}
    stem = os.fsencode(f"{main.name}.{branch.replace('/', '-')}")[:200].decode(errors="ignore")
    while (holder := leased(folder := parent / first_free(stem, taken))) and holder.repository != str(main):
        taken.add(folder.name)
    return folder
